package generate

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// targetPair is a pair of hosts on which a segment of a history concentrates. A wrong answer requires several events
// on one path: reports of the path, a change to it, reports of only part of the change, and a query. Uniformly chosen
// inputs rarely combine them.
type targetPair struct {
	src, dst        int // host indexes
	remainingInputs int
	hops            events.Path // the union of the pair's paths since it became the target
	isStale         bool        // the network has changed since hops was updated
}

// advanceTarget counts one input against the target pair, and adds the pair's current path to its hops. When the
// target expires, the next is the pair with the highest score among three random ones.
func (g *generator) advanceTarget() {
	target := &g.target
	target.remainingInputs--
	if target.remainingInputs < 0 {
		*target = targetPair{remainingInputs: 20 + g.IntN(60)}
		bestScore := 0
		for range 3 {
			src, dst := g.chooseHostPair()
			hops := g.listTrueHops(src, dst)
			if score := g.scorePair(src, dst, hops); score >= bestScore {
				bestScore = score
				target.src, target.dst = src, dst
				target.hops = hops
			}
		}
		g.watchPair(target.src, target.dst)
	}
	if !target.isStale {
		return
	}
	target.isStale = false
	for _, hop := range g.listTrueHops(target.src, target.dst) {
		if !slices.Contains(target.hops, hop) {
			target.hops = append(target.hops, hop)
		}
	}
}

// listTrueHops returns the hops of a current path between the hosts at srcIndex and dstIndex, and a copy of each for
// the MLAG peer of its switch. That covers the switches of all true paths without enumerating them.
func (g *generator) listTrueHops(srcIndex, dstIndex int) events.Path {
	src, dst := g.network.Host(srcIndex), g.network.Host(dstIndex)
	hops := g.network.Path(src.VLAN, src.MAC, dst.MAC)
	for _, hop := range hops {
		if peerIndex, isPaired := g.findMLAGPeer(g.getSwitchIndex(hop.Switch)); isPaired {
			hop.Switch = g.switchNames[peerIndex]
			hops = append(hops, hop)
		}
	}
	return hops
}

// scorePair rates the hosts at srcIndex and dstIndex as a target: 1 for each of hops, and more for each feature that
// a query between them exercises.
func (g *generator) scorePair(srcIndex, dstIndex int, hops events.Path) int {
	if len(hops) == 0 {
		return 0
	}
	score := len(hops)
	for _, hostIndex := range [...]int{srcIndex, dstIndex} {
		if hasHostFeature(g.network.Host(hostIndex)) {
			score++
		}
	}
	for _, hop := range hops {
		port, _ := g.network.LookupPort(hop.Switch, hop.Out)
		if port.AllowedVLANs != events.AllVLANs || port.Endpoint != "" {
			score++
		}
		if port.Peer != "" && g.network.Switch(g.getSwitchIndex(port.Peer)).Unmanaged {
			score += 2
		}
	}
	return score
}

func hasHostFeature(host fabric.Host) bool { return host.Dual || host.Tagged || host.Silent }

// chooseTargetHost returns the index of one host of the target pair, and that of the other.
func (g *generator) chooseTargetHost() (hostIndex, otherIndex int) {
	if g.drawBool(0.5) {
		return g.target.dst, g.target.src
	}
	return g.target.src, g.target.dst
}

// shouldTargetPair draws whether the next choice concerns the target pair.
func (g *generator) shouldTargetPair() bool {
	return len(g.target.hops) > 0 && g.drawBool(g.phase.targetProbability)
}

// isOnTargetPath reports whether a path of the target pair has used port, or the LAG that port is a member of.
func (g *generator) isOnTargetPath(port fabric.Port) bool {
	name := cmp.Or(port.LAG, port.Name)
	return slices.ContainsFunc(g.target.hops, func(hop events.Hop) bool {
		return hop.Switch == port.Switch && (hop.In == name || hop.Out == name)
	})
}
