package events

import (
	"context"
	"iter"
)

// Meta is what every event has: its id, its virtual time and its causal parents.
type Meta struct {
	ID      ID   `json:"id"`
	Time    Time `json:"time"`
	Parents []ID `json:"parents,omitempty"`
}

// Event is exactly one of an input, an arrival and a result.
type Event struct {
	Input   *Input   `json:"input,omitzero"`
	Arrival *Arrival `json:"arrival,omitzero"`
	Result  *Result  `json:"result,omitzero"`
}

// Meta returns the fields that all classes of event share.
func (e Event) Meta() *Meta {
	switch {
	case e.Input != nil:
		return &e.Input.Meta
	case e.Arrival != nil:
		return &e.Arrival.Meta
	}
	return &e.Result.Meta
}

// Stream yields events in causal order. It ends after an error, and can be iterated more than once.
type Stream = iter.Seq2[Event, error]

// NewStream returns a stream of the events in history.
func NewStream(history []Event) Stream {
	return func(yield func(Event, error) bool) {
		for _, event := range history {
			if !yield(event, nil) {
				return
			}
		}
	}
}

// Trace is a history of any length, with the header that a replay needs.
type Trace struct {
	Header
	Events Stream
}

// WithCancellation returns t with a stream that ends in the error of ctx once ctx is done.
func (t Trace) WithCancellation(ctx context.Context) Trace {
	history := t.Events
	t.Events = func(yield func(Event, error) bool) {
		for event, err := range history {
			if err == nil && ctx.Err() != nil {
				event, err = Event{}, ctx.Err()
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
	return t
}

// WithObserver returns t with a stream that calls observe on each event before it yields that event.
func (t Trace) WithObserver(observe func(Event)) Trace {
	history := t.Events
	t.Events = func(yield func(Event, error) bool) {
		for event, err := range history {
			if err == nil {
				observe(event)
			}
			if !yield(event, err) {
				return
			}
		}
	}
	return t
}

// ReadEvents reads the whole history into memory.
func (t Trace) ReadEvents() ([]Event, error) {
	var history []Event
	for event, err := range t.Events {
		if err != nil {
			return nil, err
		}
		history = append(history, event)
	}
	return history, nil
}

// ReadInputs reads the history's inputs into memory.
func (t Trace) ReadInputs() ([]Input, error) {
	var inputs []Input
	for event, err := range t.Events {
		if err != nil {
			return nil, err
		}
		if event.Input != nil {
			inputs = append(inputs, *event.Input)
		}
	}
	return inputs, nil
}
