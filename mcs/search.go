package mcs

import (
	"iter"
	"math"
	"slices"

	"github.com/falsepath/falsepath/dag"
)

// FindFailingFunc returns the index of the first of masks that still fails, or -1. A mask marks the items to keep. A
// mask matters only if all earlier ones pass, so an implementation may test several concurrently.
type FindFailingFunc func(masks iter.Seq[[]bool]) (int, error)

// Search finds a small failing subsequence of the items of graph, using only their dependencies. On entry, required
// marks the items that must be kept; on return, it marks the result.
//
// It decides the items from last to first. It deletes the largest chunk that has a 50% chance of keeping the failure,
// and if the failure is lost, it bisects the chunk to find the required item. The ancestors of a required item are kept
// without a test, so every mask is closed under dependencies.
func Search(graph dag.Graph, required []bool, findFailing FindFailingFunc) error {
	s := searchState{graph: graph, required: required}
	for i := range required {
		s.undecided = append(s.undecided, i)
	}
	s.requireAncestors()
	for len(s.undecided) > 0 {
		if err := s.deleteNextChunk(findFailing); err != nil {
			return err
		}
	}
	return nil
}

type searchState struct {
	graph     dag.Graph
	required  []bool
	undecided []int // the items that are neither required nor deleted, ascending

	bisectLength  int // if not 0, one of the last bisectLength undecided items is required
	requiredCount int // the number of items that a test has shown to be required
	decidedCount  int // the number of items that a test has shown to be required or deletable
	lastChunkSize int // the size of the last chunk deleted at the first attempt since a required item was found
}

// requireAncestors marks the ancestors of the required items as required, and removes them all from undecided.
func (s *searchState) requireAncestors() {
	s.graph.MarkAncestors(s.required)
	s.undecided = slices.DeleteFunc(s.undecided, func(i int) bool { return s.required[i] })
}

// chooseChunkSize returns the number of items to try to delete. Outside a bisection, this is the median distance to the
// next required item, estimated from the density of required items so far.
func (s *searchState) chooseChunkSize() int {
	switch {
	case s.bisectLength > 0:
		return s.bisectLength / 2
	case s.requiredCount == 0:
		return (len(s.undecided) + 1) / 2
	}
	median := float64(s.decidedCount) * (math.Exp2(1/float64(s.requiredCount)) - 1)
	return min(len(s.undecided), max(1, int(median), 2*s.lastChunkSize))
}

// deleteNextChunk halves the chunk size until deleting that many trailing undecided items keeps the failure. If no size
// does, the last undecided item is required.
func (s *searchState) deleteNextChunk(findFailing FindFailingFunc) error {
	chunkSize := s.chooseChunkSize()
	failingIndex, err := findFailing(func(yield func([]bool) bool) {
		for size := chunkSize; size > 0; size /= 2 {
			if !yield(s.maskWithoutLast(size)) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	if failingIndex < 0 {
		s.requireLastUndecided()
		return nil
	}
	deletedCount := chunkSize >> failingIndex
	s.undecided = s.undecided[:len(s.undecided)-deletedCount]
	s.decidedCount += deletedCount
	switch {
	case failingIndex > 0:
		s.bisectLength = chunkSize>>(failingIndex-1) - deletedCount
	case s.bisectLength > 0:
		s.bisectLength -= deletedCount
	default:
		s.lastChunkSize = deletedCount
	}
	return nil
}

func (s *searchState) requireLastUndecided() {
	s.required[s.undecided[len(s.undecided)-1]] = true
	s.requiredCount++
	s.decidedCount++
	s.bisectLength = 0
	s.lastChunkSize = 0
	s.requireAncestors()
}

// maskWithoutLast marks the required items, and all undecided items except the last count.
func (s *searchState) maskWithoutLast(count int) []bool {
	keep := slices.Clone(s.required)
	for _, i := range s.undecided[:len(s.undecided)-count] {
		keep[i] = true
	}
	return keep
}
