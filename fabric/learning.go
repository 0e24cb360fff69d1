package fabric

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// macAgingTime is the age at which the input "age" deletes a learned row.
const macAgingTime = 300 * events.Second

// learnedRow is the row that one bridge has learned for a silent host. A pair cannot join or split without a change
// to its stp rows, which deletes all learned rows, so bridge stays valid.
type learnedRow struct {
	bridge      int32
	ports       sides
	refreshedBy int32
	refreshedAt events.Time
}

// findLearnedRow returns the row that bridge has learned for h, or nil.
func (h *host) findLearnedRow(bridge int32) *learnedRow {
	position, found := slices.BinarySearchFunc(h.learnedRows, bridge, func(row learnedRow, bridge int32) int {
		return cmp.Compare(row.bridge, bridge)
	})
	if !found {
		return nil
	}
	return &h.learnedRows[position]
}

// findLearnedPort returns the port on which bridge has learned h, or noSides.
func (n *Network) findLearnedPort(h *host, bridge int32) sides {
	row := h.findLearnedRow(bridge)
	switch {
	case row == nil:
		return noSides
	case row.ports.overlaps(h.ports): // h may have become dual on this port, or stopped being so
		return n.selectUpPorts(h.ports)
	}
	return row.ports
}

// sendFrame sends one frame from the input's host to its destination.
func (c *change) sendFrame() error {
	dstIndex, err := c.resolveDestination()
	if err != nil {
		return err
	}
	src := c.hostAt(c.hostIndex)
	if !src.isSilent {
		return nil
	}
	t := c.spanningTree(src.vlan)
	rows := c.listEnteredBridges(t, src, c.hostAt(dstIndex))
	isKnown := func(row learnedRow) bool {
		known := src.findLearnedRow(row.bridge)
		return known != nil && known.ports == row.ports && known.refreshedAt == row.refreshedAt
	}
	if !slices.ContainsFunc(rows, func(row learnedRow) bool { return !isKnown(row) }) {
		return nil
	}
	rows = append(rows, src.learnedRows...)
	slices.SortStableFunc(rows, func(a, b learnedRow) int { return cmp.Compare(a.bridge, b.bridge) })
	c.editHost(c.hostIndex).learnedRows = slices.CompactFunc(rows, func(a, b learnedRow) bool { return a.bridge == b.bridge })
	c.learningTrees[src.vlan] = t
	c.markHostChanged(c.hostIndex)
	return nil
}

// listEnteredBridges returns the row that each bridge learns from a frame that src sends to dst on the tree t.
func (c *change) listEnteredBridges(t *tree, src, dst *host) (rows []learnedRow) {
	g := t.graph
	enterBridge := func(bridge int32, in sides) {
		rows = append(rows, learnedRow{bridge: bridge, ports: in, refreshedBy: c.inputID, refreshedAt: c.in.Time})
	}
	if bridge, ports := c.locateHost(g, src); bridge != none {
		enterBridge(bridge, ports)
	}
	for i := 0; i < len(rows); i++ {
		bridge, in := rows[i].bridge, rows[i].ports
		entry := noSides
		if dst.vlan == src.vlan {
			entry = c.findMACEntry(t, bridge, dst)
		}
		for out := g.firstPort[bridge]; out < g.firstPort[bridge+1]; out++ {
			ports := g.ports[out].sides
			if t.states[out] != forwarding || ports == in || entry != noSides && !entry.overlaps(ports) {
				continue
			}
			for next := g.ports[out].next; next != out; next = g.ports[next].next {
				if t.states[next] == forwarding {
					enterBridge(g.ports[next].bridge, g.ports[next].sides)
				}
			}
		}
	}
	return rows
}

// ageRows deletes the expired rows of the bridge of the input's switch.
func (c *change) ageRows() error {
	if len(c.learningTrees) == 0 {
		return nil
	}
	bridge := c.graph().bridgeOf[c.switchIndex]
	c.flushRows(func(_ *host, row learnedRow) sides {
		if row.bridge == bridge && c.in.Time-row.refreshedAt >= macAgingTime {
			return noSides
		}
		return row.ports
	})
	return nil
}

// flushInvalidRows deletes the learned rows of each VLAN in which the input changed an stp row, and those on ports that
// are down or have become LAG members.
func (c *change) flushInvalidRows() {
	for vlan, before := range c.learningTrees {
		after := c.spanningTree(vlan)
		if haveSameStates(before, after) {
			c.learningTrees[vlan] = after
		} else {
			delete(c.learningTrees, vlan)
		}
	}
	c.flushRows(func(h *host, row learnedRow) sides {
		if c.learningTrees[h.vlan] == nil {
			return noSides
		}
		ports := c.selectUpPorts(row.ports)
		for _, portIndex := range row.ports {
			if portIndex != none && c.portAt(portIndex).lag != none {
				ports = ports.without(portIndex)
			}
		}
		return ports
	})
}

// haveSameStates reports whether every port has the same stp row in the tree before and in the later tree after.
func haveSameStates(before, after *tree) bool {
	if before == after {
		return true
	}
	for trunkIndex, logicalPort := range after.graph.logicalPortOf {
		previousState := noState
		if trunkIndex < len(before.graph.logicalPortOf) {
			previousState = before.findState(before.graph.logicalPortOf[trunkIndex])
		}
		if after.findState(logicalPort) != previousState {
			return false
		}
	}
	return true
}

// flushRows replaces the ports of each learned row by the result of keepPorts, and deletes the row if that is noSides.
func (c *change) flushRows(keepPorts func(*host, learnedRow) sides) {
	for _, hostIndex := range c.silentHosts {
		h := c.hostAt(hostIndex)
		if !slices.ContainsFunc(h.learnedRows, func(row learnedRow) bool { return keepPorts(h, row) != row.ports }) {
			continue
		}
		var kept []learnedRow
		for _, row := range h.learnedRows {
			row.ports = keepPorts(h, row)
			if row.ports != noSides {
				kept = append(kept, row)
			}
		}
		h = c.editHost(hostIndex)
		h.learnedRows = kept
		h.flushedBy = c.inputID
		c.markHostChanged(hostIndex)
	}
}
