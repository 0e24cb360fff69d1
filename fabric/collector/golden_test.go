package collector_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

var update = flag.Bool("update", false, "rewrite the golden transcript")

// TestGoldenTranscript pins the model. A replay recomputes the true network from the inputs, so a change to a path or
// a row here changes the verdicts of recorded traces, and requires a new events.ModelVersion.
func TestGoldenTranscript(t *testing.T) {
	const goldenPath = "testdata/tour.want"
	scenario, err := os.ReadFile("testdata/tour.scenario")
	if err != nil {
		t.Fatal(err)
	}
	actual := []byte(formatTranscript(t, fabrictest.ParseScenario(t, string(scenario))))
	if *update {
		if err := os.WriteFile(goldenPath, actual, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	expected, _ := os.ReadFile(goldenPath) // a missing file shows as a difference
	if changes := diff.Diff(goldenPath, expected, "actual", actual); changes != nil {
		t.Errorf("the transcript differs; if that is intended, run with -update\n%s", changes)
	}
}

func formatTranscript(t *testing.T, inputs []events.Input) string {
	var text strings.Builder
	truth := fabric.NewHistory()
	for _, e := range fabrictest.Simulate(t, inputs) {
		if a := e.Arrival; a != nil {
			r := a.Report
			fmt.Fprintf(&text, "    %v %s %s complete=%v dated %v: %s\n", a.ID, r.Switch, r.Source, r.Complete, r.Time, fabrictest.FormatFacts(r.Facts))
			continue
		}
		in := e.Input
		fmt.Fprintf(&text, "%v @%v %v\n", in.ID, in.Time, in)
		if err := truth.Apply(in); err != nil {
			t.Fatal(err)
		}
		if in.Kind == events.Query {
			fmt.Fprintf(&text, "    path %v\n", []events.Hop(truth.At(in.AsOf()).PathBetween(in.Host, in.Dst)))
		}
	}
	return text.String()
}
