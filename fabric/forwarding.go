package fabric

// locateHost returns the bridge at which h is reachable and its ports there, or none and noSides.
func (n *Network) locateHost(g *graph, h *host) (bridge int32, ports sides) {
	if !g.hasPairs && h.switchIndex != none {
		return g.bridgeOf[h.switchIndex], h.ports
	}
	ports = n.selectUpPorts(h.ports)
	if ports == noSides {
		return none, noSides
	}
	return g.bridgeOf[n.portAt(ports[0]).switchIndex], ports
}

// findMACEntry returns the port that the MAC table of bridge has for dst, or noSides. t is the tree of the VLAN of dst.
func (n *Network) findMACEntry(t *tree, bridge int32, dst *host) sides {
	if dst.isSilent {
		return n.findLearnedPort(dst, bridge)
	}
	dstBridge, dstPorts := n.locateHost(t.graph, dst)
	switch {
	case dstBridge == bridge:
		return dstPorts
	case dstBridge == none || t.nodes[dstBridge].component != t.nodes[bridge].component:
		return noSides
	}
	return t.graph.ports[t.findOutPort(bridge, dstBridge)].sides
}

// selectEgressPort returns the port by which a frame leaves switchIndex for out, a port of its bridge: its own side
// of out, or else the peer link. It returns none if out is noSides.
func (n *Network) selectEgressPort(g *graph, switchIndex int32, out sides) int32 {
	switch {
	case g.peerLinkPorts == nil || out[0] == none || n.portAt(out[0]).switchIndex == switchIndex:
		return out[0]
	case out[1] != none:
		return out[1]
	}
	return g.peerLinkPorts[switchIndex]
}

// findEgressPort returns the port of the mac row that switchIndex has for dst, or none. t is the tree of the VLAN of dst.
func (n *Network) findEgressPort(t *tree, switchIndex int32, dst *host) int32 {
	bridge := t.graph.bridgeOf[switchIndex]
	if bridge == none {
		return none
	}
	return n.selectEgressPort(t.graph, switchIndex, n.findMACEntry(t, bridge, dst))
}

// forEachEgressPort calls visit for each host, in key order, with the port of its mac row on switchIndex, or none.
func (n *Network) forEachEgressPort(switchIndex int32, visit func(hostIndex, egressPort int32)) {
	g := n.graph()
	for position, vlan := range n.vlans {
		for _, hostIndex := range n.listVLANHosts(vlan) {
			visit(hostIndex, n.findEgressPort(g.treeAt(position), switchIndex, n.hostAt(hostIndex)))
		}
	}
}
