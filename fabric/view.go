package fabric

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Switch is a read-only view of one switch.
type Switch struct {
	Name       string
	Crashed    bool
	DeclaredBy int32 // the ID of the input that declared it
	PortCount  int   // the number of ports and LAGs that it has ever used

	Blind       bool   // it cannot be polled or subscribed to
	Unmanaged   bool   // it is a shared segment
	MLAGPeer    string // the other switch of its MLAG pair; empty if it is not paired
	MLAGPrimary bool
}

// Port is a read-only view of one physical port or LAG.
type Port struct {
	Switch, Name   string
	Access         bool
	HostCount      int    // the number of attached hosts
	Peer, PeerPort string // the far end of its link, or of a LAG's first member; empty if it has no link
	Down           bool   // its link has failed
	Muted          bool   // it sends no LLDP
	IsLAG          bool   // it is a LAG
	LAG            string // the name of the LAG that it is a member of, if any

	AllowedVLANs events.VLANSet
	Edge         bool   // it is the trunk of a tagged host
	Endpoint     string // the name that an edge device on it sends in LLDP, if any
	PeerLink     bool   // it is a link or LAG between the two switches of an MLAG pair
	Suspended    bool   // the secondary of a split MLAG pair has taken it down
}

// Host is a read-only view of one host. Switch and Port are empty while it is detached. The Switch of a dual
// host is the primary.
type Host struct {
	Name         string
	MAC          events.MAC
	VLAN         events.VLAN
	Switch, Port string
	Dual         bool // it is also attached to Port of the MLAG peer of Switch
	Tagged       bool
	Silent       bool
}

// Size returns the number of switches and of hosts. The indexes of each count from 0, in declaration order.
func (n *Network) Size() (switchCount, hostCount int) { return len(n.switches), len(n.hosts) }

// SwitchIndex returns the index of the switch with the given name.
func (n *Network) SwitchIndex(name string) (switchIndex int, found bool) {
	index := n.findSwitch(name)
	return max(int(index), 0), index != none
}

// HostIndex returns the index of the host with the given name.
func (n *Network) HostIndex(name string) (hostIndex int, found bool) {
	index := findName(n.hostByName, name, len(n.hosts))
	return max(int(index), 0), index != none
}

// Switch returns the switch at switchIndex.
func (n *Network) Switch(switchIndex int) Switch {
	d := n.switchAt(int32(switchIndex))
	view := Switch{
		Name: d.name, Crashed: d.crashedBy != none, DeclaredBy: d.declaredBy, PortCount: int(d.portCount),
		Blind: d.isBlind, Unmanaged: d.isUnmanaged,
	}
	if d.mlagPeer != none {
		view.MLAGPeer = n.switchAt(d.mlagPeer).name
		view.MLAGPrimary = !d.isSecondary
	}
	return view
}

// Port returns the port at position, counted from 0 in port order, of the switch at switchIndex.
func (n *Network) Port(switchIndex, position int) Port {
	return n.viewPort(n.listPorts(n.switchAt(int32(switchIndex)).ports)[position].index)
}

func (n *Network) viewPort(portIndex int32) Port {
	p := n.portAt(portIndex)
	d := n.switchAt(p.switchIndex)
	view := Port{
		Switch: d.name, Name: p.name, Access: p.role == accessRole, HostCount: int(p.hostCount),
		Down: p.downedBy != none, Muted: p.mutedBy != none, IsLAG: p.isLAG,
		AllowedVLANs: p.allowedVLANs, Edge: p.role == edgeRole, Endpoint: p.endpoint,
	}
	if d.mlagPeer != none {
		view.PeerLink = n.isPeerLink(p)
		view.Suspended = n.isSuspended(p)
	}
	if p.lag != none {
		view.LAG = n.portAt(p.lag).name
	}
	if len(p.members) > 0 {
		view.Down = !slices.ContainsFunc(p.members, func(member int32) bool { return n.portAt(member).downedBy == none })
		view.Suspended = n.isSuspended(n.portAt(p.members[0]))
	}
	if farIndex := n.findFarPort(p); farIndex != none {
		far := n.portAt(farIndex)
		view.Peer, view.PeerPort = n.switchAt(far.switchIndex).name, far.name
	}
	return view
}

// LookupPort returns the port or LAG portName of the switch switchName, whether or not that switch is crashed.
func (n *Network) LookupPort(switchName, portName string) (view Port, found bool) {
	switchIndex := n.findSwitch(switchName)
	if switchIndex == none {
		return Port{}, false
	}
	portIndex := n.findPort(switchIndex, portName)
	if portIndex == none {
		return Port{}, false
	}
	return n.viewPort(portIndex), true
}

// Host returns the host at hostIndex.
func (n *Network) Host(hostIndex int) Host {
	h := n.hostAt(int32(hostIndex))
	view := Host{Name: h.name, MAC: hostMAC(hostIndex), VLAN: h.vlan, Dual: h.ports[1] != none, Tagged: h.isTagged, Silent: h.isSilent}
	if h.ports != noSides {
		view.Switch, view.Port = n.switchAt(h.switchIndex).name, n.portAt(h.ports[0]).name
	}
	return view
}

// Links returns each physical link once, as its port on the switch that was declared first. It includes the members
// of a LAG, and not the LAG itself.
func (n *Network) Links() (links []Port) {
	for switchIndex := range int32(len(n.switches)) {
		for _, trunk := range n.listPorts(n.switchAt(switchIndex).trunks) {
			if p := n.portAt(trunk.index); p.peer != none && n.portAt(p.peer).switchIndex > switchIndex {
				links = append(links, n.viewPort(trunk.index))
			}
		}
	}
	return links
}

// VLANs returns the VLANs in ascending order. The caller must not modify the slice.
func (n *Network) VLANs() []events.VLAN { return n.vlans }

// HasLink reports whether a working link, LAG member or shared segment connects switchName:portName to
// peerName:peerPortName, regardless of whether LLDP shows it.
func (n *Network) HasLink(switchName, portName, peerName, peerPortName string) bool {
	nearIndex, farIndex := n.findRunningPort(switchName, portName), n.findRunningPort(peerName, peerPortName)
	if nearIndex == none || farIndex == none || nearIndex == farIndex || !n.isTrunkUp(n.portAt(nearIndex)) {
		return false
	}
	near, far := n.portAt(nearIndex), n.portAt(farIndex)
	if n.findWorkingFarPorts(near).contains(farIndex) {
		return true
	}
	segmentIndex := n.findSegment(near)
	return segmentIndex != none && segmentIndex == n.findSegment(far) && n.isLinkUp(far)
}

// IsBlocking reports whether switchName:portName, or the LAG that it is a member of, is blocking in vlan.
func (n *Network) IsBlocking(switchName, portName string, vlan events.VLAN) bool {
	if portIndex := n.findRunningPort(switchName, portName); portIndex != none {
		portName = n.portAt(n.findSTPPort(portIndex)).name
	}
	return n.HasRow(switchName, events.Fact{Table: events.STPTable, VLAN: vlan, Port: portName, Blocking: true})
}

// IsAttached reports whether the host that has mac in vlan is attached to switchName:portName. A dual host is attached
// to both peers, even if one is crashed or has suspended the port.
func (n *Network) IsAttached(vlan events.VLAN, mac events.MAC, switchName, portName string) bool {
	h := n.findHost(vlan, mac)
	switchIndex := n.findSwitch(switchName)
	return h != nil && switchIndex != none && h.ports.contains(n.findPort(switchIndex, portName))
}
