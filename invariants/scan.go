package invariants

import (
	"iter"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// scanFacts yields every fact that the reports of switchName contain, in no particular order and with repeats. It takes
// linear time, so it serves only the rare lookups that have no key.
func (x *ReportIndex) scanFacts(switchName string) iter.Seq[*events.Fact] {
	return func(yield func(*events.Fact) bool) {
		s := x.switches[switchName]
		if s == nil {
			return
		}
		reports := map[*report]bool{}
		for i := range s.sources {
			lists := slices.Collect(maps.Values(s.sources[i].updates))
			for table := range events.TableCount {
				lists = append(lists, s.sources[i].getDumps(table))
			}
			for _, list := range slices.Compact(lists) {
				for _, r := range list.byArrival {
					reports[r] = true
				}
			}
		}
		for r := range reports {
			for _, id := range r.facts {
				if !yield(x.facts.Get(id)) {
					return
				}
			}
		}
	}
}

// hasFact reports whether any report of switchName contains a fact, other than a delete, that satisfies predicate.
func (x *ReportIndex) hasFact(switchName string, predicate func(*events.Fact) bool) bool {
	for fact := range x.scanFacts(switchName) {
		if !fact.Deleted && predicate(fact) {
			return true
		}
	}
	return false
}

// listNames returns the switch, port and LAG names in all reports, in no particular order.
func (x *ReportIndex) listNames() []string {
	names := map[string]bool{}
	for _, s := range x.switchList {
		names[s.name] = true
		for fact := range x.scanFacts(s.name) {
			for _, name := range [...]string{fact.Port, fact.Neighbor, fact.NeighborPort, fact.Bundle} {
				names[name] = true
			}
		}
	}
	return slices.Collect(maps.Keys(names))
}
