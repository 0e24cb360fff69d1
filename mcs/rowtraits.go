package mcs

import (
	"github.com/falsepath/falsepath/events"
)

// valueState is how an observation of a row relates to a path.
type valueState uint8

const (
	unobserved valueState = iota
	agreeing
	deleted
	differing
	stateCount
)

// observation is what one report states about a pathRow.
type observation struct {
	loggedReport
	fact  events.Fact
	state valueState
}

// contradicts reports whether o exists and disagrees with the path.
func (o observation) contradicts() bool { return o.state > agreeing }

// trait is a property of the observations of a row that may make a tracer right or wrong about it.
type trait uint8

const (
	// Defects: reasons for which a tracer might not believe that the row agrees with the path.
	neverAgreed trait = iota
	noSourceAgrees
	noFreshSourceAgrees
	streamContradicts
	pollContradicts
	newestContradicts
	lastArrivalContradicts
	isNewestLocation   // of another location of a host: it is at least as recent as that of the path
	isNotFirstNeighbor // of a port on a shared segment
	isNotLastNeighbor

	// Traits of the current value.
	isStreamLatest
	isPollLatest
	isStale
	arrivedAfterNewest
	isOneWay
	isOnSegment
	isPeerLink
	isEdgePort
	isLAGMember

	// Traits of the history: of an observation that changed the value, or of the newest one.
	followsUnobserved // follows+state is a change from that state
	followsAgreeing
	followsDeleted
	followsDiffering
	isStreamed
	isPolled
	isDump
	isUpdate
	isHeartbeat
	isBackdated
	isOutOfOrder
	hasSameTime
	isDelayed
	isFromFuture
	isAfterAsOf
	isOmittedLater // a later poll that does not cover the row has arrived

	hasHopCount // hasHopCount+n: the path has more than n hops
)

// traitSet has a bit for each trait of a row.
type traitSet uint64

func (s *traitSet) addIf(condition bool, t trait) {
	if condition {
		*s |= 1 << t
	}
}

// rowTraits describes the observations of one row. Each array is indexed by the state of the observation.
type rowTraits struct {
	defects          traitSet
	current, history [stateCount]traitSet
	newest           observation // the one with the latest timestamp up to the question's as-of time
}

// maxChangeCount is the number of the last changes of a row's value that contribute to rowTraits.history.
const maxChangeCount = 3

// describeRow returns the traits of row.
func (l *reportLog) describeRow(row pathRow) (traits rowTraits) {
	var stream, poll, lastArrival observation // of those up to the as-of time
	var changes [][2]observation
	var previous observation
	hasAgreed, hasLaterOmission := false, false
	for _, report := range l.reports[row.switchName] {
		o, found := observeRow(report, row)
		if !found {
			hasLaterOmission = hasLaterOmission || report.Source == events.Polled
			continue
		}
		if o.state != previous.state {
			changes = append(changes, [2]observation{previous, o})
		}
		previous = o
		if o.Time > l.question.AsOf {
			continue
		}
		hasLaterOmission = false
		hasAgreed = hasAgreed || o.state == agreeing
		lastArrival = o
		traits.newest = selectNewer(traits.newest, o)
		if o.Source == events.Streamed {
			stream = selectNewer(stream, o)
		} else {
			poll = selectNewer(poll, o)
		}
	}
	traits.defects.addIf(!hasAgreed, neverAgreed)
	traits.defects.addIf(stream.state != agreeing && poll.state != agreeing, noSourceAgrees)
	traits.defects.addIf(!l.isFreshAgreement(stream) && !l.isFreshAgreement(poll), noFreshSourceAgrees)
	traits.defects.addIf(stream.contradicts(), streamContradicts)
	traits.defects.addIf(poll.contradicts(), pollContradicts)
	traits.defects.addIf(traits.newest.contradicts(), newestContradicts)
	traits.defects.addIf(lastArrival.contradicts(), lastArrivalContradicts)

	newest := traits.newest
	traits.current[stream.state].addIf(stream.state != unobserved, isStreamLatest)
	traits.current[poll.state].addIf(poll.state != unobserved, isPollLatest)
	traits.current[lastArrival.state].addIf(lastArrival.state != newest.state, arrivedAfterNewest)
	if newest.state != unobserved {
		traits.current[newest.state] |= l.describeValue(newest)
		traits.history[newest.state] |= l.describeReport(newest.loggedReport)
		traits.history[newest.state].addIf(hasLaterOmission, isOmittedLater)
	}
	for _, change := range changes[max(0, len(changes)-maxChangeCount):] {
		before, after := change[0], change[1]
		traits.history[after.state] |= l.describeReport(after.loggedReport)
		traits.history[after.state].addIf(before.state != unobserved, followsUnobserved+trait(before.state))
	}
	return traits
}

// observeRow returns the observation of row in report, if there is one.
func observeRow(report loggedReport, row pathRow) (o observation, found bool) {
	fact, found := report.findFact(row.key)
	switch {
	case !found:
		return observation{}, false
	case row.agrees(&fact):
		return observation{report, fact, agreeing}, true
	case fact.Deleted:
		return observation{report, fact, deleted}, true
	}
	return observation{report, fact, differing}, true
}

// selectNewer returns the observation with the later timestamp, or later if they tie or earlier does not exist.
func selectNewer(earlier, later observation) observation {
	if earlier.state != unobserved && earlier.Time > later.Time {
		return earlier
	}
	return later
}

func (l *reportLog) isFreshAgreement(o observation) bool {
	return o.state == agreeing && o.Time >= l.minFreshTime
}

// describeNeighborOrder returns the defects of row, an lldp row, by which a tracer might prefer another neighbor.
func (l *reportLog) describeNeighborOrder(row pathRow) (defects traitSet) {
	if row.key.NeighborIndex == 0 {
		return 0
	}
	for _, fact := range l.listLLDPFacts(row.switchName, row.key.Port) {
		defects.addIf(fact.NeighborIndex < row.key.NeighborIndex, isNotFirstNeighbor)
		defects.addIf(fact.NeighborIndex > row.key.NeighborIndex, isNotLastNeighbor)
	}
	return defects
}

func (l *reportLog) describeValue(o observation) (traits traitSet) {
	traits.addIf(o.Time < l.minFreshTime, isStale)
	traits.addIf(o.fact.OneWay, isOneWay)
	traits.addIf(o.fact.NeighborIndex != 0, isOnSegment)
	traits.addIf(o.fact.PeerLink, isPeerLink)
	traits.addIf(o.fact.Edge, isEdgePort)
	traits.addIf(o.fact.Bundle != "", isLAGMember)
	return traits
}

func (l *reportLog) describeReport(report loggedReport) (traits traitSet) {
	traits.addIf(report.Source == events.Streamed, isStreamed)
	traits.addIf(report.Source == events.Polled, isPolled)
	traits.addIf(report.Complete, isDump)
	traits.addIf(!report.Complete, isUpdate)
	traits.addIf(report.Heartbeat, isHeartbeat)
	traits.addIf(report.Backdated, isBackdated)
	traits.addIf(report.Time < report.previousMaxTime, isOutOfOrder)
	traits.addIf(report.Time == report.previousMaxTime, hasSameTime)
	traits.addIf(report.Time < report.Received, isDelayed)
	traits.addIf(report.Time > report.Received, isFromFuture)
	traits.addIf(report.Time > l.question.AsOf, isAfterAsOf)
	return traits
}
