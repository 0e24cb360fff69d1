package fabric

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// MaxTruePaths is the number of true paths that a query may have. Each MLAG pair on the way can double them.
const MaxTruePaths = 4096

// TruePaths is the oracle: it returns one path for each chain of switches that a frame from srcMAC to dstMAC in vlan
// can take, or nil if dstMAC is unreachable. Where two paths diverge, the one that enters the primary of an MLAG pair
// comes first. It returns an error if there are more than [MaxTruePaths].
func (n *Network) TruePaths(vlan events.VLAN, srcMAC, dstMAC events.MAC) ([]events.Path, error) {
	paths := n.listPaths(vlan, srcMAC, dstMAC, MaxTruePaths+1)
	if len(paths) > MaxTruePaths {
		return nil, fmt.Errorf("there are more than %d true paths from %s to %s: too many MLAG pairs are in series",
			MaxTruePaths, events.Quote(n.findHost(vlan, srcMAC).name), events.Quote(n.findHost(vlan, dstMAC).name))
	}
	return paths, nil
}

// Path returns the first of [Network.TruePaths], or nil if dstMAC is unreachable.
func (n *Network) Path(vlan events.VLAN, srcMAC, dstMAC events.MAC) events.Path {
	paths := n.listPaths(vlan, srcMAC, dstMAC, 1)
	if paths == nil {
		return nil
	}
	return paths[0]
}

// PathBetween returns [Network.Path] for the hosts srcName and dstName, in the VLAN of srcName. It returns nil if
// either host is undeclared.
func (n *Network) PathBetween(srcName, dstName string) events.Path {
	srcIndex, hasSrc := n.HostIndex(srcName)
	dstIndex, hasDst := n.HostIndex(dstName)
	if !hasSrc || !hasDst {
		return nil
	}
	return n.Path(n.hostAt(int32(srcIndex)).vlan, hostMAC(srcIndex), hostMAC(dstIndex))
}

// listPaths returns the first maxCount true paths.
func (n *Network) listPaths(vlan events.VLAN, srcMAC, dstMAC events.MAC, maxCount int) []events.Path {
	src, dst := n.findHost(vlan, srcMAC), n.findHost(vlan, dstMAC)
	if src == nil || dst == nil {
		return nil
	}
	var buffer [8]logicalHop
	route := n.appendRoute(buffer[:0], src, dst)
	if route == nil {
		return nil
	}
	return n.expandRoute(nil, make(events.Path, 0, len(route)), route, route[0].in, maxCount)
}

// logicalHop is the passage of a frame through one bridge.
type logicalHop struct{ in, out sides }

// appendRoute appends the bridges between src and dst on their tree to route. It returns nil if the tree does not
// connect them, or if one of those bridges has learned dst on another port.
func (n *Network) appendRoute(route []logicalHop, src, dst *host) []logicalHop {
	t := n.spanningTree(src.vlan)
	g := t.graph
	bridge, in := n.locateHost(g, src)
	dstBridge, dstPorts := n.locateHost(g, dst)
	if bridge == none || dstBridge == none || t.nodes[bridge].component != t.nodes[dstBridge].component {
		return nil
	}
	isMisdirected := func(bridge int32, out sides) bool {
		row := dst.findLearnedRow(bridge)
		return row != nil && !row.ports.overlaps(out)
	}
	for bridge != dstBridge {
		outPort := t.findOutPort(bridge, dstBridge)
		if isMisdirected(bridge, g.ports[outPort].sides) {
			return nil
		}
		route = append(route, logicalHop{in, g.ports[outPort].sides})
		next := &g.ports[t.findInPort(outPort, dstBridge)]
		bridge, in = next.bridge, next.sides
	}
	if isMisdirected(bridge, dstPorts) {
		return nil
	}
	return append(route, logicalHop{in, dstPorts})
}

// expandRoute appends to paths each physical path that begins with prefix, enters route at one of entryPorts, and
// follows it. It stops when paths has maxCount elements, and takes ownership of prefix.
func (n *Network) expandRoute(paths []events.Path, prefix events.Path, route []logicalHop, entryPorts sides, maxCount int) []events.Path {
	for i, hop := range route {
		if entryPorts[1] != none {
			paths = n.expandRoute(paths, slices.Clone(prefix), route[i:], sides{entryPorts[0], none}, maxCount)
			if len(paths) == maxCount {
				return paths
			}
			entryPorts = sides{entryPorts[1], none}
		}
		var egress *port
		prefix, egress = n.appendHops(prefix, n.portAt(entryPorts[0]), hop.out)
		switch {
		case egress.isLAG:
			entryPorts = n.findWorkingFarPorts(egress)
		case i+1 < len(route):
			entryPorts = route[i+1].in
		}
	}
	return append(paths, prefix)
}

// appendHops appends the hops of a frame that enters a bridge at ingress and leaves it by out: one, or two if it
// crosses the peer link. It also returns the side of out that the frame takes.
func (n *Network) appendHops(path events.Path, ingress *port, out sides) (extended events.Path, egress *port) {
	for {
		egressIndex := n.selectEgressPort(n.graph(), ingress.switchIndex, out)
		egress = n.portAt(egressIndex)
		path = append(path, events.Hop{Switch: n.switchAt(ingress.switchIndex).name, In: ingress.name, Out: egress.name})
		if out.contains(egressIndex) {
			return path, egress
		}
		ingress = n.portAt(n.findFarPort(egress))
	}
}
