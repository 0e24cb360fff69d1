package incident

import (
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
)

// assessEvidence records in query, which is about the time at, what the reports lack. The result is stored and not
// derived during a replay, because a minimized trace lacks rows that the telemetry had.
func (inc *Incident) assessEvidence(query *events.ImportedQuery, at events.Time) {
	query.MissingTables = nil
	query.UnjudgedCause = ""
	if inc.Verbatim {
		return
	}
	query.MissingTables = inc.findMissingTables()
	switch vlans := inc.FindVLANs(query.Dst); {
	case query.LacksTable(events.PortTable):
		query.UnjudgedCause = events.NoPortRows
	case len(vlans) > 0 && !slices.Contains(vlans, query.VLAN):
		query.UnjudgedCause = events.OtherVLAN
	case inc.entersTunnel(query, at):
		query.UnjudgedCause = events.EntersTunnel
	}
}

// findMissingTables returns the names of the tables that a path makes claims about, and of which no report has a row.
func (inc *Incident) findMissingTables() (names []string) {
	var hasRows [events.TableCount]bool
	for i := range inc.Reports {
		for j := range inc.Reports[i].Facts {
			hasRows[inc.Reports[i].Facts[j].Table] = true
		}
	}
	for _, table := range []events.Table{events.PortTable, events.LLDPTable, events.STPTable, events.MACTable} {
		if !hasRows[table] {
			names = append(names, table.String())
		}
	}
	return names
}

// entersTunnel reports whether the destination of query is behind a tunnel port of a switch that the frame may reach:
// a switch of the stated chain, or one that has the source on a port that is no tunnel.
func (inc *Incident) entersTunnel(query *events.ImportedQuery, at events.Time) bool {
	sourcePorts := inc.findMACPorts(query.VLAN, query.Src, at)
	destinationPorts := inc.findMACPorts(query.VLAN, query.Dst, at)
	return slices.ContainsFunc(slices.Collect(maps.Keys(destinationPorts)), func(switchName string) bool {
		hasSource := sourcePorts[switchName] != "" && !telemetry.IsTunnelPort(sourcePorts[switchName])
		return telemetry.IsTunnelPort(destinationPorts[switchName]) && (hasSource || slices.Contains(query.Chain, switchName))
	})
}

// findMACPorts maps each switch to the port in its last row for mac that is dated at or before at, or to "".
func (inc *Incident) findMACPorts(vlan events.VLAN, mac events.MAC, at events.Time) map[string]string {
	names := events.NewNameResolver(inc.Aliases)
	key := events.Key{Table: events.MACTable, VLAN: vlan, MAC: mac}
	ports := map[string]string{}
	for i := range inc.Reports {
		report := &inc.Reports[i]
		index, found := events.SearchFacts(report.Facts, key)
		switch {
		case report.Time > at:
		case found:
			ports[names.ResolveSwitch(report.Switch)] = report.Facts[index].Port
		case report.IsCompleteFor(events.MACTable):
			delete(ports, names.ResolveSwitch(report.Switch))
		}
	}
	return ports
}
