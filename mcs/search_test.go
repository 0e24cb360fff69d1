package mcs

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/dag"
)

// runSearch runs Search with a failure that needs exactly requiredItems, and calls checkMask for each mask tested.
func runSearch(t *testing.T, graph dag.Graph, requiredItems []int, checkMask func(keep []bool)) (result []bool, testCount int) {
	result = make([]bool, len(graph))
	err := Search(graph, result, func(masks iter.Seq[[]bool]) (int, error) {
		index := 0
		for keep := range masks {
			testCount++
			checkMask(keep)
			if !slices.ContainsFunc(requiredItems, func(i int) bool { return !keep[i] }) {
				return index, nil
			}
			index++
		}
		return -1, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return result, testCount
}

func newMask(length int, items []int) []bool {
	mask := make([]bool, length)
	for _, i := range items {
		mask[i] = true
	}
	return mask
}

func TestSearchFindsRequiredItemsInNearOptimalTestCount(t *testing.T) {
	const runCount = 40
	random := rand.New(rand.NewPCG(3, 4))
	for _, n := range []int{10, 100, 1000, 10_000} {
		for _, k := range []int{1, 2, 3, 6, 10} {
			t.Run(fmt.Sprintf("%d_of_%d", k, n), func(t *testing.T) {
				bound := float64(2*k + 5)
				for i := range k {
					bound += math.Log2(float64(n-i) / float64(i+1))
				}
				totalTestCount := 0
				for range runCount {
					requiredItems := random.Perm(n)[:k]
					result, testCount := runSearch(t, make(dag.Graph, n), requiredItems, func([]bool) {})
					totalTestCount += testCount
					if !slices.Equal(result, newMask(n, requiredItems)) {
						t.Fatalf("the result is not exactly the items %v", requiredItems)
					}
				}
				if mean := float64(totalTestCount) / runCount; mean > bound {
					t.Errorf("mean test count = %.1f, expected at most log2 C(n,k) + 2k + 5 = %.1f", mean, bound)
				}
			})
		}
	}
}

func TestSearchKeepsAncestorsOfKeptItems(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 50 {
		graph := make(dag.Graph, 200)
		for i := 1; i < len(graph); i += 1 + random.IntN(2) {
			graph[i] = []int{random.IntN(i)}
		}
		requiredItems := random.Perm(len(graph))[:4]
		result, _ := runSearch(t, graph, requiredItems, func(keep []bool) {
			for i, parents := range graph {
				if keep[i] && len(parents) > 0 && !keep[parents[0]] {
					t.Fatalf("a mask keeps item %d without its parent %d", i, parents[0])
				}
			}
		})
		expected := newMask(len(graph), requiredItems)
		graph.MarkAncestors(expected)
		if !slices.Equal(result, expected) {
			t.Fatalf("the result is not exactly the items %v and their ancestors", requiredItems)
		}
	}
}
