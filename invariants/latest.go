package invariants

import (
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// LatestRow returns the value of row key on switchName as of asOf, by the device clock. Among reports with equal
// timestamps it takes the last to arrive, as the choice of a witness does. found is false if no report observes the
// row, or the latest one deletes it.
func (x *ReportIndex) LatestRow(switchName string, key events.Key, asOf events.Time) (fact events.Fact, found bool) {
	observations := view{x, deviceClock, asOf}.findLatest(switchName, key)
	if len(observations) == 0 {
		return events.Fact{}, false
	}
	fact = findLastArrived(observations).fact
	if fact.Deleted {
		return events.Fact{}, false
	}
	return fact, true
}

// LatestRows returns every row of switchName that LatestRow finds as of asOf, in key order.
func (x *ReportIndex) LatestRows(switchName string, asOf events.Time) (facts []events.Fact) {
	s := x.switches[switchName]
	if s == nil {
		return nil
	}
	keys := map[events.Key]bool{}
	for i := range s.sources {
		source := &s.sources[i]
		for key := range source.updates {
			keys[key] = true
		}
		for table := range events.TableCount {
			// Each dump that ties with the last has a smaller sequence, so LatestRow takes no row from it.
			if dumps := source.getDumps(table).listUntil(deviceClock, asOf); len(dumps) > 0 {
				for _, id := range dumps[len(dumps)-1].facts {
					keys[x.facts.Get(id).Key()] = true
				}
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(keys), events.Key.Compare) {
		if fact, found := x.LatestRow(switchName, key, asOf); found {
			facts = append(facts, fact)
		}
	}
	return facts
}
