package campaign

import (
	"testing"

	"github.com/falsepath/falsepath/events"
)

func TestLongTrialCountsEveryResultAndKeepsItsFindings(t *testing.T) {
	success := &events.Result{Verdict: events.Success, Signature: "success", Answer: events.Answer{Termination: events.Reached}}
	stale := &events.Result{Verdict: events.StalePath, Signature: "stale_path"}
	failure := &events.Result{Verdict: events.Crash, Signature: "crash", Failed: true}
	var trial Trial
	for range 3 * maxPassingResults {
		trial.addResult(success)
	}
	for _, r := range []*events.Result{stale, stale, failure, failure} {
		trial.addResult(r)
	}
	stats := trial.Stats()
	if stats.Queries != 3*maxPassingResults+4 || stats.Verdicts[events.StalePath] != 2 || stats.Terminations[events.Reached] != 3*maxPassingResults {
		t.Errorf("the counts are %+v", stats)
	}
	if len(trial.Results) != maxPassingResults+4 {
		t.Errorf("%d results are kept, expected %d", len(trial.Results), maxPassingResults+4)
	}
	for _, verdict := range []events.Verdict{"", events.StalePath} {
		if failures := trial.listFailures(verdict); len(failures) != 1 {
			t.Errorf("the verdict %q selects %d results, expected 1", verdict, len(failures))
		}
	}
}
