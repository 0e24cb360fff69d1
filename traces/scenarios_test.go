package traces

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/baseline"
	"github.com/falsepath/falsepath/trace/guarded"
)

var update = flag.Bool("update", false, "rewrite the transcripts, and generate the planted bugs' missing or outdated reproducers")

// must returns a function that fails its test if err is not nil, and otherwise returns value.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// TestScenarios compares the results of each scenario, in each file format, with its recorded transcript.
func TestScenarios(t *testing.T) {
	players := []trace.Player{newPlayer(t, baseline.Algorithm), newPlayer(t, guarded.Algorithm)}
	for _, scenario := range must(files.ExpandPaths("."))(t) {
		name := strings.TrimSuffix(scenario, ".scenario")
		t.Run(name, func(t *testing.T) {
			if *update {
				if err := os.WriteFile(name+".want", []byte(formatTranscript(t, scenario, players)), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			expected := string(must(os.ReadFile(name + ".want"))(t))
			for _, path := range []string{scenario, convertScenario(t, scenario, ".trace"), convertScenario(t, scenario, ".jsonl")} {
				if actual := formatTranscript(t, path, players); actual != expected {
					t.Errorf("%s gives\n%s\nexpected (-update rewrites it)\n%s", filepath.Base(path), actual, expected)
				}
			}
		})
	}
}

func convertScenario(t *testing.T, scenario, extension string) string {
	path := filepath.Join(t.TempDir(), scenario+extension)
	if err := files.Write(path, must(files.Open(scenario))(t)); err != nil {
		t.Fatal(err)
	}
	return path
}

// formatTranscript replays path on each of players, and returns a line for each tracer and query.
func formatTranscript(t *testing.T, path string, players []trace.Player) string {
	var text strings.Builder
	for _, player := range players {
		for i, r := range must(replayer.CollectResults(t.Context(), player, must(files.Open(path))(t)))(t) {
			fmt.Fprintf(&text, "%-8s query %d: %s %v, truth %v: %s\n",
				player.Info().Name, i+1, r.Answer.Termination, r.Answer.Hops, r.Truth, r.Signature)
		}
	}
	return text.String()
}
