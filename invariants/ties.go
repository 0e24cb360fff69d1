package invariants

import (
	"cmp"
	"math"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// tieSummary stands for the observations of one key in many reports with one timestamp, such as the heartbeats of a
// backdated stream. For each distinct fact it has the two that a verdict can depend on: the last to arrive, and the
// backdated one with the latest true time.
type tieSummary struct {
	observations []observation // in reverse order of arrival
	scannedCount int           // the number of reports that it covers
}

type tieKey struct {
	first *report // later arrivals with the same timestamp sort after it
	clock clock
	key   events.Key
}

// summarizeTies returns the tieSummary of key in ties, which are all reports of one list with one timestamp. It examines
// only those that arrived since its last call. The caller must not modify the result.
func (v view) summarizeTies(ties []*report, key events.Key) []observation {
	id := tieKey{ties[0], v.clock, key}
	summary := v.index.tieSummaries[id]
	observations := summary.observations
	for _, r := range ties[summary.scannedCount:] {
		added := r.observe(key)
		freshest := added
		for _, o := range observations {
			if o.fact == added.fact && compareBackdatedTimes(o, freshest) > 0 {
				freshest = o
			}
		}
		observations = slices.DeleteFunc(observations, func(o observation) bool { return o.fact == added.fact && o.report != freshest.report })
		observations = slices.Insert(observations, 0, added)
	}
	v.index.tieSummaries[id] = tieSummary{observations, len(ties)}
	return observations
}

// compareBackdatedTimes orders observations by their true times, with those that are not backdated first and equal.
func compareBackdatedTimes(a, b observation) int {
	getTime := func(o observation) events.Time {
		if !o.backdated {
			return math.MinInt64
		}
		return o.timestamps[trueClock]
	}
	return cmp.Compare(getTime(a), getTime(b))
}
