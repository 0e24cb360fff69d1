package traces

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/mcs"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/guarded"
)

const (
	maxReproducerTrials = 3000

	reproducersFile    = "reproducers.txtar"
	reproducersComment = `For each planted bug, a minimized scenario that guarded fails with the bug and passes without it.
"go test ./traces -run PlantedBugs -update" generates each one that is missing or that its bug passes.

`
)

// TestPlantedBugsFailTheirReproducers shows that each mutation is a bug that the checker detects. It does not depend on
// the generator, which BenchmarkPlantedBugs measures.
func TestPlantedBugsFailTheirReproducers(t *testing.T) {
	scenarios := map[string][]byte{}
	for _, file := range must(txtar.ParseFile(reproducersFile))(t).Files {
		scenarios[file.Name] = file.Data
	}
	guardedPlayer := newPlayer(t, guarded.Algorithm)
	updated := &txtar.Archive{Comment: []byte(reproducersComment)}
	for _, b := range listBugs() {
		t.Run(b.name, func(t *testing.T) {
			player := newPlayer(t, b.inject(t, guarded.Algorithm))
			if *update && replayScenario(t, player, scenarios[b.name]) == nil {
				scenarios[b.name] = generateReproducer(t, b, player)
			}
			if replayScenario(t, player, scenarios[b.name]) == nil {
				t.Errorf("the bug passes its scenario in %s, or has none (-update generates one)", reproducersFile)
			}
			if failure := replayScenario(t, guardedPlayer, scenarios[b.name]); failure != nil {
				t.Errorf("guarded fails the scenario without the bug: %s", failure.Signature)
			}
		})
		updated.Files = append(updated.Files, txtar.File{Name: b.name, Data: scenarios[b.name]})
	}
	if *update {
		if err := os.WriteFile(reproducersFile, txtar.Format(updated), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// replayScenario returns the first failed result of the scenario text on player, or nil.
func replayScenario(t *testing.T, player trace.Player, text []byte) *events.Result {
	if len(text) == 0 {
		return nil
	}
	path := filepath.Join(t.TempDir(), "reproducer.scenario")
	if err := os.WriteFile(path, text, 0o644); err != nil {
		t.Fatal(err)
	}
	return findFailure(must(replayer.CollectResults(t.Context(), player, must(files.Open(path))(t)))(t))
}

// generateReproducer fuzzes b until it fails, minimizes the failure on player, and returns the text of the scenario.
func generateReproducer(t *testing.T, b bug, player trace.Player) []byte {
	source := newFuzzSource(1)
	detection := detectBug(t.Context(), t, b, source, maxReproducerTrials, 1)
	if detection.failure == nil {
		t.Fatalf("not detected in %d trials", detection.trialCount)
	}
	history := source(detection.trialCount - 1)
	inputs := must(history.ReadInputs())(t)
	queryIndex := slices.IndexFunc(inputs, func(in events.Input) bool { return isResultOf(detection.failure, &in) })
	outcome := must(mcs.Minimize(t.Context(), mcs.Problem{
		Header: history.Header, Inputs: inputs[:queryIndex+1], Result: detection.failure, Limits: player.Info().Limits, WorkerCount: 1,
		Replay: func(ctx context.Context, candidate events.Trace) ([]*events.Result, error) {
			return replayer.CollectResults(ctx, player, candidate)
		},
	}))(t)
	path := filepath.Join(t.TempDir(), "reproducer.scenario")
	if err := files.Write(path, collector.Trace(events.Header{}, outcome.Inputs)); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))(t)
}
