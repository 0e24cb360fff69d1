package replayer

import (
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/events"
)

// UnsupportedInputError means that a trace cannot be replayed on a tracer, because omitting the events that the
// tracer's limits exclude would leave a query or an expectation untested.
type UnsupportedInputError struct {
	Limit string // the key in the tracer's limits, such as no_past or lag
	Cause string
}

func (e UnsupportedInputError) Error() string { return e.Cause }

// UngradedExpectationError means that a query with an expectation was never asked, because a fault that does not
// fail the run ended the history.
type UngradedExpectationError struct {
	Fault *events.Result
}

func (e UngradedExpectationError) Error() string {
	return fmt.Sprintf("its expectation cannot be checked: the %s at query %d ends the history", e.Fault.Verdict, e.Fault.ID.Input)
}

// TrailingFaultError means that the tracer crashed or timed out after the last query of a history, or in a history with
// no query, so that no result records the fault. It is a failure of the tracer.
type TrailingFaultError struct {
	Trace int // the index of the trace in the argument of Run
	Fault events.Answer
}

func (e TrailingFaultError) Error() string {
	return fmt.Sprintf("%s with no later query: %s (end the history with a query to grade and minimize it)", e.Fault.Fault, e.Fault.Error)
}

// newInputError returns a bad-input error that names in and wraps err.
func newInputError(in *events.Input, err error) error {
	return events.WrapBadInput(fmt.Errorf("input %v (%v): %w", in.ID, in, err))
}

// IsUntestable reports whether err means that part of a trace got no verdict: it is an [UnsupportedInputError], an
// [UngradedExpectationError] or a [TrailingFaultError].
func IsUntestable(err error) bool {
	return errors.As(err, new(UnsupportedInputError)) || errors.As(err, new(UngradedExpectationError)) ||
		errors.As(err, new(TrailingFaultError))
}
