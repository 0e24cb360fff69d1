package files

import (
	"errors"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
)

// Prefix returns t, which was read from path, up to and including end. Like every other error of the trace, a
// [dag.EventNotFoundError] names path.
func Prefix(path string, t events.Trace, end dag.Point) events.Trace {
	prefix := dag.Prefix(t.Events, end)
	t.Events = func(yield func(events.Event, error) bool) {
		for event, err := range prefix {
			if _, isNotFound := errors.AsType[*dag.EventNotFoundError](err); isNotFound {
				err = WrapPathError(path, err)
			}
			if !yield(event, err) {
				return
			}
		}
	}
	return t
}

// Salvage returns the events of t that precede its first error. It passes that error to onError, and then ends the
// stream normally. If no event precedes the error, the stream still fails.
func Salvage(t events.Trace, onError func(error)) events.Trace {
	history := t.Events
	t.Events = func(yield func(events.Event, error) bool) {
		hasYielded := false
		for event, err := range history {
			if err != nil && hasYielded {
				onError(err)
				return
			}
			hasYielded = true
			if !yield(event, err) {
				return
			}
		}
	}
	return t
}
