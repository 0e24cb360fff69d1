package campaign_test

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func TestMain(m *testing.M) {
	campaign.Serve(open)
	os.Exit(m.Run())
}

// mutants modify each answer of guarded, which has no failures of its own. So most trials fail, with several
// signatures, whichever histories the seeds generate.
var mutants = map[string]func(*events.Answer){
	"faulty": abandonPath,
	"planted": func(a *events.Answer) { // faulty, with a further bug that changes one of its signatures
		if a.Termination == events.Reached && len(a.Hops)%2 == 0 {
			a.Hops = events.Path{{Switch: "nonexistent"}}
			return
		}
		abandonPath(a)
	},
	"abandons all paths":   abandonPathsUpTo(math.MaxInt),
	"abandons short paths": abandonPathsUpTo(1),
	"abandons long paths": func(a *events.Answer) {
		if a.Termination == events.Reached && len(a.Hops) > 2 {
			*a = events.Answer{Termination: events.DeadEnd}
		}
	},
	"crashes on long paths": func(a *events.Answer) {
		if len(a.Hops) > 2 {
			*a = events.Answer{Fault: events.Crash, Error: "always"}
		}
	},
	"crashing": func(a *events.Answer) { *a = events.Answer{Fault: events.Crash, Error: "always"} },
}

// abandonPath replaces a complete path with a termination that depends on the parity of its length.
func abandonPath(a *events.Answer) {
	if a.Termination == events.Reached {
		*a = events.Answer{Termination: []events.Termination{events.DeadEnd, events.Flood}[len(a.Hops)%2]}
	}
}

// abandonPathsUpTo returns a mutant that replaces each complete path of at most hopCount hops with a dead end.
func abandonPathsUpTo(hopCount int) func(*events.Answer) {
	return func(a *events.Answer) {
		if a.Termination == events.Reached && len(a.Hops) <= hopCount {
			*a = events.Answer{Termination: events.DeadEnd}
		}
	}
}

func open(ctx context.Context, spec catalog.Spec) (trace.Player, error) {
	name, isPastOnly := strings.CutSuffix(spec.Name, " in the past")
	mutate := mutants[name]
	spec.Name = "guarded"
	player, err := catalog.Open(ctx, spec)
	if mutate != nil {
		player = mutant{player, mutate, isPastOnly}
	}
	return player, err
}

type mutant struct {
	trace.Player
	mutate     func(*events.Answer)
	isPastOnly bool // only the answers about the past are modified
}

func (m mutant) Play(ctx context.Context, scripts []trace.Script) ([][]events.Answer, error) {
	answers, err := m.Player.Play(ctx, scripts)
	for scriptIndex, list := range answers {
		queries := slices.DeleteFunc(slices.Clone(scripts[scriptIndex].Steps), func(step trace.Step) bool { return step.Question == nil })
		for i := range list {
			if question := queries[i].Question; !m.isPastOnly || question.AsOf != question.Now {
				m.mutate(&list[i])
			}
		}
	}
	return answers, err
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newLab(t *testing.T, tracer string, workers int) *campaign.Lab {
	lab := campaign.NewLab(catalog.Spec{Name: tracer, DSN: pgtest.DSN(t)}, open, workers)
	t.Cleanup(lab.Close)
	return lab
}

// newOptions returns the options of a campaign of newOptions trials on small fabrics.
func newOptions(trials int) campaign.Options {
	config := generate.DefaultConfig()
	config.Inputs = 150
	config.Swarm = false
	config.Fabric = generate.Fabric{Switches: new(3), Hosts: new(4), VLANs: new(1)}
	return campaign.Options{Tracer: "faulty", Seed: 1, Config: config, KeepGoing: true, Trials: trials, NoMinimize: true}
}

func runCampaignIn(ctx context.Context, lab *campaign.Lab, dir string, options campaign.Options) (*campaign.Report, error) {
	directory, err := campaign.OpenFolder(dir, options.Settings)
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	return lab.Fuzz(ctx, directory, options)
}

func runCampaign(t *testing.T, lab *campaign.Lab, options campaign.Options) *campaign.Report {
	t.Helper()
	return must(runCampaignIn(t.Context(), lab, t.TempDir(), options))(t)
}

// snapshot is the content of an output directory, except for times, paths and replay counts.
type snapshot struct {
	Stats  campaign.Stats
	Groups []results.Group
	Cases  []string
	Files  map[string]string
}

func takeSnapshot(t *testing.T, dir string) snapshot {
	t.Helper()
	var r campaign.Report
	must(0, files.ReadJSON(filepath.Join(dir, campaign.ReportFile), &r))(t)
	e := snapshot{Stats: r.Stats, Files: map[string]string{}}
	for _, g := range r.Groups {
		e.Groups = append(e.Groups, *g)
	}
	for _, f := range r.Findings.Findings {
		e.Cases = append(e.Cases, strings.TrimPrefix(f.Dir, dir)+"\n"+f.Scenario)
	}
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		e.Files[name] = ""
		if err == nil && !entry.IsDir() && entry.Name() != campaign.ReportFile && entry.Name() != results.StatsFile {
			e.Files[name] = string(must(os.ReadFile(filepath.Join(dir, name)))(t))
		}
		return err
	}))(t)
	return e
}

func requireSameSnapshot(t *testing.T, actualDir, expectedDir string) {
	t.Helper()
	got, expected := takeSnapshot(t, actualDir), takeSnapshot(t, expectedDir)
	for name := range got.Files {
		if text, found := expected.Files[name]; !found || text != got.Files[name] {
			t.Errorf("%s differs, or should not be there", name)
		}
	}
	if len(got.Files) != len(expected.Files) {
		t.Errorf("got %d files, expected %d", len(got.Files), len(expected.Files))
	}
	got.Files, expected.Files = nil, nil
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("got  %+v\nexpected %+v", got, expected)
	}
}

func TestGroupsCountEveryTrialAndKeepTheLowestSeeds(t *testing.T) {
	lab := newLab(t, "faulty", 2)
	options := newOptions(12)
	failing := map[string][]uint64{}
	r := runCampaign(t, lab, options)
	options.Config.Limits = r.Limits
	for trial, err := range lab.Trials(t.Context(), 0, options.Trials, options.Trace) {
		must(0, err)(t)
		for _, result := range trial.Results {
			if seeds := failing[result.Signature]; result.Failed && !slices.Contains(seeds, trial.Trace.Seed) {
				failing[result.Signature] = append(seeds, trial.Trace.Seed)
			}
		}
	}
	cases, failures := 0, 0
	for _, g := range r.Groups {
		seeds := failing[g.Signature]
		if g.Count != len(seeds) || !slices.Equal(g.Seeds, seeds[:min(3, len(seeds))]) {
			t.Errorf("got %+v, but the seeds with that signature are: %v", g, seeds)
		}
		cases += len(g.Seeds)
		failures += g.Count
	}
	saved := must(filepath.Glob(filepath.Join(r.Dir, "*", results.OriginalFile)))(t)
	if len(r.Groups) != len(failing) || len(saved) != cases || cases >= failures {
		t.Errorf("%d groups for %d signatures; %d traces for %d cases of %d failures", len(r.Groups), len(failing), len(saved), cases, failures)
	}
}

// batchingRunner is a Runner that returns batches of size trials, as a queue does.
type batchingRunner struct {
	*campaign.Lab
	size int
}

func (r batchingRunner) Run(ctx context.Context, jobs []campaign.Job, visit func(int, *campaign.Batch) error) error {
	for job := jobs[0]; job.From < jobs[0].To; job.From = job.To {
		job.To = min(jobs[0].To, job.From+r.size)
		b, err := r.Batch(ctx, job)
		if err == nil {
			err = visit(0, b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func TestResultsDependOnNeitherWorkersNorBatches(t *testing.T) {
	one, many := newLab(t, "faulty", 1), newLab(t, "faulty", 4)
	for _, keepGoing := range []bool{true, false} {
		options := newOptions(12)
		options.KeepGoing = keepGoing
		options.NoMinimize = keepGoing
		expected := runCampaign(t, one, options)
		requireSameSnapshot(t, runCampaign(t, many, options).Dir, expected.Dir)
		options.Runner = batchingRunner{many, 5}
		requireSameSnapshot(t, runCampaign(t, many, options).Dir, expected.Dir)
		if last := expected.Findings.Findings[0]; !keepGoing && (len(expected.Groups) != 1 || !last.Verified || last.Seed != uint64(expected.Trials)) {
			t.Errorf("it did not stop at its first finding: %d trials, %+v", expected.Trials, last)
		}
	}
}

func TestRepeatedlyInterruptedCampaignEqualsAnUninterruptedOne(t *testing.T) {
	lab := newLab(t, "faulty", 2)
	options := newOptions(12)
	dir := filepath.Join(t.TempDir(), "0")
	expected := runCampaign(t, lab, options)
	interruptCount := 0
	for {
		ctx, stop := context.WithCancel(t.Context())
		remaining := 4
		lab.Progress = func(status string) {
			if strings.HasPrefix(status, "verifying") { // only new trials count
				return
			}
			remaining--
			if remaining == 0 {
				stop()
			}
		}
		r, err := runCampaignIn(ctx, lab, dir, options)
		stop()
		if err == nil {
			break
		}
		if !errors.Is(err, context.Canceled) || r.Trials == 0 {
			t.Fatal(err)
		}
		interruptCount++
		must(0, os.WriteFile(filepath.Join(dir, ".campaign.json5577006791947779410"), []byte("{"), 0o666))(t) // as kill -9 leaves it
		must(0, os.Rename(dir, dir+"x"))(t)
		dir += "x"
	}
	requireSameSnapshot(t, dir, expected.Dir)
	if interruptCount < 2 {
		t.Errorf("it was stopped only %d times", interruptCount)
	}
}

// A trial may fail in several ways. If one of them cannot be saved, none may have been counted.
func TestInterruptedFindingHasTheSizeOfItsSavedCase(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir := t.TempDir()
	lab := newLab(t, "faulty", 1)
	lab.Progress = func(string) {
		if len(must(filepath.Glob(filepath.Join(dir, "*", results.StatsFile)))(t)) > 0 {
			cancel()
		}
	}
	options := newOptions(1)
	options.NoMinimize = false
	report, err := runCampaignIn(ctx, lab, dir, options)
	finding := report.Findings.Findings[0]
	saved := must(results.ReadStats(finding.Dir))(t)
	if !errors.Is(err, context.Canceled) || !finding.NeedsMinimization() || finding.InputsAfter != saved.InputsAfter {
		t.Errorf("got %v and %+v, expected an unfinished finding of %d inputs", err, finding, saved.InputsAfter)
	}
}

func TestATrialThatCannotBeSavedIsNotCounted(t *testing.T) {
	lab := newLab(t, "faulty", 2)
	options := newOptions(12)
	dir := t.TempDir()
	expected := runCampaign(t, lab, options)
	cases := expected.Findings.Findings
	blocked := ""
	for i := 1; i < len(cases) && blocked == ""; i++ {
		if cases[i].Seed == cases[i-1].Seed {
			blocked = filepath.Join(dir, filepath.Base(cases[i].Dir))
		}
	}
	must(campaign.OpenFolder(dir, options.Settings))(t).Close()
	must(0, os.WriteFile(blocked, nil, 0o666))(t)
	if _, err := runCampaignIn(t.Context(), lab, dir, options); err == nil {
		t.Fatal("it saved a finding although a file has the path of its directory")
	}
	must(0, os.Remove(blocked))(t)
	requireSameSnapshot(t, must(runCampaignIn(t.Context(), lab, dir, options))(t).Dir, expected.Dir)
}

// runShardedAndUnsharded runs a campaign in three shards and unsharded, and checks that the merged results are equal.
func runShardedAndUnsharded(t *testing.T, lab *campaign.Lab, options campaign.Options) *campaign.Report {
	unsharded := runCampaign(t, lab, options)
	var dirs []string
	for i := 3; i > 0; i-- {
		options.Shard = campaign.Shard{Index: i, Count: 3}
		dirs = append(dirs, runCampaign(t, lab, options).Dir)
	}
	requireSameSnapshot(t, mergeShards(t, dirs).Dir, unsharded.Dir)
	return unsharded
}

func TestMergedShardsAreOneRun(t *testing.T) {
	runShardedAndUnsharded(t, newLab(t, "faulty", 2), newOptions(12))
}

func TestDuplicateMinimalCasesAreKeptOnce(t *testing.T) {
	options := newOptions(4)
	options.Config.Inputs = 1
	options.NoMinimize = false
	options.Config.Fabric = generate.Fabric{Switches: new(1), Hosts: new(2), VLANs: new(1)}
	r := runShardedAndUnsharded(t, newLab(t, "crashing", 2), options)
	findingDirs := must(filepath.Glob(filepath.Join(r.Dir, "crash*")))(t)
	if g := r.Groups[0]; g.Count != 4 || len(g.Seeds) != 3 || len(r.Findings.Findings) == 3 || len(findingDirs) != len(r.Findings.Findings) {
		t.Errorf("got %+v, with %d findings in %v", g, len(r.Findings.Findings), findingDirs)
	}
}

func mergeShards(t *testing.T, dirs []string) *campaign.Report {
	settings, dirs, err := campaign.ReadShards[campaign.Settings](dirs)
	must(0, err)(t)
	directory := must(campaign.OpenFolder(t.TempDir(), settings))(t)
	defer directory.Close()
	shards := must(campaign.ReadShardReports(settings, dirs))(t)
	return must(campaign.MergeShards(directory, settings, shards, dirs))(t)
}

func TestUnevenShardsResumePastTheirLastSeed(t *testing.T) {
	lab := newLab(t, "faulty", 2)
	ahead, behind := newOptions(9), newOptions(4)
	ahead.Shard, behind.Shard = campaign.Shard{Index: 1, Count: 2}, campaign.Shard{Index: 2, Count: 2}
	stopped := runCampaign(t, lab, behind) // rewritten as if its duration had ended it
	stopped.TrialLimit = ahead.Trials
	stopped.StopReason = campaign.StopDuration
	if err := files.WriteJSON(filepath.Join(stopped.Dir, campaign.ReportFile), stopped); err != nil {
		t.Fatal(err)
	}
	merged := mergeShards(t, []string{runCampaign(t, lab, ahead).Dir, stopped.Dir}) // trials 0 2 4 6 8, and 1 3
	if r := must(runCampaignIn(t.Context(), lab, merged.Dir, newOptions(12)))(t); r.Trials != 10 || r.Skipped != 2 {
		t.Errorf("got %d trials and %d skipped, expected those 7 and 9 10 11, without 5 and 7", r.Trials, r.Skipped)
	}
}
