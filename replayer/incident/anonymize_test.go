package incident

import (
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
)

func TestAnonymizeReplacesExactlyTheIdentifyingColumns(t *testing.T) {
	isIdentifying := map[events.ColumnType]bool{events.SwitchNameType: true, events.PortNameType: true, events.MACType: true}
	for table := range events.TableCount {
		original := events.Fact{Table: table}
		for _, column := range table.Columns() {
			switch {
			case column.Text != nil:
				*column.Text(&original) = "acme-" + column.Name
			case column.Bool != nil:
				*column.Bool(&original) = true
			case column.Integer != nil:
				*column.Integer(&original) = 10
			default:
				original.MAC = 0x3cfdfe0a0b01
			}
		}
		inc, err := New([]telemetry.Report{{Switch: "acme-east", Tables: events.NewTableSet(table), Facts: []events.Fact{original}}})
		if err != nil {
			t.Fatal(err)
		}
		report := inc.Anonymize().Reports[0]
		if report.Tables != events.NewTableSet(table) {
			t.Errorf("a report of the table %v covers %v", table, report.Tables)
		}
		anonymized := report.Facts[0]
		for _, column := range table.Columns() {
			isReplaced := column.Format(&anonymized) != column.Format(&original)
			if column.IsZero(&anonymized) || isReplaced != isIdentifying[column.Type] {
				t.Errorf("%v.%s: %q became %q", table, column.Name, column.Format(&original), column.Format(&anonymized))
			}
		}
	}
}
