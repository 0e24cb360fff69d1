package telemetry

import (
	"cmp"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// SuzieQ's timestamp is the time of a row's last change, and it stores no poll that changes nothing. This file restores
// such polls, so that a stable row does not age out.

const (
	// minRepeatInterval is below the 300 s for which a row is fresh by default.
	minRepeatInterval = 240 * events.Second
	// maxRepeatedFacts bounds the periodic polls. Their interval grows if the export is too long or large for it.
	maxRepeatedFacts = 200_000
)

// repeatStableRows adds polls that repeat the current rows of batches, which are SuzieQ's: periodically, at the last
// timestamp, and at Options.QueryTime.
func (r *Reader) repeatStableRows(batches []*batch) {
	if len(batches) == 0 {
		return
	}
	batches = slices.SortedStableFunc(slices.Values(batches), func(a, b *batch) int { return cmp.Compare(a.time, b.time) })
	rowsBySwitch := map[string]map[events.Key][]batchEntry{} // an lldp key has several rows on a shared segment
	for _, pollTime := range r.listRepeatTimes(batches) {
		for ; len(batches) > 0 && batches[0].time <= pollTime; batches = batches[1:] {
			b := batches[0]
			if rowsBySwitch[b.switchName] == nil {
				rowsBySwitch[b.switchName] = map[events.Key][]batchEntry{}
			}
			updateRows(rowsBySwitch[b.switchName], b.entries)
		}
		for _, switchName := range slices.Sorted(maps.Keys(rowsBySwitch)) {
			for _, entries := range rowsBySwitch[switchName] {
				for _, entry := range entries {
					if entry.received < pollTime && !entry.fact.Deleted {
						entry.received = pollTime
						r.addEntry(batchKey{switchName: switchName, source: events.Polled, time: pollTime}, entry)
					}
				}
			}
		}
	}
}

// updateRows replaces the entries of each key in rows by those that entries, which have one time, has for it.
func updateRows(rows map[events.Key][]batchEntry, entries []batchEntry) {
	for _, entry := range entries {
		key := entry.fact.Key()
		if previous := rows[key]; key.Table != events.LLDPTable || len(previous) > 0 && previous[0].received < entry.received {
			rows[key] = nil
		}
		rows[key] = append(rows[key], entry)
	}
}

// listRepeatTimes returns the times of the added polls in ascending order. batches is sorted by time.
func (r *Reader) listRepeatTimes(batches []*batch) (times []events.Time) {
	factCount := 0
	for _, b := range batches {
		factCount += len(b.entries)
	}
	first, last := batches[0].time, batches[len(batches)-1].time
	interval := max(minRepeatInterval, (last-first)/events.Time(max(1, maxRepeatedFacts/factCount)))
	for pollTime := last; pollTime >= first+minRepeatInterval; pollTime -= interval {
		times = append(times, pollTime)
	}
	// The export says nothing about the time after its last change, but the user who asks about it took the export later.
	if at := r.options.QueryTime; at != nil && *at >= first+minRepeatInterval {
		times = append(times, *at)
	}
	slices.Sort(times)
	return slices.Compact(times)
}
