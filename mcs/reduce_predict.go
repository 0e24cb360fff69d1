package mcs

import (
	"context"
	"reflect"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// rowPolicy states which rows a predicted reduction must preserve, and how exactly.
type rowPolicy struct {
	dropsOptionalRows bool     // for a tracer that does not validate links
	historyTraits     traitSet // the traits of the history of a focus row that must remain
}

const (
	changeTraits = traitSet(1<<followsAgreeing | 1<<followsDeleted | 1<<followsDiffering)
	allTraits    = ^traitSet(0)
)

// rowPolicies is in ascending order of the number of facts that remain.
var rowPolicies = []rowPolicy{{true, changeTraits}, {false, changeTraits}, {false, allTraits}}

// acceptPredictedReduction reduces a simulated history in memory under each of rowPolicies, and accepts the first result
// that fails in a replay.
func (r *reducer) acceptPredictedReduction() (isAccepted bool, err error) {
	if r.Header.Imported || !isPredictable(r.Result) {
		return false, nil
	}
	var rejected []events.Event
	for i, policy := range rowPolicies {
		predicted, err := r.predictReduction(policy)
		if err != nil {
			return false, err
		}
		if reflect.DeepEqual(predicted, r.Events) {
			return true, nil
		}
		if reflect.DeepEqual(predicted, rejected) {
			continue
		}
		rejected = predicted
		if policy.historyTraits == changeTraits {
			r.predicted = indexArrivals(predicted)
		}
		run := r.newRun(hashMask(predictionStage+reductionStage(i), nil), predicted)
		if index, err := r.acceptFirstFailing(slices.Values([]*candidateRun{run})); index >= 0 || err != nil {
			return index >= 0, err
		}
	}
	return false, nil
}

func indexArrivals(history []events.Event) map[events.ID]*events.Arrival {
	arrivals := map[events.ID]*events.Arrival{}
	for _, event := range history {
		if event.Arrival != nil {
			arrivals[event.Arrival.ID] = event.Arrival
		}
	}
	return arrivals
}

// predictReduction returns the result of a search in which the tracer is assumed to repeat its answer while the rows
// that policy selects are preserved.
func (r *reducer) predictReduction(policy rowPolicy) ([]events.Event, error) {
	inputs, err := events.Trace{Events: events.NewStream(r.Events)}.ReadInputs()
	if err != nil {
		return nil, err
	}
	question := r.Result.Question
	state := queryState{query: &inputs[len(inputs)-1], question: question, truth: buildNetwork(inputs, question.AsOf)}
	preservesRows := policy.newPredicate(newReportLog(r.Events, r.Header.Rules, question), r.Result)
	predict := func(_ context.Context, t events.Trace) ([]*events.Result, error) {
		history, err := t.ReadEvents()
		if err != nil || !preservesRows(newReportLog(history, t.Rules, question)) {
			return nil, err
		}
		reduced, err := state.withHistory(t.Rules, history)
		if err != nil {
			return nil, err
		}
		if result := reduced.evaluateAnswer(r.Result.Answer, r.Result.Signature); result != nil {
			return []*events.Result{result}, nil
		}
		return nil, nil
	}
	speculation := newReducer(r.ctx, ReductionProblem{Header: r.Header, Events: r.Events, Result: r.Result, Replay: predict})
	err = speculation.deleteReportsAndFacts()
	return speculation.Events, err
}

// newPredicate returns a function that reports whether a part of original preserves the rows of result that p selects.
func (p rowPolicy) newPredicate(original *reportLog, result *events.Result) func(*reportLog) bool {
	rows := listFailureRows(original, result)
	rows = slices.DeleteFunc(rows, func(row failureRow) bool { return p.dropsOptionalRows && row.role.isOptional() && !row.isFocus })
	var expected []rowTraits
	for _, row := range rows {
		expected = append(expected, original.describeRow(row.pathRow))
	}
	return func(log *reportLog) bool {
		for i, row := range rows {
			if !p.preservesTraits(row, expected[i], log.describeRow(row.pathRow)) {
				return false
			}
		}
		return true
	}
}

// preservesTraits reports whether actual has no defect that expected lacks and, for a focus row, has its other traits.
func (p rowPolicy) preservesTraits(row failureRow, expected, actual rowTraits) bool {
	if actual.defects&^expected.defects != 0 {
		return false
	}
	for state := range stateCount {
		lostTraits := expected.current[state]&^actual.current[state] | expected.history[state]&p.historyTraits&^actual.history[state]
		if row.isFocus && lostTraits != 0 {
			return false
		}
	}
	return true
}
