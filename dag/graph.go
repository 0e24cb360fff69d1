// Package dag is the causal order of a history: validation, ancestors, prefixes, and the events of each input.
package dag

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Graph is the causal order of a list of events. Entry i holds the indexes of the parents of event i.
type Graph [][]int

// NewGraph builds the graph of items, which are in causal order. It omits parents that are not among the items.
func NewGraph[T any](items []T, getMeta func(*T) *events.Meta) Graph {
	indexByID := make(map[events.ID]int, len(items))
	graph := make(Graph, len(items))
	for i := range items {
		meta := getMeta(&items[i])
		for _, parent := range meta.Parents {
			if parentIndex, found := indexByID[parent]; found {
				graph[i] = append(graph[i], parentIndex)
			}
		}
		indexByID[meta.ID] = i
	}
	return graph
}

// MarkAncestors sets marked[i] for each ancestor of a marked event, which makes the marked events a valid history.
func (g Graph) MarkAncestors(marked []bool) {
	for i, parents := range slices.Backward(g) {
		if !marked[i] {
			continue
		}
		for _, parent := range parents {
			marked[parent] = true
		}
	}
}

// Select returns each items[i] for which marked[i] is true.
func Select[T any](items []T, marked []bool) []T {
	var selected []T
	for i := range items {
		if marked[i] {
			selected = append(selected, items[i])
		}
	}
	return selected
}
