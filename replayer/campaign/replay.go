package campaign

import (
	"context"
	"errors"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
)

// maxBufferedOutcomes bounds the memory of a worker that replays a long trace before its turn.
const maxBufferedOutcomes = 4096

// replayItem is an outcome, or else the fault that [replayer.Run] returned after the outcomes of a range.
type replayItem struct {
	outcome       replayer.Outcome
	trailingFault *replayer.TrailingFaultError
}

// ReplayTraces is [replayer.Run] on all workers. It calls visit on the caller's goroutine, in the order of traces.
func (l *Lab) ReplayTraces(ctx context.Context, traces []events.Trace, visit func(replayer.Outcome) error) error {
	runRange := func(ctx context.Context, running *instance, from, to int, emit func(replayItem) error) error {
		err := replayer.Run(ctx, running.tested, traces[from:to], func(o replayer.Outcome) error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			o.Trace += from
			return emit(replayItem{outcome: o})
		})
		if fault, ok := errors.AsType[replayer.TrailingFaultError](err); ok {
			fault.Trace += from
			return emit(replayItem{trailingFault: &fault})
		}
		return err
	}
	d := &dispatcher[replayItem]{
		to: len(traces), runRange: runRange, isLast: func(replayItem) bool { return false }, maxBufferedItems: maxBufferedOutcomes,
	}
	var firstFault error
	for item, err := range d.run(ctx, l) {
		switch {
		case err != nil:
			return err
		case item.trailingFault == nil:
			if err := visit(item.outcome); err != nil {
				return err
			}
		case firstFault == nil:
			firstFault = *item.trailingFault
		}
	}
	return firstFault
}
