package invariants

import (
	"cmp"
	"slices"
	"sort"

	"github.com/falsepath/falsepath/events"
)

// clock is a rule that assigns a timestamp to a report. A tracer may use any of them, so an answer fails only if it
// is wrong under every clock.
type clock int

const (
	deviceClock  clock = iota // the timestamp that the device wrote
	trueClock                 // the true time of the report
	clampedClock              // the earlier of the device time and the arrival time
	clockCount
)

// compareReports orders reports by timestamp under c, and then by arrival.
func (c clock) compareReports(a, b *report) int {
	return cmp.Or(cmp.Compare(a.timestamps[c], b.timestamps[c]), cmp.Compare(a.sequence, b.sequence))
}

// reportList is a list of reports that can be read in timestamp order under each clock. Appending takes constant time
// in any order of timestamps, because sorting is deferred to the next read.
type reportList struct {
	byArrival []*report
	// byClock has a sorted copy of a prefix of byArrival. It is nil for a clock under which byArrival is sorted.
	byClock [clockCount]*[]*report
}

// append adds r, which must have arrived after every report of l.
func (l *reportList) append(r *report) {
	if count := len(l.byArrival); count > 0 {
		for c, previous := range l.byArrival[count-1].timestamps {
			if r.timestamps[c] < previous && l.byClock[c] == nil {
				l.byClock[c] = new(slices.Clone(l.byArrival))
			}
		}
	}
	l.byArrival = append(l.byArrival, r)
}

// listUntil returns the reports whose timestamps under c are at most maxTime, sorted by timestamp and then by arrival.
func (l *reportList) listUntil(c clock, maxTime events.Time) []*report {
	reports := l.byArrival
	if sorted := l.byClock[c]; sorted != nil {
		if len(*sorted) < len(reports) {
			*sorted = mergeReports(*sorted, reports[len(*sorted):], c)
		}
		reports = *sorted
	}
	return reports[:countUntil(reports, c, maxTime)]
}

// mergeReports inserts laterArrivals into sorted, which is sorted by c, and moves each element of sorted at most once.
func mergeReports(sorted, laterArrivals []*report, c clock) []*report {
	pending := slices.Clone(laterArrivals)
	slices.SortFunc(pending, c.compareReports)
	end := len(sorted)
	sorted = append(sorted, pending...)
	for i, r := range slices.Backward(pending) {
		start := countUntil(sorted[:end], c, r.timestamps[c])
		copy(sorted[start+i+1:], sorted[start:end])
		sorted[start+i] = r
		end = start
	}
	return sorted
}

// countUntil returns the number of reports, which are sorted by c, whose timestamps are at most maxTime.
func countUntil(reports []*report, c clock, maxTime events.Time) int {
	if count := len(reports); count == 0 || reports[count-1].timestamps[c] <= maxTime {
		return count
	}
	return sort.Search(len(reports), func(i int) bool { return reports[i].timestamps[c] > maxTime })
}
