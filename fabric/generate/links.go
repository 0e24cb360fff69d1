package generate

import (
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// newLinkInput returns an input of kind on the link of trunk.
func newLinkInput(kind events.Kind, trunk fabric.Port) events.Input {
	return events.Input{Kind: kind, Switch: trunk.Switch, Port: trunk.Name, Peer: trunk.Peer, PeerPort: trunk.PeerPort}
}

// chooseLinkInput returns an input of kind on a random link of switchIndex, or the zero Input if it has none.
func (g *generator) chooseLinkInput(kind events.Kind, switchIndex int) events.Input {
	trunk, found := g.chooseTrunk(switchIndex)
	if !found {
		return events.Input{}
	}
	return newLinkInput(kind, trunk)
}

func generateMute(g *generator) events.Input { return g.chooseLinkInput(events.Mute, g.chooseSwitch()) }

// generateDown fails a link. On a pair it often fails the peer link, and then usually queues the failures of its other
// links, since the pair splits only when all are down.
func generateDown(g *generator) events.Input {
	switchIndex := g.chooseSwitch()
	if _, isPaired := g.findMLAGPeer(switchIndex); !isPaired || g.drawBool(0.65) {
		return g.chooseLinkInput(events.Down, switchIndex)
	}
	peerLinks := slices.DeleteFunc(g.listTrunks(switchIndex), func(port fabric.Port) bool { return !port.PeerLink || port.Down })
	if len(peerLinks) == 0 {
		return events.Input{}
	}
	g.shuffle(peerLinks)
	if g.drawBool(0.7) {
		for _, other := range peerLinks[1:] {
			g.queuedInputs = append(g.queuedInputs, newLinkInput(events.Down, other))
		}
	}
	return newLinkInput(events.Down, peerLinks[0])
}

// generateMLAG pairs two adjacent switches of a generated fabric, up to one pair more than the plan has.
func generateMLAG(g *generator) events.Input {
	if g.topology != nil || len(g.pairedSwitches)/2 >= min(g.plan.pairCount+1, maxMLAGPairs) {
		return events.Input{}
	}
	trunk, found := g.chooseTrunk(g.chooseSwitch())
	if !found {
		return events.Input{}
	}
	return events.Input{Kind: events.MLAG, Switch: trunk.Switch, Peer: trunk.Peer}
}

// generateLink uses a free port on a switch with few links, and otherwise replaces a link, so the link count stays
// bounded. It connects the last switch first if that has no link.
func generateLink(g *generator) events.Input {
	if g.topology != nil {
		return g.generateTopologyLink()
	}
	near := g.chooseSwitch()
	far := g.chooseUniformSwitch()
	isToSegment := len(g.unmanagedSwitches) > 0 && g.drawBool(0.3)
	if isToSegment {
		far = g.choose(g.unmanagedSwitches...)
	} else if last := g.managedSwitches[len(g.managedSwitches)-1]; len(g.listTrunks(last)) == 0 {
		far = last
	}
	in := g.newLinkOnFreePorts(near, far)
	if trunks := g.listReplaceableTrunks(near); len(trunks) > 2 {
		in.Port = g.choose(trunks...).Name
	}
	if trunks := g.listReplaceableTrunks(far); len(trunks) > 4 {
		in.PeerPort = g.choose(trunks...).Name
	}
	if !isToSegment && g.drawIfEnabled(g.plan.lagProbability) {
		g.assignLAG(&in, near, far)
	}
	return in
}

func (g *generator) newLinkOnFreePorts(near, far int) events.Input {
	in := events.Input{Kind: events.Link, Switch: g.switchNames[near], Peer: g.switchNames[far]}
	in.Port = g.chooseFreePort(near)
	in.PeerPort = g.chooseFreePort(far)
	return in
}

// listReplaceableTrunks returns the trunks of switchIndex, without one of its peer links if it has any. A pair that
// lost its last peer link would stay split for the rest of the history.
func (g *generator) listReplaceableTrunks(switchIndex int) []fabric.Port {
	trunks := g.listTrunks(switchIndex)
	if index := slices.IndexFunc(trunks, func(port fabric.Port) bool { return port.PeerLink }); index >= 0 {
		return slices.Delete(trunks, index, index+1)
	}
	return trunks
}

// assignLAG makes link a member of the LAG between the nodes of the switch indexes near and far, or of an unused LAG if
// there is none.
func (g *generator) assignLAG(link *events.Input, near, far int) {
	nearNode, farNode := g.getNode(near), g.getNode(far)
	for _, switchIndex := range nearNode {
		for _, trunk := range g.listTrunks(switchIndex) {
			if trunk.LAG != "" && slices.Contains(farNode, g.getSwitchIndex(trunk.Peer)) {
				farEnd, _ := g.network.LookupPort(trunk.Peer, trunk.PeerPort)
				link.LAG, link.PeerLAG = trunk.LAG, farEnd.LAG
				return
			}
		}
	}
	link.LAG = g.findUnusedLAG(nearNode)
	link.PeerLAG = g.findUnusedLAG(farNode)
}

// findUnusedLAG returns the name of a LAG of n[0] that has no member on n, or else a name for another LAG.
func (g *generator) findUnusedLAG(n node) string {
	hasMembers := map[string]bool{}
	for _, switchIndex := range n {
		for port := range g.allPorts(switchIndex) {
			hasMembers[port.LAG] = true
		}
	}
	for port := range g.allPorts(n[0]) {
		if port.IsLAG && !hasMembers[port.Name] {
			return port.Name
		}
	}
	return g.newLAGName(n)
}
