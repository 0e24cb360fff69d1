package invariants

import (
	"iter"

	"github.com/falsepath/falsepath/events"
)

// The kinds of claim, in the order in which they are checked.
const (
	srcClaim     = "src"
	dstClaim     = "dst"
	macClaim     = "mac"
	lldpClaim    = "lldp"
	portClaim    = "port"
	stpClaim     = "stp"
	hairpinClaim = "hairpin" // a hop enters and leaves by one port that has a link; this is never true
)

// switchPort is a port or LAG of a switch.
type switchPort struct{ switchName, port string }

// row is a row of one switch, with its value. A port row is a predicate: see matches.
type row struct {
	switchName string
	fact       events.Fact
	vlan       events.VLAN // the VLAN that a trunk must allow
}

// claim is a row that must be true if a path is.
type claim struct {
	kind string
	row         // for a link, the lldp row of the end nearer the source
	step [2]int // the hop indexes at both ends of its link; the source is -1, and the destination is len(path)
}

func (c *claim) isHostLocation() bool { return c.kind == srcClaim || c.kind == dstClaim }

// listPathClaims yields the claims of a complete path, by kind and then from source to destination.
func listPathClaims(q events.Question, path events.Path) iter.Seq[claim] {
	return func(yield func(claim) bool) {
		if len(path) == 0 {
			return
		}
		last := len(path) - 1
		wantsMore := true
		emit := func(kind string, r row, from, to int) {
			wantsMore = wantsMore && yield(claim{kind, r, [2]int{from, to}})
		}
		emit(srcClaim, newMACRow(getInPort(path[0]), q.VLAN, q.Src), -1, 0)
		emit(dstClaim, newMACRow(getOutPort(path[last]), q.VLAN, q.Dst), last, last+1)
		for i := 0; i < last && wantsMore; i++ {
			emit(macClaim, newMACRow(getOutPort(path[i]), q.VLAN, q.Dst), i, i+1)
		}
		for i := 0; i < last && wantsMore; i++ {
			emit(lldpClaim, newLLDPRow(getOutPort(path[i]), getInPort(path[i+1]), 0), i, i+1)
		}
		for i := 0; i <= last && wantsMore; i++ {
			emit(portClaim, newPortRow(getInPort(path[i]), q.VLAN, i == 0), i-1, i)
			emit(portClaim, newPortRow(getOutPort(path[i]), q.VLAN, i == last), i, i+1)
		}
		for i := 0; i < last && wantsMore; i++ {
			emit(stpClaim, newSTPRow(getOutPort(path[i]), q.VLAN), i, i+1)
			emit(stpClaim, newSTPRow(getInPort(path[i+1]), q.VLAN), i, i+1)
		}
		for i, hop := range path {
			if last > 0 && hop.In == hop.Out && hop.In != "" {
				emit(hairpinClaim, newPortRow(getOutPort(hop), q.VLAN, false), i, i+1)
			}
		}
	}
}

func getInPort(hop events.Hop) switchPort  { return switchPort{hop.Switch, hop.In} }
func getOutPort(hop events.Hop) switchPort { return switchPort{hop.Switch, hop.Out} }

func newMACRow(p switchPort, vlan events.VLAN, mac events.MAC) row {
	return row{switchName: p.switchName, fact: events.Fact{Table: events.MACTable, VLAN: vlan, MAC: mac, Port: p.port}}
}

func newLLDPRow(near, far switchPort, neighborIndex uint16) row {
	return row{switchName: near.switchName, fact: events.Fact{
		Table: events.LLDPTable, Port: near.port, NeighborIndex: neighborIndex, Neighbor: far.switchName, NeighborPort: far.port,
	}}
}

func newLAGRow(member switchPort, lag string) row {
	return row{switchName: member.switchName, fact: events.Fact{Table: events.LAGTable, Port: member.port, Bundle: lag}}
}

// newMLAGRow returns the row by which p is shared with the MLAG peer peerName.
func newMLAGRow(p switchPort, peerName string) row {
	return row{switchName: p.switchName, fact: events.Fact{Table: events.MLAGTable, Port: p.port, Neighbor: peerName}}
}

func newPortRow(p switchPort, vlan events.VLAN, isHostPort bool) row {
	return row{p.switchName, events.Fact{Table: events.PortTable, Port: p.port, Access: isHostPort, Up: true}, vlan}
}

// newSTPRow returns the row by which p forwards vlan.
func newSTPRow(p switchPort, vlan events.VLAN) row {
	return row{switchName: p.switchName, fact: events.Fact{Table: events.STPTable, VLAN: vlan, Port: p.port}}
}

// newBlockingRow returns the row by which p blocks vlan.
func newBlockingRow(p switchPort, vlan events.VLAN) row {
	r := newSTPRow(p, vlan)
	r.fact.Blocking = true
	return r
}

// matches reports whether fact has the key and value of r. A host port matches an access port or an edge trunk, and a
// trunk matches one that is not an edge and allows r.vlan. The one-way flag does not change the identity of a link.
func (r *row) matches(fact events.Fact) bool {
	if r.fact.Table != events.PortTable {
		fact.OneWay = false
		return fact == r.fact
	}
	if !fact.Up || fact.Port != r.fact.Port || fact.IsHostPort() != r.fact.Access {
		return false
	}
	return r.fact.Access || fact.AllowedVLANs.Contains(r.vlan)
}

// getPort returns the port of r, which for an lldp row is the near end.
func (r *row) getPort() switchPort { return switchPort{r.switchName, r.fact.Port} }

// getNeighbor returns the far end of the lldp row r.
func (r *row) getNeighbor() switchPort { return switchPort{r.fact.Neighbor, r.fact.NeighborPort} }
