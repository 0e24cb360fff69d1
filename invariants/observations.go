package invariants

import (
	"cmp"
	"math"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// observation is what one report states about one row: a value, or a delete.
type observation struct {
	*report
	fact events.Fact
}

// observe returns the observation of key in r, which must be complete for the table of key, or contain key.
func (r *report) observe(key events.Key) observation {
	if position, found := r.origin.searchFacts(r.facts, key); found {
		return observation{r, *r.origin.interner.Get(r.facts[position])}
	}
	return observation{r, key.Delete()}
}

// getPort returns the port in the fact of o.
func (o observation) getPort() switchPort { return switchPort{o.origin.switchName, o.fact.Port} }

// supports reports whether o is of the switch of r, and matches r.
func (o observation) supports(r row) bool {
	return r.matches(o.fact) && o.origin.switchName == r.switchName
}

func (o observation) isDelete() bool   { return o.fact.Deleted }
func (o observation) isOneWay() bool   { return o.fact.OneWay }
func (o observation) isHostPort() bool { return o.fact.IsHostPort() }

// toEvidence converts o to the form that a result records.
func (o observation) toEvidence() *events.Observation {
	return &events.Observation{Switch: o.origin.switchName, Fact: o.fact, Report: o.id, Source: o.origin.source, Time: o.timestamps[deviceClock]}
}

// view is the subset of index whose timestamps under clock are at most asOf.
type view struct {
	index *ReportIndex
	clock clock
	asOf  events.Time
}

// getReportLists returns the reports that observe key on switchName, in four lists: stream dumps, stream updates, poll
// dumps and partial polls. An empty list may be nil.
func (x *ReportIndex) getReportLists(switchName string, key events.Key) (lists [4]*reportList) {
	if s := x.switches[switchName]; s != nil {
		for i := range s.sources {
			lists[2*i] = s.sources[i].getDumps(key.Table)
			lists[2*i+1] = s.sources[i].updates[key]
		}
	}
	return lists
}

// listReports returns the part of each list of getReportLists that is in v, sorted by timestamp.
func (v view) listReports(switchName string, key events.Key) (lists [4][]*report) {
	for i, list := range v.index.getReportLists(switchName, key) {
		if list != nil {
			lists[i] = list.listUntil(v.clock, v.asOf)
		}
	}
	return lists
}

// findLatestPerSource returns each source's latest observations of key on switchName, including all ties.
func (v view) findLatestPerSource(switchName string, key events.Key) []observation {
	lists := v.listReports(switchName, key)
	return v.appendLatest(v.appendLatest(nil, lists[:2], key), lists[2:], key)
}

// findLatest returns the latest observations of key on switchName across sources, including all ties.
func (v view) findLatest(switchName string, key events.Key) []observation {
	lists := v.listReports(switchName, key)
	return v.appendLatest(nil, lists[:], key)
}

// appendLatest appends the observations of key in those reports of lists that have the greatest timestamp. Of many
// ties, it omits the redundant ones.
func (v view) appendLatest(observations []observation, lists [][]*report, key events.Key) []observation {
	maxTime := events.Time(math.MinInt64)
	for _, list := range lists {
		if len(list) > 0 {
			maxTime = max(maxTime, list[len(list)-1].timestamps[v.clock])
		}
	}
	for _, list := range lists {
		if len(list) > maxScanDepth && list[len(list)-1-maxScanDepth].timestamps[v.clock] == maxTime {
			observations = append(observations, v.summarizeTies(list[countUntil(list, v.clock, maxTime-1):], key)...)
			continue
		}
		for i := len(list) - 1; i >= 0 && list[i].timestamps[v.clock] == maxTime; i-- {
			observations = append(observations, list[i].observe(key))
		}
	}
	return observations
}

// keepNewest filters observations, in place, to those with the greatest timestamp.
func (v view) keepNewest(observations []observation) []observation {
	if len(observations) < 2 {
		return observations
	}
	maxTime := observations[0].timestamps[v.clock]
	for _, o := range observations {
		maxTime = max(maxTime, o.timestamps[v.clock])
	}
	return slices.DeleteFunc(observations, func(o observation) bool { return o.timestamps[v.clock] < maxTime })
}

// anySourceSupports reports whether some source's latest observation supports r.
func (v view) anySourceSupports(r row) bool {
	return anySupports(v.findLatestPerSource(r.switchName, r.fact.Key()), r)
}

// findMACPort returns the port that has mac in a latest observation of switchName. Its name is empty if there is none.
func (v view) findMACPort(switchName string, vlan events.VLAN, mac events.MAC) switchPort {
	observations := v.findLatest(switchName, events.Key{Table: events.MACTable, VLAN: vlan, MAC: mac})
	if len(observations) == 0 {
		return switchPort{switchName: switchName}
	}
	return observations[0].getPort()
}

func anySupports(observations []observation, r row) bool {
	return slices.ContainsFunc(observations, func(o observation) bool { return o.supports(r) })
}

func allMatch[T any](items []T, predicate func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !predicate(item) })
}

func findLastArrived(observations []observation) observation {
	return slices.MaxFunc(observations, func(a, b observation) int { return cmp.Compare(a.sequence, b.sequence) })
}
