package timeline

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Span is the steps during which a switch has a subscription or a fault, such as a crash or a held source.
type Span struct {
	Lane string      `json:"lane"`
	Kind events.Kind `json:"kind"` // of the input that began it
	Text string      `json:"text"` // that input
	Interval
}

// spanTracker records the spans, from the activations and ends that the simulator reports.
type spanTracker struct {
	spans     []Span
	openSpans map[events.ID]int // the index in spans, by the ID of the input that began it
}

// observeInput ends and begins the spans of e, an input that is at step. The fault of a link has no span, because
// it is drawn on the link.
func (t *spanTracker) observeInput(step int, e entry) {
	for _, ended := range e.details.Ended {
		if index, isOpen := t.openSpans[ended.ID]; isOpen {
			t.spans[index].To = step
			delete(t.openSpans, ended.ID)
		}
	}
	if in := e.Input; e.details.Activated && in.Peer == "" {
		t.openSpans[in.ID] = len(t.spans)
		t.spans = append(t.spans, Span{Lane: quoteName(in.Switch), Kind: in.Kind, Text: in.String(), Interval: Interval{step, openEnd}})
	}
}

// listSpans returns the spans that did not end before the first step. The slice is never nil.
func (t *spanTracker) listSpans() []Span {
	return slices.DeleteFunc(append([]Span{}, t.spans...), func(span Span) bool { return span.To == 0 })
}
