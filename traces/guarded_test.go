package traces

import (
	"fmt"
	"os"
	"testing"
	"text/tabwriter"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/trace/baseline"
	"github.com/falsepath/falsepath/trace/guarded"
	"github.com/falsepath/falsepath/trace/store"
)

// runTrials runs trials of source, each of which ends in a query, until they total at least minQueries queries.
func runTrials(t testing.TB, algorithm store.Algorithm, source trialSource, minQueries int) (stats campaign.Stats, failedSeeds []uint64) {
	lab := newLab(t, algorithm, oneWorkerPerCPU)
	defer lab.Close()
	stats = campaign.NewStats()
	for trial, err := range lab.Trials(t.Context(), 0, minQueries, source) {
		if err != nil {
			t.Fatal(err)
		}
		if findFailure(trial.Results) != nil {
			failedSeeds = append(failedSeeds, trial.Trace.Seed)
		}
		stats.Merge(trial.Stats())
		if stats.Queries >= minQueries {
			break
		}
	}
	return stats, failedSeeds
}

// findFailure returns the first of results that fails a run, or nil.
func findFailure(results []*events.Result) *events.Result {
	for _, result := range results {
		if result.Failed {
			return result
		}
	}
	return nil
}

// checkGuarded requires that guarded has no failure with every check enabled. A tracer could achieve that by never
// returning a path, so it also requires that successRatio, guarded's successes over baseline's, is at least 1.
func checkGuarded(t testing.TB, source trialSource, minQueries int) (guardedStats, baselineStats campaign.Stats, successRatio float64) {
	sourceWithChecks := func(index int) events.Trace {
		history := source(index)
		for _, check := range invariants.Checks {
			history.Checks = append(history.Checks, check.Name)
		}
		return history
	}
	guardedStats, failedSeeds := runTrials(t, guarded.Algorithm, sourceWithChecks, minQueries)
	if len(failedSeeds) > 0 {
		t.Errorf("guarded fails the seeds %v", failedSeeds)
	}
	baselineStats, _ = runTrials(t, baseline.Algorithm, source, minQueries)
	successRatio = float64(guardedStats.Verdicts[events.Success]) / float64(max(1, baselineStats.Verdicts[events.Success]))
	if successRatio < 1 {
		t.Errorf("guarded has %.0f%% of baseline's successes, expected at least 100%%", 100*successRatio)
	}
	return guardedStats, baselineStats, successRatio
}

func TestGuardedHasNoFailuresAndMeetsSuccessRate(t *testing.T) {
	checkGuarded(t, newFuzzSource(1), 8000)
}

// A long history is copied to the database in segments, each of which must include the earlier rows that it reads.
func TestGuardedHasNoFailuresInALongHistory(t *testing.T) {
	config := generate.Config{Inputs: 12_000, Limits: store.Limits}
	checkGuarded(t, func(int) events.Trace { return generate.Trace(&config, 1) }, 1)
}

// BenchmarkMillionQueries prints both tracers' verdicts on the same run of the fuzzer.
//
//	go test ./traces -run '^$' -bench MillionQueries -benchtime 1x -timeout 0
func BenchmarkMillionQueries(b *testing.B) {
	for b.Loop() {
		guardedStats, baselineStats, successRatio := checkGuarded(b, newFuzzSource(1), 1_000_000)
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
		fmt.Fprintf(table, "%d trials\tguarded\tbaseline\t\nqueries\t%d\t%d\t\n", guardedStats.Trials, guardedStats.Queries, baselineStats.Queries)
		for _, verdict := range events.Verdicts {
			fmt.Fprintf(table, "%s\t%d\t%d\t\n", verdict, guardedStats.Verdicts[verdict], baselineStats.Verdicts[verdict])
		}
		if err := table.Flush(); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(100*successRatio, "%-of-baseline's-successes")
	}
}
