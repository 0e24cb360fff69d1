package campaign_test

import (
	"context"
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

// runWithKnown runs a campaign that stops at its first new failure, with the cases below knownDir.
func runWithKnown(t *testing.T, tracer, knownDir string, options campaign.Options) *campaign.Report {
	t.Helper()
	options.Known = must(campaign.ListKnownFiles(knownDir))(t)
	options.KeepGoing, options.NoMinimize = false, false
	return runCampaign(t, newLab(t, tracer, 2), options)
}

// requireReason fails the test unless a group fails report for a reason that begins with prefix.
func requireReason(t *testing.T, report *campaign.Report, prefix string) *results.Group {
	t.Helper()
	groups := report.ListNewGroups()
	index := slices.IndexFunc(groups, func(g *results.Group) bool { return strings.HasPrefix(g.Reason, prefix) })
	if index < 0 || report.Check(campaign.Criteria{}) == nil {
		t.Fatalf("after %d trials, none of %d new groups has a reason that begins with %q", report.Trials, len(groups), prefix)
	}
	return groups[index]
}

func TestKnownCampaignMutesItsOwnFailuresAndKeepsSamples(t *testing.T) {
	first := runCampaign(t, newLab(t, "faulty", 2), newOptions(12))
	again := runWithKnown(t, "faulty", first.Dir, newOptions(12))
	if err := again.Check(campaign.Criteria{}); err != nil || !reflect.DeepEqual(again.Stats, first.Stats) {
		t.Errorf("after %d trials, the outcome is %v", again.Trials, err)
	}
	for i, g := range again.Groups {
		hasSample := slices.ContainsFunc(again.Findings.Findings, func(f *results.Finding) bool { return f.Signature == g.Signature && f.Muted && f.Verified })
		if !g.Known || g.Count != first.Groups[i].Count || !hasSample {
			t.Errorf("got %+v, expected a sample and the count of %+v", g, first.Groups[i])
		}
	}

	planted := runWithKnown(t, "planted", first.Dir, newOptions(12))
	if groups := planted.ListNewGroups(); len(groups) == 0 || !strings.HasSuffix(groups[0].Signature, "/unsupported") {
		t.Errorf("the planted bug gave the new groups %v", groups)
	}
	if !slices.ContainsFunc(planted.Known, func(k campaign.KnownCase) bool { return len(k.Changed) > 0 }) {
		t.Error("the planted bug changed no known case, so this would not test that none can hide it")
	}
}

func TestRecordedQueryThatNowFailsIsARegression(t *testing.T) {
	first := runCampaign(t, newLab(t, "abandons short paths", 2), newOptions(6))
	options := newOptions(6)
	options.Seed = 1000
	worse := runWithKnown(t, "abandons all paths", first.Dir, options)
	group := requireReason(t, worse, "regression: query ")
	if group.Signature != first.Groups[0].Signature || !worse.Findings.Findings[0].Verified {
		t.Errorf("got %+v, expected a minimized regression with the known signature %s", group, first.Groups[0].Signature)
	}

	// The finding records the new results of that history, so adding it to the known cases accepts them.
	accepted := filepath.Join(first.Dir, "accepted")
	must(0, os.CopyFS(accepted, os.DirFS(worse.Findings.Findings[0].Dir)))(t)
	for _, g := range runWithKnown(t, "abandons all paths", first.Dir, options).Groups {
		if g.Reason == group.Reason {
			t.Errorf("the accepted regression is reported again: %s", g.Reason)
		}
	}
}

func TestJumpInTheRateOfAKnownGroupFailsTheRun(t *testing.T) {
	options := newOptions(60)
	options.NoMinimize = false
	first := runCampaign(t, newLab(t, "abandons long paths", 2), options)
	for _, path := range must(filepath.Glob(filepath.Join(first.Dir, "*", results.OriginalFile)))(t) {
		must(0, os.Remove(path))(t) // so that only the rate can show the change
	}
	options.Seed = 1000
	if same := runWithKnown(t, "abandons long paths", first.Dir, options); len(same.ListNewGroups()) > 0 || same.Groups[0].Count == 0 {
		t.Errorf("the unchanged tracer gave %+v, expected a muted group", same.Groups[0])
	}
	requireReason(t, runWithKnown(t, "abandons all paths", first.Dir, options), "rate jump: ")
}

const staticScenario = "switch a\nhost h1 a\nhost h2 a\npoll a\nquery h1 h2"

func writeKnownCase(t *testing.T, scenario string) (dir string) {
	dir = t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "case.scenario"), []byte(scenario+"\n"), 0o666))(t)
	return dir
}

func TestKnownCaseMutesOnlyItsOwnCause(t *testing.T) {
	const pastOnly = "abandons all paths in the past"
	options := newOptions(4)
	options.Seed = 1000
	knownDir := runWithKnown(t, pastOnly, t.TempDir(), newOptions(20)).Findings.Findings[0].Dir
	must(0, os.Remove(filepath.Join(knownDir, results.OriginalFile)))(t) // so that only the cause can show the change
	same := runWithKnown(t, pastOnly, knownDir, options)
	if g := same.Groups[0]; !g.Known || g.Count < 2 || len(g.Seeds) != g.Count || len(same.Findings.Findings) != 1 {
		t.Errorf("got %+v and %d findings, expected every failure to be matched, and one sample", g, len(same.Findings.Findings))
	}
	requireReason(t, runWithKnown(t, "abandons all paths", knownDir, options), "new cause: "+string(results.StaticCause))
}

func TestKnownScenarioIsMinimizedBeforeItIsMatched(t *testing.T) {
	report := runWithKnown(t, "abandons short paths", writeKnownCase(t, strings.Replace(staticScenario, "poll a", "skew a 1ms\npoll a", 1)), newOptions(1))
	if finding := report.Findings.Findings[0]; !finding.Muted || finding.Cause != results.StaticCause {
		t.Errorf("got %+v, expected a muted finding, since the known case does not need its skew", finding)
	}
}

func TestFixedCaseThatFailsAgainIsARegression(t *testing.T) {
	pinned := runWithKnown(t, "faulty", writeKnownCase(t, staticScenario+" expect success"), newOptions(1))
	requireReason(t, pinned, "regression: ")

	dir := writeKnownCase(t, staticScenario)
	narrowed := newOptions(1)
	narrowed.Rules.FailOn = []events.Verdict{events.Crash} // under which the case passes without a fix
	runWithKnown(t, "faulty", dir, narrowed)
	runWithKnown(t, "abandons long paths", dir, newOptions(60)) // passes the case, but not the run
	if known := runWithKnown(t, "faulty", dir, newOptions(1)).Known[0]; len(known.Signatures) != 1 {
		t.Fatalf("before the fix, the case is %+v", known)
	}
	if known := runWithKnown(t, "guarded", dir, newOptions(1)).Known[0]; !known.Fixed() {
		t.Fatalf("after the fix, the case is %+v", known)
	}
	requireReason(t, runWithKnown(t, "faulty", dir, newOptions(1)), "regression: ")
}

func TestFixMarkerAppliesToItsTracer(t *testing.T) {
	for marker, isRegression := range map[string]bool{"": true, "./faulty/\n": true, "other\n": false} {
		dir := writeKnownCase(t, staticScenario)
		must(0, os.WriteFile(filepath.Join(dir, "case.scenario"+campaign.FixedMarkerSuffix), []byte(marker), 0o666))(t)
		if known := runWithKnown(t, "faulty", dir, newOptions(1)).Known[0]; (len(known.Regressed) > 0) != isRegression {
			t.Errorf("with the marker %q, the case is %+v", marker, known)
		}
	}
}

func TestRunBelowMinSuccessRecordsNoFix(t *testing.T) {
	dir := writeKnownCase(t, staticScenario)
	options := newOptions(2)
	options.MinSuccess = 1
	report := runWithKnown(t, "guarded", dir, options)
	markers := must(filepath.Glob(filepath.Join(dir, "*"+campaign.FixedMarkerSuffix)))(t)
	if report.SuccessRate() == 1 || len(markers) > 0 {
		t.Errorf("a run with the success rate %v wrote the markers %v", report.SuccessRate(), markers)
	}
}

func TestOneFindingOfACampaignMutesOnlyItsOwnCause(t *testing.T) {
	options := newOptions(20)
	options.NoMinimize = false
	first := runCampaign(t, newLab(t, "abandons all paths in the past", 2), options)
	if g := first.Groups[0]; g.Count <= len(g.Seeds) || len(first.Findings.Findings) < 2 {
		t.Fatalf("got %+v, expected a group with several findings, and more failures", g)
	}
	knownDir := first.Findings.Findings[0].Dir
	must(0, os.Remove(filepath.Join(knownDir, results.OriginalFile)))(t) // so that only the cause can show the change
	requireReason(t, runWithKnown(t, "abandons all paths", knownDir, newOptions(2)), "new cause: ")
}

func TestMergedShardsKeepEveryMatchedFailure(t *testing.T) {
	knownDir := writeKnownCase(t, staticScenario)
	options := newOptions(6)
	options.Config.Inputs = 1
	options.Config.Fabric = generate.Fabric{Switches: new(1), Hosts: new(2), VLANs: new(1)}
	options.Known = must(campaign.ListKnownFiles(knownDir))(t)
	report := runShardedAndUnsharded(t, newLab(t, "abandons all paths", 2), options)
	if g := report.Groups[0]; !g.Known || len(g.Seeds) <= results.CasesPerGroup {
		t.Errorf("got %+v, expected a muted group with more than %d matched failures", g, results.CasesPerGroup)
	}
}

func TestMutedCrashIsMinimizedOnceItsRateJumps(t *testing.T) {
	options := newOptions(40)
	options.NoMinimize = false
	first := runCampaign(t, newLab(t, "crashes on long paths in the past", 2), options)
	for _, path := range must(filepath.Glob(filepath.Join(first.Dir, "*", results.OriginalFile)))(t) {
		must(0, os.Remove(path))(t) // so that only the rate can show the change
	}
	report := runWithKnown(t, "crashing", first.Dir, options)
	requireReason(t, report, "rate jump: ")
	if finding := report.Findings.Findings[0]; finding.Muted || !finding.Verified {
		t.Errorf("got %+v, expected a minimized finding", finding)
	}
}

func TestFlakyKnownCaseIsReplayedUntilItFails(t *testing.T) {
	finding := runWithKnown(t, "abandons all paths", t.TempDir(), newOptions(1)).Findings.Findings[0]
	finding.Rate = 0.3
	must(0, files.WriteJSON(filepath.Join(finding.Dir, results.StatsFile), finding))(t)
	answerCount := 0
	openFlaky := func(ctx context.Context, spec catalog.Spec) (trace.Player, error) {
		player, err := open(ctx, spec)
		return mutant{Player: player, mutate: func(a *events.Answer) {
			answerCount++
			if answerCount == 3 {
				mutants["abandons all paths"](a)
			}
		}}, err
	}
	lab := campaign.NewLab(catalog.Spec{Name: "flaky", DSN: pgtest.DSN(t)}, openFlaky, 1)
	t.Cleanup(lab.Close)
	options := newOptions(1)
	options.Known = must(campaign.ListKnownFiles(finding.Dir))(t)
	if known := runCampaign(t, lab, options).Known[0]; !slices.Equal(known.Signatures, []string{finding.Signature}) {
		t.Errorf("got %+v, expected it to fail as %s", known, finding.Signature)
	}
}

func TestAcceptedFindingHidesNoLaterFailureOfItsTrial(t *testing.T) {
	options := newOptions(1)
	options.KeepGoing, options.NoMinimize = false, false
	lab := newLab(t, "faulty", 2)
	first := runCampaign(t, lab, options)
	accepted := t.TempDir()
	must(0, os.CopyFS(accepted, os.DirFS(first.Findings.Findings[0].Dir)))(t)
	options.Known = must(campaign.ListKnownFiles(accepted))(t)
	fresh := runCampaign(t, lab, options).ListNewGroups()
	resumed := must(runCampaignIn(t.Context(), lab, first.Dir, options))(t).ListNewGroups()
	if len(fresh) != 1 || !reflect.DeepEqual(resumed, fresh) {
		t.Errorf("the resumed run has the new groups %v, and a fresh one has %v", resumed, fresh)
	}
}
