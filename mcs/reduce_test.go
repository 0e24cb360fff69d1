package mcs

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

// checkReduction runs Reduce on a minimized case, checks that the failure is unchanged, and returns the number of facts
// that were deleted.
func checkReduction(t *testing.T, outcome Outcome) (deletedFactCount int) {
	header := collector.Trace(outcome.Header, outcome.Inputs).Header
	history := fabrictest.Simulate(t, outcome.Inputs)
	replay := func(ctx context.Context, candidate events.Trace) ([]*events.Result, error) {
		checkFactsAreSubset(t, candidate, history)
		return replayNaive(ctx, candidate)
	}
	mustReduce := func(workerCount int) ReductionOutcome {
		reduced, err := Reduce(t.Context(), ReductionProblem{Header: header, Events: history, Result: outcome.Result, Replay: replay, WorkerCount: workerCount})
		if err != nil {
			t.Fatal(err)
		}
		return reduced
	}
	reduced := mustReduce(1)
	if !reflect.DeepEqual(mustReduce(parallelWorkerCount), reduced) {
		t.Errorf("the reduction with %d workers differs from that with 1", parallelWorkerCount)
	}
	results := mustReplay(t, replayNaive, events.Trace{Header: header, Events: events.NewStream(reduced.Events)})
	actual, expected := results[len(results)-1], outcome.Result
	if !reflect.DeepEqual(actual, reduced.Result) || actual.Signature != expected.Signature || !reflect.DeepEqual(actual.Answer, expected.Answer) {
		t.Errorf("the reduced case gives %+v, expected the answer and signature of %+v", actual, expected)
	}
	if getWitness(actual) != getWitness(expected) {
		t.Errorf("the witness is %+v, expected %+v", getWitness(actual), getWitness(expected))
	}
	return countFacts(history) - countFacts(reduced.Events)
}

func countFacts(history []events.Event) (factCount int) {
	for _, event := range history {
		if event.Arrival != nil {
			factCount += len(event.Arrival.Report.Facts)
		}
	}
	return factCount
}

// checkFactsAreSubset checks that each fact of candidate is stated or implied by the same report in originalHistory. In
// particular, a removed row must not become a delete, either explicitly or through a dump that is still marked complete.
func checkFactsAreSubset(t *testing.T, candidate events.Trace, originalHistory []events.Event) {
	history, err := candidate.ReadEvents()
	if err != nil {
		t.Error(err)
	}
	for _, event := range history {
		if event.Arrival == nil {
			continue
		}
		reduced := event.Arrival.Report
		index := slices.IndexFunc(originalHistory, func(other events.Event) bool { return other.Meta().ID == event.Arrival.ID })
		original := originalHistory[index].Arrival.Report
		if err := event.Validate(); err != nil || reduced.Time != original.Time || reduced.Complete && !reflect.DeepEqual(reduced, original) {
			t.Errorf("report %+v was reduced to %+v (validation error: %v)", original, reduced, err)
		}
		for _, fact := range reduced.Facts {
			hasKey := slices.ContainsFunc(original.Facts, func(other events.Fact) bool { return other.Key() == fact.Key() })
			isImplicitDelete := fact.Deleted && original.IsCompleteFor(fact.Table) && !hasKey
			if !isImplicitDelete && !slices.Contains(original.Facts, fact) {
				t.Errorf("the original report %v does not contain %v", reduced.ID, fact)
			}
		}
	}
}
