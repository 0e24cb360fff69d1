package fabric_test

import (
	"cmp"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// bridgePort is a port in a spanning tree. A joined MLAG pair is one bridge, with the primary's name.
type bridgePort struct {
	bridge, name string
	owner        string // the switch that has the port, or "" for a LAG or a dual port, which both peers may have
}

// isJoined reports whether sw and its MLAG peer run, and a peer link between them is up.
func (n *referenceNetwork) isJoined(sw string) bool {
	peer := n.switches[sw].peer
	return peer != "" && !n.switches[sw].crashed && !n.switches[peer].crashed && slices.ContainsFunc(n.links, func(l *referenceLink) bool {
		return !l.down && n.isPeerLink(l) && (l.ends[0].sw == sw || l.ends[1].sw == sw)
	})
}

// isSplitSecondary reports whether sw is the secondary of a pair whose peers both run with no peer link.
func (n *referenceNetwork) isSplitSecondary(sw string) bool {
	s := n.switches[sw]
	return s.peer != "" && !s.isPrimary && !n.switches[s.peer].crashed && !n.isJoined(sw)
}

func (n *referenceNetwork) getBridge(sw string) string {
	if n.isJoined(sw) {
		return n.listPair(sw)[0]
	}
	return sw
}

func (n *referenceNetwork) hasDualHost(e endpoint) bool {
	return slices.ContainsFunc(n.listHostsOn(e), func(h *referenceHost) bool { return len(h.attachments) == 2 })
}

func (n *referenceNetwork) isLinkUp(l *referenceLink) bool {
	for _, e := range l.stpEnds {
		onPrimary := endpoint{n.switches[e.sw].peer, e.port}
		hasMemberOnPrimary := func(other *referenceLink) bool { return slices.Contains(other.stpEnds[:], onPrimary) }
		if n.switches[e.sw].crashed || l.stpEnds != l.ends && n.isSplitSecondary(e.sw) && slices.ContainsFunc(n.links, hasMemberOnPrimary) {
			return false
		}
	}
	return !l.down
}

func (n *referenceNetwork) isHostPortUp(e endpoint) bool {
	isSuspended := n.isSplitSecondary(e.sw) && n.hasDualHost(e)
	return !n.switches[e.sw].crashed && len(n.listHostsOn(e)) > 0 && !isSuspended
}

func (n *referenceNetwork) listWorkingLinks() []*referenceLink {
	return slices.DeleteFunc(slices.Clone(n.links), func(l *referenceLink) bool { return !n.isLinkUp(l) })
}

func (n *referenceNetwork) getTrunkPort(e endpoint) bridgePort {
	if n.isLAG(e) {
		return bridgePort{n.getBridge(e.sw), e.port, ""}
	}
	return bridgePort{n.getBridge(e.sw), e.port, e.sw}
}

// getHostPort returns the port by which the frames of h enter the network, and false if they cannot.
func (n *referenceNetwork) getHostPort(h *referenceHost) (bridgePort, bool) {
	for _, e := range h.attachments {
		if !n.isHostPortUp(e) {
			continue
		}
		if len(h.attachments) == 2 && n.isJoined(e.sw) {
			return bridgePort{n.getBridge(e.sw), e.port, ""}, true
		}
		return bridgePort{n.getBridge(e.sw), e.port, e.sw}, true
	}
	return bridgePort{}, false
}

func (n *referenceNetwork) allowsVLAN(port bridgePort, vlan events.VLAN) bool {
	return n.allowed[n.getConfigKey(endpoint{cmp.Or(port.owner, port.bridge), port.name})].Contains(vlan)
}

// listMedia groups the working trunk ports by what joins them: a link, a LAG or an unmanaged switch.
func (n *referenceNetwork) listMedia() (media [][]bridgePort) {
	segments := map[string][]bridgePort{}
	for _, l := range n.listWorkingLinks() {
		a, b := l.stpEnds[0], l.stpEnds[1]
		if n.isUnmanaged(a.sw) {
			a, b = b, a
		}
		isListed := slices.ContainsFunc(media, func(ports []bridgePort) bool { return slices.Contains(ports, n.getTrunkPort(a)) })
		if n.isUnmanaged(b.sw) {
			segments[b.sw] = append(segments[b.sw], n.getTrunkPort(a))
		} else if !n.isPeerLink(l) && !isListed {
			media = append(media, []bridgePort{n.getTrunkPort(a), n.getTrunkPort(b)})
		}
	}
	return slices.AppendSeq(media, maps.Values(segments))
}

// priorityVector is an 802.1D priority vector.
type priorityVector struct {
	root, distance, bridge int
	senderPort, ownPort    bridgePort
}

func (v priorityVector) isBetterThan(other priorityVector) bool {
	return cmp.Or(v.root-other.root, v.distance-other.distance, v.bridge-other.bridge,
		compareBridgePorts(v.senderPort, other.senderPort), compareBridgePorts(v.ownPort, other.ownPort)) < 0
}

func comparePorts(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }

// compareBridgePorts orders two ports of one bridge by name, and then puts the primary's first.
func compareBridgePorts(a, b bridgePort) int {
	rank := func(port bridgePort) int {
		if port.owner == port.bridge {
			return 0
		}
		return 1
	}
	return cmp.Or(comparePorts(a.name, b.name), rank(a)-rank(b))
}

// vlanTopology is the converged state of one VLAN.
type vlanTopology struct {
	media      [][]bridgePort
	forwarding map[bridgePort]bool // has each working trunk port that allows the VLAN, other than peer links
}

// computeTopology runs 802.1D: a port forwards if it is a root port or a designated port.
func (n *referenceNetwork) computeTopology(vlan events.VLAN) vlanTopology {
	media := n.listMedia()
	root := cmp.Or(n.roots[vlan], n.roots[0])
	if n.roots[vlan] != "" {
		for i := range media {
			media[i] = slices.DeleteFunc(media[i], func(port bridgePort) bool { return !n.allowsVLAN(port, vlan) })
		}
	}
	id := map[string]int{}
	best := map[string]priorityVector{}
	for i, sw := range n.switchNames {
		id[sw] = 1 + i
		if root != "" && sw == n.getBridge(root) {
			id[sw] = 0
		}
		best[sw] = priorityVector{root: id[sw]}
	}
	advertise := func(from, to bridgePort) priorityVector {
		return priorityVector{best[from.bridge].root, best[from.bridge].distance + 1, id[from.bridge], from, to}
	}
	for improved := true; improved; {
		improved = false
		for _, ports := range media {
			for _, from := range ports {
				for _, to := range ports {
					if advertise(from, to).isBetterThan(best[to.bridge]) {
						best[to.bridge] = advertise(from, to)
						improved = true
					}
				}
			}
		}
	}
	topology := vlanTopology{media, map[bridgePort]bool{}}
	for _, ports := range media {
		for _, port := range ports {
			isDesignated := !slices.ContainsFunc(ports, func(other bridgePort) bool { return advertise(other, port).isBetterThan(advertise(port, port)) })
			if n.allowsVLAN(port, vlan) {
				topology.forwarding[port] = isDesignated || best[port.bridge].ownPort == port
			}
		}
	}
	return topology
}

// bridgeHop is the passage of a frame through one bridge.
type bridgeHop struct{ in, out bridgePort }

// floodFrame sends a frame from src, and returns its route to each bridge that it enters. The last hop of a route has
// no out port. A bridge for which lookup returns a port forwards only there.
func (n *referenceNetwork) floodFrame(src *referenceHost, lookup func(bridge string) (bridgePort, bool)) map[string][]bridgeHop {
	topology := n.computeTopology(src.vlan)
	routes := map[string][]bridgeHop{}
	var enter func(in bridgePort, previousHops []bridgeHop)
	enter = func(in bridgePort, previousHops []bridgeHop) {
		routes[in.bridge] = append(slices.Clone(previousHops), bridgeHop{in: in})
		knownPort, isKnown := lookup(in.bridge)
		for _, ports := range topology.media {
			for _, out := range ports {
				if out.bridge != in.bridge || out == in || !topology.forwarding[out] || isKnown && out != knownPort {
					continue
				}
				for _, next := range ports {
					if next != out && topology.forwarding[next] {
						enter(next, append(slices.Clone(previousHops), bridgeHop{in, out}))
					}
				}
			}
		}
	}
	if port, isUp := n.getHostPort(src); isUp {
		enter(port, nil)
	}
	return routes
}

func (n *referenceNetwork) floodBroadcast(src *referenceHost) map[string][]bridgeHop {
	return n.floodFrame(src, func(string) (bridgePort, bool) { return bridgePort{}, false })
}

type learnedKey struct {
	bridge string
	host   *referenceHost
}

type learnedRecord struct {
	port        bridgePort
	refreshedAt events.Time
}

// computeMACPorts returns the port on which each bridge has h.
func (n *referenceNetwork) computeMACPorts(h *referenceHost) map[string]bridgePort {
	ports := map[string]bridgePort{}
	if h.silent {
		for key, record := range n.learned {
			if key.host == h {
				ports[key.bridge] = record.port
			}
		}
		return ports
	}
	for bridge, route := range n.floodBroadcast(h) {
		ports[bridge] = route[len(route)-1].in
	}
	return ports
}

func (n *referenceNetwork) sendFrame(src, dst *referenceHost, now events.Time) {
	dstPorts := n.computeMACPorts(dst)
	routes := n.floodFrame(src, func(bridge string) (bridgePort, bool) {
		port, isKnown := dstPorts[bridge]
		return port, isKnown && src.vlan == dst.vlan
	})
	for bridge, route := range routes {
		if src.silent {
			n.learned[learnedKey{bridge, src}] = learnedRecord{route[len(route)-1].in, now}
		}
	}
}

func (n *referenceNetwork) ageRows(sw string, now events.Time) {
	maps.DeleteFunc(n.learned, func(key learnedKey, record learnedRecord) bool {
		return key.bridge == n.getBridge(sw) && now-record.refreshedAt >= 300*events.Second
	})
}

// flushLearnedRows deletes the rows on ports that are down, and those of each VLAN whose stp rows have changed.
func (n *referenceNetwork) flushLearnedRows(stpRowsBefore map[events.VLAN]map[endpoint]bool) {
	stpRows := n.computeSTPRows()
	maps.DeleteFunc(n.learned, func(key learnedKey, record learnedRecord) bool {
		vlan := key.host.vlan
		return !maps.Equal(stpRows[vlan], stpRowsBefore[vlan]) || len(n.listSwitchesWithPort(record.port)) == 0
	})
}

// listSwitchesWithPort returns the switches of port's bridge on which it is up, the primary first.
func (n *referenceNetwork) listSwitchesWithPort(port bridgePort) []string {
	return slices.DeleteFunc(n.listPair(port.bridge), func(sw string) bool {
		e := endpoint{sw, port.name}
		hasWorkingLink := slices.ContainsFunc(n.listWorkingLinks(), func(l *referenceLink) bool { return slices.Contains(l.stpEnds[:], e) })
		return n.getBridge(sw) != port.bridge || cmp.Or(port.owner, sw) != sw || !hasWorkingLink && !n.isHostPortUp(e)
	})
}
