package invariants_test

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// This file has the confirmed paths of the reference implementation.

// confirmsClaim reports whether v confirms c, a claim of one of truePaths.
func (v *reportView) confirmsClaim(c claim, truePaths []events.Path) bool {
	switch c.kind {
	case "lldp":
		return v.confirmsLink(c, truePaths)
	case "src", "dst":
		return v.confirmsRow(v.getClaimHistory(c)) && v.confirmsOnlyLocation(c, truePaths)
	}
	return v.confirmsRow(v.getClaimHistory(c))
}

func (v *reportView) confirmsRow(history rowHistory) bool {
	isFresh := func(o observation) bool {
		return v.question.AsOf-o.timestamp <= v.maxAge || o.arrival.Report.Backdated && v.question.AsOf-o.arrival.GeneratedAt <= v.maxAge
	}
	latest := selectLatestPerSource(history.observations)
	return all(latest, history.isSupport) && slices.ContainsFunc(latest, isFresh)
}

func (v *reportView) confirmsSharing(a, b location) bool {
	return a.port == b.port && v.confirmsRow(v.getSharingHistory(a, b.switchName)) && v.confirmsRow(v.getSharingHistory(b, a.switchName))
}

func (v *reportView) confirmsOnlyLocation(c claim, truePaths []events.Path) bool {
	for _, switchName := range v.switches {
		for _, o := range selectLatestPerSource(v.listObservations(switchName, c.getKey(v.question.VLAN))) {
			other := location{switchName, o.fact.Port}
			if other == c.location || !slices.ContainsFunc(selectLatestPerSource(v.listRoles(o)), isHostPortRole) {
				continue
			}
			beginsPath := slices.ContainsFunc(truePaths, func(path events.Path) bool { return location{path[0].Switch, path[0].In} == other })
			if !v.confirmsSharing(c.location, other) || c.kind == "src" && !beginsPath {
				return false
			}
		}
	}
	return true
}

func (v *reportView) confirmsLink(c claim, truePaths []events.Path) bool {
	var nextSwitches []string
	for _, path := range truePaths {
		for i, hop := range path[:len(path)-1] {
			next := location{path[i+1].Switch, path[i+1].In}
			if (location{hop.Switch, hop.Out}) != c.location {
				continue
			}
			if next != c.far && !v.confirmsSharing(c.far, next) {
				return false
			}
			nextSwitches = append(nextSwitches, next.switchName)
		}
	}
	return slices.ContainsFunc(v.listCables(c), func(cable cable) bool {
		if !v.confirmsCable(cable) || cable.isSegment && len(cable.memberships) > 0 {
			return false
		}
		direct, onSegment := v.listOtherNeighbors(c)
		if cable.isSegment {
			return len(direct) == 0 && !slices.ContainsFunc(onSegment, v.mayCarryFrame)
		}
		return len(onSegment) == 0 && !slices.ContainsFunc(direct, func(l location) bool { return !slices.Contains(nextSwitches, l.switchName) })
	})
}

func (v *reportView) confirmsCable(c cable) bool {
	confirmsOneWay := func(end, other rowHistory) bool {
		contradicts := func(o observation) bool { return !o.fact.Deleted && !other.isSupport(o) }
		return v.confirmsRow(end) && all(selectLatestPerSource(end.observations), func(o observation) bool { return o.fact.OneWay }) &&
			!slices.ContainsFunc(selectLatestPerSource(other.observations), contradicts)
	}
	return len(filter(c.memberships, v.confirmsRow)) == len(c.memberships) &&
		(all(c.ends[:], v.confirmsRow) || confirmsOneWay(c.ends[0], c.ends[1]) || confirmsOneWay(c.ends[1], c.ends[0]))
}

// listOtherNeighbors returns the ports of switches, other than c.far, to which some source's latest observation
// connects the out port of c or one of its members.
func (v *reportView) listOtherNeighbors(c claim) (direct, onSegment []location) {
	members := filter(v.listMembers(c.location), func(member location) bool {
		return member == c.location || v.getMemberHistory(member, c.port).isStatedByAnySource()
	})
	add := func(neighbor location, neighborIndex uint16) {
		switch {
		case neighbor == c.far || !slices.Contains(v.switches, neighbor.switchName):
		case neighborIndex == 0:
			direct = append(direct, neighbor)
		default:
			onSegment = append(onSegment, neighbor)
		}
	}
	for _, switchName := range v.switches {
		for _, fact := range v.listFacts(switchName, events.LLDPTable) {
			near, far := location{switchName, fact.Port}, location{fact.Neighbor, fact.NeighborPort}
			isOwnRow := slices.Contains(members, near)
			namesMember := fact.OneWay && slices.Contains(members, far)
			if !isOwnRow && !namesMember || !v.getLLDPHistory(near, far, fact.NeighborIndex).isStatedByAnySource() {
				continue
			}
			if isOwnRow {
				add(far, fact.NeighborIndex)
			} else {
				add(near, fact.NeighborIndex)
			}
		}
	}
	return direct, onSegment
}

func (v *reportView) mayCarryFrame(in location) bool {
	q := v.question
	macRow := rowHistory{v.listObservations(in.switchName, events.Key{Table: events.MACTable, VLAN: q.VLAN, MAC: q.Dst}),
		func(f events.Fact) bool { return f.Port != in.port }}
	stpRow := rowHistory{v.listObservations(in.switchName, events.Key{Table: events.STPTable, VLAN: q.VLAN, Port: in.port}),
		func(f events.Fact) bool { return f.Blocking }}
	return macRow.isStatedByAnySource() && !v.confirmsRow(stpRow)
}
