package traces

import (
	"context"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
	"github.com/falsepath/falsepath/trace/store"
)

func newPlayer(t testing.TB, algorithm store.Algorithm) trace.Player {
	player := must(store.Open(t.Context(), pgtest.DSN(t), algorithm))(t)
	t.Cleanup(func() { _ = player.Close() })
	return player
}

// oneWorkerPerCPU is the worker count that selects the default.
const oneWorkerPerCPU = 0

// newLab returns a lab that runs algorithm in this process only, so it cannot minimize.
func newLab(t testing.TB, algorithm store.Algorithm, workerCount int) *campaign.Lab {
	open := func(ctx context.Context, spec catalog.Spec) (trace.Player, error) {
		return store.Open(ctx, spec.DSN, algorithm)
	}
	return campaign.NewLab(catalog.Spec{Name: algorithm.Name, DSN: pgtest.DSN(t)}, open, workerCount)
}

// trialSource returns the trace of the trial with the given index.
type trialSource func(index int) events.Trace

// newFuzzSource returns the trials of `falsepath fuzz --seed seed` on a built-in tracer.
func newFuzzSource(seed uint64) trialSource {
	settings := campaign.Settings{Seed: seed, Config: generate.GrowingConfig()}
	settings.Config.Limits = store.Limits
	return settings.Trace
}

// newSweepSource returns the trials of the frozen sweep on 4, 8 and 16 switches, with 0, 10% and 30% blind, in rotation.
func newSweepSource(seed uint64) trialSource {
	return func(index int) events.Trace {
		fabric := generate.Fabric{Switches: &[]int{4, 8, 16}[index%3], Blind: &[]float64{0, 0.1, 0.3}[index/3%3]}
		return generate.HarnessTrace(&generate.Config{Fabric: fabric}, seed+uint64(index), 10)
	}
}
