package diff

import (
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
)

func compareSteps(a, b *Step, sameTime bool) Difference {
	x, y := a.getResult(), b.getResult()
	switch {
	case a.getNormalizedInput().String() != b.getNormalizedInput().String():
		return InInput
	case !sameTime:
		return InTime
	case !slices.EqualFunc(a.listArrivals(), b.listArrivals(), isSameArrival):
		return InArrivals
	case x != nil && y != nil && !isSameResult(x, y): // a trace need not have been replayed
		return InResult
	}
	return ""
}

// getNormalizedInput returns the step's input with a host's default VLAN omitted, or the zero Input if the step has
// none.
func (s *Step) getNormalizedInput() (in events.Input) {
	if s.Input() != nil {
		in = *s.Input()
	}
	if in.Kind == events.Host && in.VLAN == 1 {
		in.VLAN = 0
	}
	return in
}

func (s *Step) getResult() *events.Result { return s.Events[len(s.Events)-1].Result }

func (s *Step) listArrivals() (list []*events.Arrival) {
	for _, e := range s.Events {
		if e.Arrival != nil {
			list = append(list, e.Arrival)
		}
	}
	return list
}

// isSameArrival compares times relative to the arrival, so that one shift in time does not make every later step
// differ.
func isSameArrival(a, b *events.Arrival) bool {
	x, y := &a.Report, &b.Report
	return x.Switch == y.Switch && x.DescribeKind() == y.DescribeKind() && slices.Equal(x.Facts, y.Facts) &&
		a.Time-a.GeneratedAt == b.Time-b.GeneratedAt && a.Time-x.Time == b.Time-y.Time
}

func isSameResult(a, b *events.Result) bool {
	return a.Signature == b.Signature && isSameAnswer(a.Answer, b.Answer)
}

func isSameAnswer(a, b events.Answer) bool {
	return a.Termination == b.Termination && a.Fault == b.Fault && a.Hops.HasSameSwitches(b.Hops)
}

// ListUniqueFacts returns the facts that each step's reports have and the other's do not.
func (p Pair) ListUniqueFacts() (onlyA, onlyB []events.Observation) {
	a, b := p.A.listObservations(), p.B.listObservations()
	return subtractObservations(a, b), subtractObservations(b, a)
}

func (s *Step) listObservations() (observations []events.Observation) {
	for _, a := range s.listArrivals() {
		for _, fact := range a.Report.Facts {
			observations = append(observations, events.Observation{Switch: a.Report.Switch, Fact: fact})
		}
	}
	return observations
}

func subtractObservations(observations, others []events.Observation) []events.Observation {
	shared := make(map[events.Observation]bool, len(others))
	for _, observation := range others {
		shared[observation] = true
	}
	return slices.DeleteFunc(slices.Clone(observations), func(observation events.Observation) bool { return shared[observation] })
}

// IsAgreement reports whether both tracers named the same switches, and ended the same way with the same verdict.
func IsAgreement(pair replayer.OutcomePair) bool {
	first, second := pair.GetResults()
	return first != nil && second != nil && isSameResult(first, second)
}
