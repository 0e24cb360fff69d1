package replayer_test

import (
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// countingPlayer counts the scripts that continue a history of an earlier call.
type countingPlayer struct {
	trace.Player
	continuationCount int
}

func (p *countingPlayer) Play(ctx context.Context, scripts []trace.Script) ([][]events.Answer, error) {
	if len(scripts) > 0 && scripts[0].Continues {
		p.continuationCount++
	}
	return p.Player.Play(ctx, scripts)
}

func (p *countingPlayer) collectResults(t *testing.T, history events.Trace) []*events.Result {
	t.Helper()
	results, err := replayer.CollectResults(t.Context(), p, history)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// forEachBuiltIn runs test on each built-in tracer, with a generator of histories that use all of its capabilities.
func forEachBuiltIn(t *testing.T, test func(t *testing.T, p *countingPlayer, history func(seed uint64, inputs int) events.Trace)) {
	for name := range catalog.BuiltIn {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			player, err := catalog.Open(t.Context(), catalog.Spec{Name: name, DSN: pgtest.DSN(t)})
			if err != nil {
				t.Fatal(err)
			}
			defer player.Close()
			test(t, &countingPlayer{Player: player}, func(seed uint64, inputs int) events.Trace {
				return generate.Trace(&generate.Config{Inputs: inputs, Swarm: true, Limits: player.Info().Limits}, seed)
			})
		})
	}
}

// checkPrefixes replays cutCount prefixes of whole, cut alternately by ID and by time, and compares their results
// with those of the full run, which it returns.
func checkPrefixes(t *testing.T, p *countingPlayer, whole events.Trace, cutCount int) []*events.Result {
	list, err := whole.ReadEvents()
	if err != nil {
		t.Fatal(err)
	}
	whole.Events = events.NewStream(list)
	full := p.collectResults(t, whole)
	r := rand.New(rand.NewPCG(whole.Seed, 1))
	for cut := range cutCount {
		last := r.IntN(len(list))
		point := dag.NewEventPoint(list[last].Meta().ID)
		if now := list[last].Meta().Time; cut%2 == 1 {
			point, _ = dag.ParsePoint(now.String())
			for last+1 < len(list) && list[last+1].Meta().Time == now {
				last++
			}
		}
		queries := slices.DeleteFunc(slices.Clone(list[:last+1]), func(e events.Event) bool { return e.Input == nil || e.Input.Kind != events.Query })
		got := p.collectResults(t, events.Trace{Header: whole.Header, Events: dag.Prefix(whole.Events, point)})
		if len(got) != len(queries) || len(got) > 0 && !reflect.DeepEqual(got, full[:len(got)]) {
			t.Fatalf("seed %d, up to %v: %d results for %d queries, which must be those of the full run", whole.Seed, list[last].Meta().ID, len(got), len(queries))
		}
	}
	return full
}

func TestPrefixResultsMatchFullRun(t *testing.T) {
	forEachBuiltIn(t, func(t *testing.T, p *countingPlayer, history func(uint64, int) events.Trace) {
		for seed := range uint64(10) {
			checkPrefixes(t, p, history(seed, 300), 6)
		}
	})
}

func TestBatchingDoesNotChangeResults(t *testing.T) {
	forEachBuiltIn(t, func(t *testing.T, p *countingPlayer, history func(uint64, int) events.Trace) {
		for seed := uint64(0); p.continuationCount < 10; seed++ {
			if seed == 10 {
				t.Fatal("these histories are too short to be cut into batches")
			}
			long := history(seed, 8000)
			script, err := replayer.BuildScript(long, p.Info().Limits)
			if err != nil {
				t.Fatal(err)
			}
			unbatchedAnswers, err := p.Play(t.Context(), []trace.Script{script})
			hasAnswer := func(r *events.Result, a events.Answer) bool { return reflect.DeepEqual(r.Answer, a) }
			if err != nil || !slices.EqualFunc(checkPrefixes(t, p, long, 2), unbatchedAnswers[0], hasAnswer) {
				t.Fatalf("seed %d has other answers in one call than in batches (%v)", seed, err)
			}
		}
	})
}

func TestTracesInOneBatchAreIndependent(t *testing.T) {
	forEachBuiltIn(t, func(t *testing.T, p *countingPlayer, history func(uint64, int) events.Trace) {
		var traces []events.Trace
		for seed := range uint64(20) {
			traces = append(traces, history(100+seed, 300))
		}
		batchedResults := make([][]*events.Result, len(traces))
		err := replayer.Run(t.Context(), p, traces, func(o replayer.Outcome) error {
			batchedResults[o.Trace] = append(batchedResults[o.Trace], o.Result)
			return nil
		})
		for i, single := range traces {
			if err != nil || !reflect.DeepEqual(p.collectResults(t, single), batchedResults[i]) {
				t.Fatalf("seed %d has other results alone than among the rest (%v)", single.Seed, err)
			}
		}
	})
}
