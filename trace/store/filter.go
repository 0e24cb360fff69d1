package store

import (
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// rowFilter selects the row versions that the questions of one segment can read, so that the size of a batch does not
// depend on the length of the history before it. It treats the end of a row's interval as inclusive, and leaves the
// exact comparison to the walk.
type rowFilter struct {
	queriedMACs map[events.MAC]bool
	asOfTimes   []events.Time // ascending
	// minAsOfTimes[i] is the earliest time that a question asks about after firstKnown+i reports or more.
	minAsOfTimes []events.Time
	firstKnown   int32 // the report count at the start of the segment
	// lastKnown is the report count at the latest question that has been recorded, or 0 before the first.
	lastKnown int32
}

// newRowFilter returns the filter for the questions among steps, which follow reportCount reports.
func newRowFilter(steps []trace.Step, reportCount int32) *rowFilter {
	filter := &rowFilter{queriedMACs: map[events.MAC]bool{}, firstKnown: reportCount}
	minAsOf := Forever
	for _, step := range slices.Backward(steps) {
		if step.Report != nil {
			filter.minAsOfTimes = append(filter.minAsOfTimes, minAsOf)
		}
		if question := step.Question; question != nil {
			filter.queriedMACs[question.Src] = true
			filter.queriedMACs[question.Dst] = true
			filter.asOfTimes = append(filter.asOfTimes, question.AsOf)
			minAsOf = min(minAsOf, question.AsOf)
		}
	}
	filter.minAsOfTimes = append(filter.minAsOfTimes, minAsOf)
	slices.Reverse(filter.minAsOfTimes)
	slices.Sort(filter.asOfTimes)
	return filter
}

// isKeyReadable reports false for the MAC key of a host that no question names.
func (f *rowFilter) isKeyReadable(key events.Key) bool {
	return key.Table != events.MACTable || f.queriedMACs[key.MAC]
}

// isVersionReadable reports whether a question that is already recorded may read the current version of row.
func (f *rowFilter) isVersionReadable(row *Row) bool {
	if !f.isKnownInTime(row) || !f.isKeyReadable(row.Fact.Key()) {
		return false
	}
	asOf, found := f.findLastAsOf(row.To)
	return found && asOf >= row.From
}

// isKnownInTime reports false if the current version of row was created after every recorded question, or if it ends
// before the time of every question that follows its creation.
func (f *rowFilter) isKnownInTime(row *Row) bool {
	return row.knownFrom <= f.lastKnown && f.minAsOfTimes[max(0, row.knownFrom-f.firstKnown)] <= row.To
}

// findReadableRow returns the greatest index, up to maxIndex, of a row of timeline that is valid at the time of a
// question and known in time. It returns -1 if there is none.
func (f *rowFilter) findReadableRow(timeline *Timeline, maxIndex int) int {
	for index := maxIndex; index >= 0; {
		row := timeline.rows.at(index)
		asOf, found := f.findLastAsOf(row.To)
		if !found {
			break
		}
		switch {
		case asOf < row.From:
			index = timeline.countRowsUpTo(asOf) - 1
		case f.isKnownInTime(row):
			return index
		default:
			index--
		}
	}
	return -1
}

// findLastAsOf returns the latest time, up to maxTime, that a question asks about.
func (f *rowFilter) findLastAsOf(maxTime events.Time) (asOf events.Time, found bool) {
	index, found := slices.BinarySearch(f.asOfTimes, maxTime)
	if found {
		return maxTime, true
	}
	if index == 0 {
		return 0, false
	}
	return f.asOfTimes[index-1], true
}
