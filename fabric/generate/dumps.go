package generate

import "github.com/falsepath/falsepath/events"

const (
	outdatedDumpProbability = 0.6  // that a dump is of a switch with an outdated row, if a watched pair has one
	refreshProbability      = 0.25 // that the other outdated switches of that pair follow, so that its path is confirmed
)

// forStreamDump returns a generator of inputs of kind, each of which makes a switch stream all its rows.
func forStreamDump(kind events.Kind) generateFunc {
	return func(g *generator) events.Input { return g.newDumpInput(kind, events.Streamed) }
}

// newDumpInput returns an input of kind, which makes a switch report all its rows by source. Dumps are most of a tracer's
// work, so it prefers a switch with an outdated row, and skips many of the other dumps. If the weight of kind is fixed, it
// neither skips nor queues any.
func (g *generator) newDumpInput(kind events.Kind, source events.Source) events.Input {
	newDump := func(switchIndex int) events.Input {
		return g.requireSource(events.Input{Kind: kind, Switch: g.switchNames[switchIndex]}, source)
	}
	var outdated []int
	if g.hasWatchList && g.drawBool(outdatedDumpProbability) {
		outdated = g.listOutdatedSwitches()
	}
	isFixed := g.getWeight(kind).isFixed
	if len(outdated) == 0 {
		if !isFixed && g.drawIfEnabled(g.plan.skipDumpProbability) {
			return events.Input{}
		}
		return newDump(g.chooseSwitch())
	}
	if !isFixed && g.drawBool(refreshProbability) {
		for _, switchIndex := range outdated[1:] {
			g.queuedInputs = append(g.queuedInputs, newDump(switchIndex))
		}
	}
	return newDump(outdated[0])
}

func generatePoll(g *generator) events.Input {
	in := g.newDumpInput(events.Poll, events.Polled)
	if in.Kind == "" {
		return in
	}
	if g.drawIfEnabled(g.plan.tablePollProbability) {
		in.Tables = g.drawTableSet()
	}
	if g.drawBool(g.phase.truncateProbability) {
		in.Option = g.drawInterruption()
		in.Operand = int64(g.drawTruncatedLength(g.getSwitchIndex(in.Switch), in.Tables))
	}
	return in
}

// drawTruncatedLength returns the number of rows of an interrupted poll of tables. The poll often ends with a row that
// changes a claim of a watched path, so that the tracer learns of only part of a change.
func (g *generator) drawTruncatedLength(switchIndex int, tables events.TableSet) int {
	facts := g.network.SelectTables(switchIndex, tables)
	var lengths []int
	if g.hasWatchList && g.drawBool(0.7) {
		for i := range facts {
			if g.reported[switchIndex].changesClaimedRow(&facts[i]) {
				lengths = append(lengths, i+1)
			}
		}
	}
	if len(lengths) > 0 {
		return g.choose(lengths...)
	}
	return g.IntN(1 + len(facts))
}

// drawTableSet returns a non-empty set of the tables that the tracer ingests. The MAC table alone is the most
// frequent, as in real collectors.
func (g *generator) drawTableSet() events.TableSet {
	if g.drawBool(0.3) {
		return events.NewTableSet(events.MACTable)
	}
	tables := []events.Table{events.PortTable, events.LLDPTable, events.STPTable, events.MACTable}
	if g.limits.LAG {
		tables = append(tables, events.LAGTable)
	}
	if g.limits.MLAG {
		tables = append(tables, events.MLAGTable)
	}
	g.shuffle(tables)
	return events.NewTableSet(tables[:1+g.IntN(len(tables)-1)]...)
}
