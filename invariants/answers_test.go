package invariants_test

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// generateAnswers returns true, outdated, inconsistent, mutated and random answers to the current query.
func (f *checkerFixture) generateAnswers(random *rand.Rand, switches []string) []events.Answer {
	q := f.question
	generateHop := func() events.Hop {
		return events.Hop{Switch: pickElement(random, switches), In: strconv.Itoa(1 + random.IntN(4)), Out: strconv.Itoa(1 + random.IntN(4))}
	}
	paths := []events.Path{nil, {generateHop()}, {generateHop(), generateHop()}}
	for range 3 {
		paths = append(paths, f.walkRandomReports(random))
	}
	const second = events.Second
	for _, asOf := range []events.Time{q.AsOf, q.Now, q.AsOf - 3*second, q.AsOf - 10*second, q.AsOf - 30*second, events.Time(random.IntN(300)) * second} {
		if truePaths := f.listTruePaths(asOf); truePaths != nil {
			paths = append(paths, pickElement(random, truePaths))
		}
	}
	answers := []events.Answer{{Termination: pickElement(random, events.Terminations[1:])}}
	addAnswer := func(termination events.Termination, hops events.Path) {
		isDuplicate := func(a events.Answer) bool { return a.Termination == termination && slices.Equal(a.Hops, hops) }
		if !slices.ContainsFunc(answers, isDuplicate) {
			answers = append(answers, events.Answer{Termination: termination, Hops: hops})
		}
	}
	for _, path := range paths {
		addAnswer(events.Reached, path)
		if len(path) == 0 {
			continue
		}
		index := random.IntN(len(path))
		before, after := path[:index], path[index+1:]
		mutations := []events.Path{path[index:], path[:index+1], slices.Concat(before, after), slices.Concat(before, events.Path{generateHop()}, after)}
		addAnswer(events.Reached, pickElement(random, mutations))
		stop := pickElement(random, mutations)
		if !slices.ContainsFunc(stop, func(hop events.Hop) bool { return hop.In == "" || hop.Out == "" }) { // naiveChecker needs every port
			addAnswer(events.Blocked, stop)
		}
	}
	return answers
}

func pickElement[T any](random *rand.Rand, elements []T) T {
	return elements[random.IntN(len(elements))]
}

// walkRandomReports returns the path of a tracer that takes each row from a random recent report.
func (f *checkerFixture) walkRandomReports(random *rand.Rand) (path events.Path) {
	pickFact := func(switchName string, predicate func(*events.Fact) bool) (picked events.Fact) {
		for _, a := range slices.Backward(f.arrivals) {
			if a.Report.Switch != switchName {
				continue
			}
			for _, fact := range filter(a.Report.Facts, func(fact events.Fact) bool { return !fact.Deleted && predicate(&fact) }) {
				picked = fact
				if random.IntN(2) == 0 {
					return picked
				}
			}
		}
		return picked
	}
	dstKey := events.Key{Table: events.MACTable, VLAN: f.question.VLAN, MAC: f.question.Dst}
	src := getHost(f.history.Current(), f.query.Host)
	in := location{src.Switch, src.Port}
	for in.switchName != "" && len(path) < 6 {
		out := pickFact(in.switchName, func(fact *events.Fact) bool { return fact.Key() == dstKey }).Port
		path = append(path, events.Hop{Switch: in.switchName, In: in.port, Out: out})
		member := pickFact(in.switchName, func(fact *events.Fact) bool { return fact.Table == events.LAGTable && fact.Bundle == out }).Port
		link := pickFact(in.switchName, func(fact *events.Fact) bool {
			return fact.Table == events.LLDPTable && (fact.Port == out || fact.Port == member)
		})
		in = location{link.Neighbor, link.NeighborPort}
		if lag := pickFact(in.switchName, func(fact *events.Fact) bool { return fact.Table == events.LAGTable && fact.Port == in.port }); lag.Bundle != "" {
			in.port = lag.Bundle
		}
	}
	return path
}
