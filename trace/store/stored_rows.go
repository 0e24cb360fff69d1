package store

import (
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// StoredRow is a row that a tracer has stored for a switch.
type StoredRow struct {
	Switch string
	Source events.Source // the source of the report that created the row
	Row
}

// ListStoredRows ingests script from an empty state, and returns the stored rows that are valid at asOf. A key may have one row
// for each source. It needs no database, because the ingest function computes the rows in memory.
func (a Algorithm) ListStoredRows(script trace.Script, asOf events.Time) (storedRows []StoredRow) {
	rows := a.newRows(new(batch))
	rows.recordSegment(0, script.Steps, newRowFilter(nil, 0))
	for _, partition := range rows.partitions {
		for i := range partition.timelines {
			row := partition.timelines[i].RowAt(asOf)
			if row == nil || row.Fact.Deleted || row.Fact.Port == "" { // a row without a port is a tracer's own marker
				continue
			}
			source := events.Streamed
			if row.polled {
				source = events.Polled
			}
			storedRows = append(storedRows, StoredRow{Switch: partition.switchName, Source: source, Row: *row})
		}
	}
	return storedRows
}
