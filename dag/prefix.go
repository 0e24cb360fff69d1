package dag

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// BelongsTo reports whether event is an arrival or a result that in caused, given that every event between the two is.
// Together they form one step of a history. An arrival of an imported trace has only its switch's declaration as a
// parent, so it is a step by itself. in may be nil.
func BelongsTo(event events.Event, in *events.Input) bool {
	if in == nil || event.Input != nil || in.Kind == events.Switch {
		return false
	}
	return event.Result != nil || slices.Contains(event.Arrival.Parents, in.ID)
}

// Point is a position in a history: an event, or a time.
type Point struct {
	event *events.ID
	time  events.Time
}

// NewEventPoint returns the position of the event with the given id.
func NewEventPoint(id events.ID) Point { return Point{event: &id} }

// ParsePoint reads an event id such as 7 or 7.0, a time such as 12.5s, or a calendar time in RFC 3339.
func ParsePoint(text string) (Point, error) {
	var id events.ID
	if id.UnmarshalText([]byte(text)) == nil {
		return NewEventPoint(id), nil
	}
	time, err := events.ParseTime(text)
	if err != nil && time.UnmarshalText([]byte(text)) != nil {
		return Point{}, fmt.Errorf("%q is neither an event id (7, 7.0) nor a time (12.5s)", text)
	}
	return Point{time: time}, nil
}

// EventNotFoundError means that a history has no event with the id of a Point. It matches events.ErrBadInput.
type EventNotFoundError struct{ ID events.ID }

func (e *EventNotFoundError) Error() string {
	return fmt.Sprintf("there is no event %v: `falsepath show` lists the ids", e.ID)
}

func (e *EventNotFoundError) Unwrap() error { return events.ErrBadInput }

// Prefix returns history up to and including end. If end is an input, its whole step is included. If end is an event
// that history lacks, the stream ends with an [EventNotFoundError].
func Prefix(history events.Stream, end Point) events.Stream {
	return func(yield func(events.Event, error) bool) {
		var lastInput *events.Input // the input at end, once it has been yielded
		for event, err := range history {
			if err != nil {
				yield(event, err)
				return
			}
			isPastEnd := end.event == nil && event.Meta().Time > end.time || lastInput != nil && !BelongsTo(event, lastInput)
			if isPastEnd || !yield(event, nil) {
				return
			}
			if end.matches(event) {
				if event.Input == nil {
					return
				}
				lastInput = event.Input
			}
		}
		if end.event != nil && lastInput == nil {
			yield(events.Event{}, &EventNotFoundError{*end.event})
		}
	}
}

// matches treats a query as its own result, because a history that has not been replayed holds no results.
func (p Point) matches(event events.Event) bool {
	if p.event == nil {
		return false
	}
	if event.Input != nil && event.Input.Kind == events.Query && p.event.Class == events.ResultClass {
		return event.Input.ID.Input == p.event.Input
	}
	return event.Meta().ID == *p.event
}
