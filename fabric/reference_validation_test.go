package fabric_test

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// isApplicable reports whether docs/model.md allows in as the next input.
func (n *referenceNetwork) isApplicable(in events.Input) bool {
	if in.Kind == events.Switch {
		return n.switches[in.Switch] == nil && !n.deviceNames[in.Switch]
	}
	mayNameUnmanaged := slices.Contains([]events.Kind{events.Link, events.Down, events.Up, events.CrashKind, events.Restart}, in.Kind)
	for _, sw := range []string{in.Switch, in.Peer} {
		if sw != "" && (n.switches[sw] == nil || n.isUnmanaged(sw) && !mayNameUnmanaged) {
			return false
		}
	}
	port := endpoint{in.Switch, in.Port}
	switch in.Kind {
	case events.Link:
		return n.canLink(in)
	case events.Host, events.Move:
		return (n.findHost(in.Host) == nil) == (in.Kind == events.Host) && !n.isLAG(port) && (!in.Dual || n.switches[in.Switch].peer != "")
	case events.Detach:
		return n.findHost(in.Host) != nil
	case events.Down, events.Up, events.Mute, events.Unmute:
		return n.findLink(in) != nil
	case events.Query, events.Send:
		return n.findHost(in.Host) != nil && n.findHost(in.Dst) != nil && in.Host != in.Dst && in.AsOf() <= in.Time
	case events.Poll, events.Subscribe:
		return n.switches[in.Switch].option != events.Blind
	case events.MLAG:
		return n.canPair(in.Switch, in.Peer)
	case events.Allow:
		links := n.listMemberLinks(port)
		return len(links) > 0 && !n.isPeerLink(links[0])
	case events.Endpoint:
		return n.switches[in.Endpoint] == nil && len(n.listHostsOn(port)) > 0
	}
	return true
}

func (n *referenceNetwork) canLink(in events.Input) bool {
	ends := [2]endpoint{{in.Switch, cmp.Or(in.Port, n.findFreePort(in.Switch))}, {in.Peer, cmp.Or(in.PeerPort, n.findFreePort(in.Peer))}}
	if in.Switch == in.Peer || n.isLAG(ends[0]) || n.isLAG(ends[1]) || n.isUnmanaged(in.Switch) && n.isUnmanaged(in.Peer) {
		return false
	}
	if in.LAG == "" {
		return true
	}
	lags := [2]endpoint{{in.Switch, in.LAG}, {in.Peer, in.PeerLAG}}
	for i, lag := range lags {
		if n.isUnmanaged(lag.sw) || lag == ends[i] || n.hasPlainPort(lag) {
			return false
		}
	}
	return n.hasOneFarEndPerLAG(append(slices.Clone(n.links), &referenceLink{ends: ends, stpEnds: lags}))
}

// hasPlainPort reports whether e's switch or its MLAG peer has a port of e's name that is not a LAG.
func (n *referenceNetwork) hasPlainPort(e endpoint) bool {
	return slices.ContainsFunc(n.listPair(e.sw), func(sw string) bool {
		port := n.ports[endpoint{sw, e.port}]
		return port != nil && !port.isLAG
	})
}

func (n *referenceNetwork) hasOneFarEndPerLAG(links []*referenceLink) bool {
	onPrimary := func(e endpoint) endpoint { return endpoint{n.listPair(e.sw)[0], e.port} }
	farEnds := map[endpoint]endpoint{}
	for _, l := range links {
		for i := 0; i < 2 && l.stpEnds != l.ends; i++ {
			near, far := onPrimary(l.stpEnds[i]), onPrimary(l.stpEnds[1-i])
			if cmp.Or(farEnds[near], far) != far {
				return false
			}
			farEnds[near] = far
		}
	}
	return true
}

func (n *referenceNetwork) canPair(primaryName, secondaryName string) bool {
	primary, secondary := n.switches[primaryName], n.switches[secondaryName]
	if primary == secondary || primary.peer != "" || secondary.peer != "" {
		return primary.peer == secondaryName && primary.isPrimary
	}
	defer func(savedPrimary, savedSecondary referenceSwitch) {
		*primary, *secondary = savedPrimary, savedSecondary
	}(*primary, *secondary)
	primary.peer, secondary.peer = secondaryName, primaryName
	primary.isPrimary = true
	for e, port := range n.ports {
		if port.isLAG && n.hasPlainPort(e) {
			return false
		}
	}
	return n.hasOneFarEndPerLAG(n.links)
}
