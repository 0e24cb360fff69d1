package collector_test

import (
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

func TestAncestorsOfAnInputAreAValidHistory(t *testing.T) {
	for _, inputs := range generateHistories(t) {
		inputs = collector.Prune(inputs)
		for last := range inputs {
			isAncestor := map[events.ID]bool{inputs[last].ID: true}
			var ancestors []events.Input
			for _, in := range slices.Backward(inputs[:last+1]) {
				if !isAncestor[in.ID] {
					continue
				}
				ancestors = append(ancestors, in)
				for _, parent := range in.Parents {
					isAncestor[parent] = true
				}
			}
			network := fabric.New()
			for _, in := range slices.Backward(ancestors) {
				if _, err := network.Apply(&in); err != nil {
					t.Fatalf("the ancestor %v is inapplicable: %v\n%s", in, err, fabric.FormatScenario(inputs[:last+1]))
				}
			}
		}
	}
}

func TestDumpDependsOnTheInputThatItShows(t *testing.T) {
	// Each scenario follows setup. A poll of a precedes its last input.
	for _, c := range []struct{ before, last string }{
		{"", "allow a:1 none"},
		{"", "mlag b a"},
		{"", "endpoint phone a:2"},
		{"link a b lag po1", "memberstp a"},
		{"host h3 b silent", "send h3 h1"},
		{"host h3 b silent; send h3 h1", "@400s age a"},
	} {
		// The poll of one table does not show the input, so it must not take it from the last poll's parents.
		inputs := fabrictest.ParseScenario(t, setup+c.before+"; poll a;"+c.last+"; root b; poll a tables lag; poll a")
		history := fabrictest.Simulate(t, inputs)
		if parents := history[len(history)-1].Arrival.Parents; !slices.Contains(parents, inputs[len(inputs)-4].ID) {
			t.Errorf("%s is not among the parents %v", c.last, parents)
		}
	}
}
