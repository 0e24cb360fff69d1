package store

import (
	"slices"
	"sort"

	"github.com/falsepath/falsepath/events"
)

// Partition is a set of timelines of one switch, with at most one for each key.
type Partition struct {
	owner      *Rows
	switchName string
	// timelines[:sortedCount] is in key order. The rest is in order of creation, until a complete report, which must
	// visit every timeline anyway, merges it in.
	timelines       []Timeline
	sortedCount     int
	unsortedIndexes map[events.Key]int
}

// VisitTimelines calls visit with each fact of report and its timeline. It also calls visit with a nil fact for each
// timeline that report omits from a table for which it is complete.
func (p *Partition) VisitTimelines(report *events.Report, visit func(*Timeline, *events.Fact)) {
	if len(p.timelines) == 0 {
		p.createInitialTimelines(report.Facts)
		for i := range report.Facts {
			visit(&p.timelines[i], &report.Facts[i])
		}
		return
	}
	if !report.Complete {
		p.visitFacts(report.Facts, visit)
		return
	}
	p.visitFacts(report.Facts, func(*Timeline, *events.Fact) {}) // creates the missing timelines
	p.mergeUnsorted()
	facts := report.Facts
	for i := range p.timelines {
		timeline := &p.timelines[i]
		isOmitted := true
		for ; len(facts) > 0 && facts[0].Key() == timeline.key; facts = facts[1:] {
			isOmitted = false
			visit(timeline, &facts[0])
		}
		if isOmitted && report.IsCompleteFor(timeline.key.Table) {
			visit(timeline, nil)
		}
	}
}

// visitFacts calls visit with each of facts and its timeline, which it creates if necessary.
func (p *Partition) visitFacts(facts []events.Fact, visit func(*Timeline, *events.Fact)) {
	cursor := 0
	for i := range facts {
		key := facts[i].Key()
		index, found := p.findSorted(cursor, key)
		cursor = index
		if found {
			cursor++
		} else {
			index = p.getOrCreateUnsorted(key)
		}
		visit(&p.timelines[index], &facts[i])
	}
}

// findSorted returns the index of key among the sorted timelines, or its insertion point. It checks expectedIndex before
// the binary search, because the facts of a dump nearly always match the timelines one to one.
func (p *Partition) findSorted(expectedIndex int, key events.Key) (index int, found bool) {
	if expectedIndex < p.sortedCount && p.timelines[expectedIndex].key == key {
		return expectedIndex, true
	}
	return sort.Find(p.sortedCount, func(i int) int { return key.Compare(p.timelines[i].key) })
}

// getOrCreateUnsorted returns the index of the timeline of key, which is not among the sorted ones.
func (p *Partition) getOrCreateUnsorted(key events.Key) int {
	if index, found := p.unsortedIndexes[key]; found {
		return index
	}
	if p.unsortedIndexes == nil {
		p.unsortedIndexes = map[events.Key]int{}
	}
	p.unsortedIndexes[key] = len(p.timelines)
	p.timelines = append(p.timelines, Timeline{key: key, partition: p})
	p.owner.timelineCount++
	return len(p.timelines) - 1
}

// mergeUnsorted puts all timelines in key order.
func (p *Partition) mergeUnsorted() {
	added := slices.Clone(p.timelines[p.sortedCount:])
	slices.SortFunc(added, func(a, b Timeline) int { return a.key.Compare(b.key) })
	for i := range slices.Backward(added) {
		index, _ := p.findSorted(0, added[i].key)
		copy(p.timelines[index+i+1:], p.timelines[index:p.sortedCount])
		p.timelines[index+i] = added[i]
		p.sortedCount = index
	}
	p.sortedCount = len(p.timelines)
	p.unsortedIndexes = nil
}

// createInitialTimelines fills an empty partition. One allocation holds the first row of every timeline.
func (p *Partition) createInitialTimelines(facts []events.Fact) {
	firstRows := make([]Row, len(facts))
	p.timelines = make([]Timeline, len(facts))
	for i := range facts {
		p.timelines[i] = Timeline{rows: gapBuffer[Row]{items: firstRows[i : i+1], gapSize: 1}, key: facts[i].Key(), partition: p}
	}
	p.sortedCount = len(facts)
	p.owner.timelineCount += len(facts)
}
