package mcs

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

func TestMinimizeGeneratedFailures(t *testing.T) {
	deletedFactCount := 0
	for _, problem := range generateProblems(t, 10) {
		t.Run(problem.Result.Signature, func(t *testing.T) {
			t.Logf("seed %d", problem.Header.Seed)
			outcome := mustMinimize(t, addAssertions(t, problem))
			checkCaseFails(t, outcome.Case, problem.Result.Signature)
			checkOneMinimal(t, outcome)
			for signature, other := range outcome.OtherFailures {
				checkCaseFails(t, other, signature)
				if signature == problem.Result.Signature {
					t.Error("the other failures include the problem's own signature")
				}
			}
			problem.WorkerCount = parallelWorkerCount
			if parallel := mustMinimize(t, problem); !reflect.DeepEqual(parallel, outcome) {
				t.Errorf("the outcome with %d workers:\n%s\ndiffers from that with 1:\n%s",
					problem.WorkerCount, fabric.FormatScenario(parallel.Inputs), fabric.FormatScenario(outcome.Inputs))
			}
			deletedFactCount += checkReduction(t, outcome)
		})
	}
	if deletedFactCount <= 0 {
		t.Error("no reduction deleted a fact")
	}
}

// addAssertions returns problem with callbacks that check each replayed candidate and each accepted case.
func addAssertions(t *testing.T, problem Problem) Problem {
	isMeasuring := false
	problem.OnPassStart = func(name string) { isMeasuring = name == "measure" }

	replay := problem.Replay
	replayed := map[string]bool{}
	problem.Replay = func(ctx context.Context, candidate events.Trace) ([]*events.Result, error) {
		inputs, readErr := candidate.ReadInputs()
		scenario := fabric.FormatScenario(inputs)
		if err := errors.Join(readErr, validateHistory(candidate, inputs)); err != nil {
			t.Errorf("%v:\n%s", err, scenario)
		}
		if replayed[scenario] && !isMeasuring {
			t.Errorf("a candidate was replayed twice:\n%s", scenario)
		}
		replayed[scenario] = true
		return replay(ctx, candidate)
	}

	inputCount := len(problem.Inputs)
	problem.OnImprovement = func(outcome Outcome) error {
		if len(outcome.Inputs) > inputCount || outcome.Result.Signature != problem.Result.Signature || outcome.Minimal {
			t.Errorf("accepted %d inputs after %d, with signature %s and Minimal=%v",
				len(outcome.Inputs), inputCount, outcome.Result.Signature, outcome.Minimal)
		}
		inputCount = len(outcome.Inputs)
		return nil
	}
	return problem
}

// validateHistory returns an error unless candidate is exactly the simulation of inputs, and all inputs have an effect.
func validateHistory(candidate events.Trace, inputs []events.Input) error {
	history, err := candidate.ReadEvents()
	var order dag.OrderValidator
	for _, event := range history {
		err = errors.Join(err, event.Validate(), order.Add(event.Meta()))
	}
	if simulated, _ := collector.Trace(candidate.Header, inputs).ReadEvents(); !reflect.DeepEqual(history, simulated) {
		err = errors.Join(err, errors.New("simulating the inputs gives different arrivals"))
	}
	if len(collector.Prune(inputs)) != len(inputs) {
		err = errors.Join(err, errors.New("an input is a no-op, such as a recovery without its fault"))
	}
	if !slices.Equal(candidate.Switches, events.ListSwitches(inputs)) {
		err = errors.Join(err, errors.New("the header's inventory differs from the declared switches"))
	}
	return err
}

// checkCaseFails checks that a replay of c gives c.Result, and that its scenario text fails with signature.
func checkCaseFails(t *testing.T, c Case, signature string) {
	t.Helper()
	scenario := fabric.FormatScenario(c.Inputs)
	if actual := replayQuery(t, c.Header, c.Inputs, c.Inputs[len(c.Inputs)-1].ID); !reflect.DeepEqual(actual, c.Result) {
		t.Errorf("a replay gives %+v, expected %+v:\n%s", actual, c.Result, scenario)
	}
	parsed := fabrictest.ParseScenario(t, scenario)
	if actual := replayQuery(t, c.Header, parsed, parsed[len(parsed)-1].ID); !actual.Failed || actual.Signature != signature {
		t.Errorf("the scenario gives signature %s, expected %s:\n%s", actual.Signature, signature, scenario)
	}
}

// checkOneMinimal checks that deleting any one input of outcome loses the failure.
func checkOneMinimal(t *testing.T, outcome Outcome) {
	t.Helper()
	if !outcome.Minimal || outcome.FailureRate != 1 {
		t.Errorf("Minimal=%v and failure rate %v, expected true and 1", outcome.Minimal, outcome.FailureRate)
	}
	queryID := outcome.Inputs[len(outcome.Inputs)-1].ID
	for i, input := range outcome.Inputs {
		remaining := collector.Prune(copyWithout(outcome.Inputs, i))
		if result := replayQuery(t, outcome.Header, remaining, queryID); result != nil && result.Signature == outcome.Result.Signature {
			t.Errorf("the case still fails without %q:\n%s", input, fabric.FormatScenario(outcome.Inputs))
		}
	}
}

func TestCancellationReturnsAFailingNonMinimalCase(t *testing.T) {
	problem := generateProblems(t, 1)[0]
	for _, remainingReplays := range []int{1, 3, deterministicRunCount} {
		ctx, cancel := context.WithCancel(t.Context())
		problem.Replay = func(ctx context.Context, candidate events.Trace) ([]*events.Result, error) {
			remainingReplays--
			if remainingReplays == 0 {
				cancel()
			}
			return replayNaive(ctx, candidate)
		}
		outcome, err := Minimize(ctx, problem)
		cancel()
		if !errors.Is(err, context.Canceled) || outcome.Minimal || remainingReplays != 0 {
			t.Fatalf("err=%v, Minimal=%v, and %d replays after cancellation", err, outcome.Minimal, -remainingReplays)
		}
		checkCaseFails(t, outcome.Case, problem.Result.Signature)
	}
}

func TestReplayErrorIsReturnedAndNotTreatedAsAPass(t *testing.T) {
	problem := generateProblems(t, 1)[0]
	errConnectionLost := errors.New("database connection lost")
	replayCount := 0
	problem.Replay = func(ctx context.Context, candidate events.Trace) ([]*events.Result, error) {
		replayCount++
		if replayCount == deterministicRunCount {
			return nil, errConnectionLost
		}
		return replayNaive(ctx, candidate)
	}
	if outcome, err := Minimize(t.Context(), problem); !errors.Is(err, errConnectionLost) || outcome.Minimal {
		t.Errorf("err=%v and Minimal=%v, expected %v and false", err, outcome.Minimal, errConnectionLost)
	}
}

func TestDifferentSignatureIsNotReproduced(t *testing.T) {
	problem := generateProblems(t, 1)[0]
	problem.Result = &events.Result{Verdict: events.Timeout, Signature: "timeout/query"}
	if _, err := Minimize(t.Context(), problem); !errors.Is(err, ErrNotReproduced) {
		t.Errorf("err=%v, expected ErrNotReproduced", err)
	}
}
