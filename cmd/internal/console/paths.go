package console

import (
	"context"
	"slices"

	"github.com/falsepath/falsepath/cmd/internal/listing"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
)

// maxPathQueries is how many pairs of hosts one paths command queries.
const maxPathQueries = 200

// showPaths queries the tracer in a separate replay, so it works with any tracer and does not change the history.
func (c *Console) showPaths(ctx context.Context, args []string) error {
	listQueries := c.listPairQueries
	if c.header.Imported {
		listQueries = c.listImportedQueries
	}
	queries, err := listQueries(args)
	if err != nil {
		return err
	}
	if len(queries) > maxPathQueries {
		queries = queries[:maxPathQueries]
		defer c.printLine("those are the first %d pairs: name a host or two for others", maxPathQueries)
	}
	outcomes, err := c.runQueries(ctx, queries)
	if err != nil {
		return err
	}
	table := [][]string{{"from", "to", "tracer", "true", "verdict"}}
	for _, o := range outcomes {
		src, dst := o.Query.FormatHosts()
		table = append(table, []string{src, dst, invariants.DescribeAnswer(o.Result.Answer), listing.FormatTruePaths(o.Result), o.Result.Signature})
	}
	c.printTable(table)
	return nil
}

// listPairQueries returns a query for each pair of hosts in one VLAN. names may restrict the source, and then the
// destination. It stops once it has more than maxPathQueries.
func (c *Console) listPairQueries(names []string) (queries []events.Input, err error) {
	n, err := c.getNetwork()
	if err != nil {
		return nil, err
	}
	_, hostCount := n.Size()
	for _, name := range names {
		if _, found := n.HostIndex(name); !found {
			return nil, newUsageError("there is no host %s here: net lists them", events.Quote(name))
		}
	}
	for s := 0; s < hostCount && len(queries) <= maxPathQueries; s++ {
		src := n.Host(s)
		if len(names) > 0 && src.Name != names[0] {
			continue
		}
		for d := range hostCount {
			if dst := n.Host(d); s != d && (len(names) < 2 && src.VLAN == dst.VLAN || len(names) == 2 && dst.Name == names[1]) {
				queries = append(queries, events.Input{Kind: events.Query, Host: src.Name, Dst: dst.Name})
			}
		}
	}
	if len(queries) == 0 {
		return nil, newUsageError("a path needs two different hosts: net lists them")
	}
	return queries, nil
}

// listImportedQueries returns a query for each pair of addresses that an imported trace asks about or, if names has two
// addresses, for that pair in each VLAN that has the source. None states a true path, because the trace's true paths
// are those of other times.
func (c *Console) listImportedQueries(names []string) (queries []events.Input, err error) {
	var macs [2]events.MAC
	for i, name := range names {
		if err := macs[i].UnmarshalText([]byte(name)); err != nil {
			return nil, events.WrapBadInput(err)
		}
	}
	isListed := map[events.Question]bool{}
	addQuery := func(src, dst events.MAC, vlan events.VLAN) {
		if q := (events.Question{Src: src, Dst: dst, VLAN: vlan}); !isListed[q] && src != dst && (len(names) == 0 || src == macs[0]) {
			isListed[q] = true
			queries = append(queries, events.Input{Kind: events.Query, ImportedQuery: &events.ImportedQuery{Src: src, Dst: dst, VLAN: vlan}})
		}
	}
	for _, e := range c.entries {
		if len(names) < 2 && e.isQuery() && e.Input.ImportedQuery != nil {
			addQuery(e.Input.ImportedQuery.Src, e.Input.ImportedQuery.Dst, e.Input.ImportedQuery.VLAN)
		} else if len(names) == 2 && e.Arrival != nil {
			for _, fact := range e.Arrival.Report.Facts {
				if fact.Table == events.MACTable {
					addQuery(fact.MAC, macs[1], fact.VLAN)
				}
			}
		}
	}
	if len(queries) == 0 {
		return nil, newUsageError("give two different MAC addresses, of which some report has the first")
	}
	return queries, nil
}

// runQueries replays the history up to the position, without its own queries, followed by queries.
func (c *Console) runQueries(ctx context.Context, queries []events.Input) (outcomes []replayer.Outcome, err error) {
	entries := slices.DeleteFunc(slices.Clone(c.entries[:c.position]), entry.isQuery)
	id := events.NextMeta(c.getLastInput()).ID
	for i := range queries {
		queries[i].Meta = events.Meta{ID: events.ID{Input: id.Input + int32(i)}, Time: c.getCurrentTime()}
		entries = append(entries, entry{Input: &queries[i]})
	}
	err = c.tracer.withDetachedPlayer(func(player trace.Player) error {
		return replayer.Run(ctx, player, []events.Trace{{Header: c.header, Events: newEntryStream(entries)}}, func(o replayer.Outcome) error {
			outcomes = append(outcomes, o)
			return nil
		})
	})
	return outcomes, err
}
