package gnmi

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// row is a fact and what its encoding depends on.
type row struct {
	fact    events.Fact
	profile events.DeviceProfile
	isLAG   bool // fact is the port row of a LAG
}

// change is the content of one notification about a row.
type change struct {
	time     events.Time
	current  row
	previous *row // nil unless the switch had a different row with that key
}

// marker is the value of the leaf at MarkerPath.
type marker struct {
	number    int64
	timestamp int64
}

// batch is an immutable list of notifications, in this order: the system's names, the changes, the marker.
// Each subscriber renders it in its own goroutine.
type batch struct {
	isDump  bool // the batch has the system's names and every row
	time    events.Time
	profile events.DeviceProfile
	changes []change
	marker  *marker
}

// state is the result of applying a switch's reports in order of arrival.
type state struct {
	rows     map[events.Key]change // the last update of each row
	lagNames map[string]bool       // every port that a lag row has named as its bundle
	time     events.Time           // of the last report
	profile  events.DeviceProfile  // of the last report
	marker   *marker
	isSet    bool // there has been a report
}

func newState() *state {
	return &state{rows: map[events.Key]change{}, lagNames: map[string]bool{}}
}

// applyReport updates s, and returns a change for each fact of report, and a deletion for each row that report omits
// from a table for which it is complete. With skipUnchanged it leaves out the rows that s already had.
func (s *state) applyReport(report *events.Report, skipUnchanged bool) *batch {
	s.isSet = true
	s.time = report.Time
	s.profile = report.Transport.Profile
	for i := range report.Facts {
		if fact := &report.Facts[i]; fact.Bundle != "" {
			s.lagNames[fact.Bundle] = true
		}
	}
	result := &batch{}
	for _, fact := range slices.Concat(s.listOmittedRows(report), report.Facts) {
		key := fact.Key()
		update := change{time: report.Time, current: row{fact, s.profile, fact.Table == events.PortTable && s.lagNames[fact.Port]}}
		stored, exists := s.rows[key]
		if fact.Deleted {
			delete(s.rows, key)
		} else {
			s.rows[key] = update
		}
		isUnchanged := exists && stored.current == update.current
		if isUnchanged && skipUnchanged {
			continue
		}
		if exists && !isUnchanged {
			update.previous = &stored.current
		}
		result.changes = append(result.changes, update)
	}
	return result
}

// listOmittedRows returns the deletion of each row of s that report shows to be gone by omitting it, in key order.
func (s *state) listOmittedRows(report *events.Report) []events.Fact {
	if !report.Complete {
		return nil
	}
	var deletions []events.Fact
	for key := range s.rows {
		_, isListed := events.SearchFacts(report.Facts, key)
		if !isListed && report.IsCompleteFor(key.Table) {
			deletions = append(deletions, key.Delete())
		}
	}
	slices.SortFunc(deletions, events.CompareFacts)
	return deletions
}

// setMarker sets the marker. Its timestamp increases even if the device's clock does not, so that a collector that
// discards stale updates keeps it.
func (s *state) setMarker(number int64) *batch {
	timestamp := getTimestamp(s.time)
	if s.marker != nil {
		timestamp = max(timestamp, s.marker.timestamp+markerIntervalNanos)
	}
	s.marker = &marker{number, timestamp}
	return &batch{marker: s.marker}
}

// markerIntervalNanos is the resolution of a Postgres timestamp.
const markerIntervalNanos = 1000

// createDump returns every current value. Each row has the time of the report that last listed it.
func (s *state) createDump() *batch {
	changes := slices.SortedFunc(maps.Values(s.rows), func(a, b change) int { return a.current.fact.Key().Compare(b.current.fact.Key()) })
	return &batch{isDump: true, time: s.time, profile: s.profile, changes: changes, marker: s.marker}
}

// renderBatch yields the messages of b in order.
func (r *renderer) renderBatch(b *batch) iter.Seq[message] {
	return func(yield func(message) bool) {
		if b.isDump && !yield(r.renderSystem(b.time, b.profile)) {
			return
		}
		for i := range b.changes {
			if !yield(r.renderChange(&b.changes[i])) {
				return
			}
		}
		if b.marker != nil {
			markerLeaf := leaf{markerElements, strconv.FormatInt(b.marker.number, 10)}
			yield(message{timestamp: b.marker.timestamp, updates: []leaf{markerLeaf}})
		}
	}
}
