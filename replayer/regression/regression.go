// Package regression turns a history on which a tracer no longer fails into a regression case: the same history, with
// an expectation on each query.
package regression

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/codec"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
)

// Finding is a history on which a tracer failed.
type Finding struct {
	events.Trace
	Signature string // of the failure, or "" if it is unknown
	IsFlaky   bool
	// LostSuccess, if not nil, is the result of a query on which a reference tracer succeeds. Only a success fixes it.
	LostSuccess *events.Result
}

// Case is the file of a regression case.
type Case struct {
	Extension    string // .scenario, or .jsonl for an imported history
	Text         []byte
	Expectations []events.Verdict // of each query
}

// NotFixedError means that the tracer still fails the query of Outcome, or repeats the finding's result.
type NotFixedError struct{ Outcome replayer.Outcome }

func (e *NotFixedError) Error() string { return "the tracer still gives " + e.Outcome.Result.Signature }

// ErrNoQuery means that a history has nothing to put an expectation on.
var ErrNoQuery = events.WrapBadInput(errors.New("it has no query"))

// flakyReplayCount is the number of replays that the history of a flaky finding must pass.
const flakyReplayCount = 30

// Pin replays finding on player, and returns the case in which each query expects the verdict that it got. It returns
// a [*NotFixedError] for a query that fails, or whose verdict would fail under the default rules.
//
// A tracer that never answers meets an expectation of blind_truncation or degenerate. So if the last query is not a
// success, the case ends with a poll of every switch and that query again, provided that this is a success.
func Pin(ctx context.Context, player trace.Player, finding Finding) (*Case, error) {
	if err := replayer.CheckSupported(finding.Trace, player.Info().Limits); err != nil {
		return nil, err
	}
	finding.Trace = dropFailureExpectations(finding.Trace)
	header := finding.Header
	header.Regression, header.Seed, header.Generated = true, 0, false
	if finding.Imported {
		return pinImported(ctx, player, finding, header)
	}
	inputs, err := finding.ReadInputs()
	if err != nil {
		return nil, err
	}
	finding.Trace = collector.Trace(header, inputs) // a scenario has only inputs, so the recorded arrivals do not count
	verdicts, err := finding.verifyFixed(ctx, player)
	if err != nil {
		return nil, err
	}
	if verdicts[len(verdicts)-1] != events.Success && player.Info().Limits.SupportsSource(events.Polled) {
		extended := appendPolledQuery(inputs)
		results, err := replayer.CollectResults(ctx, player, collector.Trace(header, extended))
		if err != nil {
			return nil, err
		}
		if last := results[len(results)-1]; last.Verdict == events.Success && !last.Failed {
			inputs, verdicts = extended, append(verdicts, events.Success)
		}
	}
	remaining := verdicts
	for i := range inputs {
		remaining = setExpectation(&inputs[i], remaining)
	}
	return &Case{".scenario", []byte(header.FormatComments() + fabric.FormatScenario(inputs)), verdicts}, nil
}

// dropFailureExpectations returns t without the expectations of a failing verdict, which a fixed tracer cannot meet.
func dropFailureExpectations(t events.Trace) events.Trace {
	history := t.Events
	t.Events = func(yield func(events.Event, error) bool) {
		for e, err := range history {
			if e.Input != nil && isFailingVerdict(t.Rules, e.Input.Expect) {
				e.Input = new(*e.Input)
				e.Input.Expect = ""
			}
			if !yield(e, err) {
				return
			}
		}
	}
	return t
}

// isFailingVerdict reports whether verdict fails under rules or under the default rules.
func isFailingVerdict(rules events.Rules, verdict events.Verdict) bool {
	return invariants.IsFailingVerdict(rules, verdict) || invariants.IsFailingVerdict(events.Rules{}, verdict)
}

// pinImported is Pin for an imported history, which keeps its arrivals and has no network to poll.
func pinImported(ctx context.Context, player trace.Player, finding Finding, header events.Header) (*Case, error) {
	verdicts, err := finding.verifyFixed(ctx, player)
	if err != nil {
		return nil, err
	}
	history, err := replayer.WithResults(finding.Trace, nil).ReadEvents()
	if err != nil {
		return nil, err
	}
	remaining := verdicts
	for i, e := range history {
		if e.Input != nil {
			history[i].Input = new(*e.Input)
			remaining = setExpectation(history[i].Input, remaining)
		}
	}
	var text bytes.Buffer
	err = codec.WriteJSONL(&text, events.Trace{Header: header, Events: events.NewStream(history)})
	return &Case{".jsonl", text.Bytes(), verdicts}, err
}

// setExpectation makes in, if it is a query, expect the first of verdicts. It returns the verdicts that are left.
func setExpectation(in *events.Input, verdicts []events.Verdict) []events.Verdict {
	if in.Kind != events.Query {
		return verdicts
	}
	in.Expect = verdicts[0]
	return verdicts[1:]
}

// verifyFixed returns the verdict of each query of f, of which there is at least one.
func (f Finding) verifyFixed(ctx context.Context, player trace.Player) (verdicts []events.Verdict, err error) {
	replayCount := 1
	if f.IsFlaky {
		replayCount = flakyReplayCount
	}
	for range replayCount {
		verdicts = nil
		err := replayer.Run(ctx, player, []events.Trace{f.Trace}, func(o replayer.Outcome) error {
			r := o.Result
			isLostSuccess := f.LostSuccess != nil && f.LostSuccess.ID == r.ID
			repeatsFinding := (r.Signature == f.Signature || isLostSuccess) && r.Verdict != events.Success
			if r.Failed || repeatsFinding || invariants.IsFailingVerdict(events.Rules{}, r.Verdict) {
				return &NotFixedError{o}
			}
			verdicts = append(verdicts, r.Verdict)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if verdicts == nil {
		return nil, ErrNoQuery
	}
	return verdicts, nil
}

// appendPolledQuery returns a copy of inputs, followed by a poll of each switch and a query about the present between
// the hosts of the last query.
func appendPolledQuery(inputs []events.Input) []events.Input {
	extended := slices.Clone(inputs)
	appendInput := func(in events.Input) {
		in.Meta = events.NextMeta(&extended[len(extended)-1])
		extended = append(extended, in)
	}
	for _, name := range events.ListSwitches(inputs) {
		appendInput(events.Input{Kind: events.Poll, Switch: name})
	}
	for _, in := range slices.Backward(inputs) {
		if in.Kind == events.Query {
			appendInput(events.Input{Kind: events.Query, Host: in.Host, Dst: in.Dst})
			break
		}
	}
	return extended
}
