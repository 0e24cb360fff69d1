package store

import (
	"testing"

	"github.com/falsepath/falsepath/events"
)

// BenchmarkAddRow measures the COPY encoder on a mix of tables like that of a switch's dump.
func BenchmarkAddRow(b *testing.B) {
	var rows []Row
	for _, fact := range []events.Fact{
		{Table: events.PortTable, Port: "1", Up: true},
		{Table: events.PortTable, Port: "2", Up: true, Access: true},
		{Table: events.LLDPTable, Port: "1", Neighbor: "spine1", NeighborPort: "12"},
		{Table: events.STPTable, VLAN: 1, Port: "1"},
		{Table: events.STPTable, VLAN: 1, Port: "2"},
		{Table: events.MACTable, VLAN: 1, MAC: 1, Port: "1"},
		{Table: events.MACTable, VLAN: 1, MAC: 2, Port: "2"},
		{Table: events.LAGTable, Port: "1", Bundle: "po1"},
	} {
		rows = append(rows, Row{Fact: &fact, To: Forever})
	}
	const rowsPerBatch = 1024
	var encoded batch
	for b.Loop() {
		encoded.reset()
		for i := range rowsPerBatch {
			encoded.addRow(0, "leaf1", &rows[i%len(rows)], 1)
		}
	}
}
