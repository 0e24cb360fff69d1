package invariants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// These bound the notes of a failure in a long history.
const (
	maxRecentReports = 4 // of each switch
	maxClockNotes    = 4
)

// listRecentReports returns the last reports of s to arrive, the latest first. s may be nil.
func (s *switchReports) listRecentReports() (reports []*report) {
	if s == nil {
		return nil
	}
	for r := s.last; r != nil && len(reports) < maxRecentReports; r = r.previous {
		reports = append(reports, r)
	}
	return reports
}

// sortByArrival sorts reports in place, and removes duplicates.
func sortByArrival(reports []*report) []*report {
	slices.SortFunc(reports, func(a, b *report) int { return cmp.Compare(a.sequence, b.sequence) })
	return slices.Compact(reports)
}

// listRelevantReports returns the cited reports and the recent ones of each switch with a selected row, by arrival.
func (w *noteWriter) listRelevantReports() (reports []*report) {
	for _, o := range w.cited {
		reports = append(reports, o.report)
	}
	for _, r := range w.rows {
		reports = append(reports, w.index.switches[r.switchName].listRecentReports()...)
	}
	return sortByArrival(reports)
}

// addReportNotes states what each of reports says about the selected rows, and then the query, unless that would only
// repeat the other lines.
func (w *noteWriter) addReportNotes(reports []*report) {
	if !slices.ContainsFunc(reports, w.needsNote) {
		return
	}
	for _, r := range reports {
		name := r.describeName()
		if r.received != r.timestamps[deviceClock] {
			name += ", received at " + r.received.FormatInstant() + ","
		}
		w.addNote("report", name+" "+w.describeContent(r))
	}
	q := w.result.Question
	text := "asked at " + q.Now.FormatInstant()
	if q.AsOf != q.Now {
		text += " about " + q.AsOf.FormatInstant()
	}
	w.addNote("query", fmt.Sprintf("%s, in VLAN %d", text, q.VLAN))
}

// needsNote reports whether r is anything but a complete dump of every table, received when it is dated, whose selected
// rows are all cited values.
func (w *noteWriter) needsNote(r *report) bool {
	isUncited := func(selected rowKey) bool {
		if selected.switchName != r.origin.switchName {
			return false
		}
		o := r.observe(selected.key)
		return o.isDelete() && !w.isOptionalRow(selected) || !o.isDelete() && !slices.Contains(w.cited, o)
	}
	return !r.complete || r.tables != events.AllTables || r.received != r.timestamps[deviceClock] || slices.ContainsFunc(w.rows, isUncited)
}

// findCitedIndex returns the index in w.cited of an observation of selected, or -1.
func (w *noteWriter) findCitedIndex(selected rowKey) int {
	return slices.IndexFunc(w.cited, func(o observation) bool { return o.getRowKey() == selected })
}

// isOptionalRow reports whether the absence of selected says nothing about the failure. That holds for any row but a
// mac row, a cited row and the first, which is that of the claim.
func (w *noteWriter) isOptionalRow(selected rowKey) bool {
	return selected.key.Table != events.MACTable && selected != w.rows[0] && w.findCitedIndex(selected) < 0
}

// describeContent formats what r says about the selected rows. It only counts the values that "needed" notes have.
func (w *noteWriter) describeContent(r *report) string {
	var values, deleted, omitted, unobserved []string
	neededCount := 0
	for _, selected := range w.rows {
		if selected.switchName != r.origin.switchName {
			continue
		}
		citedIndex := w.findCitedIndex(selected)
		isNeeded := citedIndex >= 0 && w.result.Violation == nil
		_, hasRow := r.origin.searchFacts(r.facts, selected.key)
		isObserved := hasRow || r.complete && r.tables.Contains(selected.key.Table)
		switch o := r.observe(selected.key); {
		case !isObserved && isNeeded && r.sequence > w.cited[citedIndex].sequence:
			unobserved = append(unobserved, w.describeKey(selected))
		case !isObserved || !hasRow && w.isOptionalRow(selected):
		case isNeeded && o.fact == w.cited[citedIndex].fact:
			neededCount++
		case !hasRow:
			omitted = append(omitted, w.describeKey(selected))
		case o.isDelete():
			deleted = append(deleted, w.describeKey(selected))
		default:
			values = append(values, "says that "+w.describeObservation(o))
		}
	}
	statements := appendList(appendList(values, "deletes ", deleted), "is complete, and omits ", omitted)
	if neededCount > 0 {
		statements = append(statements, fmt.Sprintf("has %d of the needed rows", neededCount))
	}
	if len(statements) == 0 {
		return "says nothing about these rows"
	}
	statements = appendList(statements, "neither has nor deletes ", unobserved)
	if r.timestamps[deviceClock] > w.asOf {
		statements = append(statements, "is dated after the time that the query asks about")
	}
	return strings.Join(statements, "; ")
}

// appendList appends prefix and items to statements as one statement, unless items is empty.
func appendList(statements []string, prefix string, items []string) []string {
	if len(items) == 0 {
		return statements
	}
	return append(statements, prefix+strings.Join(items, ", "))
}

// addClockNotes gives both times of each report that is not dated when it was made. It takes those among reports or, if
// there is none, among the recent reports of the switches on either path. A fault has no path, so all switches count.
func (w *noteWriter) addClockNotes(reports []*report) {
	if !w.index.clocksDiffer[deviceClock] {
		return
	}
	hasTrueDate := func(r *report) bool { return r.timestamps[deviceClock] == r.timestamps[trueClock] }
	if allMatch(reports, hasTrueDate) {
		reports = nil
		for _, s := range w.index.switchList {
			if w.result.Answer.Fault != "" || hasSwitch(w.hops, s.name) || hasSwitch(w.result.Truth, s.name) {
				reports = append(reports, s.listRecentReports()...)
			}
		}
	}
	reports = slices.DeleteFunc(sortByArrival(reports), hasTrueDate)
	for _, r := range reports[max(0, len(reports)-maxClockNotes):] {
		w.addNote("clock", fmt.Sprintf("%s was made at %s: %s", r.describeName(), r.timestamps[trueClock].FormatInstant(), r.describeClock()))
	}
}

// describeName identifies r by its switch, its type and its date.
func (r *report) describeName() string {
	header := events.Report{Source: r.origin.source, Complete: r.complete, Heartbeat: r.heartbeat, Tables: r.tables}
	return fmt.Sprintf("%s's %s dated %s", events.Quote(r.origin.switchName), header.DescribeKind(), r.timestamps[deviceClock].FormatInstant())
}

// describeClock states why the date of r is not its true time.
func (r *report) describeClock() string {
	switchName := events.Quote(r.origin.switchName)
	switch offset := r.timestamps[deviceClock] - r.timestamps[trueClock]; {
	case r.backdated:
		return fmt.Sprintf("it is backdated to the last change of %s's tables, by %s's clock", switchName, switchName)
	case offset > 0:
		return fmt.Sprintf("%s's clock is %v ahead", switchName, offset)
	default:
		return fmt.Sprintf("%s's clock is %v behind", switchName, -offset)
	}
}
