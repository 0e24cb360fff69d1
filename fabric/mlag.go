package fabric

import (
	"fmt"

	"github.com/falsepath/falsepath/events"
)

// An MLAG pair is joined while both peers run and a peer link is up, and split while both run and none is up. The twin
// of a port is the port with the same name on the other peer.

// sides holds the physical ports of one logical port: one, followed by none, or a port of a primary and its twin.
type sides [2]int32

var noSides = sides{none, none}

func (s sides) contains(portIndex int32) bool {
	return portIndex != none && (s[0] == portIndex || s[1] == portIndex)
}

func (s sides) overlaps(other sides) bool { return s.contains(other[0]) || s.contains(other[1]) }

// without returns s with portIndex removed.
func (s sides) without(portIndex int32) sides {
	switch portIndex {
	case s[0]:
		return sides{s[1], none}
	case s[1]:
		return sides{s[0], none}
	}
	return s
}

// addPair makes the input's two switches an MLAG pair.
func (c *change) addPair() error {
	if err := c.checkPair(); err != nil {
		return err
	}
	c.setMLAGPeer(c.switchIndex, c.peerIndex)
	c.setMLAGPeer(c.peerIndex, c.switchIndex)
	c.editSwitch(c.peerIndex).isSecondary = true
	c.hasRemoteEffects = true
	for _, switchIndex := range [...]int32{c.switchIndex, c.peerIndex} {
		for _, trunk := range c.listPorts(c.switchAt(switchIndex).trunks) {
			switch p := c.portAt(trunk.index); {
			case c.isPeerLink(p):
				c.setAllowedVLANs(trunk.index, events.AllVLANs)
			case len(p.members) > 0:
				c.setAllowedVLANs(trunk.index, p.allowedVLANs) // copies the list to a twin without members
			}
		}
	}
	c.flushRows(func(*host, learnedRow) sides { return noSides })
	c.markTopologyChanged()
	return nil
}

// checkPair returns an error unless the input's two switches can be paired. Each LAG name must then denote one LAG.
func (c *change) checkPair() error {
	if c.switchIndex == c.peerIndex {
		return fmt.Errorf("the switch %s cannot be its own MLAG peer", events.Quote(c.in.Switch))
	}
	for _, switchIndex := range [...]int32{c.switchIndex, c.peerIndex} {
		if d := c.switchAt(switchIndex); d.mlagPeer != none {
			return fmt.Errorf("the switch %s is already the MLAG peer of %s", events.Quote(d.name), events.Quote(c.switchAt(d.mlagPeer).name))
		}
	}
	for _, named := range c.listPorts(c.switchAt(c.switchIndex).ports) {
		twin := c.findPort(c.peerIndex, named.name)
		if twin != none && !c.canBeTwins(c.portAt(named.index), c.portAt(twin)) {
			return fmt.Errorf("%s and %s cannot be one LAG of an MLAG pair: one of them is a port, or their far ends differ",
				c.formatPort(c.switchIndex, named.name), c.formatPort(c.peerIndex, named.name))
		}
	}
	return nil
}

// canBeTwins reports whether a and b, which have the same name, allow their switches to be paired. Before that, two
// LAGs with members can have the same far end only if both are part of the peer link.
func (n *Network) canBeTwins(a, b *port) bool {
	if len(a.members) == 0 || len(b.members) == 0 {
		return a.isLAG == b.isLAG
	}
	farA, farB := n.portAt(n.findFarPort(a)), n.portAt(n.findFarPort(b))
	return farA.switchIndex == b.switchIndex && farB.switchIndex == a.switchIndex && farA.name == farB.name
}

func (c *change) setMLAGPeer(switchIndex, peerIndex int32) {
	d := c.editSwitch(switchIndex)
	d.mlagPeer = peerIndex
	d.pairedBy = c.inputID
	for _, trunk := range c.listPorts(d.trunks) {
		if p := c.portAt(trunk.index); !p.isLAG && c.isPeerLink(p) {
			d.peerLinks = append(d.peerLinks, trunk.index)
		}
	}
}

// addPairParent adds the input that paired switchIndex, if any, to the parents of the current one.
func (c *change) addPairParent(switchIndex int32) {
	if pairedBy := c.switchAt(switchIndex).pairedBy; pairedBy != none {
		AddParent(c.in, pairedBy)
	}
}

// isSamePair reports whether the switch indexes a and b are equal, or are MLAG peers.
func (n *Network) isSamePair(a, b int32) bool { return a == b || n.switchAt(a).mlagPeer == b }

// findPairPorts returns the ports with the given name on switchIndex and on its MLAG peer. Either may be none.
func (n *Network) findPairPorts(switchIndex int32, name string) [2]int32 {
	ports := [2]int32{n.findPort(switchIndex, name), none}
	if peerIndex := n.switchAt(switchIndex).mlagPeer; peerIndex != none {
		ports[1] = n.findPort(peerIndex, name)
	}
	return ports
}

// findTwin returns the index of the twin of p, or none.
func (n *Network) findTwin(p *port) int32 {
	peerIndex := n.switchAt(p.switchIndex).mlagPeer
	if peerIndex == none {
		return none
	}
	return n.findPort(peerIndex, p.name)
}

// hasTwinMembers reports whether lag has members on the MLAG peer of its switch.
func (n *Network) hasTwinMembers(lag *port) bool {
	twin := n.findTwin(lag)
	return twin != none && len(n.portAt(twin).members) > 0
}

// isPeerLink reports whether p is a port or a LAG that is linked to the MLAG peer of its switch.
func (n *Network) isPeerLink(p *port) bool {
	peerIndex := n.switchAt(p.switchIndex).mlagPeer
	if peerIndex == none {
		return false
	}
	far := n.findFarPort(p)
	return far != none && n.portAt(far).switchIndex == peerIndex
}

// findPeerLinkPort returns the lowest port or LAG of d whose peer link has not failed, or none.
func (n *Network) findPeerLinkPort(d *device) int32 {
	lowest := int32(none)
	for _, portIndex := range d.peerLinks {
		if n.portAt(portIndex).downedBy != none {
			continue
		}
		candidate := n.findSTPPort(portIndex)
		if lowest == none || events.ComparePorts(n.portAt(candidate).name, n.portAt(lowest).name) < 0 {
			lowest = candidate
		}
	}
	return lowest
}

// arePeersRunning reports whether d is paired, and neither it nor its peer is crashed.
func (n *Network) arePeersRunning(d *device) bool {
	return d.mlagPeer != none && d.crashedBy == none && n.isRunning(d.mlagPeer)
}

// isSuspended reports whether the physical port p is one that the secondary of a split pair takes down: a port with a
// dual host, or a member of a LAG that also has a member on the primary.
func (n *Network) isSuspended(p *port) bool {
	d := n.switchAt(p.switchIndex)
	if !d.isSecondary || !n.arePeersRunning(d) || n.findPeerLinkPort(d) != none {
		return false
	}
	return p.dualHostCount > 0 || p.lag != none && !n.isPeerLink(p) && n.hasTwinMembers(n.portAt(p.lag))
}

// appendMLAGRow appends the mlag row of p, if it has one.
func (n *Network) appendMLAGRow(facts []events.Fact, p *port) []events.Fact {
	peerIndex := n.switchAt(p.switchIndex).mlagPeer
	isPeerLink := p.lag == none && n.isPeerLink(p)
	if peerIndex == none || !isPeerLink && len(p.members) == 0 && p.dualHostCount == 0 {
		return facts
	}
	return append(facts, events.Fact{Table: events.MLAGTable, Port: p.name, Neighbor: n.switchAt(peerIndex).name, PeerLink: isPeerLink})
}
