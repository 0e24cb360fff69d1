package store

import (
	"sort"

	"github.com/falsepath/falsepath/events"
)

// gapBuffer is a sequence that keeps its unused capacity at the position of the last edit. An edit costs time in
// proportion to its distance from the previous one, so reports in descending order are as cheap as in ascending order.
// The zero value is empty.
type gapBuffer[T any] struct {
	items             []T
	gapStart, gapSize int32
}

func (b *gapBuffer[T]) size() int { return len(b.items) - int(b.gapSize) }

// at returns the address of the item at index, which is valid until the next edit.
func (b *gapBuffer[T]) at(index int) *T {
	if index >= int(b.gapStart) {
		index += int(b.gapSize)
	}
	return &b.items[index]
}

// insert adds item before the item at index, or at the end if index is the size.
func (b *gapBuffer[T]) insert(index int, item T) {
	if b.gapSize == 0 {
		grown := make([]T, len(b.items)+1+min(len(b.items), 64+len(b.items)/8)) // large buffers hold most of a long history
		b.gapStart = int32(copy(grown, b.items))
		b.gapSize = int32(len(grown) - len(b.items))
		b.items = grown
	}
	b.moveGap(int32(index))
	b.items[index] = item
	b.gapStart++
	b.gapSize--
}

func (b *gapBuffer[T]) remove(index int) {
	b.moveGap(int32(index))
	b.gapSize++
}

func (b *gapBuffer[T]) moveGap(index int32) {
	if index < b.gapStart {
		copy(b.items[index+b.gapSize:], b.items[index:b.gapStart])
	} else if index > b.gapStart {
		copy(b.items[b.gapStart:index], b.items[b.gapStart+b.gapSize:])
	}
	b.gapStart = index
}

// TimeSet is an ordered set of timestamps. The zero value is empty.
type TimeSet struct{ times gapBuffer[events.Time] }

// Add adds timestamp to the set.
func (s *TimeSet) Add(timestamp events.Time) {
	if count := s.countUpTo(timestamp); count == 0 || *s.times.at(count - 1) != timestamp {
		s.times.insert(count, timestamp)
	}
}

// FindNext returns the least element that is greater than timestamp, or Forever.
func (s TimeSet) FindNext(timestamp events.Time) events.Time {
	if count := s.countUpTo(timestamp); count < s.times.size() {
		return *s.times.at(count)
	}
	return Forever
}

// countUpTo returns the number of elements that are at most timestamp.
func (s *TimeSet) countUpTo(timestamp events.Time) int {
	return sort.Search(s.times.size(), func(i int) bool { return *s.times.at(i) > timestamp })
}
