package invariants

import (
	"iter"

	"github.com/falsepath/falsepath/events"
)

// recordViolation stores found in the result, and adds its witness and the support of claims to the parents.
func (e *evaluation) recordViolation(found *events.Violation, claims iter.Seq[claim]) {
	e.result.Violation = found
	if found.Witness != nil {
		e.result.Parents = append(e.result.Parents, found.Witness.Report)
	}
	e.addEvidenceParents(claims)
}

// addEvidenceParents adds to the parents of the result the arrivals of the evidence for claims, without duplicates.
func (e *evaluation) addEvidenceParents(claims iter.Seq[claim]) {
	isParent := map[events.ID]bool{}
	for _, id := range e.result.Parents {
		isParent[id] = true
	}
	e.visitEvidence(claims, func(o observation) {
		if !isParent[o.id] {
			isParent[o.id] = true
			e.result.Parents = append(e.result.Parents, o.id)
		}
	})
}

// visitEvidence calls visit, with repeats, for an observation that supports each of claims, where one exists, and for
// those that explain an MLAG pair or a shared segment on the way.
func (e *evaluation) visitEvidence(claims iter.Seq[claim], visit func(observation)) {
	collector := evidenceCollector{e.getView(deviceClock), e.result.Question.VLAN, visit}
	for c := range claims {
		switch c.kind {
		case hairpinClaim:
		case lldpClaim:
			collector.addLink(c.row)
		case portClaim:
			collector.addSupport(c.row)
			collector.addSharedPort(c.getPort())
		default:
			collector.addSupport(c.row)
		}
	}
}

// evidenceCollector passes each observation that it adds to visit.
type evidenceCollector struct {
	view
	vlan  events.VLAN
	visit func(observation)
}

// addSupport adds an observation that supports one of rows, and reports whether there is one.
func (c *evidenceCollector) addSupport(rows ...row) bool {
	support, found := c.findSupport(rows...)
	if found {
		c.visit(support)
	}
	return found
}

// addLink adds the support of each cable of link, and of the other ports of its shared segment that block.
func (c *evidenceCollector) addLink(link row) {
	for cable := range c.listCables(link) {
		if !c.addSupport(cable.lldp[:]...) {
			continue
		}
		for _, lagRow := range cable.lag {
			c.addSupport(lagRow)
		}
		if !cable.isSegment() {
			continue
		}
		for _, n := range c.listNeighbors(link.getPort()) {
			if blocking := newBlockingRow(n.switchPort, c.vlan); c.anySourceSupports(blocking) {
				c.addSupport(blocking)
			}
		}
	}
}

// addSharedPort adds the latest mlag row of p and, if p is shared, the support of the same row on the peer.
func (c *evidenceCollector) addSharedPort(p switchPort) {
	if !c.index.hasMLAGRows {
		return
	}
	for _, o := range c.findLatest(p.switchName, events.Key{Table: events.MLAGTable, Port: p.port}) {
		if o.isDelete() {
			continue
		}
		c.visit(o)
		if !o.fact.PeerLink {
			c.addSupport(newMLAGRow(switchPort{o.fact.Neighbor, p.port}, p.switchName))
		}
	}
}
