package invariants

import (
	"iter"
	"math"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// A link claim depends on several rows: the lldp row of either end of a cable and, for each end that is a LAG, the
// lag row that makes the cable's port a member. One such cable is sufficient.

// cable is one physical connection that would satisfy a link claim: a direct link, or two ports of a shared segment.
type cable struct {
	lldp [2]row // of each end
	lag  []row
}

func (c *cable) isSegment() bool { return c.lldp[0].fact.NeighborIndex != 0 }

// unusedNeighborIndex stands for the index of a neighbor that a port on a shared segment has never reported. Only
// complete dumps observe that row, because an update of another neighbor says nothing about it.
const unusedNeighborIndex = math.MaxUint16

// listCables yields the cables of link: its two ports, every pairing of ports ever reported as their LAG members, and
// every pairing of the neighbor indexes at which they named each other. A link to an edge device has none.
func (v view) listCables(link row) iter.Seq[cable] {
	return func(yield func(cable) bool) {
		near, far := link.getPort(), link.getNeighbor()
		if v.index.edgeDevices[near.switchName] || v.index.edgeDevices[far.switchName] {
			return
		}
		for _, a := range append([]switchPort{near}, v.index.lagMembers[near]...) {
			for _, b := range append([]switchPort{far}, v.index.lagMembers[far]...) {
				c := cable{lldp: [2]row{newLLDPRow(a, b, 0), newLLDPRow(b, a, 0)}}
				if a != near {
					c.lag = append(c.lag, newLAGRow(a, near.port))
				}
				if b != far {
					c.lag = append(c.lag, newLAGRow(b, far.port))
				}
				if !yield(c) || !v.yieldSegmentCables(a, b, c.lag, yield) {
					return
				}
			}
		}
	}
}

// yieldSegmentCables yields a cable with lagRows for each pairing of the neighbor indexes at which near and far named
// each other. No true LAG has a member on a segment, but a stale lag row can report one. It returns false if yield does.
func (v view) yieldSegmentCables(near, far switchPort, lagRows []row, yield func(cable) bool) bool {
	if v.index.linkIndexes == nil {
		return true
	}
	farRows := v.listSegmentRows(far, near)
	for _, nearRow := range v.listSegmentRows(near, far) {
		for _, farRow := range farRows {
			isReported := min(nearRow.fact.NeighborIndex, farRow.fact.NeighborIndex) != unusedNeighborIndex
			if isReported && !yield(cable{lldp: [2]row{nearRow, farRow}, lag: lagRows}) {
				return false
			}
		}
	}
	return true
}

// listSegmentRows returns each lldp row with a non-zero index in which near has named far, or else one row with
// unusedNeighborIndex.
func (v view) listSegmentRows(near, far switchPort) (rows []row) {
	for _, neighborIndex := range v.index.linkIndexes[[2]switchPort{near, far}] {
		r := newLLDPRow(near, far, neighborIndex)
		if _, found := v.findSupport(r); found {
			rows = append(rows, r)
		}
	}
	if rows == nil {
		return []row{newLLDPRow(near, far, unusedNeighborIndex)}
	}
	return rows
}

// findLinkViolation returns a violation only if every cable of link has one. The reason is superseded if any cable
// was ever fully supported, and the witness is then the newest among those cables.
func (v view) findLinkViolation(link row) violation {
	// findCableViolation scans back to the last support of a former cable, so it is not called if any cable is current.
	for c := range v.listCables(link) {
		if v.isCableSupported(c) {
			return violation{}
		}
	}
	newest := violation{reason: unsupported}
	for c := range v.listCables(link) {
		found := v.findCableViolation(c)
		if found.reason == superseded && (newest.reason == unsupported || found.witness.timestamps[v.clock] > newest.witness.timestamps[v.clock]) {
			newest = found
		}
	}
	return newest
}

// isCableSupported reports whether c has no violation.
func (v view) isCableSupported(c cable) bool {
	latest := v.findLatestOnCable(c)
	isUnsupported := func(r row) bool { return !anySupports(v.findLatest(r.switchName, r.fact.Key()), r) }
	return (anySupports(latest, c.lldp[0]) || anySupports(latest, c.lldp[1])) && !slices.ContainsFunc(c.lag, isUnsupported)
}

// findCableViolation checks the lldp rows of c, and then its lag rows. The reason unsupported takes precedence.
func (v view) findCableViolation(c cable) violation {
	found := v.findRowViolation(v.findLatestOnCable(c), c.lldp[:]...)
	for _, r := range c.lag {
		if found.reason == unsupported {
			break
		}
		lagViolation := v.findRowViolation(v.findLatest(r.switchName, r.fact.Key()), r)
		if found.reason == "" || lagViolation.reason == unsupported {
			found = lagViolation
		}
	}
	return found
}

// findLatestOnCable returns the latest observations of the lldp rows at both ends of c. If one end reports the link as
// one-way, the other end's missing row is expected, so that delete and observations tied with it are ignored.
func (v view) findLatestOnCable(c cable) (latest []observation) {
	var ends [2][]observation
	for i, r := range c.lldp {
		ends[i] = v.findLatest(r.switchName, r.fact.Key())
	}
	for i, observations := range ends {
		isOneWay := slices.ContainsFunc(ends[1-i], func(o observation) bool { return o.isOneWay() && o.supports(c.lldp[1-i]) })
		isExpectedDelete := isOneWay && slices.ContainsFunc(observations, observation.isDelete)
		for _, o := range observations {
			if !isExpectedDelete || o.supports(c.lldp[i]) {
				latest = append(latest, o)
			}
		}
	}
	return v.keepNewest(latest)
}

// neighbor is a port of a switch that LLDP connects to a given port.
type neighbor struct {
	switchPort
	isOnSegment bool
}

// listNeighbors returns the switch ports to which some source's latest observation connects p or a member of p. The
// result may have duplicates, and has no edge devices.
func (v view) listNeighbors(p switchPort) []neighbor {
	neighbors := v.appendNeighbors(nil, p)
	for _, member := range v.index.lagMembers[p] {
		if v.anySourceSupports(newLAGRow(member, p.port)) {
			neighbors = v.appendNeighbors(neighbors, member)
		}
	}
	return neighbors
}

// appendNeighbors appends the neighbors of the physical port near: from its own lldp rows, and from one-way rows that
// name it.
func (v view) appendNeighbors(neighbors []neighbor, near switchPort) []neighbor {
	for _, neighborIndex := range append([]uint16{0}, v.index.segmentIndexes[near]...) {
		key := events.Key{Table: events.LLDPTable, Port: near.port, NeighborIndex: neighborIndex}
		for _, o := range v.findLatestPerSource(near.switchName, key) {
			if !o.isDelete() && !v.index.edgeDevices[o.fact.Neighbor] {
				neighbors = append(neighbors, neighbor{switchPort{o.fact.Neighbor, o.fact.NeighborPort}, neighborIndex != 0})
			}
		}
	}
	for _, far := range v.index.oneWayRows[near] {
		if v.anySourceSupports(newLLDPRow(far.switchPort, near, far.neighborIndex)) {
			neighbors = append(neighbors, neighbor{far.switchPort, far.neighborIndex != 0})
		}
	}
	return neighbors
}
