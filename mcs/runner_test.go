package mcs

import (
	"context"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
)

func TestCachedResultIsTranslatedToTheRunsOwnIDs(t *testing.T) {
	newArrivalID := func(inputID, switchID int32) events.ID {
		return events.ID{Input: inputID, Switch: switchID, Class: events.ArrivalClass}
	}
	replayCount := 0
	r := newRunner(func(context.Context, events.Trace) ([]*events.Result, error) {
		replayCount++
		return []*events.Result{{
			ID: events.ID{Input: 9, Class: events.ResultClass}, Parents: []events.ID{{Input: 9}, newArrivalID(5, 1)},
			Violation: &events.Violation{Witness: &events.Observation{Report: newArrivalID(5, 1)}},
		}}, nil
	}, 1, func(*events.Result) bool { return true })
	original := &candidateRun{inputIDs: []int32{1, 5, 9}, queryID: events.ID{Input: 9}}
	duplicate := &candidateRun{inputIDs: []int32{2, 7, 9}, queryID: events.ID{Input: 9}}
	for _, run := range []*candidateRun{original, duplicate} {
		index, err := r.findFirstFailing(t.Context(), slices.Values([]*candidateRun{run}), func(*candidateRun) {})
		if index != 0 || err != nil {
			t.Fatalf("findFirstFailing returned %d, %v; expected 0, nil", index, err)
		}
	}
	if replayCount != 1 {
		t.Errorf("replayCount = %d, expected 1", replayCount)
	}
	for run, expectedID := range map[*candidateRun]events.ID{original: newArrivalID(5, 1), duplicate: newArrivalID(7, 2)} {
		if result := run.matchingResult; result.Parents[1] != expectedID || getWitness(result).Report != expectedID {
			t.Errorf("the run with input IDs %v has result %+v, expected evidence and witness %v", run.inputIDs, result, expectedID)
		}
	}
}
