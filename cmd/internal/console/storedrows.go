package console

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/store"
)

// rowID identifies one row of one switch.
type rowID struct {
	switchName string
	key        events.Key
}

// comparison is the true value of a row, and the values that the tracer stores for it.
type comparison struct {
	trueRow    *events.Fact
	storedRows []store.StoredRow
}

func (c *Console) showStoredRows(ctx context.Context, args []string) error {
	if !c.Tracer.IsBuiltIn() {
		c.printLine("Only this tracer knows what its rows mean, so here are its answers. sql shows the rows.")
		return c.showPaths(ctx, nil)
	}
	matches, err := c.parseRowFilter(args)
	if err != nil {
		return err
	}
	rows, err := c.compareRows(matches)
	if err != nil {
		return err
	}
	c.printComparisons(rows, len(args) == 0 && !c.header.Imported)
	return nil
}

// parseRowFilter returns a predicate for the rows of the switch, or the mac rows of the host, that args names.
func (c *Console) parseRowFilter(args []string) (func(rowID) bool, error) {
	if len(args) == 0 {
		return func(rowID) bool { return true }, nil
	}
	name := args[0]
	if slices.Contains(c.header.Switches, name) {
		return func(row rowID) bool { return row.switchName == name }, nil
	}
	var mac events.MAC
	if mac.UnmarshalText([]byte(name)) != nil {
		var hosts fabric.HostRegistry
		for _, e := range c.entries[:c.position] {
			hosts.ObserveInput(e.Input)
		}
		address, found := hosts.LookupAddress(name)
		if !found {
			return nil, newUsageError("%s is not a managed switch, a host declared so far, or a MAC address", events.Quote(name))
		}
		mac = address.MAC
	}
	return func(row rowID) bool { return row.key.Table == events.MACTable && row.key.MAC == mac }, nil
}

func (c *Console) compareRows(matches func(rowID) bool) (map[rowID]comparison, error) {
	player, err := c.tracer.getPlayer()
	if err != nil {
		return nil, err
	}
	script, err := replayer.BuildScript(c.getPrefixTrace(), player.Info().Limits)
	if err != nil {
		return nil, err
	}
	rows := map[rowID]comparison{}
	for _, stored := range catalog.BuiltIn[c.Tracer.Name].ListStoredRows(script, c.getCurrentTime()) {
		if name := (rowID{stored.Switch, stored.Fact.Key()}); matches(name) {
			rows[name] = comparison{storedRows: append(rows[name].storedRows, stored)}
		}
	}
	if c.header.Imported {
		return rows, nil
	}
	n, err := c.getNetwork()
	if err != nil {
		return nil, err
	}
	for i, switchName := range c.listDeclaredNames(events.Switch) {
		for _, fact := range n.Tables(i) {
			if name := (rowID{switchName, fact.Key()}); matches(name) {
				rows[name] = comparison{&fact, rows[name].storedRows}
			}
		}
	}
	return rows, nil
}

func (c *Console) printComparisons(rows map[rowID]comparison, onlyWrong bool) {
	table := [][]string{{"switch", "row", "believed", "from", "true", ""}}
	hosts := c.newHostLabeler()
	countsByMark := map[string]int{}
	addRow := func(name rowID, storedRow *events.Fact, from, mark string) {
		countsByMark[mark]++
		if !onlyWrong || mark == "WRONG" {
			table = append(table, []string{events.Quote(name.switchName), name.key.String() + hosts.FormatLabel(name.key), formatValue(storedRow), from, formatValue(rows[name].trueRow), mark})
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(rows), func(a, b rowID) int {
		return cmp.Or(events.ComparePorts(a.switchName, b.switchName), a.key.Compare(b.key))
	}) {
		row := rows[name]
		for _, b := range row.storedRows {
			addRow(name, b.Fact, formatOrigin(b), textIf(row.trueRow == nil || *row.trueRow != *b.Fact, "WRONG"))
		}
		if row.storedRows == nil {
			addRow(name, nil, "", "missing")
		}
	}
	if c.header.Imported { // there is no true network, so omit its columns
		for i := range table {
			table[i] = table[i][:4]
		}
		c.printTable(table)
		return
	}
	if len(table) > 1 {
		c.printTable(table)
	}
	c.printLine("rows: %d right, %d wrong, %d missing", countsByMark[""], countsByMark["WRONG"], countsByMark["missing"])
}

func formatOrigin(b store.StoredRow) string {
	return fmt.Sprintf("%s %v%s", b.Source, b.From.FormatInstant(), textIf(b.LastSeen != b.From, ", seen "+b.LastSeen.FormatInstant()))
}

// formatValue formats the value columns of f, or "-" if f is nil.
func formatValue(f *events.Fact) string {
	if f == nil {
		return "-"
	}
	return f.FormatValue()
}
