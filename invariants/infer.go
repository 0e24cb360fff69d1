package invariants

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// This file derives candidate paths from the latest observations. A candidate counts only once it is confirmed.

// maxInferredPaths bounds the search of inferPaths, whose result doubles at each MLAG pair.
const maxInferredPaths = 4096

// inferPaths returns chain, the stated truth of an imported query, with ports. If there are MLAG pairs, it adds the
// paths that the reports show through the other peers, because chain is only the one that one frame took.
func (v view) inferPaths(q events.Question, chain events.Path) []events.Path {
	paths := []events.Path{v.inferPorts(q, chain)}
	if !v.index.hasMLAGRows {
		return paths
	}
	var extend func(path events.Path)
	extend = func(path events.Path) {
		last := &path[len(path)-1]
		last.Out = v.findMACPort(last.Switch, q.VLAN, q.Dst).port
		nextPorts := v.inferNextPorts(q, path)
		if len(nextPorts) == 0 {
			paths = append(paths, path)
		}
		for _, next := range nextPorts {
			if len(paths) <= maxInferredPaths {
				extend(slices.Concat(path, events.Path{{Switch: next.switchName, In: next.port}}))
			}
		}
	}
	source := getInPort(paths[0][0])
	for _, s := range v.index.switchList {
		if p := v.findMACPort(s.name, q.VLAN, q.Src); p == source || v.mayBeSharedPort(source, p) {
			extend(events.Path{{Switch: p.switchName, In: p.port}})
		}
	}
	return paths
}

// inferPorts returns chain with ports taken from the latest observations. The out port of a switch is the one that
// has q.Dst, and the in port is the one connected to the previous switch.
func (v view) inferPorts(q events.Question, chain events.Path) events.Path {
	path := slices.Clone(chain)
	for i := range path {
		path[i].Out = v.findMACPort(path[i].Switch, q.VLAN, q.Dst).port
		if i == 0 {
			path[i].In = v.findMACPort(path[i].Switch, q.VLAN, q.Src).port
			continue
		}
		nextPorts := v.inferNextPorts(q, path[:i])
		if index := slices.IndexFunc(nextPorts, func(n neighbor) bool { return n.switchName == path[i].Switch }); index >= 0 {
			path[i].In = nextPorts[index].port
		}
	}
	return path
}

// inferNextPorts returns the ports or LAGs, of switches that are not on path, by which a frame continues from the out
// port of the last hop. On a shared segment those are the neighbors that would forward it. A hairpin has none.
func (v view) inferNextPorts(q events.Question, path events.Path) (nextPorts []neighbor) {
	last := path[len(path)-1]
	if last.In == last.Out {
		return nil
	}
	for _, n := range v.listNeighbors(getOutPort(last)) {
		if hasSwitch(path, n.switchName) || n.isOnSegment && !v.forwardsFrame(q, n.switchPort) {
			continue
		}
		memberships := v.findLatest(n.switchName, events.Key{Table: events.LAGTable, Port: n.port})
		if len(memberships) > 0 && !memberships[0].isDelete() {
			n.port = memberships[0].fact.Bundle
		}
		if !slices.Contains(nextPorts, n) {
			nextPorts = append(nextPorts, n)
		}
	}
	return nextPorts
}

// forwardsFrame reports whether the latest observations have q.Dst on another port of the switch of in, and do not
// have in blocking.
func (v view) forwardsFrame(q events.Question, in switchPort) bool {
	out := v.findMACPort(in.switchName, q.VLAN, q.Dst)
	blocking := newBlockingRow(in, q.VLAN)
	return out.port != "" && out != in && !anySupports(v.findLatest(in.switchName, blocking.fact.Key()), blocking)
}

func hasSwitch(path events.Path, switchName string) bool {
	return slices.ContainsFunc(path, func(hop events.Hop) bool { return hop.Switch == switchName })
}
