package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/fabric/topology"
	"github.com/falsepath/falsepath/mcs"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

var (
	firstSeed   = flag.Uint64("first-seed", 500_000, "the first seed of the search for failing histories; do not tune the minimizer on these seeds")
	histories   = flag.Int("histories", 100, "how many failing histories to minimize")
	otherBinary = flag.String("other-binary", "", "the absolute path of another falsepath binary, which gets the same histories")
)

// failure is a history that ends with its only failing query.
type failure struct {
	header events.Header
	inputs []events.Input
	result *events.Result
}

// findFailures returns count histories of config, each truncated after the first failing query whose index is from
// minInputCount to 1.2*minInputCount.
func findFailures(b *testing.B, config generate.Config, count, minInputCount int) (found []failure) {
	player := openPlayer(b, "baseline")
	config.Inputs = minInputCount + minInputCount/5
	config.Swarm = true
	for seed := *firstSeed; len(found) < count; seed++ {
		t := generate.Trace(&config, seed)
		failed := slices.DeleteFunc(must(replayer.CollectResults(b.Context(), player, t)), func(r *events.Result) bool { return !r.Failed })
		index := slices.IndexFunc(failed, func(r *events.Result) bool { return int(r.ID.Input) >= minInputCount })
		if index < 0 {
			continue
		}
		inputs := slices.DeleteFunc(must(t.ReadInputs())[:failed[index].ID.Input+1], func(input events.Input) bool {
			return slices.ContainsFunc(failed[:index], func(r *events.Result) bool { return r.ID.Input == input.ID.Input })
		})
		for i := range inputs {
			if inputs[i].Option == events.Blind { // it changes no report, and a binary of model 1 cannot parse it
				inputs[i].Option = ""
			}
		}
		found = append(found, failure{t.Header, inputs, failed[index]})
	}
	return found
}

func reportQuantiles[T int | float64](b *testing.B, unit string, values []T) {
	b.ReportMetric(computeQuantile(values, 0.5), unit+"-median")
	b.ReportMetric(computeQuantile(values, 0.9), unit+"-p90")
}

// minimizeAll runs the minimize command of the binary at binaryPath on the scenario of each failure. The CPU time is that
// of the command and its children, without the database server.
func minimizeAll(b *testing.B, binaryPath string, all []failure) {
	dsn := pgtest.DSN(b)
	metrics := map[string][]float64{}
	for _, f := range all {
		dir := b.TempDir()
		panicOnError(os.WriteFile(filepath.Join(dir, "input.scenario"), []byte(fabric.FormatScenario(f.inputs)), 0o600))
		cmd := exec.Command(binaryPath, "minimize", "input.scenario", "--tracer", "baseline", "--dsn", dsn, "--workers", "1", "--out", "out")
		cmd.Dir = dir
		start := time.Now()
		if output, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 1 {
			b.Fatalf("seed %d: %v: %s", f.header.Seed, err, output)
		}
		elapsed := time.Since(start)
		var finding results.Finding
		panicOnError(json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "out", results.StatsFile))), &finding))
		for unit, value := range map[string]float64{
			"inputs": float64(finding.InputsAfter), "replays": float64(finding.Replays), "facts": float64(finding.ReproFacts),
			"s": elapsed.Seconds(), "cpu-s": (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(),
		} {
			metrics[unit] = append(metrics[unit], value)
		}
	}
	for unit, values := range metrics {
		reportQuantiles(b, unit, values)
	}
}

// BenchmarkMinimize minimizes failures of baseline. The histories of model 1 are also given to -other-binary.
func BenchmarkMinimize(b *testing.B) {
	binaryPath := buildBinary(b).executable
	model1, model2 := generate.Config{Limits: events.NewModelLimits(1)}, generate.Config{Limits: events.NewModelLimits(2)}
	compareBinaries := func(b *testing.B, all []failure) {
		b.Run("falsepath", func(b *testing.B) { minimizeAll(b, binaryPath, all) })
		if *otherBinary != "" {
			b.Run("other", func(b *testing.B) { minimizeAll(b, *otherBinary, all) })
		}
	}
	b.Run("1000_inputs", func(b *testing.B) {
		all := findFailures(b, model1, *histories, 1000)
		compareBinaries(b, all)
		b.Run("flaky", func(b *testing.B) { minimizeFlaky(b, all[:(len(all)+3)/4]) })
		b.Run("ddmin", func(b *testing.B) { runPeer(b, all, ddmin) })
		b.Run("cvise-delta", func(b *testing.B) { runPeer(b, all, runCviseDelta) })
	})
	b.Run("10000_inputs", func(b *testing.B) { compareBinaries(b, findFailures(b, model1, (*histories+3)/4, 10_000)) })
	b.Run("model_2", func(b *testing.B) { minimizeAll(b, binaryPath, findFailures(b, model2, *histories, 1000)) })
	b.Run("campus", func(b *testing.B) {
		const path = "../../../docs/campus.scenario"
		model2.Topology = must(topology.Read(path, bytes.NewReader(must(os.ReadFile(path))))).Inputs
		minimizeAll(b, binaryPath, findFailures(b, model2, (*histories+3)/4, 1000))
	})
}

func runPeer(b *testing.B, all []failure, reduce func(*reducerOracle, []int)) {
	player := openPlayer(b, "baseline")
	var inputCounts, replays, tests []int
	for _, f := range all {
		items := make([]int, len(f.inputs)-1)
		for i := range items {
			items[i] = i
		}
		test := &reducerOracle{tb: b, player: player, failure: f, cache: map[string]bool{}, inputCount: len(f.inputs)}
		reduce(test, items)
		inputCounts = append(inputCounts, test.inputCount)
		replays = append(replays, len(test.cache))
		tests = append(tests, test.tests)
	}
	reportQuantiles(b, "tests", tests)
	reportQuantiles(b, "inputs", inputCounts)
	reportQuantiles(b, "replays", replays)
}

// minimizeFlaky suppresses the failure in 70% of replays, and reports the share of cases that are at most twice their
// deterministic size.
func minimizeFlaky(b *testing.B, all []failure) {
	player, random := openPlayer(b, "baseline"), rand.New(rand.NewPCG(1, 2))
	size := func(f failure, rate float64) int {
		return len(must(mcs.Minimize(b.Context(), mcs.Problem{
			Header: f.header, Inputs: f.inputs, Result: f.result,
			Replay: func(ctx context.Context, t events.Trace) ([]*events.Result, error) {
				if random.Float64() >= rate {
					return nil, nil
				}
				return replayer.CollectResults(ctx, player, t)
			},
		})).Inputs)
	}
	within := 0
	for _, f := range all {
		if size(f, 0.3) <= 2*size(f, 1) {
			within++
		}
	}
	b.ReportMetric(100*float64(within)/float64(len(all)), "%-within-twice")
}
