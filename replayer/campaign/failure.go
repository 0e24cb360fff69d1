package campaign

import (
	"context"
	"errors"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
)

// Failure is a trace and the result of the query in it that minimization must preserve.
type Failure struct {
	Trace  events.Trace
	Result *events.Result
	// Signature is that of the failure's group. If it is empty, it is that of Result.
	Signature string
	Replays   int // the number of replays until Result occurred
}

// ErrNoFailure means that a trace has no query that satisfies the predicate.
var ErrNoFailure = errors.New("nothing fails")

// maxFlakyReplays is the number of replays of a trace on a tracer that may be flaky.
const maxFlakyReplays = 20

// getMaxReplays returns the number of replays after which a result counts as not reproducible.
func (l *Lab) getMaxReplays() int {
	if l.Spec.IsBuiltIn() {
		return 1
	}
	return maxFlakyReplays
}

// errFound ends a replay at the first matching result.
var errFound = errors.New("found")

// FindFailure replays t until a result satisfies predicate, and reads no further.
func (l *Lab) FindFailure(ctx context.Context, t events.Trace, predicate func(*events.Result) bool) (Failure, error) {
	player, err := l.Player(ctx)
	if err != nil {
		return Failure{}, err
	}
	for failure := (Failure{Trace: t, Replays: 1}); failure.Replays <= l.getMaxReplays(); failure.Replays++ {
		err := replayer.Run(ctx, player, []events.Trace{t}, func(o replayer.Outcome) error {
			failure.Result = o.Result
			if predicate(o.Result) {
				return errFound
			}
			return nil
		})
		if errors.Is(err, errFound) {
			return failure, nil
		}
		if err != nil {
			return Failure{}, err
		}
	}
	return Failure{}, ErrNoFailure
}
