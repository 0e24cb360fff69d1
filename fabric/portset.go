package fabric

import (
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// portSet is a growing set of the ports of one switch, ordered by name. Adding n ports takes O(n log n) time in any order.
type portSet struct {
	sorted []namedPort
	// pending holds, by name, the ports whose insertion would have shifted more than maxShiftCount entries of sorted.
	pending map[string]int32
	// usedNumberCount is a count such that the ports named 1 to usedNumberCount are all in the set.
	usedNumberCount int
}

type namedPort struct {
	name  string
	index int32 // into Network.ports
}

const maxShiftCount = 64

// search returns the position that name has, or would have, in s.sorted.
func (s *portSet) search(name string) (position int, found bool) {
	low, high := 0, len(s.sorted)
	for low < high {
		middle := (low + high) / 2
		switch order := events.ComparePorts(s.sorted[middle].name, name); {
		case order == 0:
			return middle, true
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}

// find returns the index of the port with the given name, or none.
func (s *portSet) find(name string) int32 {
	if position, found := s.search(name); found {
		return s.sorted[position].index
	}
	if index, found := s.pending[name]; found {
		return index
	}
	return none
}

// add adds p, which must not be in s.
func (s *portSet) add(p namedPort) {
	if position, _ := s.search(p.name); len(s.sorted)-position <= maxShiftCount {
		s.sorted = slices.Insert(s.sorted, position, p)
		return
	}
	if s.pending == nil {
		s.pending = map[string]int32{}
	}
	s.pending[p.name] = p.index
}

// mergePending moves s.pending into s.sorted.
func (s *portSet) mergePending() {
	added := make([]namedPort, 0, len(s.pending))
	for name, index := range s.pending {
		added = append(added, namedPort{name, index})
	}
	slices.SortFunc(added, func(a, b namedPort) int { return events.ComparePorts(a.name, b.name) })
	merged := slices.Grow(s.sorted, len(added))[:len(s.sorted)+len(added)]
	for i, p := range slices.Backward(added) {
		position, _ := s.search(p.name)
		copy(merged[position+i+1:], s.sorted[position:])
		merged[position+i] = p
		s.sorted = s.sorted[:position]
	}
	s.sorted = merged
	s.pending = nil
}

// findUnusedNumber returns the lowest number, starting at 1, that is not the name of a port in s.
func (s *portSet) findUnusedNumber() int {
	for s.find(strconv.Itoa(s.usedNumberCount+1)) != none {
		s.usedNumberCount++
	}
	return s.usedNumberCount + 1
}

// listPorts returns the ports of s that exist in n, in port order. The caller must not modify or retain the slice.
func (n *Network) listPorts(s *portSet) []namedPort {
	if s.pending != nil {
		s.mergePending()
	}
	isLater := func(p namedPort) bool { return int(p.index) >= len(n.ports) }
	if n.isPast && slices.ContainsFunc(s.sorted, isLater) {
		return slices.DeleteFunc(slices.Clone(s.sorted), isLater)
	}
	return s.sorted
}
