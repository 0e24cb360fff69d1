package fabric

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// linkEnd is one end of a LAG member that an input declares.
type linkEnd struct {
	switchIndex       int32
	portName, lagName string
}

// checkNotLAG returns an error if portName is a LAG of switchIndex or of its MLAG peer: links and hosts attach to
// physical ports only.
func (n *Network) checkNotLAG(switchIndex int32, portName string) error {
	for _, portIndex := range n.findPairPorts(switchIndex, portName) {
		if portIndex != none && n.portAt(portIndex).isLAG {
			return fmt.Errorf("%s is a LAG, so no link or host can attach to it: name a physical port", n.formatPort(switchIndex, portName))
		}
	}
	return nil
}

// checkLAG returns an error unless the port of near can join the LAG of near. That LAG must not have the name of a
// port, and must have no members or already be connected to the LAG of far.
func (n *Network) checkLAG(near, far linkEnd) error {
	isPort := near.lagName == near.portName || near.lagName == far.portName && n.isSamePair(near.switchIndex, far.switchIndex)
	for _, lag := range n.findPairPorts(near.switchIndex, near.lagName) {
		if lag == none {
			continue
		}
		isPort = isPort || !n.portAt(lag).isLAG
		if farLAG := n.findFarPort(n.portAt(lag)); !isPort && farLAG != none && !n.isSameLAG(farLAG, far.switchIndex, far.lagName) {
			return fmt.Errorf("the LAG %s is already connected to %s: a LAG has one far end, which may be an MLAG pair",
				n.formatPort(near.switchIndex, near.lagName), n.formatPort(n.portAt(farLAG).switchIndex, n.portAt(farLAG).name))
		}
	}
	if isPort {
		return fmt.Errorf("%s is a port, so a LAG cannot have its name", n.formatPort(near.switchIndex, near.lagName))
	}
	return nil
}

// isSameLAG reports whether the port index lag is the LAG lagName of switchIndex or of its MLAG peer.
func (n *Network) isSameLAG(lag, switchIndex int32, lagName string) bool {
	p := n.portAt(lag)
	return p.name == lagName && n.isSamePair(p.switchIndex, switchIndex)
}

// addLAGMember adds the port index member to the LAG lagName of its switch.
func (c *change) addLAGMember(lagName string, member int32) {
	switchIndex := c.portAt(member).switchIndex
	lag := c.findOrCreatePort(switchIndex, lagName)
	c.editPort(member).lag = lag
	p := c.makeTrunk(lag)
	p.isLAG = true
	p.members = append(slices.Clip(p.members), member)
	if twin := c.findTwin(p); twin != none {
		p.allowedVLANs = c.portAt(twin).allowedVLANs
	}
	c.addPairParent(switchIndex)
}

// removeLAGMember removes the port index member from its LAG, if it has one.
func (c *change) removeLAGMember(member int32) {
	lag := c.portAt(member).lag
	if lag == none {
		return
	}
	c.editPort(member).lag = none
	p := c.editPort(lag)
	p.members = copyWithout(p.members, member)
	if len(p.members) > 0 {
		return
	}
	p.changedBy = c.inputID
	if !c.hasTwinMembers(p) {
		c.setAllowedVLANs(lag, events.AllVLANs)
	}
}

// enableMemberSTP makes the switch report a blocking stp row for each working LAG member.
func (c *change) enableMemberSTP() error {
	if c.switchAt(c.switchIndex).memberSTPBy == none {
		c.editSwitch(c.switchIndex).memberSTPBy = c.inputID
		c.isGlobal = true
	}
	return nil
}

// findSTPPort returns the port that represents portIndex in a spanning tree: its LAG, or else itself.
func (n *Network) findSTPPort(portIndex int32) int32 {
	if lag := n.portAt(portIndex).lag; lag != none {
		return lag
	}
	return portIndex
}
