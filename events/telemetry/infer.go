package telemetry

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// inferTopology adds to reports what the rows imply and do not state: edge trunks and MLAG pairs. It also sets
// r.summary.Endpoints. names resolves any names that reports still has in their original spelling.
func (r *Reader) inferTopology(reports []Report, names events.NameResolver) error {
	t := newTopology(reports, names)
	allNames := events.NewNameResolver(r.summary.Aliases)
	for i := range r.suzieQRows { // a SuzieQ export has whole tables, although its rows become partial polls
		t.hasLLDPDump[allNames.ResolveSwitch(r.suzieQRows[i].device)] = true
	}
	isInferredEdge := map[endpoint]bool{}
	if !r.options.Verbatim {
		for _, trunk := range t.findEdgeTrunks() {
			isInferredEdge[trunk] = true
			t.edgeTrunks[trunk] = true
			r.addInference("%v is an edge trunk: it has no LLDP neighbor, and no other switch can be behind it", trunk)
		}
	}
	r.summary.Endpoints = t.listEndpointDevices()
	for _, device := range r.summary.Endpoints {
		r.addInference("%s is an endpoint, not a switch: it sends no report, and is the neighbor of host ports only", events.Quote(device))
	}
	mlagFacts, err := r.buildMLAGFacts(t)
	if err != nil || len(mlagFacts)+len(isInferredEdge) == 0 {
		return err
	}
	for i := range reports {
		annotatePortRows(&reports[i].Report, names, isInferredEdge, mlagFacts)
	}
	return nil
}

// annotatePortRows marks the port rows of report that isEdge has, and adds the mlag row of each port that mlagFacts
// has. So an inferred row is exactly as fresh as the port's own row.
func annotatePortRows(report *events.Report, names events.NameResolver, isEdge map[endpoint]bool, mlagFacts map[endpoint]events.Fact) {
	var added []events.Fact
	for i := 0; i < len(report.Facts) && report.Facts[i].Table == events.PortTable; i++ {
		fact := &report.Facts[i]
		port, _ := getLinkEnds(names, report.Switch, fact)
		fact.Edge = fact.Edge || isEdge[port] && !fact.Deleted
		mlagFact, found := mlagFacts[port]
		if !found {
			continue
		}
		mlagFact.Port = fact.Port
		if fact.Deleted {
			mlagFact = mlagFact.Key().Delete()
		}
		added = append(added, mlagFact)
	}
	if len(added) == 0 {
		return
	}
	report.Facts = slices.Concat(report.Facts, added) // the mlag table is last in key order
	if report.Tables != events.AllTables {
		report.Tables |= events.NewTableSet(events.MLAGTable)
	}
}

func (r *Reader) addInference(format string, arguments ...any) {
	r.summary.Inferred = append(r.summary.Inferred, fmt.Sprintf(format, arguments...))
}
