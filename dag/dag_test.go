package dag_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/generate"
)

// parseMeta reads "ID TIME PARENT...".
func parseMeta(t *testing.T, text string) (m events.Meta) {
	t.Helper()
	tokens := strings.Fields(text)
	ids := make([]events.ID, len(tokens)-1)
	for i, token := range slices.Concat(tokens[:1], tokens[2:]) {
		if err := ids[i].UnmarshalText([]byte(token)); err != nil {
			t.Fatal(err)
		}
	}
	time, err := events.ParseTime(tokens[1])
	if err != nil {
		t.Fatal(err)
	}
	return events.Meta{ID: ids[0], Time: time, Parents: ids[1:]}
}

func TestOrderValidatorRejectsNonCausalEvents(t *testing.T) {
	for next, expected := range map[string]string{
		"9 2s 0 5.0":    "",
		"5.0.2 2s 5":    "",
		"5 2s":          "event 5 occurs twice",
		"5.0 2s":        "event 5.0 occurs twice",
		"3 2s":          "input 3 comes after input 5: inputs ascend",
		"6 1s":          "event 6 goes back in time, from 2s to 1s",
		"6 2s 0 3":      "event 6 has the parent 3, which does not come before it",
		"6 2s 6":        "event 6 has the parent 6, which does not come before it",
		"6 2s 5.result": "event 6 has the parent 5.result, which does not come before it",
	} {
		var order dag.OrderValidator
		for _, text := range []string{"0 0s", "5 2s 0", "5.0 2s 5"} {
			if err := order.Add(new(parseMeta(t, text))); err != nil {
				t.Fatal(err)
			}
		}
		got := ""
		if err := order.Add(new(parseMeta(t, next))); err != nil {
			got = err.Error()
		}
		if got != expected {
			t.Errorf("%s: got %q, expected %q", next, got, expected)
		}
	}
}

func generateHistory(t testing.TB, seed uint64) []events.Event {
	t.Helper()
	history, err := generate.Trace(&generate.Config{Inputs: 150, Swarm: true}, seed).ReadEvents()
	if err != nil {
		t.Fatal(err)
	}
	return history
}

func checkOrder(t *testing.T, history []events.Event) {
	t.Helper()
	var order dag.OrderValidator
	for _, e := range history {
		if err := order.Add(e.Meta()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestMarkAncestorsMarksExactlyTheAncestors(t *testing.T) {
	for seed := range uint64(20) {
		history := generateHistory(t, seed)
		graph := dag.NewGraph(history, func(e *events.Event) *events.Meta { return e.Meta() })
		for index := len(history) - 1; index > 0; index -= 37 {
			marked := make([]bool, len(history))
			marked[index] = true
			graph.MarkAncestors(marked)
			kept := dag.Select(history, marked)
			checkOrder(t, kept)
			for _, e := range kept[:len(kept)-1] {
				if !slices.ContainsFunc(kept, func(child events.Event) bool { return slices.Contains(child.Meta().Parents, e.Meta().ID) }) {
					t.Fatalf("seed %d: %v is kept for %v, and nothing relies on it", seed, e.Meta().ID, history[index].Meta().ID)
				}
			}
		}
	}
}

func TestPrefixIncludesItsPoint(t *testing.T) {
	var inputs []events.Input
	for in, err := range events.NewScenarioReader(strings.NewReader(`switch a
		switch b
		subscribe a
		subscribe b
		link a b
		@4s host g a
		@9s host h a
		query g h`)).Inputs() {
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, *in)
	}
	for text, expected := range map[string]string{
		"0": "0", "2": "2.0", "4": "4.1", "4.0": "4.0", "7": "7", "7.result": "7",
		"0s": "0", "3.999s": "3.1", "4s": "5.1", "8s": "5.1", "1h": "7", "2025-01-01T00:00:03Z": "3.1",
	} {
		point, err := dag.ParsePoint(text)
		if err != nil {
			t.Fatal(err)
		}
		history, err := events.Trace{Events: dag.Prefix(collector.Simulate(slices.Values(inputs)), point)}.ReadEvents()
		if err != nil {
			t.Fatal(err)
		}
		if got := history[len(history)-1].Meta().ID.String(); got != expected {
			t.Errorf("the prefix up to %s ends at %s, expected %s", text, got, expected)
		}
	}
}

func TestPrefixUpToAnInputIsTheHistoryOfTheInputsSoFar(t *testing.T) {
	for seed := range uint64(20) {
		history := generateHistory(t, seed)
		inputs, _ := events.Trace{Events: events.NewStream(history)}.ReadInputs()
		for n := len(inputs); n > 0; n -= 23 {
			got, actualErr := events.Trace{Events: dag.Prefix(events.NewStream(history), dag.NewEventPoint(inputs[n-1].ID))}.ReadEvents()
			expected, expectedErr := collector.Trace(events.Header{}, inputs[:n]).ReadEvents()
			if actualErr != nil || expectedErr != nil || !slices.EqualFunc(got, expected, func(a, b events.Event) bool { return a.Meta().ID == b.Meta().ID }) {
				t.Fatalf("seed %d, %d inputs: %d events (%v), expected %d (%v)", seed, n, len(got), actualErr, len(expected), expectedErr)
			}
		}
	}
}

func TestPrefixUpToAMissingEventIsBadInput(t *testing.T) {
	_, err := events.Trace{Events: dag.Prefix(events.NewStream(generateHistory(t, 1)), dag.NewEventPoint(events.ID{Input: 9999}))}.ReadEvents()
	if !errors.Is(err, events.ErrBadInput) || !strings.Contains(err.Error(), "there is no event 9999") {
		t.Errorf("got %v", err)
	}
	for _, text := range []string{"", "seven", "7.", "-7", "1.5us"} {
		if _, err := dag.ParsePoint(text); err == nil {
			t.Errorf("%q was accepted as a point", text)
		}
	}
}

// FuzzPoint checks that the prefix up to any point that parses is a valid history.
func FuzzPoint(f *testing.F) {
	for _, seed := range []string{"7", "30.0", "30.0.2", "40.result", "1m2.5s", "2025-01-01T00:00:03+01:00"} {
		f.Add(seed)
	}
	history := generateHistory(f, 1)
	f.Fuzz(func(t *testing.T, text string) {
		if point, err := dag.ParsePoint(text); err == nil {
			prefix, _ := events.Trace{Events: dag.Prefix(events.NewStream(history), point)}.ReadEvents()
			checkOrder(t, prefix)
		}
	})
}
