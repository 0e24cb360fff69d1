package invariants_test

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// This file has the observations and the broken claims of the reference implementation.

// observation is what one report states about one row.
type observation struct {
	fact      events.Fact
	arrival   *events.Arrival
	timestamp events.Time
	sequence  int
}

// reportView is the reports that count for a question under one clock.
type reportView struct {
	reports  map[string][]observation // by switch; their facts are zero
	switches []string                 // the inventory
	question events.Question
	maxAge   events.Time
	cache    map[rowID][]observation // the results of listObservations
}

type rowID struct {
	switchName string
	key        events.Key
}

func newReportView(arrivals []*events.Arrival, clock func(*events.Arrival) events.Time, switches []string, q events.Question, maxAge events.Time) *reportView {
	v := &reportView{map[string][]observation{}, switches, q, maxAge, map[rowID][]observation{}}
	for sequence, a := range arrivals {
		if clock(a) <= q.AsOf {
			v.reports[a.Report.Switch] = append(v.reports[a.Report.Switch], observation{arrival: a, timestamp: clock(a), sequence: sequence})
		}
	}
	return v
}

// listObservations returns every observation of the row key of switchName.
func (v *reportView) listObservations(switchName string, key events.Key) []observation {
	observations, isCached := v.cache[rowID{switchName, key}]
	if isCached {
		return observations
	}
	for _, o := range v.reports[switchName] {
		report := &o.arrival.Report
		index, found := slices.BinarySearchFunc(report.Facts, key, func(f events.Fact, key events.Key) int { return f.Key().Compare(key) })
		o.fact = key.Delete()
		if found {
			o.fact = report.Facts[index]
		}
		if found || report.IsCompleteFor(key.Table) {
			observations = append(observations, o)
		}
	}
	v.cache[rowID{switchName, key}] = observations
	return observations
}

// listFacts returns the distinct rows of table that switchName has ever reported.
func (v *reportView) listFacts(switchName string, table events.Table) (facts []events.Fact) {
	for _, o := range v.reports[switchName] {
		for _, fact := range o.arrival.Report.Facts {
			if fact.Table == table && !fact.Deleted && !slices.Contains(facts, fact) {
				facts = append(facts, fact)
			}
		}
	}
	return facts
}

// selectLatest returns those of observations than which none is newer.
func selectLatest(observations []observation) []observation {
	if len(observations) == 0 {
		return nil
	}
	newest := slices.MaxFunc(observations, func(a, b observation) int { return cmp.Compare(a.timestamp, b.timestamp) })
	return filter(observations, func(o observation) bool { return o.timestamp == newest.timestamp })
}

// selectLatestPerSource is selectLatest within each source.
func selectLatestPerSource(observations []observation) (latest []observation) {
	for _, source := range events.Sources {
		latest = append(latest, selectLatest(filter(observations, func(o observation) bool { return o.arrival.Report.Source == source }))...)
	}
	return latest
}

// selectWitness returns the report of the newest of candidates and, among tied ones, of the last to arrive.
func selectWitness(candidates []observation) []events.ID {
	last := slices.MaxFunc(selectLatest(candidates), func(a, b observation) int { return cmp.Compare(a.sequence, b.sequence) })
	return []events.ID{last.arrival.ID}
}

// rowHistory is all observations of a row, and a predicate for those that state what a claim needs of it.
type rowHistory struct {
	observations []observation
	isStatedBy   func(events.Fact) bool
}

func (h rowHistory) isSupport(o observation) bool { return !o.fact.Deleted && h.isStatedBy(o.fact) }
func (h rowHistory) listSupport() []observation   { return filter(h.observations, h.isSupport) }

func (h rowHistory) isStatedByAnySource() bool {
	return slices.ContainsFunc(selectLatestPerSource(h.observations), h.isSupport)
}

// findSuperseding returns the latest observations of h if they are strictly newer than all of support.
func (h rowHistory) findSuperseding(support []observation) []observation {
	return filter(selectLatest(h.observations), func(o observation) bool { return isNewerThanAll(o, support) })
}

func isNewerThanAll(o observation, others []observation) bool {
	return all(others, func(other observation) bool { return o.timestamp > other.timestamp })
}

func (v *reportView) getClaimHistory(c claim) rowHistory {
	vlan := v.question.VLAN
	return rowHistory{v.listObservations(c.switchName, c.getKey(vlan)), func(f events.Fact) bool { return c.isStatedBy(f, vlan) }}
}

// getSharingHistory returns the history of the mlag row that shares at with peerName.
func (v *reportView) getSharingHistory(at location, peerName string) rowHistory {
	observations := v.listObservations(at.switchName, events.Key{Table: events.MLAGTable, Port: at.port})
	return rowHistory{observations, func(f events.Fact) bool { return !f.PeerLink && f.Neighbor == peerName }}
}

func (v *reportView) getMemberHistory(member location, lag string) rowHistory {
	observations := v.listObservations(member.switchName, events.Key{Table: events.LAGTable, Port: member.port})
	return rowHistory{observations, func(f events.Fact) bool { return f.Bundle == lag }}
}

func (v *reportView) getLLDPHistory(near, far location, neighborIndex uint16) rowHistory {
	observations := v.listObservations(near.switchName, events.Key{Table: events.LLDPTable, Port: near.port, NeighborIndex: neighborIndex})
	return rowHistory{observations, func(f events.Fact) bool { return location{f.Neighbor, f.NeighborPort} == far }}
}

// listRoles returns the observations of the port that the mac row sighting names.
func (v *reportView) listRoles(sighting observation) []observation {
	if sighting.fact.Deleted {
		return nil
	}
	return v.listObservations(sighting.arrival.Report.Switch, events.Key{Table: events.PortTable, Port: sighting.fact.Port})
}

func isHostPortRole(o observation) bool { return o.fact.Access || o.fact.Edge }

// findViolation returns the first reason for which c is broken, and the reports that may be its witness.
func (v *reportView) findViolation(c claim) (reason string, witnesses []events.ID) {
	switch c.kind {
	case "hairpin":
		return "unsupported", nil
	case "lldp":
		return v.findLinkViolation(c)
	}
	history := v.getClaimHistory(c)
	support := history.listSupport()
	if len(support) == 0 {
		return "unsupported", nil
	}
	if newer := history.findSuperseding(support); len(newer) > 0 {
		return "superseded", selectWitness(newer)
	}
	if c.kind != "src" && c.kind != "dst" {
		return "", nil
	}
	var sightings []observation
	for _, other := range filter(v.switches, func(name string) bool { return name != c.switchName }) {
		latest := selectLatest(v.listObservations(other, c.getKey(v.question.VLAN)))
		isShared := v.getSharingHistory(c.location, other).isStatedByAnySource() ||
			v.getSharingHistory(location{other, c.port}, c.switchName).isStatedByAnySource()
		if isShared {
			support = append(support, filter(latest, history.isSupport)...)
		}
		if all(latest, func(o observation) bool { return all(selectLatest(v.listRoles(o)), isHostPortRole) }) {
			sightings = append(sightings, latest...)
		}
	}
	if newer := filter(sightings, func(o observation) bool { return isNewerThanAll(o, support) }); len(newer) > 0 {
		return "elsewhere", selectWitness(newer)
	}
	return "", nil
}

// cable is the rows of one physical connection between the ports of a link claim.
type cable struct {
	ends        [2]rowHistory
	memberships []rowHistory
	isSegment   bool
}

// listMembers returns at, and every port that was ever reported as a member of it.
func (v *reportView) listMembers(at location) []location {
	members := []location{at}
	for _, fact := range v.listFacts(at.switchName, events.LAGTable) {
		if fact.Bundle == at.port {
			members = append(members, location{at.switchName, fact.Port})
		}
	}
	return members
}

// listSegmentEnds returns the history of each row in which near has named far on a shared segment. If there is none,
// it returns a history that has only the complete dumps, each as a delete.
func (v *reportView) listSegmentEnds(near, far location) (ends []rowHistory) {
	for _, fact := range v.listFacts(near.switchName, events.LLDPTable) {
		if fact.Port == near.port && fact.NeighborIndex != 0 && (location{fact.Neighbor, fact.NeighborPort}) == far {
			ends = append(ends, v.getLLDPHistory(near, far, fact.NeighborIndex))
		}
	}
	if len(ends) > 0 {
		return ends
	}
	dumps := filter(v.reports[near.switchName], func(o observation) bool { return o.arrival.Report.IsCompleteFor(events.LLDPTable) })
	for i := range dumps {
		dumps[i].fact.Deleted = true
	}
	return []rowHistory{{observations: dumps}}
}

func (v *reportView) listCables(c claim) (cables []cable) {
	if !slices.Contains(v.switches, c.switchName) || !slices.Contains(v.switches, c.far.switchName) {
		return nil
	}
	for _, near := range v.listMembers(c.location) {
		for _, far := range v.listMembers(c.far) {
			direct := cable{ends: [2]rowHistory{v.getLLDPHistory(near, far, 0), v.getLLDPHistory(far, near, 0)}}
			if near != c.location {
				direct.memberships = append(direct.memberships, v.getMemberHistory(near, c.port))
			}
			if far != c.far {
				direct.memberships = append(direct.memberships, v.getMemberHistory(far, c.far.port))
			}
			cables = append(cables, direct)
			for _, nearEnd := range v.listSegmentEnds(near, far) {
				for _, farEnd := range v.listSegmentEnds(far, near) {
					cables = append(cables, cable{ends: [2]rowHistory{nearEnd, farEnd}, memberships: direct.memberships, isSegment: true})
				}
			}
		}
	}
	return cables
}

func (v *reportView) findLinkViolation(c claim) (reason string, witnesses []events.ID) {
	reason = "unsupported"
	for _, cable := range v.listCables(c) {
		support := slices.Concat(cable.ends[0].listSupport(), cable.ends[1].listSupport())
		if len(support) == 0 || slices.ContainsFunc(cable.memberships, func(h rowHistory) bool { return len(h.listSupport()) == 0 }) {
			continue
		}
		var newer []observation
		for i, end := range cable.ends {
			other := cable.ends[1-i]
			isOneWay := slices.ContainsFunc(selectLatest(other.observations), func(o observation) bool { return other.isSupport(o) && o.fact.OneWay })
			hasNoRow := slices.ContainsFunc(selectLatest(end.observations), func(o observation) bool { return o.fact.Deleted })
			if !isOneWay || !hasNoRow {
				newer = append(newer, end.findSuperseding(support)...)
			}
		}
		for _, membership := range cable.memberships {
			if len(newer) == 0 {
				newer = membership.findSuperseding(membership.listSupport())
			}
		}
		if len(newer) == 0 {
			return "", nil
		}
		reason = "superseded"
		witnesses = append(witnesses, selectWitness(newer)...)
	}
	return reason, witnesses
}
