package mcs

import (
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
)

const parallelWorkerCount = 4

// replayNaive runs memoryTracer without an injected bug.
var replayNaive = newMemoryReplay(nil)

func mustReplay(t *testing.T, replay ReplayFunc, history events.Trace) []*events.Result {
	t.Helper()
	results, err := replay(t.Context(), history)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// replayQuery runs replayNaive on inputs, and returns the result of queryID, or nil if inputs lack that query.
func replayQuery(t *testing.T, header events.Header, inputs []events.Input, queryID events.ID) *events.Result {
	t.Helper()
	for _, result := range mustReplay(t, replayNaive, collector.Trace(header, inputs)) {
		if result.ID.Input == queryID.Input {
			return result
		}
	}
	return nil
}

// generateProblems returns count failures of replayNaive in generated histories, each with a different signature.
func generateProblems(t *testing.T, count int) (problems []Problem) {
	t.Helper()
	const maxSeedCount = 1000
	config := generate.Config{Inputs: 400, Swarm: true, Limits: fabrictest.AllCapabilities}
	seenSignatures := map[string]bool{}
	for seed := uint64(0); len(problems) < count; seed++ {
		if seed == maxSeedCount {
			t.Fatalf("found %d signatures in %d histories, expected %d", len(problems), maxSeedCount, count)
		}
		history := generate.Trace(&config, seed)
		results := mustReplay(t, replayNaive, history)
		index := slices.IndexFunc(results, func(result *events.Result) bool { return result.Failed && !seenSignatures[result.Signature] })
		if index < 0 {
			continue
		}
		failure := results[index]
		seenSignatures[failure.Signature] = true
		inputs := fabrictest.ReadInputs(t, history)[:failure.ID.Input+1]
		problems = append(problems, Problem{Header: history.Header, Inputs: inputs, Result: failure, Replay: replayNaive, WorkerCount: 1})
	}
	return problems
}

func mustMinimize(t *testing.T, problem Problem) Outcome {
	t.Helper()
	outcome, err := Minimize(t.Context(), problem)
	if err != nil {
		t.Fatalf("seed %d, signature %s: %v", problem.Header.Seed, problem.Result.Signature, err)
	}
	return outcome
}
