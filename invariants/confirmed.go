package invariants

import (
	"iter"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// confirmation decides, under one clock, whether the reports leave no doubt about the claims of a set of paths.
type confirmation struct {
	view
	pathSet
	question     *events.Question
	minFreshTime events.Time
}

// arePathsConfirmed reports whether the reports confirm every claim of every path of set.
func (e *evaluation) arePathsConfirmed(set pathSet) bool {
	for _, path := range set.paths {
		if slices.ContainsFunc(path, e.checker.isBlindHop) {
			return false
		}
	}
	return e.areClaimsConfirmed(set.listClaims(e.result.Question), set)
}

// areClaimsConfirmed reports whether, under every clock, a fresh report supports each of claims, which paths of set
// make, and no source's latest report contradicts it.
func (e *evaluation) areClaimsConfirmed(claims iter.Seq[claim], set pathSet) bool {
	return e.holdsUnderEveryClock(func(v view) bool {
		k := confirmation{v, set, &e.result.Question, v.asOf - e.checker.maxAge}
		for c := range claims {
			if !k.isClaimConfirmed(c) {
				return false
			}
		}
		return true
	})
}

func (k *confirmation) isClaimConfirmed(c claim) bool {
	switch c.kind {
	case hairpinClaim:
		return false
	case lldpClaim:
		return k.isLinkConfirmed(c.row)
	}
	return k.isRowConfirmed(c.row) && (!c.isHostLocation() || !k.hasConflictingLocation(c))
}

// isRowConfirmed reports whether every source's latest observation supports r, and one of them has a timestamp of at
// least k.minFreshTime. The true time of a backdated report also counts as its timestamp.
func (k *confirmation) isRowConfirmed(r row) (isFresh bool) {
	for _, o := range k.findLatestPerSource(r.switchName, r.fact.Key()) {
		if !o.supports(r) {
			return false
		}
		isFresh = isFresh || o.timestamps[k.clock] >= k.minFreshTime || o.backdated && o.timestamps[trueClock] >= k.minFreshTime
	}
	return isFresh
}

// isSharedPortConfirmed reports whether confirmed mlag rows of both switches make a and b one port of an MLAG pair.
func (k *confirmation) isSharedPortConfirmed(a, b switchPort) bool {
	return a.port == b.port && k.isRowConfirmed(newMLAGRow(a, b.switchName)) && k.isRowConfirmed(newMLAGRow(b, a.switchName))
}

// hasConflictingLocation reports whether some source's latest observation has the MAC of location on another port,
// which some source last reported as a host port. The other side of a dual host is no conflict, except for a source
// from which no path begins there: a tracer may start on either side.
func (k *confirmation) hasConflictingLocation(location claim) bool {
	for _, s := range k.index.switchList {
		for _, o := range k.findLatestPerSource(s.name, location.fact.Key()) {
			other := o.getPort()
			if o.isDelete() || other == location.getPort() {
				continue
			}
			roles := k.findLatestPerSource(s.name, events.Key{Table: events.PortTable, Port: other.port})
			if !slices.ContainsFunc(roles, observation.isHostPort) {
				continue
			}
			if !k.isSharedPortConfirmed(location.getPort(), other) || location.kind == srcClaim && !k.hasSource(other) {
				return true
			}
		}
	}
	return false
}

// isLinkConfirmed reports whether some cable of link is confirmed, and the reports show no other continuation from its
// near port than those in k.paths. If k.paths fork there, mlag rows must explain the fork.
func (k *confirmation) isLinkConfirmed(link row) bool {
	near, far := link.getPort(), link.getNeighbor()
	for _, next := range k.nextPorts[near] {
		if next != far && !k.isSharedPortConfirmed(far, next) {
			return false
		}
	}
	for c := range k.listCables(link) {
		isStaleMember := c.isSegment() && len(c.lag) > 0
		if !isStaleMember && k.isCableConfirmed(c) && !k.hasConflictingNeighbor(near, far, c.isSegment()) {
			return true
		}
	}
	return false
}

// isCableConfirmed requires the lag rows of c, and either the lldp rows of both ends, or a one-way row at one end and
// no conflicting row at the other.
func (k *confirmation) isCableConfirmed(c cable) bool {
	if slices.ContainsFunc(c.lag, func(r row) bool { return !k.isRowConfirmed(r) }) {
		return false
	}
	receiver, peer := c.lldp[0], c.lldp[1]
	isNearConfirmed, isFarConfirmed := k.isRowConfirmed(receiver), k.isRowConfirmed(peer)
	if isNearConfirmed == isFarConfirmed {
		return isNearConfirmed
	}
	if isFarConfirmed {
		receiver, peer = peer, receiver
	}
	return allMatch(k.findLatestPerSource(receiver.switchName, receiver.fact.Key()), observation.isOneWay) &&
		allMatch(k.findLatestPerSource(peer.switchName, peer.fact.Key()), func(o observation) bool { return o.isDelete() || o.supports(peer) })
}

// hasConflictingNeighbor reports whether, by some source's latest observations, a frame that leaves by near might
// continue off k.paths. It truly continues at far, across a shared segment if isSegment.
func (k *confirmation) hasConflictingNeighbor(near, far switchPort, isSegment bool) bool {
	return slices.ContainsFunc(k.listNeighbors(near), func(n neighbor) bool {
		switch {
		case n.switchPort == far:
			return false
		case n.isOnSegment != isSegment:
			return true
		case isSegment:
			return k.mayForwardFrame(n.switchPort)
		}
		isOnSwitch := func(p switchPort) bool { return p.switchName == n.switchName }
		return !isOnSwitch(far) && !slices.ContainsFunc(k.nextPorts[near], isOnSwitch)
	})
}

// mayForwardFrame reports whether some source's latest observation has the destination on another port of the switch
// of in, and in is not confirmed to block.
func (k *confirmation) mayForwardFrame(in switchPort) bool {
	observations := k.findLatestPerSource(in.switchName, events.Key{Table: events.MACTable, VLAN: k.question.VLAN, MAC: k.question.Dst})
	hasOutPort := slices.ContainsFunc(observations, func(o observation) bool { return !o.isDelete() && o.fact.Port != in.port })
	return hasOutPort && !k.isRowConfirmed(newBlockingRow(in, k.question.VLAN))
}
