package console

import (
	"context"
	"fmt"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// addInput parses line, and inserts it as the next input. The entries after the current step are deleted.
func (c *Console) addInput(ctx context.Context, line string) error {
	in, err := c.parseInput(line)
	if in == nil || err != nil {
		return err
	}
	simulator, err := c.getSimulator()
	if err != nil {
		return err
	}
	arrivals, idle, err := simulator.Apply(in)
	if err != nil {
		if c.position < len(c.entries) {
			err = fmt.Errorf("%w (this is not the end of the history: see list)", err)
		}
		return events.WrapBadInput(err)
	}
	c.undoStack = append(c.undoStack, *c.history)
	c.hasUnsavedInputs = true
	c.position = c.findStepEnd(c.position)
	if c.position < len(c.entries) {
		c.printLine("branching off: undo brings back the %s that followed", formatCount(len(c.entries)-c.position, "event"))
		c.truncateAtPosition()
		c.tracer.replay = nil
	}
	from := c.position
	needsNewReplay := c.appendInput(in, arrivals)
	c.simulation.position = c.position
	if needsNewReplay {
		c.tracer.replay = nil
		c.evaluatedCount = 0
	}
	if err := c.printEntries(ctx, from, c.position); err != nil {
		return err
	}
	if idle {
		c.printLine("that changed nothing")
	}
	if in.Expect != "" && (c.entries[from].result == nil || c.entries[from].isFailed()) {
		c.unmetExpectationCount++
	}
	return nil
}

// parseInput parses line, and checks that the tracer supports the input. It returns nil for a blank line or a comment.
func (c *Console) parseInput(line string) (*events.Input, error) {
	in, err := events.ParseLine(line, c.getLastInput())
	if token, _ := cutToken(line); err != nil && !strings.HasPrefix(token, "@") && findVerb(token) == nil {
		return nil, newUnknownNameError(token)
	}
	if in == nil || err != nil {
		return nil, events.WrapBadInput(err)
	}
	player, err := c.tracer.getPlayer()
	if err != nil {
		return nil, err
	}
	limits := player.Info().Limits
	if capability := limits.MissingCapability(in); capability != "" {
		return nil, newUsageError("the tracer does not say that it takes %v: it must ask for the capability %s", in, capability)
	}
	if !limits.SupportsInput(in) {
		return nil, newUsageError("the tracer does not say that it takes %v", in)
	}
	return in, nil
}

func (c *Console) undoEdit(context.Context, []string) error {
	last := len(c.undoStack) - 1
	if last < 0 {
		return newUsageError("there is nothing to undo: back moves through the history")
	}
	previous := c.undoStack[last]
	c.undoStack = c.undoStack[:last]
	c.hasUnsavedInputs = last > 0
	previous.evaluatedCount = 0 // it shares its entries with later histories, which may have replaced their results
	c.replaceHistory(&previous)
	c.printLine("undone: now %s", c.formatPosition())
	return nil
}

// replaceHistory makes h the current history, and discards the state that was derived from the previous one.
func (c *Console) replaceHistory(h *history) {
	c.history = h
	c.simulation = simulation{}
	c.tracer.replay = nil
	c.dropSnapshot()
}

func formatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
