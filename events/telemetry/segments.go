package telemetry

import (
	"maps"
	"math"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// markSharedSegments gives a neighbor index to the lldp rows of each port that has several neighbors in one poll or
// dump, and to those of its neighbors, which are on the same segment. Rows that have an index keep it.
func (r *Reader) markSharedSegments(names events.NameResolver) {
	indexes := r.findSegmentPorts(names)
	if len(indexes) == 0 {
		return
	}
	for b, fact := range r.listFacts() {
		near, far := getLinkEnds(names, b.switchName, fact)
		if byNeighbor := indexes[near]; byNeighbor != nil && isUnindexedLLDP(fact) && !fact.Deleted {
			if byNeighbor[far] == 0 {
				byNeighbor[far] = uint16(min(len(byNeighbor)+1, math.MaxUint16-1))
			}
			fact.NeighborIndex = byNeighbor[far]
		}
	}
	for _, b := range r.batches {
		for i := range b.entries { // a delete without an index deletes every neighbor of its port
			entry := b.entries[i]
			near, _ := getLinkEnds(names, b.switchName, &entry.fact)
			if !isUnindexedLLDP(&entry.fact) || !entry.fact.Deleted {
				continue
			}
			for index := range uint16(len(indexes[near])) {
				entry.fact.NeighborIndex = index + 1
				b.entries = append(b.entries, entry)
			}
		}
	}
	for _, port := range slices.SortedFunc(maps.Keys(indexes), compareEndpoints) {
		if len(indexes[port]) > 1 {
			r.addInference("%v is on a shared segment: it has %d LLDP neighbors", port, len(indexes[port]))
		}
	}
}

// findSegmentPorts returns an empty map for each port that is on a shared segment.
func (r *Reader) findSegmentPorts(names events.NameResolver) map[endpoint]map[endpoint]uint16 {
	segmentPorts := map[endpoint]map[endpoint]uint16{}
	for _, b := range r.batches {
		if b.source != events.Polled && b.entries[0].completeness != completeReport && !slices.Contains(r.options.Complete, b.source) {
			continue // a second neighbor in a stream update replaces the first
		}
		firstNeighbors := map[endpoint]endpoint{}
		for i := range b.entries {
			fact := &b.entries[i].fact
			if !isUnindexedLLDP(fact) || fact.Deleted {
				continue
			}
			near, far := getLinkEnds(names, b.switchName, fact)
			if first, found := firstNeighbors[near]; !found {
				firstNeighbors[near] = far
			} else if first != far {
				for _, port := range []endpoint{near, first, far} {
					segmentPorts[port] = map[endpoint]uint16{}
				}
			}
		}
	}
	return segmentPorts
}

func isUnindexedLLDP(fact *events.Fact) bool {
	return fact.Table == events.LLDPTable && fact.NeighborIndex == 0
}

// getLinkEnds returns the resolved port and neighbor of fact, a row of switchName.
func getLinkEnds(names events.NameResolver, switchName string, fact *events.Fact) (near, far endpoint) {
	resolved := names.ResolveFact(switchName, *fact)
	return endpoint{names.ResolveSwitch(switchName), resolved.Port}, endpoint{resolved.Neighbor, resolved.NeighborPort}
}
