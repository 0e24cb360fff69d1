package collector

import (
	"fmt"
	"iter"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Simulate returns a stream of each of inputs, followed by the arrivals that it causes. The stream ends with an error
// at the first inapplicable input.
func Simulate(inputs iter.Seq[events.Input]) events.Stream {
	return func(yield func(events.Event, error) bool) {
		s := New()
		for in := range inputs {
			more, err := s.Emit(&in, yield)
			if err != nil {
				yield(events.Event{}, fmt.Errorf("input %v (%v): %w", in.ID, in, err))
				return
			}
			if !more {
				return
			}
		}
	}
}

// Emit applies in, and passes it and then its arrivals to yield. more is false once yield has returned false.
func (s *Simulator) Emit(in *events.Input, yield func(events.Event, error) bool) (more bool, err error) {
	arrivals, _, err := s.Apply(in)
	if err != nil {
		return false, err
	}
	more = yield(events.Event{Input: in}, nil)
	for i := 0; more && i < len(arrivals); i++ {
		more = yield(events.Event{Arrival: &arrivals[i]}, nil)
	}
	return more, nil
}

// Trace returns the simulated history of inputs. It replaces header.Switches with the switches that inputs declare.
func Trace(header events.Header, inputs []events.Input) events.Trace {
	header.Switches = events.ListSwitches(inputs)
	return events.Trace{Header: header, Events: Simulate(slices.Values(inputs))}
}

// Prune returns a valid history from arbitrary inputs, with the parents recomputed. It omits inapplicable inputs, such
// as a poll of an undeclared switch, and idle ones, such as a recovery from a fault that is not active.
func Prune(inputs []events.Input) []events.Input {
	s := New()
	kept := make([]events.Input, 0, len(inputs))
	for _, in := range inputs {
		kept = append(kept, in) // applied in place, since the address of in would escape to the heap
		if _, idle, err := s.Apply(&kept[len(kept)-1]); err != nil || idle {
			kept = kept[:len(kept)-1]
		}
	}
	return kept
}
