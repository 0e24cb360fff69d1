package fabric

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// addLink connects the input's two ports, after it disconnects the links and hosts that they had.
func (c *change) addLink() error {
	in := c.in
	nearName, farName := c.resolvePortName(c.switchIndex, in.Port), c.resolvePortName(c.peerIndex, in.PeerPort)
	if err := c.checkLink(nearName, farName); err != nil {
		return err
	}
	in.Port, in.PeerPort = nearName, farName
	near := c.findOrCreatePort(c.switchIndex, nearName)
	far := c.findOrCreatePort(c.peerIndex, farName)
	c.disconnectPort(near)
	c.disconnectPort(far)
	c.connectPort(near, far)
	c.connectPort(far, near)
	if in.LAG != "" {
		c.addLAGMember(in.LAG, near)
		c.addLAGMember(in.PeerLAG, far)
	}
	c.markTopologyChanged()
	return nil
}

// checkLink returns an error if the link that the input declares cannot join the ports nearName and farName.
func (c *change) checkLink(nearName, farName string) error {
	if c.switchIndex == c.peerIndex {
		return fmt.Errorf("a link cannot join the switch %s to itself", events.Quote(c.in.Switch))
	}
	if err := c.checkSegmentLink(nearName, farName); err != nil {
		return err
	}
	if err := c.checkNotLAG(c.switchIndex, nearName); err != nil {
		return err
	}
	if err := c.checkNotLAG(c.peerIndex, farName); err != nil {
		return err
	}
	if c.in.LAG == "" {
		return nil
	}
	near, far := linkEnd{c.switchIndex, nearName, c.in.LAG}, linkEnd{c.peerIndex, farName, c.in.PeerLAG}
	if err := c.checkLAG(near, far); err != nil {
		return err
	}
	return c.checkLAG(far, near)
}

// disconnectPort removes the link of portIndex, and detaches its hosts.
func (c *change) disconnectPort(portIndex int32) {
	c.removeLink(portIndex)
	for hostIndex := int32(len(c.hosts)); c.portAt(portIndex).hostCount > 0; {
		hostIndex = c.findLastHost(portIndex, hostIndex)
		c.setHostPorts(hostIndex, noSides)
	}
}

// connectPort makes the port index near one end of a working link to the port index far.
func (c *change) connectPort(near, far int32) {
	p := c.makeTrunk(near)
	p.peer = far
	p.endpoint = ""
	if c.isPeerLink(p) {
		d := c.editSwitch(p.switchIndex)
		d.peerLinks = append(slices.Clip(d.peerLinks), near)
	}
}

// makeTrunk records that the input attaches a link or a member to portIndex, and returns that port for modification.
func (c *change) makeTrunk(portIndex int32) *port {
	p := c.editPort(portIndex)
	p.role = trunkRole
	p.connectedBy = c.inputID
	p.changedBy = c.inputID
	if p.trunkIndex == none {
		p.trunkIndex = c.trunkCount
		c.trunkCount++
		c.switchAt(p.switchIndex).trunks.add(namedPort{p.name, portIndex})
	}
	return p
}

// removeLink removes the link of the port index near, if it has one, together with its faults and its allowed VLANs.
func (c *change) removeLink(near int32) {
	far := c.portAt(near).peer
	if far == none {
		return
	}
	for _, portIndex := range [...]int32{near, far} {
		p := c.editPort(portIndex)
		if c.isPeerLink(p) {
			d := c.editSwitch(p.switchIndex)
			d.peerLinks = copyWithout(d.peerLinks, portIndex)
		}
		c.removeLAGMember(portIndex)
		p.peer = none
		p.allowedVLANs = events.AllVLANs
		c.clearFault(&p.downedBy)
		c.clearFault(&p.mutedBy)
		p.changedBy = c.inputID
	}
	c.markTopologyChanged()
}

// copyWithout returns a copy of portIndexes that lacks removed.
func copyWithout(portIndexes []int32, removed int32) []int32 {
	return slices.DeleteFunc(slices.Clone(portIndexes), func(portIndex int32) bool { return portIndex == removed })
}

func (c *change) setLinkState() error {
	near, far, err := c.resolveLink()
	if err != nil {
		return err
	}
	if c.setFault(&near.downedBy, c.in.Kind == events.Down) {
		far.downedBy = near.downedBy
		near.changedBy, far.changedBy = c.inputID, c.inputID
		c.markTopologyChanged()
	}
	return nil
}

func (c *change) setLLDPState() error {
	near, far, err := c.resolveLink()
	if err != nil {
		return err
	}
	if c.setFault(&near.mutedBy, c.in.Kind == events.Mute) {
		near.changedBy, far.changedBy = c.inputID, c.inputID
		c.isGlobal = true
	}
	return nil
}

// resolveLink returns the two ends of the link that the input names, for modification. It fills in the ports of the
// input, and adds the declaration of the link to its parents.
func (c *change) resolveLink() (near, far *port, err error) {
	in := c.in
	portIndex := c.findLink(c.switchIndex, c.peerIndex, in.Port, in.PeerPort)
	if portIndex == none {
		return nil, nil, fmt.Errorf("there is no link from %s to %s", events.FormatEndpoint(in.Switch, in.Port), events.FormatEndpoint(in.Peer, in.PeerPort))
	}
	near = c.editPort(portIndex)
	far = c.editPort(near.peer)
	in.Port, in.PeerPort = near.name, far.name
	AddParent(in, near.connectedBy)
	return near, far, nil
}

// findLink returns the index of the port of switchIndex on the oldest link to the switch peerIndex, or none.
// A portName or peerPortName that is not empty restricts the search to links with that port.
func (n *Network) findLink(switchIndex, peerIndex int32, portName, peerPortName string) int32 {
	matches := func(portIndex int32) bool {
		if portIndex == none || n.portAt(portIndex).peer == none {
			return false
		}
		far := n.portAt(n.portAt(portIndex).peer)
		return far.switchIndex == peerIndex && (peerPortName == "" || far.name == peerPortName)
	}
	if portName != "" {
		if portIndex := n.findPort(switchIndex, portName); matches(portIndex) {
			return portIndex
		}
		return none
	}
	if peerPortName != "" || n.switchAt(peerIndex).portCount < n.switchAt(switchIndex).portCount { // the other end is faster to search
		if farIndex := n.findLink(peerIndex, switchIndex, peerPortName, ""); farIndex != none {
			return n.portAt(farIndex).peer
		}
		return none
	}
	oldest := int32(none)
	for _, trunk := range n.listPorts(n.switchAt(switchIndex).trunks) {
		if matches(trunk.index) && (oldest == none || n.portAt(trunk.index).connectedBy < n.portAt(oldest).connectedBy) {
			oldest = trunk.index
		}
	}
	return oldest
}
