// Package replayer feeds traces to a tracer and has its answers graded.
//
// Arrivals are fed as they were recorded. The truth is computed again from the inputs. To replay a prefix, cut
// the trace with dag.Prefix.
package replayer

import (
	"cmp"
	"context"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// Outcome is a query and its result.
type Outcome struct {
	Trace    int // the index of its trace in the argument of Run
	Query    *events.Input
	Result   *events.Result
	Recorded *events.Result // the result that the trace holds, if any
}

// The tracer is called when the pending steps have a total weight of batchWeight. A fact has weight 1.
const (
	batchWeight = 1 << 15
	queryWeight = 32
)

// Run replays traces in order, each on a reset tracer, and calls visit for each outcome. Short traces share a call to
// player and a long one takes many, so memory use is independent of length. It returns an [UnsupportedInputError] or
// an [UngradedExpectationError] if a query or an expectation would otherwise go untested. After all traces have been
// replayed, it returns a [TrailingFaultError] for the first whose tracer failed with no later query.
func Run(ctx context.Context, player trace.Player, traces []events.Trace, visit func(Outcome) error) error {
	b := batch{player: player, visit: visit}
	for i, t := range traces {
		r, err := newRun(i, t.Header, player.Info().Limits)
		if err == nil {
			err = b.feed(ctx, r, t.Events)
		}
		if err != nil {
			if ctx.Err() != nil {
				return err
			}
			// The earlier traces are graded first, so that the outcomes do not depend on which traces share a batch.
			b.runs = slices.DeleteFunc(b.runs, func(pending *run) bool { return pending == r })
			return cmp.Or(b.flush(ctx), err)
		}
	}
	if err := b.flush(ctx); err != nil {
		return err
	}
	if len(b.trailingFaults) > 0 {
		return b.trailingFaults[0]
	}
	return nil
}

// CollectResults replays one trace, and lists its results.
func CollectResults(ctx context.Context, player trace.Player, t events.Trace) (results []*events.Result, err error) {
	err = Run(ctx, player, []events.Trace{t}, func(o Outcome) error {
		results = append(results, o.Result)
		return nil
	})
	return results, err
}

// BuildScript returns the steps of t that a tracer with the given limits receives.
func BuildScript(t events.Trace, limits events.Limits) (trace.Script, error) {
	r, err := newRun(0, t.Header, limits)
	if err != nil {
		return trace.Script{}, err
	}
	for e, err := range t.Events {
		if err != nil {
			return trace.Script{}, err
		}
		if err := r.checkEvent(e); err != nil {
			return trace.Script{}, err
		}
		r.add(e)
	}
	return r.script, nil
}

// batch holds the runs that have pending steps.
type batch struct {
	player trace.Player
	visit  func(Outcome) error
	runs   []*run
	weight int

	trailingFaults []TrailingFaultError // of the first such trace, and of the latest, which a later segment may retract
}

// feed adds history to r, and flushes whenever the pending weight reaches the limit.
func (b *batch) feed(ctx context.Context, r *run, history events.Stream) error {
	b.runs = append(b.runs, r)
	weight := 0
	for e, err := range history {
		if err != nil {
			return err
		}
		// The segment boundaries depend only on this history, so the tracer gets the same calls whichever traces share
		// the batch.
		if r.fault == nil && e.Result == nil && weight >= r.computeMaxSegmentWeight() {
			if err := b.flush(ctx); err != nil {
				return err
			}
			weight = 0
			if r.fault == nil {
				b.runs = append(b.runs, r)
			}
		}
		if r.fault != nil {
			if err := r.checkSkippedEvent(e); err != nil {
				return err
			}
			continue
		}
		if err := r.checkEvent(e); err != nil {
			return err
		}
		weight += r.add(e)
	}
	b.weight += weight
	if b.weight >= batchWeight {
		return b.flush(ctx)
	}
	return nil
}

// computeMaxSegmentWeight returns the weight at which the current segment ends. A tracer may scan all its rows on each
// call, so the weight grows with the rows of dumps and of updates. An update has few facts, and most of its segment's
// weight is that of queries, which take little memory.
func (r *run) computeMaxSegmentWeight() int {
	return batchWeight + r.rowCount/4 + 2*r.checker.CountUpdatedRows()
}

// flush plays the pending scripts, and grades their answers.
func (b *batch) flush(ctx context.Context) error {
	runs := b.runs
	b.runs = nil
	b.weight = 0
	if len(runs) == 0 {
		return nil
	}
	scripts := make([]trace.Script, len(runs))
	for i, r := range runs {
		scripts[i] = r.script
	}
	answers, err := b.player.Play(ctx, scripts)
	if err != nil {
		return err
	}
	for i, r := range runs {
		if err := r.grade(answers[i], b.visit); err != nil {
			return err
		}
		b.trailingFaults = slices.DeleteFunc(b.trailingFaults, func(e TrailingFaultError) bool { return e.Trace == r.index })
		if r.trailingFault != nil {
			b.trailingFaults = append(b.trailingFaults[:min(1, len(b.trailingFaults))], TrailingFaultError{r.index, *r.trailingFault})
		}
	}
	return nil
}

// WithResults returns t with each of results after its query, and without the results that t had.
func WithResults(t events.Trace, results []*events.Result) events.Trace {
	history := t.Events
	t.Events = func(yield func(events.Event, error) bool) {
		rest := results
		for e, err := range history {
			if e.Result != nil {
				continue
			}
			if !yield(e, err) {
				return
			}
			if e.Input != nil && len(rest) > 0 && rest[0].ID.Input == e.Input.ID.Input {
				if !yield(events.Event{Result: rest[0]}, nil) {
					return
				}
				rest = rest[1:]
			}
		}
	}
	return t
}
