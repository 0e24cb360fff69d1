package generate

import "github.com/falsepath/falsepath/events"

// Under swarm testing, unless its weight is configured, a query is attempted queryOversampling times as often as its
// weight says, and most attempts are skipped. That lets a query follow soon after the report that makes it useful.
const queryOversampling = 4.0

// watchedQueryProbability is the probability that an attempt draws from the watch list. The other queries include those of
// pairs that have never had a path.
const watchedQueryProbability = 0.75

// certainQueryScore is the total score of the watch list at which an attempt is never skipped.
const certainQueryScore = 1.0

// generateQuery returns a query of a watched pair, or of any pair. If queries are oversampled, it skips most of the
// latter, and the former in proportion as the watch list has a low score.
func generateQuery(g *generator) events.Input {
	isSkipped := func(keepProbability float64) bool { return g.plan.oversamplesQueries && !g.drawBool(keepProbability) }
	if g.hasWatchList && g.drawBool(watchedQueryProbability) {
		choice, totalScore := g.chooseWatchedQuery()
		if isSkipped(totalScore / certainQueryScore) {
			return events.Input{}
		}
		if totalScore > 0 {
			return g.drawQueryTime(g.newQuery(choice.recordQuery(g.nextMeta.ID.Input)))
		}
	}
	if isSkipped(1 / queryOversampling) {
		return events.Input{}
	}
	return generateUnwatchedQuery(g)
}

// generateUnwatchedQuery returns a query of the target pair or of any pair, whatever has been reported of it.
func generateUnwatchedQuery(g *generator) events.Input {
	src, dst := g.target.src, g.target.dst
	if !g.shouldTargetPair() {
		src, dst = g.chooseHostPair()
	}
	if g.drawBool(0.5) {
		src, dst = dst, src
	}
	return g.drawQueryTime(g.newQuery(src, dst))
}

// drawQueryTime returns the query in, which it sometimes makes a query about an earlier time.
func (g *generator) drawQueryTime(in events.Input) events.Input {
	if g.drawBool(g.plan.pastQueryProbability) {
		age := events.Time(1+g.IntN(g.choose(20, 100, 2000))) * events.Second / 4
		if g.drawIfEnabled(g.plan.shortDelayProbability) {
			age = g.drawShortDelay()
		}
		if g.hasWatchList && g.drawBool(boundaryProbability) {
			age = g.drawBoundaryAge(age)
		}
		in.Option = events.At
		in.Operand = int64(max(0, g.nextMeta.Time-age))
	}
	return in
}

// boundaryProbability is the probability that a query about the past is at the boundary of a row's validity.
const boundaryProbability = 0.4

// drawBoundaryAge returns the age of one of the last changes to a reported row, or 1 ms more. It returns fallback if that
// age is not positive.
func (g *generator) drawBoundaryAge(fallback events.Time) events.Time {
	if len(g.recent.changeTimes) == 0 {
		return fallback
	}
	if age := g.nextMeta.Time - g.choose(g.recent.changeTimes...) + g.choose(0, 0, millisecond); age > 0 {
		return age
	}
	return fallback
}

func (g *generator) newQuery(srcIndex, dstIndex int) events.Input {
	return events.Input{Kind: events.Query, Host: g.network.Host(srcIndex).Name, Dst: g.network.Host(dstIndex).Name}
}
