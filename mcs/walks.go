package mcs

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// maxWalkCount bounds the result of listWalks, which is otherwise exponential in the number of switches.
const maxWalkCount = 128

// listWalks returns the paths that a tracer could build from any rows that it has ever received: from a host port of the
// source, along mac rows of the destination and lldp rows, for any number of hops. A walk ends at a hop
// without an out port, at one whose switch it has already visited, or at any other.
func (l *reportLog) listWalks() (walks []events.Path) {
	for _, switchName := range l.switchNames {
		for _, port := range l.listMACPorts(switchName, l.question.Src) {
			if l.wasHostPort(switchName, port) {
				walks = l.appendWalks(walks, nil, events.Hop{Switch: switchName, In: port})
			}
		}
	}
	return walks
}

// appendWalks appends the walks that begin with prefix and continue with hop, whose out port is not set yet.
func (l *reportLog) appendWalks(walks []events.Path, prefix events.Path, hop events.Hop) []events.Path {
	walks = append(walks, append(slices.Clip(prefix), hop))
	if endsInLoop(walks[len(walks)-1]) {
		return walks
	}
	for _, hop.Out = range l.listMACPorts(hop.Switch, l.question.Dst) {
		if len(walks) >= maxWalkCount {
			break
		}
		walk := append(slices.Clip(prefix), hop)
		walks = append(walks, walk)
		for _, next := range l.listNextHops(hop) {
			walks = l.appendWalks(walks, walk, next)
		}
	}
	return walks
}

// listNextHops returns the switch and in port of each neighbor that the out port of hop has ever had.
func (l *reportLog) listNextHops(hop events.Hop) (nextHops []events.Hop) {
	add := func(switchName, port string) {
		if next := (events.Hop{Switch: switchName, In: port}); !slices.Contains(nextHops, next) {
			nextHops = append(nextHops, next)
		}
	}
	for _, lldp := range l.listLLDPFacts(hop.Switch, hop.Out) {
		for _, lag := range l.listFacts(lldp.Neighbor, events.LAGTable) {
			if lag.Port == lldp.NeighborPort {
				add(lldp.Neighbor, lag.Bundle)
			}
		}
		add(lldp.Neighbor, lldp.NeighborPort)
	}
	for _, switchName := range l.switchNames {
		for _, lldp := range l.listFacts(switchName, events.LLDPTable) {
			if lldp.OneWay && lldp.Neighbor == hop.Switch && lldp.NeighborPort == hop.Out {
				add(switchName, lldp.Port)
			}
		}
	}
	return nextHops
}

// isWalk reports whether the hops of answer are among listWalks.
func (l *reportLog) isWalk(answer events.Answer) bool {
	return slices.ContainsFunc(l.listWalks(), func(walk events.Path) bool { return slices.Equal(walk, answer.Hops) })
}

func endsInLoop(walk events.Path) bool {
	last := len(walk) - 1
	return slices.ContainsFunc(walk[:last], func(hop events.Hop) bool { return hop.Switch == walk[last].Switch })
}

// canTerminate reports whether a tracer might end walk with termination.
func canTerminate(walk events.Path, termination events.Termination) bool {
	switch {
	case endsInLoop(walk):
		return termination == events.Loop
	case walk[len(walk)-1].Out == "":
		return termination == events.Flood
	}
	return termination != events.Loop && termination != events.Flood
}
