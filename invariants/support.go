package invariants

import (
	"math"
	"slices"
)

// maxScanDepth is the number of reports at the end of a list that a lookup examines before it uses a supportList or a
// tieSummary.
const maxScanDepth = 16

// supportList holds the reports of one reportList that support one row. It is built on demand, for the few rows whose
// last support is old or absent.
type supportList struct {
	reportList
	scannedCount int // the number of reports of the source list that have been examined, in order of arrival
}

type supportKey struct {
	source *reportList
	row    row
}

// findSupport returns a recent observation that supports one of rows, of which there are at most two: of those nearest
// to the end of their lists, the newest. It scans all lists backwards in lockstep, so a stale observation at the end of
// one list is found at once, however long the others are.
func (v view) findSupport(rows ...row) (newest observation, found bool) {
	var lists [2][4][]*report
	for i, r := range rows {
		lists[i] = v.listReports(r.switchName, r.fact.Key())
	}
	hasMore := true
	for depth := 1; hasMore && !found; depth++ {
		if depth > maxScanDepth {
			depth = v.findSupportDepth(rows)
		}
		hasMore = false
		for i, r := range rows {
			for _, list := range lists[i] {
				if depth > len(list) {
					continue
				}
				hasMore = true
				o := list[len(list)-depth].observe(r.fact.Key())
				if o.supports(r) && (!found || o.timestamps[v.clock] > newest.timestamps[v.clock]) {
					newest = o
					found = true
				}
			}
		}
	}
	return newest, found
}

// findSupportDepth returns the least position, counted from 1 at the end of its list, of a report that supports one of
// rows. It returns math.MaxInt32 if there is none.
func (v view) findSupportDepth(rows []row) int {
	depth := math.MaxInt32
	for _, r := range rows {
		for _, list := range v.index.getReportLists(r.switchName, r.fact.Key()) {
			if list == nil {
				continue
			}
			if supporting := v.index.updateSupportList(list, r).listUntil(v.clock, v.asOf); len(supporting) > 0 {
				reports := list.listUntil(v.clock, v.asOf)
				position, _ := slices.BinarySearchFunc(reports, supporting[len(supporting)-1], v.clock.compareReports)
				depth = min(depth, len(reports)-position)
			}
		}
	}
	return depth
}

// updateSupportList returns the reports of source that support r. It examines only those that arrived since its last call.
func (x *ReportIndex) updateSupportList(source *reportList, r row) *supportList {
	key := supportKey{source, r}
	list := x.supportLists[key]
	if list == nil {
		list = new(supportList)
		x.supportLists[key] = list
	}
	for _, candidate := range source.byArrival[list.scannedCount:] {
		if candidate.observe(r.fact.Key()).supports(r) {
			list.append(candidate)
		}
	}
	list.scannedCount = len(source.byArrival)
	return list
}
