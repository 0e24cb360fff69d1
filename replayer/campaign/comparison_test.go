package campaign_test

import (
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

var gateCriteria = campaign.Criteria{MaxSuccessLoss: campaign.DefaultMaxSuccessLoss}

func newComparingLab(t *testing.T, tested, reference string) *campaign.Lab {
	lab := newLab(t, tested, 2)
	lab.CompareWith(catalog.Spec{Name: reference, DSN: pgtest.DSN(t)})
	return lab
}

// replayCase returns the result of tracer on the last query of the file name in the directory of finding.
func replayCase(t *testing.T, tracer string, finding *results.Finding, name string) *events.Result {
	player := must(newLab(t, tracer, 1).Player(t.Context()))(t)
	replayed := must(replayer.CollectResults(t.Context(), player, must(files.Open(filepath.Join(finding.Dir, name)))(t)))(t)
	return replayed[len(replayed)-1]
}

func TestFailingTracerPassesAgainstItself(t *testing.T) {
	for _, tracer := range []string{"faulty", "crashing"} {
		report := runCampaign(t, newComparingLab(t, tracer, tracer), newOptions(4))
		failureCount := report.Verdicts[events.FalseNegative] + report.Verdicts[events.Crash]
		if err := report.Check(gateCriteria); err != nil || len(report.Groups) > 0 || failureCount == 0 {
			t.Errorf("%s: got %v, %d groups and %d failures; expected a pass despite failures", tracer, err, len(report.Groups), failureCount)
		}
	}
}

// Both tracers abandon paths with the same signature, and the reference does so on the smallest cases.
func TestMinimizedRegressionStillPassesOnTheReference(t *testing.T) {
	options := newOptions(20)
	options.KeepGoing, options.NoMinimize = false, false
	report := runCampaign(t, newComparingLab(t, "abandons all paths", "abandons short paths"), options)
	if err := report.Check(gateCriteria); !errors.Is(err, campaign.ErrFailures) {
		t.Fatalf("the outcome is %v, expected %v", err, campaign.ErrFailures)
	}
	finding := report.Findings.Findings[slices.IndexFunc(report.Findings.Findings, func(f *results.Finding) bool { return f.Verified })]
	for _, name := range []string{results.ScenarioFile, results.ReproFile} {
		tested, reference := replayCase(t, "abandons all paths", finding, name), replayCase(t, "abandons short paths", finding, name)
		if !tested.Failed || reference.Failed || len(tested.Truth) != 2 {
			t.Errorf("%s: got %s and %s on %v, expected a failure and a pass on two switches", name, tested.Signature, reference.Signature, tested.Truth)
		}
	}
	if finding.Against.Result.Verdict != events.Success {
		t.Errorf("the recorded verdict of the reference is %s, expected success", finding.Against.Result.Verdict)
	}
}

func TestLossOfSuccessesEndsAndFailsTheRun(t *testing.T) {
	options := newOptions(200)
	options.KeepGoing, options.NoMinimize = false, false
	options.Rules.FailOn = []events.Verdict{events.FalsePath} // so that giving up is never a failure
	options.MaxSuccessLoss = campaign.DefaultMaxSuccessLoss
	report := runCampaign(t, newComparingLab(t, "abandons short paths", "guarded"), options)
	if _, isLoss := errors.AsType[*campaign.SuccessLossError](report.Check(gateCriteria)); !isLoss || report.Trials < 5 || report.Trials > 20 {
		t.Errorf("got %v after %d trials, expected a loss of successes after 5 to 20", report.Check(gateCriteria), report.Trials)
	}
	if err := report.Check(campaign.Criteria{MaxSuccessLoss: 1}); err != nil {
		t.Errorf("with no limit on the loss, the outcome is %v", err)
	}
	finding := report.Findings.Findings[0]
	if finding.Signature != "lost_success/dead_end" || !finding.Minimal || replayCase(t, "guarded", finding, results.ScenarioFile).Verdict != events.Success {
		t.Errorf("expected a minimal lost success, got %+v", finding)
	}
}

func TestCrashingReferenceHidesNoFailure(t *testing.T) {
	for tested, expected := range map[string]error{"faulty": campaign.ErrIncompleteComparison, "guarded": nil} {
		if err := runCampaign(t, newComparingLab(t, tested, "crashing"), newOptions(3)).Check(gateCriteria); !errors.Is(err, expected) {
			t.Errorf("%s: the outcome is %v, expected %v", tested, err, expected)
		}
	}
}

func TestMergedShardsOfAComparisonAreOneRun(t *testing.T) {
	report := runShardedAndUnsharded(t, newComparingLab(t, "faulty", "abandons short paths"), newOptions(9))
	tested := campaign.NewVerdictCounts()
	for transition, count := range report.Transitions {
		tested[transition.To] += count
	}
	if !reflect.DeepEqual(tested, report.Verdicts) {
		t.Errorf("the transitions end in %v, expected the verdicts %v", tested, report.Verdicts)
	}
}

func TestComparisonDoesNotResumeWithAnotherReference(t *testing.T) {
	first := runCampaign(t, newComparingLab(t, "faulty", "faulty"), newOptions(3))
	must(runCampaignIn(t.Context(), newComparingLab(t, "faulty", "faulty"), first.Dir, newOptions(4)))(t)
	if _, err := runCampaignIn(t.Context(), newComparingLab(t, "faulty", "guarded"), first.Dir, newOptions(4)); !errors.Is(err, results.ErrTracerChanged) {
		t.Errorf("the error is %v, expected %v", err, results.ErrTracerChanged)
	}
}
