package fabric

import (
	"fmt"

	"github.com/falsepath/falsepath/events"
)

func (c *change) addHost() error {
	portName, err := c.resolveHostPortName()
	if err != nil {
		return err
	}
	c.hostIndex, err = declareName("host", c.in.Host, c.hostByName, events.MaxHosts)
	if err != nil {
		return err
	}
	vlan := hostVLAN(c.in)
	c.addVLAN(vlan)
	c.hostsByVLAN[vlan] = append(c.hostsByVLAN[vlan], c.hostIndex)
	if c.in.Silent {
		c.silentHosts = append(c.silentHosts, c.hostIndex)
	}
	c.hosts = appendDoubling(c.hosts, host{
		name: c.in.Host, vlan: vlan, isTagged: c.in.Tagged, isSilent: c.in.Silent,
		ports: noSides, switchIndex: none, declaredBy: c.inputID, flushedBy: none,
	})
	c.attachHost(portName)
	return nil
}

func (c *change) moveHost() error {
	portName, err := c.resolveHostPortName()
	if err != nil {
		return err
	}
	c.attachHost(portName)
	return nil
}

func (c *change) detachHost() error {
	c.setHostPorts(c.hostIndex, noSides)
	return nil
}

// resolveHostPortName returns the name of the input's port, or an error if the host cannot attach to it.
func (c *change) resolveHostPortName() (string, error) {
	if c.in.Dual && c.switchAt(c.switchIndex).mlagPeer == none {
		return "", fmt.Errorf("the host %s cannot be dual, because the switch %s has no MLAG peer", events.Quote(c.in.Host), events.Quote(c.in.Switch))
	}
	portName := c.resolvePortName(c.switchIndex, c.in.Port)
	return portName, c.checkNotLAG(c.switchIndex, portName)
}

// attachHost attaches the input's host to portName, on both MLAG peers if it is dual.
func (c *change) attachHost(portName string) {
	c.in.Port = portName
	ports := sides{c.prepareHostPort(c.switchIndex, portName), none}
	if c.in.Dual {
		d := c.switchAt(c.switchIndex)
		ports[1] = c.prepareHostPort(d.mlagPeer, portName)
		if d.isSecondary {
			ports[0], ports[1] = ports[1], ports[0]
		}
		c.addPairParent(c.switchIndex)
	}
	c.setHostPorts(c.hostIndex, ports)
}

// prepareHostPort removes any link from portName of switchIndex, gives that port the role that the input's host
// needs, and returns its index.
func (c *change) prepareHostPort(switchIndex int32, portName string) int32 {
	portIndex := c.findOrCreatePort(switchIndex, portName)
	c.removeLink(portIndex)
	role := accessRole
	if c.hostAt(c.hostIndex).isTagged {
		role = edgeRole
	}
	if c.portAt(portIndex).role != role {
		p := c.editPort(portIndex)
		if role == edgeRole || p.role == edgeRole {
			p.configuredBy = c.inputID
		}
		p.role = role
		c.markPortChanged(portIndex)
	}
	return portIndex
}

// setHostPorts attaches hostIndex to ports, or detaches it if ports is noSides.
func (c *change) setHostPorts(hostIndex int32, ports sides) {
	previous := c.hostAt(hostIndex).ports
	if previous == ports {
		return
	}
	c.addHostCount(previous, -1)
	c.addHostCount(ports, 1)
	h := c.editHost(hostIndex)
	h.ports = ports
	h.switchIndex = none
	if ports != noSides {
		h.switchIndex = c.portAt(ports[0]).switchIndex
	}
	h.movedBy = c.inputID
	c.markHostChanged(hostIndex)
}

// addHostCount records that one host joins ports, if delta is 1, or leaves them, if it is -1.
func (c *change) addHostCount(ports sides, delta int32) {
	isDual := ports[1] != none
	for _, portIndex := range ports {
		if portIndex == none {
			continue
		}
		p := c.editPort(portIndex)
		p.hostCount += delta
		p.changedBy = c.inputID
		if isDual {
			p.dualHostCount += delta
		}
		// An mlag row, an endpoint's lldp row, or the rows of the other hosts on a suspended port may change too.
		c.isGlobal = c.isGlobal || isDual || p.endpoint != ""
		c.mayHaveDownedPort = c.mayHaveDownedPort || isDual || p.hostCount == 0
		c.markPortChanged(portIndex)
	}
}

// findLastHost returns the highest index below endIndex of a host that is attached to portIndex. There must be one.
func (n *Network) findLastHost(portIndex, endIndex int32) int32 {
	hostIndex := endIndex - 1
	for !n.hostAt(hostIndex).ports.contains(portIndex) {
		hostIndex--
	}
	return hostIndex
}

// selectUpPorts returns those of ports that are up on a running switch.
func (n *Network) selectUpPorts(ports sides) sides {
	selected := ports
	for _, portIndex := range ports {
		if portIndex == none {
			continue
		}
		if p := n.portAt(portIndex); !n.isRunning(p.switchIndex) || !n.isPortUp(p) {
			selected = selected.without(portIndex)
		}
	}
	return selected
}

// endpointPortName is the port that every endpoint sends in LLDP.
const endpointPortName = "eth0"

// setEndpoint gives the input's host port an LLDP neighbor that is not a switch.
func (c *change) setEndpoint() error {
	name := c.in.Endpoint
	if c.findSwitch(name) != none {
		return fmt.Errorf("%s is a switch, so an endpoint cannot have its name", events.Quote(name))
	}
	portIndex := c.findPort(c.switchIndex, c.in.Port)
	if portIndex == none || c.portAt(portIndex).hostCount == 0 {
		return fmt.Errorf("%s has no host, so it cannot have the endpoint %s", c.formatPort(c.switchIndex, c.in.Port), events.Quote(name))
	}
	AddParent(c.in, c.hostAt(c.findLastHost(portIndex, int32(len(c.hosts)))).movedBy)
	if c.portAt(portIndex).endpoint != name {
		p := c.editPort(portIndex)
		p.endpoint = name
		p.configuredBy = c.inputID
		c.isGlobal = true
	}
	if _, isUsed := c.endpointNames[name]; !isUsed {
		c.endpointNames[name] = c.in.Time
	}
	return nil
}
