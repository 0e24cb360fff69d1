// Package baseline is a model of the algorithm that l2trace documents. It is not l2trace, whose source is not
// available, and it has no injected bugs. docs/findings.md describes the cases in which the algorithm fails.
package baseline

import (
	_ "embed"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/store"
)

//go:embed walk.sql
var walkSQL string

// Algorithm is the baseline tracer.
var Algorithm = store.Algorithm{Name: "baseline", NewIngest: newIngest, WalkSQL: walkSQL}

// newIngest returns an ingest function that stores each source's rows in a separate partition, and ignores duplicate
// reports. A report changes the row that is valid at report.Time, up to the next change already stored. So a report
// that is older than the open row revises the past and leaves the open row unchanged.
func newIngest(rows *store.Rows) func(*events.Report) {
	ingested := map[events.ID]bool{}
	return func(report *events.Report) {
		if ingested[report.ID] {
			return
		}
		ingested[report.ID] = true
		partition := rows.GetPartition(report.Switch, string(report.Source))
		partition.VisitTimelines(report, func(timeline *store.Timeline, fact *events.Fact) {
			row := timeline.RowAt(report.Time)
			switch {
			case fact == nil || fact.Deleted:
				timeline.CloseRow(report.Time)
			case row != nil && *row.Fact == *fact:
				timeline.UpdateLastSeen(row, report.Time)
			default:
				nextChange := timeline.CloseRow(report.Time)
				timeline.InsertRow(fact, report.Time, nextChange)
			}
		})
	}
}
