package campaign_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// newMutatedLab returns a lab whose in-process tracer is guarded with mutate applied to each answer. Its
// child processes run guarded unchanged.
func newMutatedLab(t *testing.T, mutate func(*events.Answer)) *campaign.Lab {
	openMutated := func(ctx context.Context, spec catalog.Spec) (trace.Player, error) {
		spec.Name = "guarded"
		player, err := catalog.Open(ctx, spec)
		return mutant{Player: player, mutate: mutate}, err
	}
	lab := campaign.NewLab(catalog.Spec{Name: "mutated", DSN: pgtest.DSN(t)}, openMutated, 1)
	t.Cleanup(lab.Close)
	return lab
}

func editReport(t *testing.T, dir string, edit func(*campaign.Report)) {
	t.Helper()
	var report campaign.Report
	path := filepath.Join(dir, campaign.ReportFile)
	must(0, files.ReadJSON(path, &report))(t)
	edit(&report)
	must(0, files.WriteJSON(path, &report))(t)
}

func TestResumeNamesWhatHasChanged(t *testing.T) {
	faulty, planted := newLab(t, "faulty", 2), newLab(t, "planted", 2)
	first := runCampaign(t, faulty, newOptions(6))
	keepReport := func(*campaign.Report) {}
	removeSamples := func(r *campaign.Report) { r.Samples = nil }
	for name, test := range map[string]struct {
		lab      *campaign.Lab
		edit     func(*campaign.Report)
		expected error
	}{
		"nothing":    {faulty, keepReport, nil},
		"tracer":     {planted, keepReport, results.ErrTracerChanged},
		"generator":  {planted, func(r *campaign.Report) { r.Samples[5].Inputs = "other" }, results.ErrGeneratorChanged},
		"checker":    {faulty, func(r *campaign.Report) { r.Samples[5].Verdicts = "other" }, results.ErrCheckerChanged},
		"saved case": {faulty, func(r *campaign.Report) { r.Findings.Findings[0].Result.Answer.Termination = events.Loop }, results.ErrTracerChanged},

		"nothing, without samples": {faulty, removeSamples, nil},
		"tracer, without samples":  {planted, removeSamples, results.ErrUnverifiable},
		"generator, without samples": {faulty, func(r *campaign.Report) {
			r.Samples = nil
			r.Kinds[events.Poll]++
		}, results.ErrGeneratorChanged},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(0, os.CopyFS(dir, os.DirFS(first.Dir)))(t)
			editReport(t, dir, test.edit)
			before := takeSnapshot(t, dir)
			report, err := runCampaignIn(t.Context(), test.lab, dir, newOptions(6))
			if !errors.Is(err, test.expected) {
				t.Fatalf("got error %v, expected %v", err, test.expected)
			}
			if err == nil && !reflect.DeepEqual(report.Stats, first.Stats) {
				t.Errorf("got %+v, expected %+v", report.Stats, first.Stats)
			}
			if err != nil && (report.Trials != 0 || !reflect.DeepEqual(takeSnapshot(t, dir), before)) {
				t.Errorf("a refused run reported %d trials, or modified its directory", report.Trials)
			}
		})
	}
}

func TestFlakyTracerResumesUnlessItsStableAnswersChange(t *testing.T) {
	for _, flakeRate := range []float64{0.02, 0.3} {
		random := rand.New(rand.NewPCG(1, 2))
		flake := func(answer *events.Answer) {
			if random.Float64() < flakeRate {
				*answer = events.Answer{Termination: events.NoSource}
			}
		}
		lab := newMutatedLab(t, flake)
		first := runCampaign(t, lab, newOptions(6))
		if resumed := must(runCampaignIn(t.Context(), lab, first.Dir, newOptions(8)))(t); resumed.Trials != 8 {
			t.Errorf("flake rate %v: got %d trials, expected 8", flakeRate, resumed.Trials)
		}
		changed := newMutatedLab(t, func(answer *events.Answer) { *answer = events.Answer{Termination: events.Loop} })
		if _, err := runCampaignIn(t.Context(), changed, first.Dir, newOptions(8)); !errors.Is(err, results.ErrTracerChanged) {
			t.Errorf("flake rate %v: got error %v, expected ErrTracerChanged", flakeRate, err)
		}
	}
}

func TestFailureDuringVerificationFailsTheRun(t *testing.T) {
	isArmed := false
	lab := newMutatedLab(t, func(answer *events.Answer) {
		if isArmed && answer.Termination == events.Reached {
			isArmed = false
			answer.Hops = events.Path{{Switch: "nonexistent"}}
		}
	})
	first := runCampaign(t, lab, newOptions(4))
	isArmed = true
	resumed := must(runCampaignIn(t.Context(), lab, first.Dir, newOptions(4)))(t)
	if len(first.ListNewGroups()) != 0 || len(resumed.ListNewGroups()) != 1 || len(resumed.Findings.Findings) != 1 {
		t.Errorf("got groups %v and then %v, expected none and then one with a case", first.ListNewGroups(), resumed.ListNewGroups())
	}
}

func TestFindingThatCannotBeMinimizedFailsTheRun(t *testing.T) {
	lab := newMutatedLab(t, func(answer *events.Answer) { *answer = events.Answer{Fault: events.Crash, Error: "in-process only"} })
	options := newOptions(1)
	dir := t.TempDir()
	options.NoMinimize = false
	for range 2 { // the second run resumes
		report := must(runCampaignIn(t.Context(), lab, dir, options))(t)
		if len(report.ListNewGroups()) != 1 || report.Findings.Findings[0].Error == "" {
			t.Errorf("got groups %v and finding %+v, expected one group whose finding has an error", report.ListNewGroups(), report.Findings.Findings[0])
		}
	}
}

func TestFailuresThatAreNoLongerKnownFailTheResumedRun(t *testing.T) {
	lab := newLab(t, "faulty", 2)
	options := newOptions(6)
	first := runCampaign(t, lab, options)
	options.Known = must(campaign.ListKnownFiles(first.Dir))(t)
	allKnown := runCampaign(t, lab, options)
	resumed := must(runCampaignIn(t.Context(), lab, allKnown.Dir, newOptions(6)))(t)
	if len(allKnown.ListNewGroups()) != 0 || len(resumed.ListNewGroups()) == 0 || len(resumed.ListNewGroups()) != len(first.Groups) {
		t.Fatalf("got %d and then %d new groups, expected 0 and then %d", len(allKnown.ListNewGroups()), len(resumed.ListNewGroups()), len(first.Groups))
	}
	for i, group := range resumed.Groups {
		if expected := first.Groups[i]; group.Count != expected.Count || len(group.Seeds) != 1 || group.Seeds[0] != expected.Seeds[0] {
			t.Errorf("got %+v, expected the count and first seed of %+v", group, expected)
		}
	}
}

// jobRecorder is a Runner that only stores its jobs.
type jobRecorder struct{ jobs []campaign.Job }

func (r *jobRecorder) Run(_ context.Context, jobs []campaign.Job, _ func(int, *campaign.Batch) error) error {
	r.jobs = jobs
	return nil
}

func TestReferenceSamplesRejectAnotherTracer(t *testing.T) {
	lab := newLab(t, "faulty", 2)
	options := newOptions(20)
	recorder := &jobRecorder{}
	options.Runner = lab.WithReferenceSamples(recorder)
	runCampaign(t, lab, options)
	must(0, newLab(t, "faulty", 1).VerifyReferenceSamples(t.Context(), recorder.jobs[0]))(t)
	if err := newLab(t, "planted", 1).VerifyReferenceSamples(t.Context(), recorder.jobs[0]); !errors.Is(err, results.ErrTracerChanged) {
		t.Errorf("got error %v, expected ErrTracerChanged", err)
	}
}
