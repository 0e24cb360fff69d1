// Package diff compares two traces input by input, or two tracers query by query. Both comparisons stream.
package diff

import (
	"cmp"
	"iter"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
)

// Step is an input, followed by the arrivals and the result that it causes.
type Step struct {
	Events   []events.Event
	index    int         // from 0, in its history
	interval events.Time // since the previous step
}

// Input returns the step's input. It is nil for an arrival of an imported trace, which is a step by itself.
func (s *Step) Input() *events.Input { return s.Events[0].Input }

// Meta returns the metadata of the step's first event.
func (s *Step) Meta() *events.Meta { return s.Events[0].Meta() }

// Pair is a step of the first trace and its match in the second. One of the two is nil if it has no match.
type Pair struct {
	A, B *Step
	// Differs is how two matched steps differ, or "" if they are equal.
	Differs Difference
}

// Difference is the first way in which two steps differ.
type Difference string

// The differences, in the order in which they are checked.
const (
	InInput    Difference = "input"
	InTime     Difference = "time"
	InArrivals Difference = "arrivals"
	InResult   Difference = "result"
)

// IsSame reports whether both traces have the step, and the two are equal.
func (p Pair) IsSame() bool { return p.A != nil && p.B != nil && p.Differs == "" }

// AlignByID matches the steps that have the same id. It suits two recordings of one history, and a trace and its
// minimized form, because deleting inputs renumbers none.
func AlignByID(a, b events.Stream) iter.Seq2[Pair, error] {
	return alignSteps(a, b, compareByID, func(x, y *Step) bool { return x.Meta().Time == y.Meta().Time })
}

func compareByID(x, y *Step) int {
	a, b := x.Meta().ID, y.Meta().ID
	return cmp.Or(cmp.Compare(a.Input, b.Input), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Switch, b.Switch))
}

// AlignByText matches the steps whose inputs have the same text. It suits a scenario, whose ids and times only count
// lines. It reads each history twice.
func AlignByText(a, b events.Stream) (iter.Seq2[Pair, error], error) {
	order, err := newTextOrder(a, b)
	return alignSteps(a, b, order, func(x, y *Step) bool { return x.interval == y.interval }), err
}

// alignSteps merges the steps of a and b. order returns 0 for steps that match, and otherwise selects the one that
// comes first, without a match.
func alignSteps(a, b events.Stream, order func(x, y *Step) int, sameTime func(x, y *Step) bool) iter.Seq2[Pair, error] {
	return func(yield func(Pair, error) bool) {
		for both, err := range replayer.MergeStreams(groupSteps(a), groupSteps(b), order) {
			p := Pair{A: both[0], B: both[1]}
			if p.A != nil && p.B != nil {
				p.Differs = compareSteps(p.A, p.B, sameTime(p.A, p.B))
			}
			if !yield(p, err) {
				return
			}
		}
	}
}

// groupSteps groups the events of history into steps.
func groupSteps(history events.Stream) iter.Seq2[*Step, error] {
	return func(yield func(*Step, error) bool) {
		var step *Step
		var previousTime events.Time
		index := 0
		for e, err := range history {
			if err != nil {
				yield(nil, err)
				return
			}
			if step != nil && dag.BelongsTo(e, step.Input()) {
				step.Events = append(step.Events, e)
				continue
			}
			if step != nil && !yield(step, nil) {
				return
			}
			step = &Step{Events: []events.Event{e}, index: index, interval: e.Meta().Time - previousTime}
			index++
			previousTime = e.Meta().Time
		}
		if step != nil {
			yield(step, nil)
		}
	}
}
