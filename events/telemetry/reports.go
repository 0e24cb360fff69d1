package telemetry

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Report is an imported report.
type Report struct {
	events.Report
	TrueTime events.Time // when it was generated, which is at most Received
	fraction fraction    // of its first row
}

// fraction holds the nanoseconds that truncation to milliseconds removed from the receive time and the time of a row.
type fraction [2]int32

func (f fraction) compare(other fraction) int { return slices.Compare(f[:], other[:]) }

// batchKey holds the fields that all rows of one report share.
type batchKey struct {
	switchName  string
	reportLabel string
	source      events.Source
	time        events.Time
	clockError  events.Time // time minus the true time, if the row states that
	tables      events.TableSet
	heartbeat   bool
	backdated   bool
}

// batch holds the rows with one batchKey, in input order. It becomes one or more reports.
type batch struct {
	batchKey
	entries []batchEntry
}

// batchEntry holds the fields of a row that are not in its batchKey.
type batchEntry struct {
	fact         events.Fact
	isEmpty      bool // the row represents a report without facts
	completeness completeness
	received     events.Time
	fraction     fraction
	position     position
}

// completeness is the value of a row's optional complete field.
type completeness uint8

const (
	completenessUnset completeness = iota
	partialReport
	completeReport
)

// addEntry appends entry to the batch of key.
func (r *Reader) addEntry(key batchKey, entry batchEntry) {
	b := r.batchesByKey[key]
	if b == nil {
		b = &batch{batchKey: key}
		r.batchesByKey[key] = b
		r.batches = append(r.batches, b)
	}
	b.entries = append(b.entries, entry)
}

// assembleReports converts the batches to reports, sorted by receive time and then by their first rows.
func (r *Reader) assembleReports() ([]Report, error) {
	var reports []Report
	hasDump := map[batchKey]bool{}
	for _, b := range r.batches {
		isComplete, err := r.resolveCompleteness(b)
		if err != nil {
			return nil, err
		}
		if isComplete {
			dumpKey := batchKey{switchName: b.switchName, source: b.source, time: b.time, tables: b.tables}
			if hasDump[dumpKey] {
				r.addNote(b.entries[0].position, "complete dumps that replace another with the same switch, source and time: check their report column")
			}
			hasDump[dumpKey] = true
		}
		slices.SortStableFunc(b.entries, func(a, b batchEntry) int {
			return cmp.Or(cmp.Compare(a.received, b.received), a.fraction.compare(b.fraction))
		})
		for len(b.entries) > 0 {
			firstFraction := b.entries[0].fraction
			report, err := r.popReport(b, isComplete)
			if err != nil {
				return nil, err
			}
			reports = append(reports, Report{report, min(b.time-b.clockError, report.Received), firstFraction})
		}
		b.entries = nil // releases the backing array
	}
	slices.SortStableFunc(reports, func(a, b Report) int {
		return cmp.Or(cmp.Compare(a.Received, b.Received), a.fraction.compare(b.fraction))
	})
	return reports, nil
}

// resolveCompleteness reports whether b is a complete dump. The rows that set the complete field decide, and must
// agree. If none sets it, Options.Complete decides.
func (r *Reader) resolveCompleteness(b *batch) (bool, error) {
	var firstSet *batchEntry
	for i := range b.entries {
		switch entry := &b.entries[i]; {
		case entry.completeness == completenessUnset:
		case firstSet == nil:
			firstSet = entry
		case entry.completeness != firstSet.completeness:
			return false, fmt.Errorf("%v: the row disagrees with %v on whether their report is complete: if they are two reports, distinguish them in a report column",
				entry.position, firstSet.position)
		}
	}
	if firstSet != nil {
		return firstSet.completeness == completeReport, nil
	}
	first := &b.entries[0]
	isComplete := slices.Contains(r.options.Complete, b.source)
	isOtherTable := func(entry batchEntry) bool { return entry.fact.Table != first.fact.Table }
	switch {
	case !isComplete && b.source == events.Polled:
		r.addNote(first.position, "polls not marked complete, which do not delete the rows that they omit", Hint{Option: OptionComplete})
	case isComplete && b.tables == events.AllTables && !slices.ContainsFunc(b.entries, isOtherTable):
		r.addNote(first.position, "complete dumps of a single table, which imply that the switch's other tables are empty")
	}
	return isComplete, nil
}

// popReport removes the entries of one report from the front of b, which is sorted by receive time. A complete dump
// has all entries, and the receive time of its last fact. Any other report ends before the first entry that has a
// later receive time or a second value for a key.
func (r *Reader) popReport(b *batch, isComplete bool) (events.Report, error) {
	report := events.Report{
		Switch: b.switchName, Source: b.source, Complete: isComplete, Time: b.time, Received: b.entries[0].received,
		Tables: b.tables, Heartbeat: b.heartbeat, Backdated: b.backdated, Facts: []events.Fact{},
	}
	entriesByKey := map[events.Key]*batchEntry{}
entries:
	for ; len(b.entries) > 0 && (isComplete || b.entries[0].received == report.Received); b.entries = b.entries[1:] {
		entry := &b.entries[0]
		switch previous := entriesByKey[entry.fact.Key()]; {
		case entry.isEmpty:
		case previous == nil && len(entriesByKey) == MaxReportFacts:
			return report, fmt.Errorf("%v: the row's report has more than %d facts: export fewer VLANs", entry.position, MaxReportFacts)
		case previous == nil:
			entriesByKey[entry.fact.Key()] = entry
			report.Received = entry.received
		case previous.fact == entry.fact:
			r.skipRow(entry.position, "rows that duplicate another row of their report")
		case isComplete && entry.fact.Table == events.MACTable:
			r.skipRow(previous.position, "mac rows that a later row of the same dump replaces, as when a MAC moves during a walk")
			entriesByKey[entry.fact.Key()] = entry
			report.Received = entry.received
		case isComplete:
			return report, fmt.Errorf("%v: the row has %v, but %v has %v in the same complete dump: remove one, or distinguish the two dumps in a report column",
				entry.position, entry.fact, previous.position, previous.fact)
		default:
			r.addNote(entry.position, "rows with a second value for a key at the same time, each treated as the start of a later report")
			break entries
		}
	}
	for _, entry := range entriesByKey {
		report.Facts = append(report.Facts, entry.fact)
	}
	slices.SortFunc(report.Facts, events.CompareFacts)
	return report, nil
}
