package invariants

import (
	"iter"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// The reasons for which the reports refute a claim.
const (
	unsupported = "unsupported"
	superseded  = "superseded"
	elsewhere   = "elsewhere"
)

// violation is the evidence against a claim. An empty reason means that there is none.
type violation struct {
	reason           string
	support, witness observation // zero if reason is unsupported
}

// findFirstViolation returns the first of claims that is false and that the reports refute under every clock, or nil.
// The reason and the witness are those under the device clock.
func (e *evaluation) findFirstViolation(path events.Path, claims iter.Seq[claim]) *events.Violation {
	for c := range claims {
		if !e.isUnverifiable(c) && !e.isTrue(c, path) && e.holdsUnderEveryClock(func(v view) bool { return v.findViolation(c).reason != "" }) {
			return e.getView(deviceClock).findViolation(c).toRecord(c)
		}
	}
	return nil
}

// findPathViolation is findFirstViolation for the hops of a reached answer.
func (e *evaluation) findPathViolation() *events.Violation {
	q, hops := e.result.Question, e.result.Answer.Hops
	if len(hops) == 0 {
		return violation{reason: unsupported}.toRecord(claim{kind: srcClaim, row: newMACRow(switchPort{}, q.VLAN, q.Src)})
	}
	return e.findFirstViolation(hops, listPathClaims(q, hops))
}

// toRecord converts found, a violation of c, to the form that a result records.
func (found violation) toRecord(c claim) *events.Violation {
	if found.reason == unsupported {
		return &events.Violation{Kind: c.kind, Reason: found.reason, Claim: events.Observation{Switch: c.switchName, Fact: c.fact}}
	}
	return &events.Violation{Kind: c.kind, Reason: found.reason, Claim: *found.support.toEvidence(), Witness: found.witness.toEvidence()}
}

// findViolation returns the first of unsupported, superseded and elsewhere that applies to c.
func (v view) findViolation(c claim) violation {
	switch c.kind {
	case hairpinClaim:
		return violation{reason: unsupported}
	case lldpClaim:
		return v.findLinkViolation(c.row)
	}
	latest := v.findLatest(c.switchName, c.fact.Key())
	found := v.findRowViolation(latest, c.row)
	if found.reason != "" || !c.isHostLocation() {
		return found
	}
	locations := v.findNewerLocations(c.row, latest[0].timestamps[v.clock])
	if len(locations) == 0 {
		return violation{}
	}
	support, _ := v.findSupport(c.row)
	return violation{elsewhere, support, findLastArrived(locations)}
}

// findRowViolation checks a claim that any of rows would support, given the latest observations of those rows.
//
// If one of latest supports the claim, no observation is strictly newer. If none does, they are strictly newer than
// all its support, so the claim is superseded, or unsupported if it never had any.
func (v view) findRowViolation(latest []observation, rows ...row) violation {
	if slices.ContainsFunc(rows, func(r row) bool { return anySupports(latest, r) }) {
		return violation{}
	}
	support, found := v.findSupport(rows...)
	if !found {
		return violation{reason: unsupported}
	}
	return violation{superseded, support, findLastArrived(latest)}
}

// findNewerLocations returns the newest observations that have the MAC of claimed on a host port of another switch, if
// they are strictly newer than supportTime, and than any latest observation of the same location by an MLAG peer.
func (v view) findNewerLocations(claimed row, supportTime events.Time) (locations []observation) {
	isSameLocation := func(o observation) bool { return v.mayBeSharedPort(claimed.getPort(), o.getPort()) }
	for _, s := range v.index.switchList {
		if s.name == claimed.switchName {
			continue
		}
		observations := v.findLatest(s.name, claimed.fact.Key())
		switch {
		case len(observations) == 0 || observations[0].timestamps[v.clock] <= supportTime:
		case slices.ContainsFunc(observations, isSameLocation):
			supportTime = observations[0].timestamps[v.clock]
		case allMatch(observations, v.isOnHostPort):
			locations = append(locations, observations...)
		}
	}
	return slices.DeleteFunc(v.keepNewest(locations), func(o observation) bool { return o.timestamps[v.clock] <= supportTime })
}

// mayBeSharedPort reports whether a and b have one name, and some source's latest mlag row of either switch shares
// that port with the other.
func (v view) mayBeSharedPort(a, b switchPort) bool {
	if withheld := v.index.withheld; withheld != nil {
		v.index = withheld
	}
	return v.index.hasMLAGRows && a.port == b.port &&
		(v.anySourceSupports(newMLAGRow(a, b.switchName)) || v.anySourceSupports(newMLAGRow(b, a.switchName)))
}

// isOnHostPort reports whether o is a mac row on a port that all its latest observations call a host port.
func (v view) isOnHostPort(o observation) bool {
	if o.isDelete() {
		return false
	}
	roles := v.findLatest(o.origin.switchName, events.Key{Table: events.PortTable, Port: o.fact.Port})
	return len(roles) > 0 && allMatch(roles, observation.isHostPort)
}
