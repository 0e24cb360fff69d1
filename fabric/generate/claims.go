package generate

import (
	"math"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// direction selects the queries of a pair of hosts for which a claim is relevant.
type direction uint8

const (
	forward        direction = 1 << iota // from the first host to the second
	backward                             // from the second host to the first
	bothDirections = forward | backward
)

var directions = [...]direction{forward, backward}

// claim is a row that a path relies on.
type claim struct {
	row         *reportedRow
	switchIndex int
	direction   direction
	// port is the expected Port of a mac row, and the expected NeighborPort of an lldp row.
	port     string
	neighbor string      // the expected Neighbor of an lldp row
	vlan     events.VLAN // that of the path

	// matchesFact is the result of matchFact for checkedFact.
	checkedFact *events.Fact
	matchesFact bool
}

// isSupported reports whether the reported row is consistent with the path.
func (c *claim) isSupported() bool {
	if c.row.isPresent && c.checkedFact != c.row.fact {
		c.checkedFact = c.row.fact
		c.matchesFact = c.matchFact(c.row.fact)
	}
	return c.row.isPresent && c.matchesFact
}

func (c *claim) matchFact(fact *events.Fact) bool {
	switch fact.Table {
	case events.MACTable:
		return fact.Port == c.port
	case events.LLDPTable:
		return fact.Neighbor == c.neighbor && fact.NeighborPort == c.port
	case events.PortTable:
		return fact.Up && fact.AllowedVLANs.Contains(c.vlan)
	default:
		return !fact.Blocking
	}
}

// claimSummary aggregates the reported rows of some claims.
type claimSummary struct {
	unsupportedCount int
	oldestTime       events.Time // the minimum of reportedRow.time
	changedBy        int32       // the maximum of reportedRow.changedBy
}

// summarizeClaims returns the summaries of claims, by claim.direction.
func summarizeClaims(claims []claim) (summaries [bothDirections + 1]claimSummary) {
	for i := range summaries {
		summaries[i].oldestTime = math.MaxInt64
	}
	for i := range claims {
		c := &claims[i]
		summary := &summaries[c.direction]
		if !c.isSupported() {
			summary.unsupportedCount++
		}
		summary.oldestTime = min(summary.oldestTime, c.row.time)
		summary.changedBy = max(summary.changedBy, c.row.changedBy)
	}
	return summaries
}

// The indexes of the host locations in the result of listClaims.
const (
	srcLocationIndex = iota
	dstLocationIndex
)

// listClaims returns the claims of hops, which is the current path from src to dst, and of its reverse.
func (g *generator) listClaims(hops events.Path, src, dst fabric.Host) []claim {
	claims := make([]claim, 0, 8*len(hops))
	add := func(switchName string, key events.Key, c claim) {
		c.switchIndex = g.getSwitchIndex(switchName)
		c.vlan = src.VLAN
		c.row = g.reported[c.switchIndex].findRow(key)
		claims = append(claims, c)
	}
	addMAC := func(switchName, port string, host fabric.Host, d direction) {
		add(switchName, events.Key{Table: events.MACTable, VLAN: src.VLAN, MAC: host.MAC}, claim{direction: d, port: port})
	}
	addPort := func(switchName, port string) {
		add(switchName, events.Key{Table: events.PortTable, Port: port}, claim{direction: bothDirections})
	}
	addTrunk := func(switchName, port, neighbor, neighborPort string) {
		addPort(switchName, port)
		add(switchName, events.Key{Table: events.STPTable, VLAN: src.VLAN, Port: port}, claim{direction: bothDirections})
		// The ends of a LAG, of a shared segment and of a one-way link have no such lldp row.
		if g.network.HasRow(switchName, events.Fact{Table: events.LLDPTable, Port: port, Neighbor: neighbor, NeighborPort: neighborPort}) {
			add(switchName, events.Key{Table: events.LLDPTable, Port: port}, claim{direction: bothDirections, neighbor: neighbor, port: neighborPort})
		}
	}
	first, last := hops[0], hops[len(hops)-1]
	addMAC(first.Switch, first.In, src, bothDirections)
	addMAC(last.Switch, last.Out, dst, bothDirections)
	addPort(first.Switch, first.In)
	addPort(last.Switch, last.Out)
	for i, far := range hops[1:] {
		near := hops[i]
		addMAC(near.Switch, near.Out, dst, forward)
		addMAC(far.Switch, far.In, src, backward)
		addTrunk(near.Switch, near.Out, far.Switch, far.In)
		addTrunk(far.Switch, far.In, near.Switch, near.Out)
	}
	return claims
}
