package generate

import (
	"iter"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// recentElements holds the indexes of the switches and hosts that the last inputs affected. Their rows are the most
// likely to be stale.
type recentElements struct {
	switches, hosts []int
	changeTimes     []events.Time // the distinct timestamps of the last reports that changed a row of a watched path
}

const maxRecentCount = 4

// appendRecent appends item to items, and keeps the last maxRecentCount elements.
func appendRecent[T any](items []T, item T) []T {
	return append(slices.Delete(items, 0, max(0, len(items)-maxRecentCount+1)), item)
}

// recordRecentElements records the switches and the host that in names, unless in only reads state.
func (g *generator) recordRecentElements(in *events.Input) {
	if in.Kind == events.Query || in.Kind == events.Poll {
		return
	}
	for _, name := range [...]string{in.Switch, in.Peer} {
		if switchIndex, found := g.network.SwitchIndex(name); found && !g.network.Switch(switchIndex).Unmanaged {
			g.recent.switches = appendRecent(g.recent.switches, switchIndex)
		}
	}
	if hostIndex, found := g.network.HostIndex(in.Host); found {
		g.recent.hosts = appendRecent(g.recent.hosts, hostIndex)
	}
}

// getSwitchIndex returns the index of the declared switch switchName.
func (g *generator) getSwitchIndex(switchName string) int {
	switchIndex, _ := g.network.SwitchIndex(switchName)
	return switchIndex
}

// findMLAGPeer returns the index of the switch that is paired with switchIndex.
func (g *generator) findMLAGPeer(switchIndex int) (peerIndex int, found bool) {
	if len(g.pairedSwitches) == 0 {
		return 0, false
	}
	return g.network.SwitchIndex(g.network.Switch(switchIndex).MLAGPeer)
}

// getNode returns switchIndex, followed by its MLAG peer if it has one.
func (g *generator) getNode(switchIndex int) node {
	if peerIndex, isPaired := g.findMLAGPeer(switchIndex); isPaired {
		return node{switchIndex, peerIndex}
	}
	return node{switchIndex}
}

// chooseUniformSwitch returns the index of a uniformly chosen managed switch.
func (g *generator) chooseUniformSwitch() int { return g.choose(g.managedSwitches...) }

// chooseSwitch returns the index of a managed switch, biased toward the target pair's path and recently affected switches.
func (g *generator) chooseSwitch() int {
	if g.shouldTargetPair() {
		return g.getSwitchIndex(g.choose(g.target.hops...).Switch)
	}
	if len(g.recent.switches) > 0 && g.drawBool(g.plan.localityBias/2) {
		return g.choose(g.recent.switches...)
	}
	return g.chooseUniformSwitch()
}

// chooseHost returns a host index, biased toward recently affected hosts.
func (g *generator) chooseHost() int {
	if len(g.recent.hosts) > 0 && g.drawBool(g.plan.localityBias) {
		return g.choose(g.recent.hosts...)
	}
	_, hostCount := g.network.Size()
	return g.IntN(hostCount)
}

// chooseHostPair returns two different host indexes.
func (g *generator) chooseHostPair() (src, dst int) {
	src = g.chooseHost()
	return src, g.chooseDestination(src)
}

// chooseDestination returns a host index other than src. It prefers the VLAN of src, since other pairs have no path.
func (g *generator) chooseDestination(src int) (dst int) {
	_, hostCount := g.network.Size()
	for range 8 {
		dst = (src + 1 + g.IntN(hostCount-1)) % hostCount
		if g.network.Host(src).VLAN == g.network.Host(dst).VLAN || g.drawBool(0.05) {
			break
		}
	}
	return dst
}

// chooseFreePort returns the name of a port of switches[0] that, on each of switches, has no link and, usually, no
// hosts. It returns an unused name only if there is no such port, so the port count stays bounded. It never returns a
// port of the given topology.
func (g *generator) chooseFreePort(switches ...int) string {
	portCount := g.network.Switch(switches[0]).PortCount
	if portCount == 0 {
		return g.newPortName(switches...)
	}
	allowHosts := g.drawBool(g.plan.sharedPortProbability + 0.02)
	isFree := func(port fabric.Port) bool {
		return port.Peer == "" && !port.IsLAG && (allowHosts || port.HostCount == 0) && !g.baseline.reservedPorts[portKey{port.Switch, port.Name}]
	}
	start := g.IntN(portCount)
	for i := range portCount {
		port := g.network.Port(switches[0], (start+i)%portCount)
		isUsedOn := func(switchIndex int) bool {
			other, exists := g.network.LookupPort(g.switchNames[switchIndex], port.Name)
			return exists && !isFree(other)
		}
		if isFree(port) && !slices.ContainsFunc(switches[1:], isUsedOn) {
			return port.Name
		}
	}
	return g.newPortName(switches...)
}

// allPorts iterates over the ports and LAGs of switchIndex, in port order.
func (g *generator) allPorts(switchIndex int) iter.Seq[fabric.Port] {
	return func(yield func(fabric.Port) bool) {
		for position := range g.network.Switch(switchIndex).PortCount {
			if !yield(g.network.Port(switchIndex, position)) {
				return
			}
		}
	}
}

// listTrunks returns the physical ports of switchIndex that have a link.
func (g *generator) listTrunks(switchIndex int) (trunks []fabric.Port) {
	for port := range g.allPorts(switchIndex) {
		if port.Peer != "" && !port.IsLAG {
			trunks = append(trunks, port)
		}
	}
	return trunks
}

// chooseTrunk returns a port of switchIndex that has a link, biased toward the target pair's path.
func (g *generator) chooseTrunk(switchIndex int) (trunk fabric.Port, found bool) {
	trunks := g.listTrunks(switchIndex)
	if g.shouldTargetPair() && slices.ContainsFunc(trunks, g.isOnTargetPath) {
		trunks = slices.DeleteFunc(trunks, func(port fabric.Port) bool { return !g.isOnTargetPath(port) })
	}
	if len(trunks) == 0 {
		return fabric.Port{}, false
	}
	return g.choose(trunks...), true
}
