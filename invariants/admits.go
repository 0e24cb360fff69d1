package invariants

import (
	"iter"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// AdmitsSignature reports whether some answer to question q of query might get signature, given the events recorded so
// far. It is sound: if it returns false, no answer of any tracer gets signature. The converse does not hold.
func (c *Checker) AdmitsSignature(query *events.Input, q events.Question, signature events.Signature, oracle Oracle) bool {
	e := &evaluation{checker: c, result: &events.Result{Question: q}, oracle: oracle}
	if query.ImportedQuery != nil || e.loadTruePaths() != nil {
		return true
	}
	hasTruePath := len(e.truePaths) > 0
	switch {
	case signature.Verdict == events.FalseNegative:
		return hasTruePath && e.arePathsConfirmed(newPathSet(e.truePaths))
	case signature.Verdict != events.FalsePath || signature.Context == events.PartialPath:
		return true
	case hasTruePath != (signature.Context == events.PathExists):
		return false
	case signature.Reason == unsupported:
		return true
	}
	// Only a claim that some report has supported can be superseded or elsewhere.
	for supported := range c.index.listSupportedClaims(q, signature.Claim) {
		found := e.findFirstViolation(nil, slices.Values([]claim{supported}))
		if found != nil && found.Reason == signature.Reason {
			return true
		}
	}
	return false
}

// listSupportedClaims yields, with repeats, at least every claim of kind that an answer to q can make and that a report
// supports.
func (x *ReportIndex) listSupportedClaims(q events.Question, kind string) iter.Seq[claim] {
	return func(yield func(claim) bool) {
		for _, s := range x.switchList {
			seen := map[events.Fact]bool{}
			for fact := range x.scanFacts(s.name) {
				if fact.Deleted || seen[*fact] {
					continue
				}
				seen[*fact] = true
				for _, r := range x.listClaimableRows(q, kind, s.name, fact) {
					if !yield(claim{kind: kind, row: r}) {
						return
					}
				}
			}
		}
	}
}

// listClaimableRows returns the rows of the claims of kind that fact, a row of switchName, may support.
func (x *ReportIndex) listClaimableRows(q events.Question, kind, switchName string, fact *events.Fact) (rows []row) {
	p := switchPort{switchName, fact.Port}
	switch {
	case kind == srcClaim && fact.MAC == q.Src, (kind == dstClaim || kind == macClaim) && fact.MAC == q.Dst:
		return []row{newMACRow(p, q.VLAN, fact.MAC)}
	case kind == portClaim && fact.Table == events.PortTable:
		return []row{newPortRow(p, q.VLAN, fact.IsHostPort())}
	case kind == stpClaim && fact.Table == events.STPTable:
		return []row{newSTPRow(p, q.VLAN)}
	case kind == lldpClaim && fact.Table == events.LLDPTable:
		for _, near := range x.listPortAndLAGs(p) {
			for _, far := range x.listPortAndLAGs(switchPort{fact.Neighbor, fact.NeighborPort}) {
				rows = append(rows, newLLDPRow(near, far, 0), newLLDPRow(far, near, 0))
			}
		}
	}
	return rows
}

// listPortAndLAGs returns p, and each LAG that a report has named p a member of.
func (x *ReportIndex) listPortAndLAGs(p switchPort) []switchPort {
	ports := []switchPort{p}
	for lag, members := range x.lagMembers {
		if slices.Contains(members, p) {
			ports = append(ports, lag)
		}
	}
	return ports
}
