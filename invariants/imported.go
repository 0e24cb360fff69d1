package invariants

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// This file has the rules that apply only to imported traces, whose true network is known only from a query's chain.

// SetAliases makes c resolve the names in all later reports and answers. See [events.Header.Aliases].
func (c *Checker) SetAliases(aliases []events.Alias) { c.names = events.NewNameResolver(aliases) }

// resolveArrival returns arrival with resolved names.
func (c *Checker) resolveArrival(arrival *events.Arrival) *events.Arrival {
	if len(c.names) == 0 {
		return arrival
	}
	resolved := *arrival
	resolved.Report = c.names.ResolveReport(arrival.Report)
	return &resolved
}

// ObserveWithheldMLAGRows records the mlag rows of arrival, which the tracer did not receive. They show which
// locations and paths are equivalent, so they can excuse an answer, but they confirm nothing.
func (c *Checker) ObserveWithheldMLAGRows(arrival events.Arrival) {
	report := &arrival.Report
	start := slices.IndexFunc(report.Facts, func(fact events.Fact) bool { return fact.Table == events.MLAGTable })
	if start < 0 {
		start = len(report.Facts)
	}
	report.Facts = report.Facts[start:]
	if len(report.Facts) == 0 && c.index.withheld == nil {
		return
	}
	if c.index.withheld == nil {
		c.index.withheld = NewReportIndex()
	}
	c.index.withheld.Add(c.resolveArrival(&arrival))
}

// hasUnjudgedCause reports whether the telemetry can support no verdict and no check.
func (e *evaluation) hasUnjudgedCause() bool {
	return e.imported != nil && e.imported.UnjudgedCause != ""
}

// isUnverifiable reports whether c is a claim about a table that the imported telemetry never gives.
func (e *evaluation) isUnverifiable(c claim) bool {
	return e.imported != nil && c.kind != hairpinClaim && e.imported.LacksTable(c.fact.Table)
}

// isEquivalentAnswer reports whether the answer is reached, differs from the stated chain only in which peers of MLAG
// pairs it visits, and makes no claim that the reports refute.
func (e *evaluation) isEquivalentAnswer() bool {
	answer := e.result.Answer
	if answer.Termination != events.Reached || e.hasUnjudgedCause() || answer.Hops.HasSameSwitches(e.truePaths[0]) {
		return false
	}
	return e.getView(deviceClock).isEquivalentPath(answer.Hops, e.imported.Chain) && e.findPathViolation() == nil
}

// isEquivalentPath reports whether path crosses the same bridges as chain, where an MLAG pair is one bridge. Wherever
// path enters or leaves a pair at the other peer than chain does, it must do so by a port that the peers share.
func (v view) isEquivalentPath(path events.Path, chain []string) bool {
	if len(path) == 0 || len(chain) == 0 {
		return len(path) == 0 && len(chain) == 0
	}
	isSamePort := func(p switchPort, statedSwitch string) bool {
		return p.switchName == statedSwitch || v.mayBeSharedPort(p, switchPort{statedSwitch, p.port})
	}
	hopCount, statedCount := 1, 1
	if len(path) > 1 && v.index.isMLAGPair(path[0].Switch, path[1].Switch) {
		hopCount = 2
	}
	if len(chain) > 1 && v.index.isMLAGPair(chain[0], chain[1]) {
		statedCount = 2
	}
	return isSamePort(getInPort(path[0]), chain[0]) && isSamePort(getOutPort(path[hopCount-1]), chain[statedCount-1]) &&
		v.isEquivalentPath(path[hopCount:], chain[statedCount:])
}

// isMLAGPair reports whether any mlag row of a or b, withheld or not, has named the other.
func (x *ReportIndex) isMLAGPair(a, b string) bool {
	return slices.Contains(x.mlagPeers[a], b) || slices.Contains(x.mlagPeers[b], a) || x.withheld != nil && x.withheld.isMLAGPair(a, b)
}
