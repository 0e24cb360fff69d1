package diff_test

import (
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/cmd/internal/diff"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/generate"
)

func generateInputs(t *testing.T, seed uint64) []events.Input {
	config := generate.DefaultConfig()
	inputs, err := generate.Trace(&config, seed).ReadInputs()
	if err != nil {
		t.Fatal(err)
	}
	return inputs
}

func simulateInputs(inputs []events.Input) events.Stream {
	return collector.Simulate(slices.Values(inputs))
}

// countPairs returns the stats of pairs. It checks that each input of a and b occurs once, and that matched inputs have
// the same kind.
func countPairs(t *testing.T, pairs iter.Seq2[diff.Pair, error], a, b []events.Input) (stats diff.Stats) {
	t.Helper()
	for p, err := range pairs {
		if err != nil {
			t.Fatal(err)
		}
		if p.A != nil && p.B != nil && p.A.Input().Kind != p.B.Input().Kind {
			t.Errorf("%v is matched with %v", p.A.Input(), p.B.Input())
		}
		stats.Add(p)
	}
	if matched := stats.Same + stats.Changed; matched+stats.OnlyA != len(a) || matched+stats.OnlyB != len(b) {
		t.Errorf("%v, of %d and %d inputs", &stats, len(a), len(b))
	}
	return stats
}

func countByText(t *testing.T, a, b []events.Input) diff.Stats {
	t.Helper()
	pairs, err := diff.AlignByText(simulateInputs(a), simulateInputs(b))
	if err != nil {
		t.Fatal(err)
	}
	return countPairs(t, pairs, a, b)
}

func TestEveryInputOfAPrunedTraceIsMatched(t *testing.T) {
	for seed := range uint64(10) {
		original := generateInputs(t, seed)
		random := rand.New(rand.NewPCG(seed, 0))
		pruned := collector.Prune(slices.DeleteFunc(slices.Clone(original), func(in events.Input) bool {
			return in.Kind != events.Switch && random.IntN(10) <= int(seed)
		}))
		byID := countPairs(t, diff.AlignByID(simulateInputs(original), simulateInputs(pruned)), original, pruned)
		if byID.OnlyB != 0 || countByText(t, original, pruned).OnlyB != 0 || countByText(t, pruned, original).OnlyA != 0 {
			t.Errorf("seed %d: something of the pruned trace has no match", seed)
		}
		firstDifference := 0
		for firstDifference < len(pruned) && pruned[firstDifference].ID == original[firstDifference].ID {
			firstDifference++
		}
		if *byID.First.A != original[firstDifference].ID {
			t.Errorf("seed %d: the first difference is at %v, expected %v", seed, byID.First.A, original[firstDifference].ID)
		}
	}
}

func TestEditsOnBothSidesAreFound(t *testing.T) {
	original := generateInputs(t, 1)
	withoutQueries := func(from, to int32) (rest []events.Input, deletedCount int) {
		rest = slices.DeleteFunc(slices.Clone(original), func(in events.Input) bool {
			return in.Kind == events.Query && from <= in.ID.Input && in.ID.Input < to
		})
		return rest, len(original) - len(rest)
	}
	a, deletedA := withoutQueries(100, 130)
	b, deletedB := withoutQueries(800, 830)
	if got := countByText(t, a, b); got.OnlyA != deletedB || got.OnlyB != deletedA || deletedA*deletedB == 0 {
		t.Errorf("%v, expected %d only in A and %d only in B", &got, deletedB, deletedA)
	}
}

func TestOneChangedFactIsTheFirstDifference(t *testing.T) {
	inputs := generateInputs(t, 1)
	list, err := collector.Trace(events.Header{}, inputs).ReadEvents()
	if err != nil {
		t.Fatal(err)
	}
	i := 500 + slices.IndexFunc(list[500:], func(e events.Event) bool { return e.Arrival != nil && len(e.Arrival.Report.Facts) > 0 })
	list[i].Arrival.Report.Facts[0].Port = "other"
	got := countPairs(t, diff.AlignByID(simulateInputs(inputs), events.NewStream(list)), inputs, inputs)
	if got.Changed != 1 || got.First.Differs != diff.InArrivals || !slices.Contains(list[i].Meta().Parents, *got.First.A) {
		t.Errorf("%v, expected one change, in the arrival %v", &got, list[i].Meta().ID)
	}
}
