package fabric_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
)

// generateHistories returns two histories for each seed: unconstrained random inputs, some of them inapplicable, and
// the output of the generator, on a larger fabric.
func generateHistories(t *testing.T, seedCount uint64, inputCount int) (all [][]events.Input) {
	config := generate.Config{Inputs: inputCount / 2, Swarm: true, Limits: fabrictest.AllCapabilities}
	for seed := range seedCount {
		all = append(all, fabrictest.GenerateRandomInputs(t, seed, inputCount), fabrictest.ReadInputs(t, generate.Trace(&config, seed)))
	}
	return all
}

// At is called between calls of Apply. A clone of an earlier state must accept the inputs that followed it.
func TestHistoryAtMatchesRebuiltNetwork(t *testing.T) {
	for seed, inputs := range generateHistories(t, 6, 800) {
		inputs = fabrictest.FilterApplicable(inputs, fabrictest.AllCapabilities)
		history := fabric.NewHistory()
		for i := range inputs {
			if err := history.Apply(&inputs[i]); err != nil {
				t.Fatal(err)
			}
			if i%97 != 0 {
				continue
			}
			for _, at := range []events.Time{-1, inputs[i/3].Time, inputs[i*9/10].Time - 1, inputs[i].Time} {
				expected := fabrictest.BuildNetwork(t, slices.DeleteFunc(slices.Clone(inputs[:i+1]), func(in events.Input) bool { return in.Time > at }))
				if !reflect.DeepEqual(fabrictest.CollectTables(history.At(at)), fabrictest.CollectTables(expected)) {
					t.Fatalf("history %d, after input %d: the network at %v differs", seed, i, at)
				}
				if !reflect.DeepEqual(history.At(at).Links(), expected.Links()) || !slices.Equal(history.At(at).PathBetween("h1", "h3"), expected.PathBetween("h1", "h3")) {
					t.Fatalf("history %d, after input %d: the links or a path at %v differ", seed, i, at)
				}
				if history.At(at) == history.Current() { // its time may be later than at
					continue
				}
				clone := history.At(at).Clone()
				for _, in := range inputs[:i+1] {
					if in.Time <= at {
						continue
					}
					if _, err := clone.Apply(&in); err != nil {
						t.Fatalf("history %d, in the clone at %v: %v", seed, at, err)
					}
				}
				if !reflect.DeepEqual(fabrictest.CollectTables(clone), fabrictest.CollectTables(history.Current())) {
					t.Fatalf("history %d, after input %d: the clone at %v differs", seed, i, at)
				}
			}
		}
	}
}

func TestCloneIsIndependent(t *testing.T) {
	for seed := range uint64(30) {
		shared := fabrictest.FilterApplicable(fabrictest.GenerateRandomInputs(t, seed, 40), fabrictest.AllCapabilities)
		original := fabrictest.BuildNetwork(t, shared)
		networks := []*fabric.Network{original, original.Clone()}
		appliedInputs := [][]events.Input{slices.Clone(shared), shared}
		for i, in := range fabrictest.GenerateRandomInputs(t, seed+1000, 100) {
			in.ID.Input += 1000
			in.Time += shared[len(shared)-1].Time
			if _, err := networks[i%2].Apply(&in); err == nil {
				appliedInputs[i%2] = append(appliedInputs[i%2], in)
			}
		}
		for i, n := range networks {
			if !reflect.DeepEqual(fabrictest.CollectTables(n), fabrictest.CollectTables(fabrictest.BuildNetwork(t, appliedInputs[i]))) {
				t.Fatalf("seed %d: one copy's inputs changed the other", seed)
			}
		}
	}
}

func TestScenarioOmitsOnlyDefaults(t *testing.T) {
	for _, c := range []struct{ given, expected string }{
		{"@0s switch a; @1s switch b; @2s link a:1 b:1; host h1 a:2 vlan 1; down b:1 a:1", "switch a; switch b; link a b; host h1 a; down b a"},
		{"@1s switch a; @1s switch b; link a:2 b:1; host h1 a:1 vlan 2", "@1s switch a; @1s switch b; link a:2 b; host h1 a vlan 2"},
		{"switch a; switch b; link a b; link a b; down a:2 b:2; root a vlan 1", ""},
		{"switch a; switch b; mlag a b; host h1 b:1; host h2 a:2 dual; host h3 a:1 dual", "switch a; switch b; mlag a b; host h1 b; host h2 a dual; host h3 a:1 dual"},
		{"switch a; switch b; switch c; mlag a b; link b:2 c lag 1:po1; allow a:1 5", ""},
		{`switch "a b"; host "h#1" "a b":"0:1"; move "h#1" "a b":"0:1"`, ""},
	} {
		var expected string
		var previous *events.Input
		if c.expected == "" {
			c.expected = c.given
		}
		for _, in := range fabrictest.ParseScenario(t, c.expected) {
			expected += in.FormatLine(previous) + "\n"
			previous = &in
		}
		if actual := fabric.FormatScenario(fabrictest.ParseScenario(t, c.given)); actual != expected {
			t.Errorf("got:\n%swant:\n%s", actual, expected)
		}
	}
}

func TestScenarioRoundTrip(t *testing.T) {
	for _, inputs := range generateHistories(t, 50, 200) {
		inputs = fabrictest.FilterApplicable(inputs, fabrictest.AllCapabilities)
		for i := range inputs {
			inputs[i].ID.Input = int32(i)
		}
		text := fabric.FormatScenario(inputs)
		actual, expected := fabrictest.Simulate(t, fabrictest.ParseScenario(t, text)), fabrictest.Simulate(t, inputs)
		for _, e := range slices.Concat(actual, expected) {
			if e.Input != nil && e.Input.Kind == events.Host {
				e.Input.VLAN = max(1, e.Input.VLAN)
			}
		}
		if !reflect.DeepEqual(actual, expected) {
			t.Fatalf("this scenario differs from the history that it was formatted from:\n%s", text)
		}
	}
}
