// Package guarded is the reference tracer: it returns a path only if the latest observations of all rows that the path
// needs are consistent. docs/findings.md gives the reason for each guard. It shares no code with the checker.
package guarded

import (
	_ "embed"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/store"
)

//go:embed walk.sql
var walkSQL string

// Algorithm is the guarded tracer.
var Algorithm = store.Algorithm{Name: "guarded", NewIngest: newIngest, WalkSQL: walkSQL}

// ingester stores both sources on one timeline per key, where an observation is valid from its timestamp until the next
// observation. So the arrival order does not matter: a late report is inserted into the past.
//
// Most observations repeat the current row. They get no row of their own, which keeps the walk's joins small. Their
// timestamps are kept in repeatTimes, because a late report is valid only until the next of them.
type ingester struct {
	rows        *store.Rows
	repeatTimes map[rowID]store.TimeSet // excludes complete dumps of all tables, which recordDump tracks
	// tableDumpTimes has the timestamps of the complete dumps that cover only some tables.
	tableDumpTimes map[tableID]store.TimeSet
}

type tableID struct {
	switchName string
	table      events.Table
}

type rowID struct {
	switchName string
	key        events.Key
}

func newIngest(rows *store.Rows) func(*events.Report) {
	in := &ingester{rows: rows, repeatTimes: map[rowID]store.TimeSet{}, tableDumpTimes: map[tableID]store.TimeSet{}}
	return func(report *events.Report) {
		nextDumps := in.recordTableDumps(report, in.recordDump(report))
		rows.GetPartition(report.Switch, "rows").VisitTimelines(report, func(timeline *store.Timeline, fact *events.Fact) {
			in.applyObservation(report, fact, timeline, nextDumps[timeline.Table()])
		})
	}
}

// dumpMarker holds the row that represents a complete dump of all tables, from its timestamp until the next one: the port
// row with an empty name.
var dumpMarker = events.Report{Facts: []events.Fact{{Table: events.PortTable}}}

// recordDump stores a marker if report is a complete dump of all tables. For any report, it returns the timestamp of the
// switch's next such dump, or store.Forever. That dump is an observation of every key, including keys first seen after it
// arrived.
func (in *ingester) recordDump(report *events.Report) (nextDump events.Time) {
	in.rows.GetPartition(report.Switch, "dumps").VisitTimelines(&dumpMarker, func(timeline *store.Timeline, marker *events.Fact) {
		if dump := timeline.RowAt(report.Time); dump != nil && !isFullDump(report) {
			nextDump = dump.To
			return
		}
		nextDump = timeline.CloseRow(report.Time)
		if isFullDump(report) {
			timeline.InsertRow(marker, report.Time, nextDump)
		}
	})
	return nextDump
}

func isFullDump(report *events.Report) bool {
	return report.Complete && report.Tables == events.AllTables
}

// recordTableDumps stores the timestamp of report if it is a complete dump of only some tables. For any report, it returns
// the timestamp of the switch's next dump of each table, which is nextFullDump at the latest.
func (in *ingester) recordTableDumps(report *events.Report, nextFullDump events.Time) (nextDumps [events.TableCount]events.Time) {
	for table := range events.TableCount {
		id := tableID{report.Switch, table}
		dumpTimes := in.tableDumpTimes[id]
		nextDumps[table] = min(nextFullDump, dumpTimes.FindNext(report.Time))
		if report.IsCompleteFor(table) && !isFullDump(report) {
			dumpTimes.Add(report.Time)
			in.tableDumpTimes[id] = dumpTimes
		}
	}
	return nextDumps
}

// applyObservation applies fact, which is report's value for the key of timeline. A nil fact means that report is a
// complete dump that omits the key.
func (in *ingester) applyObservation(report *events.Report, fact *events.Fact, timeline *store.Timeline, nextDump events.Time) {
	nextObservation := nextDump
	var previous *events.Fact
	if row := timeline.RowAt(report.Time); row != nil {
		previous = row.Fact
		isRepeat := fact != nil && *fact == *previous
		if isRepeat && isFullDump(report) {
			return
		}
		id := rowID{report.Switch, previous.Key()}
		repeatTimes := in.repeatTimes[id]
		if isRepeat && fact.Table != events.MACTable { // a repeated MAC gets a row, because the walk compares their timestamps
			repeatTimes.Add(report.Time)
			in.repeatTimes[id] = repeatTimes
			return
		}
		nextObservation = min(nextObservation, repeatTimes.FindNext(report.Time))
	}
	nextChange := timeline.CloseRow(report.Time)
	// A delete is stored as a tombstone, so that a late report cannot restore the row.
	if fact != nil {
		timeline.InsertRow(fact, report.Time, min(nextChange, nextObservation))
	}
	if previous != nil && nextObservation < nextChange {
		timeline.InsertRow(previous, nextObservation, nextChange)
	}
}
