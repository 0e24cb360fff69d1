package fabric

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// graph is the logical topology that STP sees. A joined MLAG pair is one bridge, a LAG is one port, and a link and an
// unmanaged switch are each a segment. It is derived from a network, does not depend on the hosts, and never changes
// except for its cache of trees.
type graph struct {
	// bridgeOf maps a switch index to its bridge, which is identified by the index of the switch whose ID it has.
	// It holds none for a crashed or unmanaged switch.
	bridgeOf []int32
	// ports holds the working ports of bridge b, in port order, from firstPort[b] to firstPort[b+1].
	ports     []logicalPort
	firstPort []int32
	// logicalPortOf maps port.trunkIndex to an index of ports, to peerLinkPort, or to none.
	logicalPortOf []int32
	// peerLinkPorts maps each switch of a joined pair to the port by which frames cross to its peer. It is nil if no
	// pair is joined.
	peerLinkPorts []int32
	hasPairs      bool
	isPruned      bool // some port does not allow all VLANs

	vlans      []events.VLAN
	vlanRoots  []int32
	sharedRoot int32
	trees      []*tree // parallel to vlans; filled on demand
	sharedTree *tree   // before any VLAN is pruned from it; filled on demand
}

// peerLinkPort marks a working port of a peer link, which is inside a bridge and so is not a logical port.
const peerLinkPort = -2

// logicalPort is a working trunk port of a bridge.
type logicalPort struct {
	bridge       int32
	sides        sides // the physical ports or LAGs that work
	next         int32 // the next port in the circular list of the ports on its segment
	allowedVLANs events.VLANSet
}

// graph returns the logical topology of n.
func (n *Network) graph() *graph {
	if n.cachedGraph == nil {
		n.cachedGraph = n.buildGraph()
	}
	return n.cachedGraph
}

func (n *Network) invalidateGraph() {
	n.cachedGraph = nil
	n.graphVersion++
}

func (n *Network) buildGraph() *graph {
	switchCount := len(n.switches)
	buffer := make([]int32, 2*switchCount+1+int(n.trunkCount))
	for i := range buffer {
		buffer[i] = none
	}
	g := &graph{
		bridgeOf: buffer[:switchCount], firstPort: buffer[switchCount : 2*switchCount+1], logicalPortOf: buffer[2*switchCount+1:],
		ports: make([]logicalPort, 0, n.trunkCount),
		vlans: n.vlans, vlanRoots: n.vlanRoots, sharedRoot: n.sharedRoot, trees: make([]*tree, len(n.vlans)),
	}
	for switchIndex := range int32(switchCount) {
		g.addSwitch(n, switchIndex)
	}
	for bridge := range int32(switchCount) {
		g.firstPort[bridge] = int32(len(g.ports))
		if g.bridgeOf[bridge] == bridge {
			g.addPorts(n, bridge)
		}
	}
	g.firstPort[switchCount] = int32(len(g.ports))
	g.linkPorts(n)
	return g
}

// addSwitch sets the bridge of switchIndex.
func (g *graph) addSwitch(n *Network, switchIndex int32) {
	d := n.switchAt(switchIndex)
	g.hasPairs = g.hasPairs || d.mlagPeer != none
	if d.crashedBy != none || d.isUnmanaged {
		return
	}
	g.bridgeOf[switchIndex] = switchIndex
	portIndex := n.findPeerLinkPort(d)
	if portIndex == none || !n.arePeersRunning(d) {
		return
	}
	if g.peerLinkPorts == nil {
		g.peerLinkPorts = slices.Repeat([]int32{none}, len(g.bridgeOf))
	}
	g.peerLinkPorts[switchIndex] = portIndex
	if d.isSecondary {
		g.bridgeOf[switchIndex] = d.mlagPeer
	}
}

// addPorts appends the logical ports of bridge to g.ports.
func (g *graph) addPorts(n *Network, bridge int32) {
	d := n.switchAt(bridge)
	trunks := n.listPorts(d.trunks)
	isJoined := d.mlagPeer != none && g.bridgeOf[d.mlagPeer] == bridge
	if isJoined {
		trunks = slices.Concat(trunks, n.listPorts(n.switchAt(d.mlagPeer).trunks))
		slices.SortStableFunc(trunks, func(a, b namedPort) int { return events.ComparePorts(a.name, b.name) })
	}
	previousName := ""
	for _, trunk := range trunks {
		p := n.portAt(trunk.index)
		switch {
		case p.lag != none || !n.isTrunkUp(p):
			continue
		case isJoined && n.isPeerLink(p):
			g.logicalPortOf[p.trunkIndex] = peerLinkPort
			continue
		case p.isLAG && p.name == previousName:
			g.ports[len(g.ports)-1].sides[1] = trunk.index
		default:
			g.ports = append(g.ports, logicalPort{bridge: bridge, sides: sides{trunk.index, none}, allowedVLANs: p.allowedVLANs})
		}
		g.logicalPortOf[p.trunkIndex] = int32(len(g.ports) - 1)
		g.isPruned = g.isPruned || p.allowedVLANs != events.AllVLANs
		previousName = p.name
	}
}

// linkPorts sets the next field of each logical port.
func (g *graph) linkPorts(n *Network) {
	var lastPortBySegment map[int32]int32
	for i := range int32(len(g.ports)) {
		p := n.portAt(g.ports[i].sides[0])
		segmentIndex := n.findSegment(p)
		if segmentIndex == none {
			g.ports[i].next = g.logicalPortOf[n.portAt(n.findWorkingFarPorts(p)[0]).trunkIndex]
			continue
		}
		if lastPortBySegment == nil {
			lastPortBySegment = map[int32]int32{}
		}
		g.ports[i].next = i
		if last, found := lastPortBySegment[segmentIndex]; found {
			g.ports[i].next = g.ports[last].next
			g.ports[last].next = i
		}
		lastPortBySegment[segmentIndex] = i
	}
}

// findLogicalPort returns the index in g.ports of p, or peerLinkPort, or none.
func (g *graph) findLogicalPort(p *port) int32 {
	if p.trunkIndex == none {
		return none
	}
	return g.logicalPortOf[p.trunkIndex]
}

// findWorkingFarPorts returns the far end of the working trunk p. For a LAG, these are the far LAGs of its working members.
func (n *Network) findWorkingFarPorts(p *port) sides {
	far := sides{p.peer, none}
	for _, memberIndex := range p.members {
		member := n.portAt(memberIndex)
		farLAG := n.portAt(member.peer).lag
		switch {
		case far.contains(farLAG) || !n.isLinkUp(member):
		case far[0] == none || !n.switchAt(n.portAt(farLAG).switchIndex).isSecondary:
			far = sides{farLAG, far[0]}
		default:
			far[1] = farLAG
		}
	}
	return far
}
