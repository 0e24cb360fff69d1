package conformance

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// asyncIngestDelay is long enough for an ingest that continues after its reply to finish.
const asyncIngestDelay = 500 * time.Millisecond

// diagnoseFailure returns the likely cause of result, a wrong answer of player. It reruns the check with one more
// condition changed each time: the first change that makes the check pass identifies the cause.
func (c check) diagnoseFailure(ctx context.Context, player trace.Player, open Opener, result *events.Result) (string, error) {
	switch result.Answer.Fault {
	case events.Timeout:
		return "if the tracer is not stuck, it has not flushed its reply; if it is only slow, increase the timeout", nil
	case events.Crash:
		return "the tracer failed before it could answer, as shown above", nil
	}

	outcome, err := c.runScenario(ctx, player, asyncIngestDelay)
	if err != nil {
		return "", err
	}
	if outcome.Status == Passed {
		return "it passes with a pause before each query, so ingest replies before it is done: reply once the rows are committed", nil
	}

	passed, err := c.passesOnFreshInstance(ctx, open)
	if err != nil {
		return "", err
	}
	if passed {
		return "it passes in a new process and database, so reset leaves rows behind: it must delete all earlier reports", nil
	}

	if c.timeOffset == 0 && !player.Info().Limits.WallClock {
		c.timeOffset = events.FromCalendar(time.Now().Add(time.Minute))
		passed, err := c.passesOnFreshInstance(ctx, open)
		if err != nil {
			return "", err
		}
		if passed {
			return "it passes if the history is moved to the present, so the tracer uses the wall clock: " + virtualTimeHint, nil
		}
	}

	if hasWrongPorts(result) {
		cause := fmt.Sprintf("the switches are right, but the hops should be %s, and are %s", formatHops(result.Truth), formatHops(result.Answer.Hops))
		if c.capabilities != nil {
			cause += "; " + c.Hint
		}
		return cause, nil
	}
	return c.Hint, nil
}

// passesOnFreshInstance reports whether the check passes, with asyncIngestDelay, on a tracer that open starts.
func (c check) passesOnFreshInstance(ctx context.Context, open Opener) (bool, error) {
	player, err := open(ctx)
	if err != nil {
		return false, err
	}
	defer player.Close()
	outcome, err := c.runScenario(ctx, player, asyncIngestDelay)
	return outcome.Status == Passed, err
}

// formatHops lists the switch, in port and out port of each hop of path.
func formatHops(path events.Path) string {
	hops := make([]string, len(path))
	for i, hop := range path {
		hops[i] = fmt.Sprintf("%s (in %s, out %s)", events.Quote(hop.Switch), events.Quote(hop.In), events.Quote(hop.Out))
	}
	return strings.Join(hops, " ")
}
