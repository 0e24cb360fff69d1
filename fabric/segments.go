package fabric

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// An unmanaged switch joins the ports that are linked to it into one shared segment.

// maxSegmentPortCount is the number of ports that the neighbor_index column can distinguish.
const maxSegmentPortCount = math.MaxUint16

// checkManaged returns an error if switchIndex is unmanaged, and the input is of a kind that cannot name it.
func (c *change) checkManaged(switchIndex int32) error {
	d := c.switchAt(switchIndex)
	if !d.isUnmanaged || slices.Contains([]events.Kind{events.Link, events.Down, events.Up, events.CrashKind, events.Restart}, c.in.Kind) {
		return nil
	}
	return fmt.Errorf("the switch %s is unmanaged, so %s cannot name it: only link, down, up, crash and restart can", events.Quote(d.name), c.in.Kind)
}

// checkSegmentLink returns an error if an unmanaged switch cannot have the link between nearName and farName that the
// input declares.
func (c *change) checkSegmentLink(nearName, farName string) error {
	segment, other, portName := c.switchAt(c.switchIndex), c.switchAt(c.peerIndex), nearName
	if other.isUnmanaged {
		segment, other, portName = other, segment, farName
	}
	switch {
	case !segment.isUnmanaged:
		return nil
	case other.isUnmanaged:
		return fmt.Errorf("a link cannot join the unmanaged switches %s and %s", events.Quote(c.in.Switch), events.Quote(c.in.Peer))
	case c.in.LAG != "":
		return fmt.Errorf("the switch %s is unmanaged, so it cannot have a LAG", events.Quote(segment.name))
	case segment.portCount >= maxSegmentPortCount && segment.ports.find(portName) == none:
		return fmt.Errorf("the unmanaged switch %s already has the limit of %d ports", events.Quote(segment.name), maxSegmentPortCount)
	}
	return nil
}

// findSegment returns the index of the unmanaged switch that the physical port p is linked to, or none.
func (n *Network) findSegment(p *port) int32 {
	if p.peer == none {
		return none
	}
	farSwitch := n.portAt(p.peer).switchIndex
	if !n.switchAt(farSwitch).isUnmanaged {
		return none
	}
	return farSwitch
}

// appendSegmentLLDPRows appends an lldp row of near for each other working port on segmentIndex, in key order.
func (n *Network) appendSegmentLLDPRows(facts []events.Fact, near *port, segmentIndex int32) []events.Fact {
	start := len(facts)
	for _, trunk := range n.listPorts(n.switchAt(segmentIndex).trunks) {
		if segmentPort := n.portAt(trunk.index); trunk.index != near.peer && n.isLinkUp(segmentPort) {
			row := n.newLLDPRow(near, n.portAt(segmentPort.peer))
			row.NeighborIndex = uint16(segmentPort.ordinal + 1)
			facts = append(facts, row)
		}
	}
	slices.SortFunc(facts[start:], func(a, b events.Fact) int { return cmp.Compare(a.NeighborIndex, b.NeighborIndex) })
	return facts
}
