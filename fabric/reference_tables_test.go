package fabric_test

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// findPeerLink returns the ends of the working peer link whose port on sw is the lowest.
func (n *referenceNetwork) findPeerLink(sw string) (near, far endpoint) {
	for _, l := range n.listWorkingLinks() {
		for i, e := range l.stpEnds {
			if n.isPeerLink(l) && e.sw == sw && (near.sw == "" || comparePorts(e.port, near.port) < 0) {
				near, far = e, l.stpEnds[1-i]
			}
		}
	}
	return near, far
}

// computePaths returns every true path from src to dst, in no particular order.
func (n *referenceNetwork) computePaths(src, dst *referenceHost) (paths []events.Path) {
	dstPort, isUp := n.getHostPort(dst)
	route := n.floodBroadcast(src)[dstPort.bridge]
	if !isUp || route == nil || src.vlan != dst.vlan {
		return nil
	}
	route[len(route)-1].out = dstPort
	for _, hop := range route {
		if record, found := n.learned[learnedKey{hop.in.bridge, dst}]; found && !n.isSamePort(record.port, hop.out) {
			return nil
		}
	}
	for _, sw := range n.listSwitchesWithPort(route[0].in) {
		paths = append(paths, n.expandRoute(route, sw, nil)...)
	}
	return paths
}

// isSamePort reports whether a frame that a bridge sends to the port learned reaches the port actual.
func (n *referenceNetwork) isSamePort(learned, actual bridgePort) bool {
	return learned.name == actual.name && (learned.owner == actual.owner || learned.owner == "" || actual.owner == "")
}

// expandRoute returns previousHops followed by each chain of switches along route that begins at the switch sw.
func (n *referenceNetwork) expandRoute(route []bridgeHop, sw string, previousHops events.Path) (paths []events.Path) {
	hops := slices.Clone(previousHops)
	in, out := route[0].in.name, route[0].out
	if !slices.Contains(n.listSwitchesWithPort(out), sw) {
		near, far := n.findPeerLink(sw)
		hops = append(hops, events.Hop{Switch: sw, In: in, Out: near.port})
		sw, in = far.sw, far.port
	}
	hops = append(hops, events.Hop{Switch: sw, In: in, Out: out.name})
	if len(route) == 1 {
		return []events.Path{hops}
	}
	for _, next := range n.listSwitchesWithPort(route[1].in) {
		members := [2]endpoint{{sw, out.name}, {next, route[1].in.name}}
		hasMember := slices.ContainsFunc(n.listWorkingLinks(), func(l *referenceLink) bool {
			return l.stpEnds == members || l.stpEnds == [2]endpoint{members[1], members[0]}
		})
		if hasMember || !n.isLAG(members[0]) {
			paths = append(paths, n.expandRoute(route[1:], next, hops)...)
		}
	}
	return paths
}

// computeSTPRows returns whether each port with an stp row blocks, by VLAN. It omits the rows of `memberstp`.
func (n *referenceNetwork) computeSTPRows() map[events.VLAN]map[endpoint]bool {
	rows := map[events.VLAN]map[endpoint]bool{}
	for _, vlan := range n.vlans {
		rows[vlan] = map[endpoint]bool{}
		topology := n.computeTopology(vlan)
		for _, l := range n.listWorkingLinks() {
			for _, e := range l.stpEnds {
				if forwards, isInTree := topology.forwarding[n.getTrunkPort(e)]; isInTree || n.isPeerLink(l) {
					rows[vlan][e] = isInTree && !forwards
				}
			}
		}
	}
	return rows
}

type addRowFunc func(sw string, row events.Fact)

func (n *referenceNetwork) addPortRows(add addRowFunc) {
	for e, port := range n.ports {
		isUp := n.isHostPortUp(e) || slices.ContainsFunc(n.listWorkingLinks(), func(l *referenceLink) bool {
			return slices.Contains(l.ends[:], e) || slices.Contains(l.stpEnds[:], e)
		})
		add(e.sw, events.Fact{Table: events.PortTable, Port: e.port, Access: port.access, Edge: port.edge, Up: isUp, AllowedVLANs: n.allowed[n.getConfigKey(e)]})
		if isUp && port.deviceName != "" {
			add(e.sw, events.Fact{Table: events.LLDPTable, Port: e.port, Neighbor: port.deviceName, NeighborPort: "eth0"})
		}
		if n.hasDualHost(e) {
			add(e.sw, events.Fact{Table: events.MLAGTable, Port: e.port, Neighbor: n.switches[e.sw].peer})
		}
	}
}

// addLinkRows adds the lldp, lag and mlag rows of the given end of l.
func (n *referenceNetwork) addLinkRows(l *referenceLink, endIndex int, add addRowFunc) {
	near, far := l.ends[endIndex], l.ends[1-endIndex]
	isMember := l.stpEnds != l.ends
	if isMember {
		add(near.sw, events.Fact{Table: events.LAGTable, Port: near.port, Bundle: l.stpEnds[endIndex].port})
	}
	if peer := n.switches[near.sw].peer; peer != "" && (isMember || n.isPeerLink(l)) {
		add(near.sw, events.Fact{Table: events.MLAGTable, Port: l.stpEnds[endIndex].port, Neighbor: peer, PeerLink: n.isPeerLink(l)})
	}
	if !n.isLinkUp(l) || l.muted[far.sw] {
		return
	}
	if !n.isUnmanaged(far.sw) {
		add(near.sw, events.Fact{Table: events.LLDPTable, Port: near.port, Neighbor: far.sw, NeighborPort: far.port, OneWay: l.muted[near.sw]})
		return
	}
	for _, other := range n.listWorkingLinks() {
		for i, e := range other.ends {
			if neighbor := other.ends[1-i]; e.sw == far.sw && other != l {
				index := uint16(1 + n.ports[e].ordinal)
				add(near.sw, events.Fact{Table: events.LLDPTable, Port: near.port, NeighborIndex: index, Neighbor: neighbor.sw, NeighborPort: neighbor.port})
			}
		}
	}
}

func (n *referenceNetwork) addSTPRows(add addRowFunc) {
	for vlan, rows := range n.computeSTPRows() {
		for e, blocks := range rows {
			add(e.sw, events.Fact{Table: events.STPTable, VLAN: vlan, Port: e.port, Blocking: blocks})
		}
		for _, l := range n.listWorkingLinks() {
			for i, member := range l.ends {
				if _, hasRow := rows[l.stpEnds[i]]; hasRow && l.stpEnds != l.ends && n.switches[member.sw].memberSTP {
					add(member.sw, events.Fact{Table: events.STPTable, VLAN: vlan, Port: member.port, Blocking: true})
				}
			}
		}
	}
}

func (n *referenceNetwork) addMACRows(add addRowFunc) {
	for i, h := range n.hosts {
		ports := n.computeMACPorts(h)
		for _, sw := range n.switchNames {
			port, isKnown := ports[n.getBridge(sw)]
			if !isKnown {
				continue
			}
			name := port.name
			if !slices.Contains(n.listSwitchesWithPort(port), sw) {
				peerLink, _ := n.findPeerLink(sw)
				name = peerLink.port
			}
			add(sw, events.Fact{Table: events.MACTable, VLAN: h.vlan, MAC: events.HostMAC(i + 1), Port: name})
		}
	}
}

// computeTables returns the rows of each switch, in the order of a report.
func (n *referenceNetwork) computeTables() map[string][]events.Fact {
	tables := map[string][]events.Fact{}
	add := func(sw string, row events.Fact) { tables[sw] = append(tables[sw], row) }
	n.addPortRows(add)
	n.addSTPRows(add)
	n.addMACRows(add)
	for _, l := range n.links {
		n.addLinkRows(l, 0, add)
		n.addLinkRows(l, 1, add)
	}
	for _, sw := range n.switchNames {
		if n.switches[sw].crashed || n.isUnmanaged(sw) {
			tables[sw] = nil
		}
		slices.SortFunc(tables[sw], func(a, b events.Fact) int {
			return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.VLAN, b.VLAN), cmp.Compare(a.MAC, b.MAC),
				comparePorts(a.Port, b.Port), cmp.Compare(a.NeighborIndex, b.NeighborIndex))
		})
		tables[sw] = slices.Compact(tables[sw]) // each member of a LAG adds its mlag row
	}
	return tables
}
