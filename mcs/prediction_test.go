package mcs

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
)

// The filter of the last deletions must be sound: it admits the signature of every answer, whatever rows that is built from.
func TestCheckerAdmitsTheSignatureOfEveryWalk(t *testing.T) {
	config := generate.Config{Inputs: 120, Swarm: true, Limits: fabrictest.AllCapabilities}
	seenSignatures := map[string]bool{}
	rejectionCount := 0
	for seed := range uint64(60) {
		inputs := fabrictest.ReadInputs(t, generate.Trace(&config, seed))
		c := simulateInputs(t.Context(), events.Header{}, config.Limits, inputs)
		state, err := c.newQueryState()
		if err != nil {
			t.Fatal(err)
		}
		for _, walk := range append(newReportLog(c.history, c.Header.Rules, state.question).listWalks(), nil) {
			for _, termination := range []events.Termination{events.Reached, events.DeadEnd} {
				result, err := state.checker.EvaluateAnswer(state.query, state.question, events.Answer{Termination: termination, Hops: walk}, state.truth)
				if err != nil || !state.admitsSignature(result.Signature) {
					t.Fatalf("seed %d: result %+v (error: %v) has a signature that is not admitted", seed, result, err)
				}
				seenSignatures[result.Signature] = true
			}
		}
		if !state.admitsSignature("false_path/path/lldp/superseded") {
			rejectionCount++
		}
	}
	if len(seenSignatures) < 12 || rejectionCount == 0 {
		t.Errorf("%d signatures and %d rejections, expected at least 12 and 1", len(seenSignatures), rejectionCount)
	}
}

// withCrash returns problem for a tracer that crashes instead of giving its failing answer, so that nothing is predicted.
func withCrash(problem Problem) Problem {
	signature, replay := problem.Result.Signature, problem.Replay
	toCrash := func(result events.Result) *events.Result {
		if result.Signature == signature {
			result.Verdict, result.Signature, result.Violation = events.Crash, "crash/query/panic", nil
		}
		return &result
	}
	problem.Result = toCrash(*problem.Result)
	problem.Replay = func(ctx context.Context, candidate events.Trace) ([]*events.Result, error) {
		results, err := replay(ctx, candidate)
		for i := range results {
			results[i] = toCrash(*results[i])
		}
		return results, err
	}
	return problem
}

func minimizeAndCount(t *testing.T, problem Problem) (outcome Outcome, replayCount int) {
	t.Helper()
	var count atomic.Int64
	replay := problem.Replay
	problem.Replay = func(ctx context.Context, candidate events.Trace) ([]*events.Result, error) {
		count.Add(1)
		return replay(ctx, candidate)
	}
	outcome = mustMinimize(t, problem)
	return outcome, int(count.Load())
}

func TestPredictionSavesReplaysAndACrashShrinksWithoutIt(t *testing.T) {
	predictedTotal, crashTotal := 0, 0
	for _, problem := range generateProblems(t, 3) {
		_, replayCount := minimizeAndCount(t, problem)
		predictedTotal += replayCount
		problem = withCrash(problem)
		outcome, replayCount := minimizeAndCount(t, problem)
		crashTotal += replayCount
		if !outcome.Minimal || len(outcome.Inputs) > 25 {
			t.Errorf("seed %d: Minimal=%v with %d inputs, expected true with at most 25", problem.Header.Seed, outcome.Minimal, len(outcome.Inputs))
		}
		problem.WorkerCount = parallelWorkerCount
		if parallel := mustMinimize(t, problem); !reflect.DeepEqual(parallel, outcome) {
			t.Errorf("the outcome with %d workers:\n%s\ndiffers from that with 1:\n%s", problem.WorkerCount, parallel.getScenario(), outcome.getScenario())
		}
	}
	if 2*predictedTotal > crashTotal {
		t.Errorf("%d replays with prediction and %d without, expected at most half", predictedTotal, crashTotal)
	}
}

// The predictor knows nothing about host h3, so it deletes it, and the minimizer must recover from that.
func TestWrongPredictionIsCorrected(t *testing.T) {
	problem := passCase{
		trigger:  triggerOnRowCount(isAccessPort, 3),
		scenario: "switch a; switch b; link a b; host h1 a; host h2 a; host h3 a; host h4 b; skew a -5s; poll a; poll a; query h1 h2",
	}.newProblem(t)
	outcome := mustMinimize(t, problem)
	if actual, expected := formatOnOneLine(outcome.getScenario()), "switch a; host h1 a; host h2 a; host h3 a; poll a; query h1 h2"; actual != expected {
		t.Errorf("\nactual:   %s\nexpected: %s", actual, expected)
	}
}

func TestCancellationStopsASpeculation(t *testing.T) {
	problem := generateProblems(t, 1)[0]
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m := newMinimizer(ctx, problem)
	m.knowledge.observeFailure(m.simulate(m.Inputs), problem.Result)
	var chain []predictedCase
	s := m.newSpeculation(m.knowledge.newPredictor(basicLevel), &chain)
	acceptedCount := 0
	s.onAccept = func(*candidate) error {
		acceptedCount++
		cancel()
		return nil
	}
	if err := s.runPassesUntilStable(allPasses); !errors.Is(err, context.Canceled) || acceptedCount != 1 {
		t.Errorf("err=%v after %d accepted cases, expected %v after 1", err, acceptedCount, context.Canceled)
	}
}
