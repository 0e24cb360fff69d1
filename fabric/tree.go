package fabric

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// tree is a converged 802.1D spanning forest of a graph as one VLAN sees it. It is immutable once computed.
type tree struct {
	graph  *graph
	nodes  []treeNode  // by bridge
	order  []int32     // the bridges in order of discovery, so the children of each are adjacent and follow it
	states []portState // by logical port
}

type treeNode struct {
	// component is equal for two bridges exactly if the VLAN connects them. It is none for an index that is no bridge.
	component  int32
	rootPort   int32 // a logical port, or none on a root
	parentPort int32 // the designated port of the segment of rootPort, or none on a root
	// The children are order[firstChild:childEnd].
	firstChild, childEnd int32
	// The bridges of its subtree have the preorder numbers from preorder to preorder+size-1.
	preorder, size int32
}

// portState is the stp row of a port in one VLAN.
type portState uint8

const (
	noState portState = iota // the port does not carry the VLAN
	blocking
	forwarding
)

// allVLANs stands for a VLAN that every port allows.
const allVLANs events.VLAN = 0

// spanningTree returns the tree of vlan, which must exist.
func (n *Network) spanningTree(vlan events.VLAN) *tree {
	position, _ := slices.BinarySearch(n.vlans, vlan)
	return n.graph().treeAt(position)
}

// treeAt returns the tree of g.vlans[position].
func (g *graph) treeAt(position int) *tree {
	if g.trees[position] == nil {
		g.trees[position] = g.selectTree(g.vlans[position], g.vlanRoots[position])
	}
	return g.trees[position]
}

// selectTree returns the tree of vlan: its own if ownRoot is a switch index, and the shared one if that is none.
func (g *graph) selectTree(vlan events.VLAN, ownRoot int32) *tree {
	if ownRoot != none {
		return g.computeTree(ownRoot, vlan)
	}
	if g.sharedTree == nil {
		g.sharedTree = g.computeTree(g.sharedRoot, allVLANs)
	}
	if !g.isPruned {
		return g.sharedTree
	}
	return g.sharedTree.prune(vlan)
}

// computeTree spans the ports that allow vlan, and roots each partition at its lowest bridge ID. The bridge of the
// switch preferredRoot, unless that is none, has the lowest ID of all.
func (g *graph) computeTree(preferredRoot int32, vlan events.VLAN) *tree {
	bridgeCount := len(g.bridgeOf)
	buffer := make([]int32, 2*bridgeCount)
	t := &tree{graph: g, nodes: make([]treeNode, bridgeCount), order: buffer[:0:bridgeCount], states: make([]portState, len(g.ports))}
	for i := range t.nodes {
		t.nodes[i].component = none
	}
	for i := range g.ports {
		if !g.isPruned || vlan == allVLANs || g.ports[i].allowedVLANs.Contains(vlan) {
			t.states[i] = blocking
		}
	}
	levelBuffer := buffer[bridgeCount:bridgeCount]
	if preferredRoot != none {
		t.spanPartition(g.bridgeOf[preferredRoot], levelBuffer)
	}
	for switchIndex, bridge := range g.bridgeOf {
		if int(bridge) == switchIndex {
			t.spanPartition(bridge, levelBuffer)
		}
	}
	t.numberNodes()
	return t
}

// spanPartition adds the partition of root to t by breadth-first search, unless root is none or already in t. It
// visits each level in bridge ID order and each bridge's ports in port order, so the first port that reaches a segment
// has the best 802.1D priority vector. level is an empty buffer with capacity for all bridges.
func (t *tree) spanPartition(root int32, level []int32) {
	if root == none || t.nodes[root].component != none {
		return
	}
	t.nodes[root] = treeNode{component: root, rootPort: none, parentPort: none}
	levelStart := len(t.order)
	t.order = append(t.order, root)
	for levelStart < len(t.order) {
		level = append(level[:0], t.order[levelStart:]...)
		levelStart = len(t.order)
		slices.Sort(level)
		for _, bridge := range level {
			t.nodes[bridge].firstChild = int32(len(t.order))
			for portIndex := t.graph.firstPort[bridge]; portIndex < t.graph.firstPort[bridge+1]; portIndex++ {
				if t.states[portIndex] == blocking && !t.hasDesignatedPort(portIndex) {
					t.designatePort(portIndex, root)
				}
			}
			t.nodes[bridge].childEnd = int32(len(t.order))
		}
	}
}

// hasDesignatedPort reports whether the segment of portIndex has been reached: only then does a port on it forward.
func (t *tree) hasDesignatedPort(portIndex int32) bool {
	for other := t.graph.ports[portIndex].next; other != portIndex; other = t.graph.ports[other].next {
		if t.states[other] == forwarding {
			return true
		}
	}
	return false
}

// designatePort makes designated the designated port of its segment. Each bridge on that segment that is not in t yet
// joins component, with its lowest port there as its root port.
func (t *tree) designatePort(designated, component int32) {
	ports := t.graph.ports
	t.states[designated] = forwarding
	firstChild := len(t.order)
	for other := ports[designated].next; other != designated; other = ports[other].next {
		switch node := &t.nodes[ports[other].bridge]; {
		case t.states[other] == noState:
		case node.component == none:
			*node = treeNode{component: component, rootPort: other, parentPort: designated}
			t.order = append(t.order, ports[other].bridge)
		case node.parentPort == designated:
			node.rootPort = min(node.rootPort, other)
		}
	}
	for _, child := range t.order[firstChild:] {
		t.states[t.nodes[child].rootPort] = forwarding
	}
}

// numberNodes sets the size and the preorder number of each node.
func (t *tree) numberNodes() {
	for _, bridge := range slices.Backward(t.order) {
		node := &t.nodes[bridge]
		node.size++
		if node.parentPort != none {
			t.nodes[t.graph.ports[node.parentPort].bridge].size += node.size
		}
	}
	for _, bridge := range t.order {
		node := &t.nodes[bridge]
		preorder := node.preorder + 1
		for _, child := range t.order[node.firstChild:node.childEnd] {
			t.nodes[child].preorder = preorder
			preorder += t.nodes[child].size
		}
	}
}

// prune returns the shared tree t without the ports that do not allow vlan.
func (t *tree) prune(vlan events.VLAN) *tree {
	pruned := &tree{graph: t.graph, nodes: slices.Clone(t.nodes), order: t.order, states: slices.Clone(t.states)}
	for i := range t.graph.ports {
		if !t.graph.ports[i].allowedVLANs.Contains(vlan) {
			pruned.states[i] = noState
		}
	}
	for _, bridge := range t.order {
		switch node := &pruned.nodes[bridge]; {
		case node.rootPort == none || pruned.states[node.rootPort] == noState:
			node.component = bridge
		case pruned.states[node.parentPort] == noState: // the children on one segment still reach each other
			node.component = int32(len(t.nodes)) + node.parentPort
		default:
			node.component = pruned.nodes[t.graph.ports[node.parentPort].bridge].component
		}
	}
	return pruned
}

// findState returns the state of logicalPort, which may also be none or peerLinkPort.
func (t *tree) findState(logicalPort int32) portState {
	switch logicalPort {
	case none:
		return noState
	case peerLinkPort:
		return forwarding
	}
	return t.states[logicalPort]
}

// findChild returns the node of the child of bridge whose subtree contains the bridge dst, or nil if there is none.
// Both must be in the same partition.
func (t *tree) findChild(bridge, dst int32) *treeNode {
	node, preorder := &t.nodes[bridge], t.nodes[dst].preorder
	if preorder <= node.preorder || preorder >= node.preorder+node.size {
		return nil
	}
	low, high := node.firstChild, node.childEnd
	for high-low > 1 {
		middle := (low + high) / 2
		if t.nodes[t.order[middle]].preorder <= preorder {
			low = middle
		} else {
			high = middle
		}
	}
	return &t.nodes[t.order[low]]
}

// findOutPort returns the logical port of bridge that leads to dst, which is another bridge of its component.
func (t *tree) findOutPort(bridge, dst int32) int32 {
	if child := t.findChild(bridge, dst); child != nil {
		return child.parentPort
	}
	return t.nodes[bridge].rootPort
}

// findInPort returns the logical port at which a frame for the bridge dst enters the next bridge after outPort.
func (t *tree) findInPort(outPort, dst int32) int32 {
	designated := outPort
	if node := &t.nodes[t.graph.ports[outPort].bridge]; node.rootPort == outPort {
		designated = node.parentPort
	}
	if child := t.findChild(t.graph.ports[designated].bridge, dst); child != nil && child.parentPort == designated {
		return child.rootPort
	}
	return designated
}
