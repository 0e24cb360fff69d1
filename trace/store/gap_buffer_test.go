package store

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGapBufferMatchesASlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var buffer gapBuffer[int]
	var expected []int
	for edit := range 500 {
		index := random.IntN(len(expected) + 1)
		if index < len(expected) && random.IntN(3) == 0 {
			buffer.remove(index)
			expected = slices.Delete(expected, index, index+1)
		} else {
			buffer.insert(index, edit)
			expected = slices.Insert(expected, index, edit)
		}
		actual := make([]int, buffer.size())
		for i := range actual {
			actual[i] = *buffer.at(i)
		}
		if !slices.Equal(actual, expected) {
			t.Fatalf("after edit %d the buffer is %v, expected %v", edit, actual, expected)
		}
	}
}
