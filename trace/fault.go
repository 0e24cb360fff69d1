package trace

import (
	"context"
	"errors"

	"github.com/falsepath/falsepath/events"
)

// TimeoutError is a failure that gets the verdict timeout.
type TimeoutError struct{ Message string }

func (e TimeoutError) Error() string { return e.Message }
func (e TimeoutError) Unwrap() error { return context.DeadlineExceeded }

// RequestError records the request during which Err occurred. Its message is that of Err.
type RequestError struct {
	Request events.Request
	Err     error
}

func (e RequestError) Error() string { return e.Err.Error() }
func (e RequestError) Unwrap() error { return e.Err }

// CauseError records the tracer's own message, Cause, for an Err whose message has more context, such as a file
// position. A crash signature is derived from Cause alone. Its message is that of Err.
type CauseError struct {
	Cause string
	Err   error
}

func (e CauseError) Error() string { return e.Err.Error() }
func (e CauseError) Unwrap() error { return e.Err }

// NewFaultAnswer converts a tracer's failure to an answer. It takes the request and the cause from the outermost RequestError
// and CauseError in the chain of err.
func NewFaultAnswer(err error) events.Answer {
	answer := events.Answer{Fault: events.Crash, Error: err.Error()}
	if errors.Is(err, context.DeadlineExceeded) {
		answer.Fault = events.Timeout
	}
	if requestErr, ok := errors.AsType[RequestError](err); ok {
		answer.Request = requestErr.Request
	}
	if causeErr, ok := errors.AsType[CauseError](err); ok {
		answer.Cause = causeErr.Cause
	}
	return answer
}
