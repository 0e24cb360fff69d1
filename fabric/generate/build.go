package generate

import (
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// node is a vertex of a shape: the index of one switch, or the indexes of an MLAG pair.
type node []int

// buildFabric emits, at time 0, the given topology or else switches and links of the planned shape. It then adds hosts
// up to the planned count, and the planned roots, member STP rows and first frames.
func (g *generator) buildFabric() {
	p := &g.plan
	var edgeNodes []node
	if g.topology != nil {
		edgeNodes = g.emitTopology()
	} else {
		edgeNodes = g.buildShape()
	}
	g.buildHosts(edgeNodes)
	for vlanIndex := 1; vlanIndex < p.vlanCount && p.stp == PVST; vlanIndex++ {
		g.emitInput(events.Input{Kind: events.Root, Switch: g.inventory[vlanIndex%p.switchCount], VLAN: p.vlans[vlanIndex]})
	}
	for _, name := range g.inventory[:p.switchCount] {
		if g.drawIfEnabled(p.memberSTPProbability) {
			g.emitInput(events.Input{Kind: events.MemberSTP, Switch: name})
		}
	}
	g.emitInitialFrames()
	if !g.stopped {
		g.recordBaseline()
	}
}

// buildShape emits the switches and links of a generated fabric, and returns the nodes to which hosts attach.
func (g *generator) buildShape() (edgeNodes []node) {
	p := &g.plan
	for _, name := range g.inventory[:p.switchCount] {
		g.emitSwitch(events.Input{Kind: events.Switch, Switch: name})
	}
	if g.stopped {
		return nil
	}
	nodes := g.buildNodes()
	// A segment that replaces a link of the shape is on paths more often than an additional one.
	connect := func(a, b int) {
		remainingSegments := p.segmentCount - len(g.unmanagedSwitches)
		if g.drawIfEnabled(2 * float64(remainingSegments) / float64(len(nodes))) {
			g.buildSegment(nodes[a], nodes[b])
		} else {
			g.connectNodes(nodes[a], nodes[b])
		}
	}
	firstEdge := shapeBuilders[p.shape](g, len(nodes), connect)
	for i := 0; i < p.hubLinkCount && len(nodes) > 1; i++ {
		connect(0, 1+i%(len(nodes)-1))
	}
	for range p.segmentCount - len(g.unmanagedSwitches) {
		g.buildSegment(g.choose(nodes...), g.choose(nodes...))
	}
	return nodes[firstEdge:]
}

// buildNodes partitions the switches into nodes, and emits the planned pairs with their peer links.
func (g *generator) buildNodes() []node {
	pairCount := min(g.plan.pairCount, g.plan.switchCount/2)
	nodes := make([]node, g.plan.switchCount-pairCount)
	var pairIndexes []int
	if pairCount > 0 {
		pairIndexes = g.Perm(len(nodes))[:pairCount]
	}
	switchIndex := 0
	for i := range nodes {
		nodes[i] = node{switchIndex}
		if slices.Contains(pairIndexes, i) {
			nodes[i] = append(nodes[i], switchIndex+1)
			g.buildPair(nodes[i])
		}
		switchIndex += len(nodes[i])
	}
	return nodes
}

// buildPair emits the peer link of pair, which is one link, two parallel links or a LAG, and then the pair itself.
// Either switch may be the primary.
func (g *generator) buildPair(pair node) {
	g.shuffle(pair)
	g.namers[pair[1]] = g.namers[pair[0]]
	linkCount := g.choose(1, 2)
	var lag string
	if g.drawIfEnabled(g.plan.mlagLAGProbability / 2) {
		lag = g.newLAGName(pair)
	}
	for range linkCount {
		g.emitLink(pair[0], pair[1], lag, lag)
	}
	g.emitInput(events.Input{Kind: events.MLAG, Switch: g.switchNames[pair[0]], Peer: g.switchNames[pair[1]]})
}

// connectNodes links near and far. Between single switches that is one link or a LAG of two. A pair usually has a LAG
// that spans its peers, and otherwise links of one peer or of both.
func (g *generator) connectNodes(near, far node) {
	if g.stopped {
		return
	}
	hasPair := len(near) > 1 || len(far) > 1
	switch {
	case hasPair && g.drawIfEnabled(g.plan.mlagLAGProbability):
		g.buildLAG(near, far, near, far)
	case g.drawIfEnabled(g.plan.lagProbability):
		g.buildLAG(near, far, node{g.chooseMember(near)}, node{g.chooseMember(far)})
	case hasPair && g.drawBool(0.4):
		g.buildTrunk(near[0], far[0])
		g.buildTrunk(near[len(near)-1], far[len(far)-1])
	default:
		g.buildTrunk(g.chooseMember(near), g.chooseMember(far))
	}
}

// chooseMember returns the index of a random switch of n.
func (g *generator) chooseMember(n node) int {
	if len(n) == 1 {
		return n[0]
	}
	return g.choose(n...)
}

// buildLAG emits a LAG between the nodes near and far, with members on the switches nearEnds and farEnds. It has two
// members, or sometimes four between two pairs, so that each peer has a member to each of the others.
func (g *generator) buildLAG(near, far, nearEnds, farEnds node) {
	lag, peerLAG := g.newLAGName(near), g.newLAGName(far)
	isFullMesh := len(nearEnds) > 1 && len(farEnds) > 1 && g.drawBool(0.5)
	isLinked := false
	for i := range 2 {
		isLinked = g.emitLink(nearEnds[i%len(nearEnds)], farEnds[i%len(farEnds)], lag, peerLAG)
		if isFullMesh {
			g.emitLink(nearEnds[i], farEnds[1-i], lag, peerLAG)
		}
	}
	if isLinked {
		g.pruneNewTrunk(portKey{g.lastInput.Switch, lag}, portKey{g.lastInput.Peer, peerLAG})
	}
}

// buildTrunk emits a link between the switch indexes near and far that is not a member of a LAG.
func (g *generator) buildTrunk(near, far int) {
	if g.emitLink(near, far, "", "") {
		link := g.lastInput
		g.pruneNewTrunk(portKey{link.Switch, link.Port}, portKey{link.Peer, link.PeerPort})
	}
}

// emitLink emits a link on unused ports of the switch indexes near and far, as a member of lag unless that is empty.
func (g *generator) emitLink(near, far int, lag, peerLAG string) bool {
	return g.emitInput(events.Input{
		Kind: events.Link, Switch: g.switchNames[near], Port: g.newPortName(near), LAG: lag,
		Peer: g.switchNames[far], PeerPort: g.newPortName(far), PeerLAG: peerLAG,
	})
}

// buildSegment emits an unmanaged switch with links to near, to far and to up to seven random switches.
func (g *generator) buildSegment(near, far node) {
	name := "u" + strconv.Itoa(len(g.unmanagedSwitches)+1)
	if !g.emitInput(events.Input{Kind: events.Switch, Switch: name, Option: events.Unmanaged}) {
		return
	}
	ends := []int{g.chooseMember(near), g.chooseMember(far)}
	for range g.choose(0, 1, 1, 1, 2, 2, 3, 4, 7) {
		ends = append(ends, g.chooseUniformSwitch())
	}
	g.shuffle(ends) // the order of the links determines the neighbor indexes
	for _, switchIndex := range ends {
		g.buildTrunk(switchIndex, g.getSwitchIndex(name))
	}
}
