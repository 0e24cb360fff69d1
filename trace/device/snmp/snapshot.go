package snmp

import (
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// snapshot renders one report as MIB views. It is valid until the next update of its switchState.
//
// The end of a walk is the first OID beyond the table, and reading beyond a table that is not whole fails. Scalars such
// as ipRoutingDiscards are therefore served between tables, so that a whole table can end before one that is not.
type snapshot struct {
	*switchState
	report *events.Report
	facts  [events.TableCount][]*events.Fact
	// bundles maps the name of a LAG member to the name of its LAG.
	bundles map[string]string
	// namedPorts are the ports in the tables that map numbers to names, in no particular order.
	namedPorts []*port
	// hasAllNames is false if the report is truncated within its port table.
	hasAllNames bool
	hasAllPorts bool
	vlanList    []events.VLAN // ascending
	fdbEntries  []fdbEntry
	commonView  view // the columns that do not depend on the community
	views       map[events.VLAN]view
}

func newSnapshot(state *switchState, report *events.Report) *snapshot {
	s := &snapshot{switchState: state, report: report, bundles: map[string]string{}, views: map[events.VLAN]view{}}
	s.vlanList = slices.Sorted(maps.Keys(state.vlans))
	mentionedPorts := map[string]*port{}
	for i := range report.Facts {
		fact := &report.Facts[i]
		if !isServed(fact) {
			continue
		}
		s.facts[fact.Table] = append(s.facts[fact.Table], fact)
		mentionedPorts[fact.Port] = state.ports[fact.Port]
		if fact.Table == events.LAGTable {
			s.bundles[fact.Port] = fact.Bundle
			mentionedPorts[fact.Bundle] = state.ports[fact.Bundle]
		}
	}
	// A truncated poll that continues beyond a row for every known port has a whole port table. Its other tables are
	// never whole: the end of one would imply deletions that the report does not state.
	portRowCount := len(s.facts[events.PortTable])
	continuesBeyondPorts := portRowCount > 0 && report.Facts[len(report.Facts)-1].Table != events.PortTable
	s.hasAllPorts = report.IsCompleteFor(events.PortTable) || continuesBeyondPorts && portRowCount == len(state.ports)
	s.hasAllNames = s.hasAllPorts
	if !report.Tables.Contains(events.PortTable) { // the other tables cannot be read without the names
		s.hasAllNames = true
		mentionedPorts = state.ports
	}
	s.namedPorts = slices.Collect(maps.Values(mentionedPorts))
	s.fdbEntries = s.listFDBEntries()
	return s
}

// getView returns the view whose BRIDGE-MIB instance is that of vlan, which may be anyVLAN.
func (s *snapshot) getView(vlan events.VLAN) view {
	if s.commonView == nil {
		var tables tableList
		s.renderSystem(&tables)
		s.renderInterfaces(&tables)
		s.renderLAGs(&tables)
		s.renderIP(&tables)
		s.renderBridge(&tables)
		s.renderVLANs(&tables)
		s.renderPortRoles(&tables)
		s.renderLocalLLDP(&tables)
		s.renderNeighbors(&tables)
		s.commonView = view{}.withTables(tables)
	}
	if s.views[vlan] == nil {
		var tables tableList
		s.renderBridgeInstance(&tables, vlan)
		s.views[vlan] = s.commonView.withTables(tables)
	}
	return s.views[vlan]
}

// choose returns ifTrue or ifFalse, by condition.
func choose[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
