package fabric

import (
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// findPort returns the index of the port of switchIndex that has the given name, or none.
func (n *Network) findPort(switchIndex int32, name string) int32 {
	portIndex := n.switches[switchIndex].ports.find(name) // every revision of a switch has the same set
	if int(portIndex) >= len(n.ports) {
		return none
	}
	return portIndex
}

// findRunningPort returns the index of switchName:portName, or none if it does not exist or its switch is crashed.
func (n *Network) findRunningPort(switchName, portName string) int32 {
	switchIndex := n.findSwitch(switchName)
	if switchIndex == none || !n.isRunning(switchIndex) {
		return none
	}
	return n.findPort(switchIndex, portName)
}

// defaultPortName returns the lowest port number, starting at 1, that switchIndex has never used. If isDual is set,
// its MLAG peer has never used the number either.
func (n *Network) defaultPortName(switchIndex int32, isDual bool) string {
	d := n.switchAt(switchIndex)
	number := d.ports.findUnusedNumber()
	if !isDual || d.mlagPeer == none {
		return strconv.Itoa(number)
	}
	peerPorts := n.switchAt(d.mlagPeer).ports
	for number = max(number, peerPorts.findUnusedNumber()); ; number++ {
		if name := strconv.Itoa(number); d.ports.find(name) == none && peerPorts.find(name) == none {
			return name
		}
	}
}

// resolvePortName returns name or, if that is empty, the default port of switchIndex for the current input.
func (c *change) resolvePortName(switchIndex int32, name string) string {
	if name != "" {
		return name
	}
	return c.defaultPortName(switchIndex, c.in.Dual)
}

// findOrCreatePort returns the index of the port of switchIndex that has the given name.
func (c *change) findOrCreatePort(switchIndex int32, name string) int32 {
	if portIndex := c.findPort(switchIndex, name); portIndex != none {
		return portIndex
	}
	portIndex := int32(len(c.ports))
	d := c.editSwitch(switchIndex)
	c.ports = appendDoubling(c.ports, port{
		name: name, switchIndex: switchIndex, ordinal: d.portCount,
		trunkIndex: none, peer: none, lag: none, downedBy: none, mutedBy: none, configuredBy: none,
	})
	d.ports.add(namedPort{name, portIndex})
	d.portCount++
	return portIndex
}

// formatPort returns SWITCH:PORT for an error message.
func (n *Network) formatPort(switchIndex int32, portName string) string {
	return events.FormatEndpoint(n.switchAt(switchIndex).name, portName)
}

// isPortUp reports whether p has a host or a working link. The switch of p must be running.
func (n *Network) isPortUp(p *port) bool {
	if p.hostCount > 0 {
		return p.dualHostCount == 0 || !n.isSuspended(p)
	}
	return n.isTrunkUp(p)
}

// isTrunkUp reports whether p has a working link, or is a LAG with a working member. The switch of p must be running.
func (n *Network) isTrunkUp(p *port) bool {
	if !p.isLAG {
		return n.isLinkUp(p)
	}
	for _, member := range p.members {
		if n.isLinkUp(n.portAt(member)) {
			return true
		}
	}
	return false
}

// isLinkUp reports whether the physical port p has a working link. The switch of p must be running.
func (n *Network) isLinkUp(p *port) bool {
	if p.peer == none || p.downedBy != none {
		return false
	}
	far := n.portAt(p.peer)
	return n.isRunning(far.switchIndex) && (p.lag == none || !n.isSuspended(p) && !n.isSuspended(far))
}

// findFarPort returns the index of the port at the far end of the link of p, or none. For a LAG it returns the far
// LAG of its first member.
func (n *Network) findFarPort(p *port) int32 {
	if len(p.members) == 0 {
		return p.peer
	}
	return n.portAt(n.portAt(p.members[0]).peer).lag
}
