package console

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/cmd/internal/listing"
	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
)

// maxPrintedEntries is how many entries stepForward prints at most.
const maxPrintedEntries = 40

// parseCount parses a command's optional count.
func parseCount(args []string, defaultCount int) (int, error) {
	if len(args) == 0 {
		return defaultCount, nil
	}
	n, err := strconv.ParseInt(args[0], 10, 31)
	if err != nil || n < 1 {
		return 0, newUsageError("%.40q is not a count of 1 or more", args[0])
	}
	return int(n), nil
}

func (c *Console) stepForward(ctx context.Context, args []string) error {
	n, err := parseCount(args, 1)
	if err != nil {
		return err
	}
	from, to := c.position, c.position
	for ; n > 0 && to < len(c.entries); n-- {
		to = c.findStepEnd(to + 1)
	}
	if to-from > maxPrintedEntries {
		c.printLine("... %s", formatCount(to-from-maxPrintedEntries, "event"))
	}
	if err := c.printEntries(ctx, max(from, to-maxPrintedEntries), to); err != nil {
		return err
	}
	c.position = to
	if n > 0 {
		c.printLine("this is the end")
	}
	return nil
}

func (c *Console) stepBack(ctx context.Context, args []string) error {
	n, err := parseCount(args, 1)
	if err != nil {
		return err
	}
	to := c.position
	for ; n > 0 && to > 0; n-- {
		to = c.findStepStart(to)
	}
	return c.moveToPosition(ctx, to)
}

func (c *Console) goToPoint(ctx context.Context, args []string) error {
	to, err := c.findPosition(args[0])
	if err != nil {
		return err
	}
	return c.moveToPosition(ctx, to)
}

// findPosition returns the position just after text, which is an event id, a time, "start" or "end".
func (c *Console) findPosition(text string) (position int, err error) {
	switch text {
	case "start":
		return 0, nil
	case "end":
		return len(c.entries), nil
	}
	point, err := dag.ParsePoint(text)
	if err != nil {
		return 0, events.WrapBadInput(err)
	}
	for _, err := range dag.Prefix(newEntryStream(c.entries), point) {
		position++
		if err != nil {
			return 0, newUsageError("there is no event %s: list shows the ids", text)
		}
	}
	return position, nil
}

// initialBatchSize is how many entries findNextFailure evaluates first. Each later batch is twice as large.
const initialBatchSize = 1024

// findNextFailure returns the index of the first failing query at or after from, or -1.
func (c *Console) findNextFailure(ctx context.Context, from int) (int, error) {
	for batchSize := initialBatchSize; from < len(c.entries); batchSize *= 2 {
		to := min(from+batchSize, len(c.entries))
		if err := c.evaluateQueries(ctx, to); err != nil {
			return -1, err
		}
		if i := slices.IndexFunc(c.entries[from:to], entry.isFailed); i >= 0 {
			return from + i, nil
		}
		from = to
	}
	return -1, nil
}

func (c *Console) runToFailure(ctx context.Context, _ []string) error {
	i, err := c.findNextFailure(ctx, c.position)
	if err != nil {
		return err
	}
	if i >= 0 {
		return c.moveToPosition(ctx, i+1)
	}
	c.position = len(c.entries)
	c.printLine("no query fails from there on: this is the end")
	return nil
}

// moveToPosition sets the position, and prints the step that ends there.
func (c *Console) moveToPosition(ctx context.Context, position int) error {
	if position == 0 {
		c.printLine("this is the start")
	} else if err := c.printEntries(ctx, c.findStepStart(position), position); err != nil {
		return err
	}
	c.position = position
	return nil
}

// printEntries prints the entries in the range [from, to), each query with its result.
func (c *Console) printEntries(ctx context.Context, from, to int) error {
	for to := to; to > from; to-- { // the tracer is needed only as far as the last query
		if c.entries[to-1].isQuery() {
			if err := c.evaluateQueries(ctx, to); err != nil {
				return err
			}
			break
		}
	}
	for _, e := range c.entries[from:to] {
		c.printLine("%s", listing.FormatEvent(e.Event))
		if e.isQuery() {
			c.printLine("%s", e.formatResult())
		}
	}
	return nil
}

func (e entry) formatResult() string {
	if e.result == nil {
		return listing.Indent + notAskedMessage
	}
	line := listing.FormatEvent(events.Event{Result: e.result})
	if e.recorded != nil && e.recorded.Verdict != e.result.Verdict {
		line += fmt.Sprintf(" (recorded: %s)", e.recorded.Verdict)
	}
	if e.isFailed() {
		line += ": FAIL, the truth is " + listing.FormatTruePaths(e.result)
	}
	return line
}

const notAskedMessage = "not asked: the tracer has failed before this, or does not take such a query"

func (c *Console) listEvents(ctx context.Context, args []string) error {
	n, err := parseCount(args, 10)
	if err != nil {
		return err
	}
	if err := c.printEntries(ctx, max(0, c.position-n), c.position); err != nil {
		return err
	}
	c.printLine("---- here: %s ----", c.formatPosition())
	return c.printEntries(ctx, c.position, min(len(c.entries), c.position+n))
}

// formatPosition describes the current position, such as "after 3 of 9 events".
func (c *Console) formatPosition() string {
	return fmt.Sprintf("after %d of %s", c.position, formatCount(len(c.entries), "event"))
}
