package campaign_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func TestGrowingTrialsDoNotDependOnShards(t *testing.T) {
	whole := campaign.Settings{Seed: 50, Config: generate.GrowingConfig()}
	shard := whole
	shard.Shard = campaign.Shard{Index: 2, Count: 3}
	for n := range 3 {
		if !reflect.DeepEqual(must(shard.Trace(n).ReadInputs())(t), must(whole.Trace(3*n+1).ReadInputs())(t)) {
			t.Errorf("trial %d of the shard is not trial %d of the whole run", n, 3*n+1)
		}
	}
}

// countingPlayer adds the number of histories that it plays to historyCount.
type countingPlayer struct {
	trace.Player
	historyCount *atomic.Int64
}

func (p countingPlayer) Play(ctx context.Context, scripts []trace.Script) ([][]events.Answer, error) {
	p.historyCount.Add(int64(len(scripts)))
	return p.Player.Play(ctx, scripts)
}

func TestWorkersDoNotRunPastTheFirstCase(t *testing.T) {
	const workerCount = 3
	var historyCount atomic.Int64
	openCounting := func(ctx context.Context, spec catalog.Spec) (trace.Player, error) {
		player, err := open(ctx, spec)
		return countingPlayer{player, &historyCount}, err
	}
	lab := campaign.NewLab(catalog.Spec{Name: "crashing", DSN: pgtest.DSN(t)}, openCounting, workerCount)
	defer lab.Close()
	job := campaign.Job{Seed: 1, Config: generate.GrowingConfig(), To: math.MaxInt}
	batch := must(lab.Batch(t.Context(), job))(t)
	if batch.Trials != 1 || historyCount.Load() > workerCount {
		t.Errorf("the batch has %d trials, and %d were played; expected 1, and at most one for each worker", batch.Trials, historyCount.Load())
	}
}

func TestFailureToStartAnotherWorkerEndsTheRun(t *testing.T) {
	errSecondInstance := errors.New("only one instance can run")
	openCount := 0
	openOnce := func(ctx context.Context, spec catalog.Spec) (trace.Player, error) {
		openCount++
		if openCount > 1 {
			return nil, errSecondInstance
		}
		return open(ctx, spec)
	}
	lab := campaign.NewLab(catalog.Spec{Name: "guarded", DSN: pgtest.DSN(t)}, openOnce, 2)
	defer lab.Close()
	job := campaign.Job{Settings: newOptions(0).Settings, To: math.MaxInt}
	if _, err := lab.Batch(t.Context(), job); !errors.Is(err, errSecondInstance) {
		t.Errorf("the error is %v, expected %v", err, errSecondInstance)
	}
}

func TestCancellationEndsATrialBeforeItsFirstQuery(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	eventCount := 0
	generateTrace := func(int) events.Trace {
		return generate.Trace(new(generate.DefaultConfig()), 1).WithObserver(func(events.Event) {
			eventCount++
			cancel()
		})
	}
	for _, err := range newLab(t, "guarded", 1).Trials(ctx, 0, 1, generateTrace) {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v, expected %v", err, context.Canceled)
		}
	}
	if eventCount != 1 {
		t.Errorf("%d events were generated, expected 1", eventCount)
	}
}

func TestReplayedOutcomesDoNotDependOnWorkers(t *testing.T) {
	errUnreadable := errors.New("the trace is unreadable")
	var traces []events.Trace
	for seed := range uint64(40) {
		traces = append(traces, generate.Trace(&generate.Config{Inputs: 50}, seed))
	}
	const badIndex = 35
	traces[badIndex].Events = func(yield func(events.Event, error) bool) { yield(events.Event{}, errUnreadable) }
	collectOutcomes := func(replay func(visit func(replayer.Outcome) error) error) (outcomes []replayer.Outcome) {
		err := replay(func(o replayer.Outcome) error {
			outcomes = append(outcomes, o)
			return nil
		})
		if !errors.Is(err, errUnreadable) || outcomes[len(outcomes)-1].Trace != badIndex-1 {
			t.Fatalf("the error is %v, expected %v after the outcomes of trace %d", err, errUnreadable, badIndex-1)
		}
		return outcomes
	}
	lab := newLab(t, "baseline", 3)
	expected := collectOutcomes(func(visit func(replayer.Outcome) error) error {
		return replayer.Run(t.Context(), must(lab.Player(t.Context()))(t), traces, visit)
	})
	actual := collectOutcomes(func(visit func(replayer.Outcome) error) error { return lab.ReplayTraces(t.Context(), traces, visit) })
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("the %d outcomes of three workers differ from the %d of one call", len(actual), len(expected))
	}
}
