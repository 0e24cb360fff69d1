package invariants

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// addStopNotes states where a false negative stops or leaves the true path, and the rows of the next true step.
func (w *noteWriter) addStopNotes() {
	path, commonCount := w.findNearestTruePath()
	w.addNote("stop", w.describeStop(path, commonCount))
	claims := w.listNeededClaims(path, commonCount)
	w.visitEvidence(slices.Values(claims), func(o observation) {
		w.citeLatest(o.origin.switchName, o.fact.Key())
		if o.fact.Table == events.LLDPTable {
			w.citeOppositeEnd(o)
		}
	})
	slices.SortStableFunc(w.cited, func(a, b observation) int { return cmp.Compare(a.sequence, b.sequence) })
	for _, o := range w.cited {
		w.addNote("needed", w.describeObservation(o)+", from "+o.describeName())
	}
	for _, c := range claims {
		w.selectMisleadingRows(c)
	}
	if commonCount > 0 && commonCount < len(w.hops) && w.hops[commonCount-1].Out == path[commonCount-1].Out {
		w.selectLLDPRows(getOutPort(w.hops[commonCount-1]))
		w.selectRow(w.hops[commonCount].Switch, w.getDestinationKey())
	}
}

func (w *noteWriter) getDestinationKey() events.Key {
	return events.Key{Table: events.MACTable, VLAN: w.result.Question.VLAN, MAC: w.result.Question.Dst}
}

// citeOppositeEnd cites the lldp row by which the neighbor in o names the port of o. On a shared segment it also cites
// the mac rows of both ends, since only those distinguish the next switch from the other neighbors.
func (w *noteWriter) citeOppositeEnd(o observation) {
	far := switchPort{o.fact.Neighbor, o.fact.NeighborPort}
	if o.fact.NeighborIndex == 0 {
		w.citeLatest(far.switchName, events.Key{Table: events.LLDPTable, Port: far.port})
		return
	}
	for _, r := range w.listSegmentRows(far, o.getPort()) {
		if w.anySourceSupports(r) {
			w.citeLatest(far.switchName, r.fact.Key())
		}
	}
	w.citeLatest(o.origin.switchName, w.getDestinationKey())
	w.citeLatest(far.switchName, w.getDestinationKey())
}

// findNearestTruePath returns the true path that begins with the most switches of the answer, and their count.
func (w *noteWriter) findNearestTruePath() (nearest events.Path, commonCount int) {
	paths := w.result.ListTruePaths()
	if w.imported != nil {
		paths = w.inferPaths(w.result.Question, w.result.Truth)
	}
	commonCount = -1
	for _, path := range paths {
		count := 0
		for count < min(len(path), len(w.hops)) && path[count].Switch == w.hops[count].Switch {
			count++
		}
		if count > commonCount {
			nearest, commonCount = path, count
		}
	}
	return nearest, commonCount
}

// describeStop formats what the answer and path do after their first commonCount switches.
func (w *noteWriter) describeStop(path events.Path, commonCount int) string {
	formatPort := func(p switchPort) string { return events.FormatEndpoint(p.switchName, p.port) }
	if commonCount == 0 {
		action := "gives no hop"
		if len(w.hops) > 0 {
			action = "starts at " + formatPort(getInPort(w.hops[0]))
		}
		return fmt.Sprintf("the tracer %s, and the true path starts at %s", action, formatPort(getInPort(path[0])))
	}
	last := path[commonCount-1]
	action := "stops at " + events.Quote(last.Switch)
	if commonCount < len(w.hops) {
		action = fmt.Sprintf("goes from %s to %s", formatPort(getOutPort(w.hops[commonCount-1])), formatPort(getInPort(w.hops[commonCount])))
	}
	next := w.dstName
	if commonCount < len(path) {
		next = formatPort(getInPort(path[commonCount]))
	}
	return fmt.Sprintf("the tracer %s, and the true path goes from %s to %s", action, formatPort(getOutPort(last)), next)
}

// listNeededClaims returns the claims of the step of path that follows its first commonCount switches. If the answer
// ends there with no out port, then a flood needs only the mac row, and any other stop may be due to the step before.
func (w *noteWriter) listNeededClaims(path events.Path, commonCount int) []claim {
	q, fromIndex := w.result.Question, commonCount-1
	claims := newNextStep(q, path, fromIndex).claims
	switch {
	case commonCount == 0 || commonCount < len(w.hops) || w.hops[fromIndex].Out != "":
		return claims
	case w.result.Answer.Termination == events.Flood:
		return slices.DeleteFunc(claims, func(c claim) bool { return c.fact.Table != events.MACTable })
	}
	return append(newNextStep(q, path, fromIndex-1).claims, claims...)
}

// selectMisleadingRows selects the rows that c does not depend on, but that a tracer may read as contradicting it: the
// stp rows of a LAG's members, the lldp rows of a host's port, and the host's recent locations on other switches.
func (w *noteWriter) selectMisleadingRows(c claim) {
	if c.kind == stpClaim {
		for _, member := range w.index.lagMembers[c.getPort()] {
			w.selectRow(c.switchName, events.Key{Table: events.STPTable, VLAN: c.fact.VLAN, Port: member.port})
		}
	}
	if !c.isHostLocation() {
		return
	}
	w.selectLLDPRows(c.getPort())
	for _, s := range w.index.switchList {
		if slices.ContainsFunc(s.listRecentReports(), func(r *report) bool { return w.isOnHostPort(r.observe(c.fact.Key())) }) {
			w.selectRow(s.name, c.fact.Key())
		}
	}
}
