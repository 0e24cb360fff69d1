package traces

import (
	"context"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/mcs"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/guarded"
	"github.com/falsepath/falsepath/trace/store"
)

// BenchmarkMinimizeBugs minimizes the first failures of each planted bug in histories of 1,000 inputs.
func BenchmarkMinimizeBugs(b *testing.B) {
	const firstSeed, seedCount, failuresPerBug = 900_000, 16, 2 // do not tune the minimizer on these seeds
	config := generate.Config{Inputs: 1000, Swarm: true, Limits: store.Limits}
	metrics := map[string][]int{}
	for _, planted := range slices.Concat(tuningBugs, heldOutBugs) {
		player := newPlayer(b, planted.inject(b, guarded.Algorithm))
		failureCount := 0
		for seed := uint64(firstSeed); seed < firstSeed+seedCount && failureCount < failuresPerBug; seed++ {
			history := generate.Trace(&config, seed)
			results := must(replayer.CollectResults(b.Context(), player, history))(b)
			index := slices.IndexFunc(results, func(result *events.Result) bool { return result.Failed })
			if index < 0 {
				continue
			}
			failureCount++
			for unit, value := range measureMinimization(b, player, history, results[index]) {
				metrics[unit] = append(metrics[unit], value)
			}
		}
	}
	b.ReportMetric(float64(len(metrics["replays"])), "failures")
	for unit, values := range metrics {
		slices.Sort(values)
		b.ReportMetric(float64(values[len(values)/2]), unit+"-median")
		b.ReportMetric(float64(values[len(values)*9/10]), unit+"-p90")
	}
}

// measureMinimization makes the replays that a campaign makes to minimize failure, all in this process. It returns their
// number, the number of their events, and the size of the case.
func measureMinimization(b *testing.B, player trace.Player, history events.Trace, failure *events.Result) map[string]int {
	metrics := map[string]int{}
	replay := func(ctx context.Context, t events.Trace) ([]*events.Result, error) {
		metrics["replays"]++
		metrics["events"] += len(must(t.ReadEvents())(b))
		return replayer.CollectResults(ctx, player, t)
	}
	inputs := must(history.ReadInputs())(b)[:failure.ID.Input+1]
	outcome := must(mcs.Minimize(b.Context(), mcs.Problem{Header: history.Header, Inputs: inputs, Result: failure, Replay: replay}))(b)
	metrics["inputs"] = len(outcome.Inputs)
	minimized := collector.Trace(outcome.Header, outcome.Inputs)
	if verified := must(replay(b.Context(), minimized))(b); verified[len(verified)-1].Signature != failure.Signature {
		b.Errorf("seed %d: the minimized case does not fail with %s", history.Seed, failure.Signature)
	}
	must(mcs.Reduce(b.Context(), mcs.ReductionProblem{
		Header: minimized.Header, Events: must(minimized.ReadEvents())(b), Result: outcome.Result, Replay: replay, RepeatCount: 1,
	}))(b)
	return metrics
}
