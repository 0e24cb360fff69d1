package replayer

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// OutcomePair is the outcome of one query for each of two tracers. One is nil if its tracer was not asked, because it
// had already crashed or timed out.
type OutcomePair [2]*Outcome

// GetAny returns the first outcome that is not nil.
func (p OutcomePair) GetAny() *Outcome { return cmp.Or(p[0], p[1]) }

// GetResults returns the result of each outcome, or nil for a tracer that was not asked.
func (p OutcomePair) GetResults() (first, second *events.Result) {
	if p[0] != nil {
		first = p[0].Result
	}
	if p[1] != nil {
		second = p[1].Result
	}
	return first, second
}

// PairOutcomes yields the outcomes of each query in two replays of the same traces, which it advances in lockstep.
func PairOutcomes(first, second iter.Seq2[*Outcome, error]) iter.Seq2[OutcomePair, error] {
	order := func(x, y *Outcome) int {
		return cmp.Or(cmp.Compare(x.Trace, y.Trace), cmp.Compare(x.Query.ID.Input, y.Query.ID.Input))
	}
	return func(yield func(OutcomePair, error) bool) {
		for pair, err := range MergeStreams(first, second, order) {
			if !yield(pair, err) {
				return
			}
		}
	}
}

var errStopped = errors.New("the iteration has stopped")

// IterateOutcomes is [Run] as an iterator. An error ends the sequence.
func IterateOutcomes(ctx context.Context, player trace.Player, traces []events.Trace) iter.Seq2[*Outcome, error] {
	return func(yield func(*Outcome, error) bool) {
		err := Run(ctx, player, traces, func(o Outcome) error {
			if !yield(&o, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}
