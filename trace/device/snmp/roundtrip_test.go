package snmp_test

import (
	"slices"
	"testing"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/trace/device"
	"github.com/falsepath/falsepath/trace/device/snmp"
)

func checkRoundTrip(t *testing.T, agent *snmp.Agent, inventory *device.Inventory, report *events.Report) {
	t.Helper()
	agent.SetReport(report)
	varbinds, end := walkSubtree(t, agent, gosnmp.GetBulkRequest, "")
	walk, err := snmp.DecodeWalk(varbinds, snmp.DecodeOptions{Inventory: inventory})
	if err != nil || end != cleanEnd {
		t.Fatalf("the walk ended with %s, and decoding with %v", end, err)
	}
	expected := slices.DeleteFunc(slices.Clone(report.Facts), func(fact events.Fact) bool { return fact.Table == events.MLAGTable })
	if walk.SystemName != report.Switch || !slices.Equal(walk.Facts, expected) {
		t.Fatalf("%+v: read %s with %v\nexpected %s with %v", report.Transport, walk.SystemName, walk.Facts, report.Switch, expected)
	}
	delete(walk.Omitted, snmp.SelfEntry)
	if len(walk.Omitted) != 0 {
		t.Fatalf("%+v: rows were omitted: %v", report.Transport, walk.Omitted)
	}
}

func TestRoundTripUnderEveryProfile(t *testing.T) {
	inventory := makeInventory(t, "a", "b", "c")
	agent := makeAgent(t, inventory, "a")
	report := makeReport()
	// The last two names are the abbreviation of another port's name, and the name of a virtual interface.
	report.Facts = append(report.Facts,
		events.Fact{Table: events.PortTable, Port: "é 1\n", AllowedVLANs: events.NoVLANs},
		events.Fact{Table: events.PortTable, Port: "Et1"}, events.Fact{Table: events.PortTable, Port: "Vlan10"},
		events.Fact{Table: events.LLDPTable, Port: "Et1", NeighborIndex: 65535, Neighbor: "x" + device.DomainSuffix, NeighborPort: "1"})
	slices.SortFunc(report.Facts, func(a, b events.Fact) int { return a.Key().Compare(b.Key()) })
	for profile := range events.AllDeviations + 1 {
		report.Transport = events.Transport{Profile: profile, RestartCount: int32(profile % 3)}
		checkRoundTrip(t, agent, inventory, report)
	}
}

// Each agent serves successive states of its switch, so ports are numbered in another order than that of their rows.
func TestRoundTripOfRandomNetworks(t *testing.T) {
	usedColumns := map[*events.Column]bool{}
	profile := events.DeviceProfile(0)
	for seed := range uint64(30) {
		inputs := fabrictest.GenerateRandomInputs(t, seed, 150)
		network := fabric.New()
		var names []string
		var reports []*events.Report
		for i := range inputs {
			_, _ = network.Apply(&inputs[i]) // an input that does not apply changes nothing
			if i%50 != 49 {
				continue
			}
			for name, facts := range fabrictest.CollectTables(network) {
				names = append(names, name)
				reports = append(reports, &events.Report{Switch: name, Complete: true, Facts: facts})
			}
		}
		slices.Sort(names)
		inventory := makeInventory(t, slices.Compact(names)...)
		for _, identity := range inventory.ListSwitches() {
			agent := makeAgent(t, inventory, identity.Name)
			for _, report := range reports {
				if report.Switch != identity.Name {
					continue
				}
				profile = (profile + 1) & events.AllDeviations
				report.Transport = events.Transport{Profile: profile, RestartCount: int32(seed % 3)}
				checkRoundTrip(t, agent, inventory, report)
				for _, fact := range report.Facts {
					for _, column := range fact.Columns() {
						usedColumns[column] = usedColumns[column] || !column.IsZero(&fact)
					}
				}
			}
		}
	}
	for _, column := range events.Columns {
		if !usedColumns[column] {
			t.Errorf("no report had a value in the column %s", column.Name)
		}
	}
}
