package campaign

import (
	"context"
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
)

// instance is what one worker replays trials on: the tested tracer and, in a comparison, the reference tracer.
type instance struct {
	tested    trace.Player
	reference trace.Player // nil unless the lab compares
}

func (l *Lab) openInstance(ctx context.Context) (*instance, error) {
	tested, err := l.open(ctx, l.Spec)
	if err != nil {
		return nil, err
	}
	if l.against == nil {
		return &instance{tested: tested}, nil
	}
	reference, err := l.open(ctx, l.against.Spec)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the reference tracer: %w", err), tested.Close())
	}
	return &instance{tested: tested, reference: reference}, nil
}

// close ignores errors, because the work of the tracers is done or has already failed.
func (in *instance) close() {
	_ = in.tested.Close()
	if in.reference != nil {
		_ = in.reference.Close()
	}
}

// getLimits returns the limits of the histories that every tracer of the instance supports.
func (in *instance) getLimits() events.Limits {
	if in.reference == nil {
		return in.tested.Info().Limits
	}
	return in.tested.Info().Limits.Intersect(in.reference.Info().Limits)
}

// listDroppedLimits returns the keys by which the tested tracer supports less than the reference, if there is one.
func (in *instance) listDroppedLimits() []string {
	if in.reference == nil {
		return nil
	}
	return in.tested.Info().Limits.ListMissing(in.reference.Info().Limits)
}

// runTrials replays the trace of each of trials, and adds the results to it.
func (in *instance) runTrials(ctx context.Context, trials []Trial) error {
	traces, observed := make([]events.Trace, len(trials)), make([]events.Trace, len(trials))
	for i := range trials {
		traces[i] = trials[i].Trace.WithCancellation(ctx)
		observed[i] = traces[i].WithObserver(trials[i].observeEvent)
	}
	if in.reference == nil {
		return replayer.Run(ctx, in.tested, observed, func(o replayer.Outcome) error {
			trials[o.Trace].addResult(o.Result)
			return ctx.Err()
		})
	}
	pairs := replayer.PairOutcomes(replayer.IterateOutcomes(ctx, in.reference, traces), replayer.IterateOutcomes(ctx, in.tested, observed))
	for pair, err := range pairs {
		if err != nil {
			return err
		}
		trials[pair.GetAny().Trace].addComparedResults(pair.GetResults())
	}
	return ctx.Err()
}
