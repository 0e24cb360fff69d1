package invariants

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Oracle is the true network at the time that a question asks about.
type Oracle interface {
	// TruePaths returns one path for each true chain of switches, or nil if there is none.
	TruePaths(vlan events.VLAN, src, dst events.MAC) ([]events.Path, error)
	// HasRow reports whether the tables of switchName have row, with its value.
	HasRow(switchName string, row events.Fact) bool
	// HasLink reports whether a working link, LAG or shared segment joins two ports.
	HasLink(switchName, port, peerName, peerPort string) bool
	// IsAttached reports whether the host that has mac in vlan is plugged into a port.
	IsAttached(vlan events.VLAN, mac events.MAC, switchName, port string) bool
	// SwitchIndex returns the argument of Tables for the switch name.
	SwitchIndex(name string) (switchIndex int, found bool)
	// Tables returns the rows of a switch, in key order.
	Tables(switchIndex int) []events.Fact
}

// isTrue reports whether c, a claim of path, is true. A learned mac row may be absent, and the frame is then flooded,
// so a claim does not need that row to be true.
func (e *evaluation) isTrue(c claim, path events.Path) bool {
	switch {
	case c.kind == hairpinClaim:
		return false
	case e.imported != nil:
		return e.hasTrueStep(c, path)
	case c.kind == lldpClaim:
		return e.oracle.HasLink(c.switchName, c.fact.Port, c.fact.Neighbor, c.fact.NeighborPort)
	case c.isHostLocation():
		return e.isTrueLocation(c)
	case c.kind == macClaim:
		return e.oracle.HasRow(c.switchName, c.fact) || e.isTrueOutPort(c.getPort())
	case c.kind == portClaim:
		return e.isTruePort(c.row)
	}
	return e.oracle.HasRow(c.switchName, c.fact)
}

// isTrueLocation reports whether the host of c is plugged into the port of c, and that port is up. The switch of a
// destination must not have learned it on another port, because it would forward the frame there.
func (e *evaluation) isTrueLocation(c claim) bool {
	if !e.oracle.IsAttached(c.fact.VLAN, c.fact.MAC, c.switchName, c.fact.Port) {
		return false
	}
	if e.oracle.HasRow(c.switchName, c.fact) {
		return true
	}
	if !e.isTruePort(newPortRow(c.getPort(), c.fact.VLAN, true)) {
		return false
	}
	_, isLearned := e.findTrueRow(c.switchName, c.fact.Key())
	return c.kind == srcClaim || !isLearned
}

// isTruePort reports whether the true port row matches r.
func (e *evaluation) isTruePort(r row) bool {
	if e.oracle.HasRow(r.switchName, r.fact) {
		return true
	}
	fact, found := e.findTrueRow(r.switchName, r.fact.Key())
	return found && r.matches(fact)
}

// findTrueRow returns the true row of key on switchName. It takes time linear in the size of the switch's tables.
func (e *evaluation) findTrueRow(switchName string, key events.Key) (fact events.Fact, found bool) {
	switchIndex, found := e.oracle.SwitchIndex(switchName)
	if !found {
		return events.Fact{}, false
	}
	facts := e.oracle.Tables(switchIndex)
	position, found := events.SearchFacts(facts, key)
	if !found {
		return events.Fact{}, false
	}
	return facts[position], true
}

// isTrueOutPort reports whether a true path leaves a switch by out.
func (e *evaluation) isTrueOutPort(out switchPort) bool {
	return slices.ContainsFunc(e.truePaths, func(path events.Path) bool {
		return slices.ContainsFunc(path, func(hop events.Hop) bool { return getOutPort(hop) == out })
	})
}

// hasTrueStep replaces isTrue when only switches can be compared. A claim of path counts as true if a true path has
// the same first switch, last switch or pair of adjacent switches.
func (e *evaluation) hasTrueStep(c claim, path events.Path) bool {
	from, to := c.step[0], c.step[1]
	return slices.ContainsFunc(e.truePaths, func(truePath events.Path) bool {
		last := len(truePath) - 1
		switch {
		case from < 0:
			return truePath[0].Switch == path[to].Switch
		case to == len(path):
			return truePath[last].Switch == path[from].Switch
		}
		index := slices.IndexFunc(truePath[:last], func(hop events.Hop) bool { return hop.Switch == path[from].Switch })
		return index >= 0 && truePath[index+1].Switch == path[to].Switch
	})
}
