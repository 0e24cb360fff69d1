package fabric

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// addVLAN creates vlan if it does not exist, which adds stp rows to the trunks. It returns its position in c.vlans.
func (c *change) addVLAN(vlan events.VLAN) int {
	position, found := slices.BinarySearch(c.vlans, vlan)
	if !found {
		c.vlans = slices.Insert(slices.Clip(c.vlans), position, vlan)
		c.vlanRoots = slices.Insert(slices.Clip(c.vlanRoots), position, none)
		c.invalidateGraph()
		c.isGlobal = true
	}
	return position
}

func (c *change) setRoot() error {
	position := c.addVLAN(cmp.Or(c.in.VLAN, defaultVLAN))
	switch {
	case c.in.VLAN == 0 && c.sharedRoot != c.switchIndex:
		c.sharedRoot = c.switchIndex
	case c.in.VLAN != 0 && c.vlanRoots[position] != c.switchIndex:
		c.vlanRoots = slices.Clone(c.vlanRoots)
		c.vlanRoots[position] = c.switchIndex
	default:
		return nil
	}
	c.markTopologyChanged()
	return nil
}

// allowVLANs sets the allowed VLANs of the input's trunk or LAG.
func (c *change) allowVLANs() error {
	portIndex, err := c.resolveTrunk()
	if err != nil {
		return err
	}
	p := c.portAt(portIndex)
	if p.isLAG {
		AddParent(c.in, c.portAt(p.members[0]).connectedBy)
		c.addPairParent(c.switchIndex)
	} else {
		AddParent(c.in, p.connectedBy)
	}
	if p.allowedVLANs != c.in.AllowedVLANs {
		c.setAllowedVLANs(portIndex, c.in.AllowedVLANs)
		c.markTopologyChanged()
	}
	return nil
}

// resolveTrunk returns the index of the input's port, or an error if that cannot have a list of allowed VLANs. If the
// port is a LAG whose members are all on the MLAG peer, it returns the twin.
func (c *change) resolveTrunk() (int32, error) {
	ports := c.findPairPorts(c.switchIndex, c.in.Port)
	portIndex := ports[0]
	if ports[1] != none && len(c.portAt(ports[1]).members) > 0 {
		portIndex = ports[1]
	}
	var reason string
	switch {
	case portIndex != none && c.portAt(portIndex).hostCount > 0:
		reason = "is a host port"
	case portIndex == none || c.findFarPort(c.portAt(portIndex)) == none:
		reason = "has no link"
	case c.isPeerLink(c.portAt(portIndex)):
		reason = "is part of a peer link"
	case c.portAt(portIndex).lag != none:
		reason = "is a member of the LAG " + events.Quote(c.portAt(c.portAt(portIndex).lag).name)
	default:
		return portIndex, nil
	}
	return none, fmt.Errorf("%s %s, so its allowed VLANs cannot be set", c.formatPort(c.switchIndex, c.in.Port), reason)
}

// setAllowedVLANs sets the allowed VLANs of portIndex and, if that is a LAG, of its twin.
func (c *change) setAllowedVLANs(portIndex int32, allowed events.VLANSet) {
	ports := sides{portIndex, none}
	if p := c.portAt(portIndex); p.isLAG {
		ports[1] = c.findTwin(p)
	}
	for _, side := range ports {
		if side != none && c.portAt(side).allowedVLANs != allowed {
			p := c.editPort(side)
			p.allowedVLANs = allowed
			p.configuredBy = c.inputID
		}
	}
}
