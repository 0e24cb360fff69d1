// Package conformance checks that a user's tracer is integrated correctly, on histories so simple that any tracer should
// pass them. When a check fails, it reruns that check under other conditions to identify common integration errors.
package conformance

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
)

// Status is the result of a check.
type Status string

// The values of Status.
const (
	Passed  Status = "ok"
	Skipped Status = "skip" // the tracer does not declare a capability that the check requires
	Failed  Status = "FAIL"
)

// Outcome describes one check. Scenario, Result and Cause are set only if Status is Failed.
type Outcome struct {
	CheckName  string         `json:"step"` // the name of the check
	Status     Status         `json:"status"`
	Scenario   string         `json:"scenario,omitzero"`    // up to and including the query that failed
	Result     *events.Result `json:"result,omitzero"`      // of that query
	Cause      string         `json:"cause,omitzero"`       // the likely cause, and how to fix it
	SkipReason string         `json:"skip_reason,omitzero"` // if Status is Skipped, the keys that enable the check
}

// Opener starts another instance of the tracer, with its own database.
type Opener func(context.Context) (trace.Player, error)

// RunChecks runs the checks in order on player, up to the first that fails, and calls visit with each outcome. It calls
// open only to diagnose a failure.
func RunChecks(ctx context.Context, player trace.Player, open Opener, visit func(Outcome)) error {
	for _, c := range checks {
		if reason := c.findSkipReason(player.Info().Limits); reason != "" {
			visit(Outcome{CheckName: c.Name, Status: Skipped, SkipReason: reason})
			continue
		}
		outcome, err := c.runScenario(ctx, player, 0)
		if err != nil {
			return err
		}
		if outcome.Status == Passed {
			visit(outcome)
			continue
		}
		outcome.Cause, err = c.diagnoseFailure(ctx, player, open, outcome.Result)
		if err != nil {
			return err
		}
		visit(outcome)
		break
	}
	return nil
}

// runScenario replays the check's scenario on player, sleeping for queryDelay before each query. The outcome holds the
// first wrong answer, if there is one.
func (c check) runScenario(ctx context.Context, player trace.Player, queryDelay time.Duration) (Outcome, error) {
	scenario := c.Scenario
	if player.Info().Limits.NoPoll {
		scenario = strings.ReplaceAll(scenario, "poll ", "subscribe ")
	}
	var inputs []events.Input
	for input, err := range events.NewScenarioReader(strings.NewReader(scenario)).Inputs() {
		if err != nil {
			return Outcome{}, err
		}
		inputs = append(inputs, *input)
	}
	perturbed := perturbedPlayer{Player: player, timeOffset: c.timeOffset, queryDelay: queryDelay}
	results, err := replayer.CollectResults(ctx, perturbed, collector.Trace(events.Header{}, inputs))
	if err != nil {
		return Outcome{}, err
	}
	for _, result := range results {
		if result.Failed || hasWrongPorts(result) {
			lines := slices.Collect(strings.Lines(scenario))[:result.ID.Input+1]
			return Outcome{CheckName: c.Name, Status: Failed, Scenario: strings.Join(lines, ""), Result: result}, nil
		}
	}
	return Outcome{CheckName: c.Name, Status: Passed}, nil
}

// hasWrongPorts reports whether result has the switches of the true path, but not its ports.
func hasWrongPorts(result *events.Result) bool {
	return result.Verdict == events.Success && !slices.Equal(result.Answer.Hops, result.Truth)
}
