package console

import (
	"context"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/cmd/internal/listing"
)

// explainQuery explains a verdict, and lists the arrivals that it cites.
func (c *Console) explainQuery(ctx context.Context, args []string) error {
	i := c.findLastEntry(entry.isQuery)
	if len(args) > 0 {
		id := strings.TrimSuffix(args[0], ".result")
		i = slices.IndexFunc(c.entries, func(e entry) bool { return e.isQuery() && e.Input.ID.String() == id })
		if i < 0 {
			return newUsageError("there is no query %.40q: list shows the ids", args[0])
		}
	}
	if i < 0 {
		return newUsageError("there has been no query yet: fail runs to one that fails")
	}
	if err := c.evaluateQueries(ctx, i+1); err != nil {
		return err
	}
	query := c.entries[i]
	if query.result == nil {
		c.printLine(notAskedMessage)
		return nil
	}
	c.printLine("%s", listing.ExplainOutcome(query.getOutcome()))
	cited := query.result.Parents[1:]
	if len(cited) > 0 {
		c.printLine("It cites:")
	}
	for _, e := range c.entries[:i] {
		if e.Arrival != nil && slices.Contains(cited, e.Arrival.ID) {
			c.printLine("%s", listing.FormatEvent(e.Event))
		}
	}
	return nil
}
