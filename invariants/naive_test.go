package invariants_test

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

// The naive_*_test.go files are a reference implementation of "Verdicts" in docs/model.md. It shares no code with the
// checker and has no index: it finds the observations of a row by scanning all reports. This file has the verdicts
// and the claims.

var claimKinds = []string{"src", "dst", "mac", "lldp", "port", "stp", "hairpin"}

// location is a port of a switch.
type location struct{ switchName, port string }

// claim is one statement of a path.
type claim struct {
	kind string
	location
	far        location   // of an lldp claim
	mac        events.MAC // of a src, dst or mac claim
	isHostPort bool       // of a port claim
}

// classification is the part of a result on which both implementations must agree.
type classification struct {
	signature string
	witnesses []events.ID // the checker may name any of these; there are several only for a link with several cables
}

type naiveChecker struct {
	views     []*reportView // by the device clock, the true clock and the clamped clock
	question  events.Question
	network   *fabric.Network
	tables    map[string][]events.Fact
	truePaths []events.Path
}

func newNaiveChecker(f *checkerFixture, switches []string, maxAge events.Time) *naiveChecker {
	network := f.history.At(f.question.AsOf)
	n := &naiveChecker{question: f.question, network: network, tables: fabrictest.CollectTables(network), truePaths: f.listTruePaths(f.question.AsOf)}
	for _, clock := range []func(*events.Arrival) events.Time{
		func(a *events.Arrival) events.Time { return a.Report.Time },
		func(a *events.Arrival) events.Time { return a.GeneratedAt },
		func(a *events.Arrival) events.Time { return min(a.Report.Time, a.Time) },
	} {
		n.views = append(n.views, newReportView(f.arrivals, clock, switches, f.question, maxAge))
	}
	return n
}

// classify returns the signature of answer with the check exact_ports on.
func (n *naiveChecker) classify(answer events.Answer) classification {
	if answer.Termination != events.Reached {
		return classification{signature: n.classifyStop(answer)}
	}
	isTrueChain := slices.ContainsFunc(n.truePaths, func(path events.Path) bool { return slices.Equal(path.Switches(), answer.Hops.Switches()) })
	violation, witnesses := n.findFirstViolation(answer.Hops)
	switch {
	case isTrueChain && violation == "":
		return classification{signature: "success"}
	case isTrueChain:
		return classification{"exact_ports", witnesses}
	case violation == "":
		return classification{signature: "stale_path"}
	case len(n.truePaths) == 0:
		return classification{"false_path/no_path/" + violation, witnesses}
	}
	return classification{"false_path/path/" + violation, witnesses}
}

func (n *naiveChecker) classifyStop(answer events.Answer) string {
	for _, c := range n.listStopClaims(answer.Hops) {
		isUnsupported := func(v *reportView) bool {
			reason, _ := v.findViolation(c)
			return reason == "unsupported"
		}
		if !n.isTrue(c) && all(n.views, isUnsupported) {
			return "false_path/stop/" + c.kind + "/unsupported"
		}
	}
	if len(n.truePaths) == 0 {
		return "degenerate"
	}
	for _, path := range n.truePaths {
		for _, c := range n.listClaims(path) {
			if !all(n.views, func(v *reportView) bool { return v.confirmsClaim(c, n.truePaths) }) {
				return "blind_truncation"
			}
		}
	}
	return "false_negative/" + string(answer.Termination)
}

// listClaims returns the claims of a reached path, in the order in which they are checked.
func (n *naiveChecker) listClaims(path events.Path) (claims []claim) {
	for i, hop := range path {
		in, out := location{hop.Switch, hop.In}, location{hop.Switch, hop.Out}
		isFirst, isLast := i == 0, i == len(path)-1
		claims = append(claims, claim{kind: "port", location: in, isHostPort: isFirst}, claim{kind: "port", location: out, isHostPort: isLast})
		if len(path) > 1 && in == out && hop.In != "" {
			claims = append(claims, claim{kind: "hairpin", location: in})
		}
		if isFirst {
			claims = append(claims, claim{kind: "src", location: in, mac: n.question.Src})
		} else {
			claims = append(claims, claim{kind: "stp", location: in})
		}
		if isLast {
			claims = append(claims, claim{kind: "dst", location: out, mac: n.question.Dst})
		} else {
			claims = append(claims, claim{kind: "mac", location: out, mac: n.question.Dst}, claim{kind: "stp", location: out},
				claim{kind: "lldp", location: out, far: location{path[i+1].Switch, path[i+1].In}})
		}
	}
	sortClaims(claims)
	return claims
}

// listStopClaims returns the claims of a stop whose hops have all their ports.
func (n *naiveChecker) listStopClaims(hops events.Path) (claims []claim) {
	for i, hop := range hops {
		in := location{hop.Switch, hop.In}
		claims = append(claims, claim{kind: "mac", location: location{hop.Switch, hop.Out}, mac: n.question.Dst})
		if i == 0 {
			claims = append(claims, claim{kind: "src", location: in, mac: n.question.Src})
		} else {
			claims = append(claims, claim{kind: "lldp", location: location{hops[i-1].Switch, hops[i-1].Out}, far: in})
		}
	}
	sortClaims(claims)
	return claims
}

func sortClaims(claims []claim) {
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Compare(slices.Index(claimKinds, a.kind), slices.Index(claimKinds, b.kind))
	})
}

// getKey returns the key of the row that c, which is neither a link nor a hairpin, is about.
func (c claim) getKey(vlan events.VLAN) events.Key {
	switch c.kind {
	case "port":
		return events.Key{Table: events.PortTable, Port: c.port}
	case "stp":
		return events.Key{Table: events.STPTable, VLAN: vlan, Port: c.port}
	}
	return events.Key{Table: events.MACTable, VLAN: vlan, MAC: c.mac}
}

// isStatedBy reports whether fact, a row with the key of c, states c.
func (c claim) isStatedBy(fact events.Fact, vlan events.VLAN) bool {
	switch {
	case fact.Deleted:
		return false
	case c.kind == "stp":
		return !fact.Blocking
	case c.kind == "port" && c.isHostPort:
		return fact.Up && (fact.Access || fact.Edge)
	case c.kind == "port":
		return fact.Up && !fact.Access && !fact.Edge && fact.AllowedVLANs.Contains(vlan)
	}
	return fact.Port == c.port
}

func (n *naiveChecker) isTrue(c claim) bool {
	switch c.kind {
	case "hairpin":
		return false
	case "lldp":
		return n.network.HasLink(c.switchName, c.port, c.far.switchName, c.far.port)
	}
	vlan := n.question.VLAN
	facts := n.tables[c.switchName]
	index := slices.IndexFunc(facts, func(f events.Fact) bool { return f.Key() == c.getKey(vlan) })
	isStated := index >= 0 && c.isStatedBy(facts[index], vlan)
	isAttached := n.network.IsAttached(vlan, c.mac, c.switchName, c.port)
	isUpHostPort := func() bool { return n.isTrue(claim{kind: "port", location: c.location, isHostPort: true}) }
	switch c.kind {
	case "src":
		return isAttached && isUpHostPort()
	case "dst":
		return isAttached && isUpHostPort() && (isStated || index < 0)
	case "mac":
		isOutPort := func(hop events.Hop) bool { return location{hop.Switch, hop.Out} == c.location }
		return isStated || slices.ContainsFunc(slices.Concat(n.truePaths...), isOutPort)
	}
	return isStated
}

// findFirstViolation returns KIND/REASON for the first claim of path that is false and broken, or "".
func (n *naiveChecker) findFirstViolation(path events.Path) (violation string, witnesses []events.ID) {
	if len(path) == 0 {
		return "src/unsupported", nil
	}
	for _, c := range n.listClaims(path) {
		isBroken := func(v *reportView) bool {
			reason, _ := v.findViolation(c)
			return reason != ""
		}
		if !n.isTrue(c) && all(n.views, isBroken) {
			reason, witnesses := n.views[0].findViolation(c)
			return c.kind + "/" + reason, witnesses
		}
	}
	return "", nil
}

// all reports whether there are elements, and predicate holds for each.
func all[T any](elements []T, predicate func(T) bool) bool {
	return len(elements) > 0 && !slices.ContainsFunc(elements, func(element T) bool { return !predicate(element) })
}

func filter[T any](elements []T, predicate func(T) bool) (kept []T) {
	for _, element := range elements {
		if predicate(element) {
			kept = append(kept, element)
		}
	}
	return kept
}
