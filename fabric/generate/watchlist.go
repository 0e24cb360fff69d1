package generate

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// The checker can fail an answer in two situations: the reports confirm the true path, so a tracer must find it, or they
// contradict a path that they once supported, so a tracer must not return it. The watch list follows the reported rows
// of the paths of a few pairs of hosts, and directs queries to the pairs that are in one of those situations.

const (
	maxWatchedPairs = 4
	maxPathsPerPair = 4
	// maxWatchedMACRows bounds the memory of reportedTables: a fabric with more mac rows has no watch list.
	maxWatchedMACRows = 1_000_000
	// confirmationMaxAge is the checker's default for the age of a report that confirms a row.
	confirmationMaxAge = 300 * events.Second
)

// watchedPair is a pair of hosts and the paths that it has had.
type watchedPair struct {
	src, dst    int // host indexes
	vlan        events.VLAN
	paths       []watchedPath         // the most recent is last
	isConnected bool                  // the last of paths is true
	changedBy   int32                 // the ID of the input before which its true path last changed
	queriedBy   [bothDirections]int32 // by direction: the ID of its last query
}

type watchedPath struct {
	hops   events.Path
	claims []claim
}

// recordArrival updates the reported rows, if there is a watch list.
func (g *generator) recordArrival(arrival *events.Arrival) {
	if !g.hasWatchList {
		return
	}
	report := &arrival.Report
	isClaimChanged := g.reported[g.getSwitchIndex(report.Switch)].applyArrival(arrival, g.nextMeta.ID.Input)
	if isClaimChanged && !slices.Contains(g.recent.changeTimes, report.Time) {
		g.recent.changeTimes = appendRecent(g.recent.changeTimes, report.Time)
	}
}

// watchPair adds the hosts at srcIndex and dstIndex to the watch list, in place of its oldest pair if it is full.
func (g *generator) watchPair(srcIndex, dstIndex int) {
	pair := &watchedPair{src: min(srcIndex, dstIndex), dst: max(srcIndex, dstIndex)}
	pair.vlan = g.network.Host(pair.src).VLAN
	if !g.hasWatchList || pair.vlan != g.network.Host(pair.dst).VLAN {
		return
	}
	if index := slices.IndexFunc(g.watchList, func(p *watchedPair) bool { return p.src == pair.src && p.dst == pair.dst }); index >= 0 {
		pair = g.watchList[index]
		g.watchList = slices.Delete(g.watchList, index, index+1)
	}
	g.watchList = append(g.watchList[max(0, len(g.watchList)-maxWatchedPairs+1):], pair)
	g.updatePaths(pair)
}

// updateWatchList records the current path of each watched pair. It fills the list before the first random input.
func (g *generator) updateWatchList() {
	if !g.hasWatchList || !g.isWatchListStale {
		return
	}
	g.isWatchListStale = false
	for _, pair := range g.watchList {
		g.updatePaths(pair)
	}
	if len(g.watchList) == 0 {
		for range maxWatchedPairs {
			g.watchPair(g.chooseHostPair())
		}
	}
}

// updatePaths makes the current path of pair, if it has one, the last of pair.paths.
func (g *generator) updatePaths(pair *watchedPair) {
	src, dst := g.network.Host(pair.src), g.network.Host(pair.dst)
	hops := g.network.Path(pair.vlan, src.MAC, dst.MAC)
	index := slices.IndexFunc(pair.paths, func(path watchedPath) bool { return slices.Equal(path.hops, hops) })
	if isConnected := hops != nil; isConnected != pair.isConnected || isConnected && (index < 0 || index < len(pair.paths)-1) {
		pair.isConnected = isConnected
		pair.changedBy = g.nextMeta.ID.Input
	}
	switch {
	case index >= 0:
		path := pair.paths[index]
		pair.paths = append(slices.Delete(pair.paths, index, index+1), path)
	case hops != nil:
		pair.paths = append(pair.paths[max(0, len(pair.paths)-maxPathsPerPair+1):], watchedPath{hops, g.listClaims(hops, src, dst)})
	}
}

// watchedQuery is a query of a watched pair.
type watchedQuery struct {
	pair      *watchedPair
	direction direction
}

// recordQuery records that the input with inputID is q, and returns its host indexes.
func (q watchedQuery) recordQuery(inputID int32) (srcIndex, dstIndex int) {
	q.pair.queriedBy[q.direction] = inputID
	if q.direction == backward {
		return q.pair.dst, q.pair.src
	}
	return q.pair.src, q.pair.dst
}

// chooseWatchedQuery draws a query with a probability that is proportional to its score, and returns it with the sum of
// all scores. choice is the zero value if that sum is 0.
func (g *generator) chooseWatchedQuery() (choice watchedQuery, totalScore float64) {
	for _, pair := range g.watchList {
		scores := pair.scoreQueries(g.nextMeta.Time)
		for _, d := range directions {
			score := scores[d]
			totalScore += score
			if score > 0 && g.drawBool(score/totalScore) { // weighted reservoir sampling
				choice = watchedQuery{pair, d}
			}
		}
	}
	return choice, totalScore
}

// scoreQueries estimates, by direction, how likely a query at the time now is to expose a fault that the last such query
// did not. A former path scores highest with one contradicted claim, where one missing check suffices for a tracer to
// return it.
func (p *watchedPair) scoreQueries(now events.Time) (scores [bothDirections]float64) {
	for i := range p.paths {
		path := &p.paths[i]
		summaries := summarizeClaims(path.claims)
		isTrue := p.isConnected && i == len(p.paths)-1
		moveCount := p.countReportedMoves(path)
		common := summaries[bothDirections]
		for _, d := range directions {
			own := summaries[d]
			contradictionCount := common.unsupportedCount + own.unsupportedCount + moveCount
			score := 0.0
			switch {
			case isTrue && contradictionCount == 0 && min(common.oldestTime, own.oldestTime) >= now-confirmationMaxAge:
				score = confirmedScore * float64(len(path.hops))
			case !isTrue && contradictionCount > 0:
				score = 1 / float64(contradictionCount*contradictionCount)
			}
			if max(p.changedBy, common.changedBy, own.changedBy) <= p.queriedBy[d] {
				score *= repeatFactor
			}
			scores[d] += score
		}
	}
	return scores
}

const (
	confirmedScore = 0.2  // for each hop of a confirmed path
	repeatFactor   = 0.03 // scales the score of a path whose rows have not changed since its last query
)

// countReportedMoves counts the hosts that are reported both at their end of former and, on another switch, at their end
// of the most recent path.
func (p *watchedPair) countReportedMoves(former *watchedPath) (count int) {
	latest := &p.paths[len(p.paths)-1]
	for _, index := range [...]int{srcLocationIndex, dstLocationIndex} {
		before, after := &former.claims[index], &latest.claims[index]
		if before.switchIndex != after.switchIndex && before.isSupported() && after.isSupported() {
			count++
		}
	}
	return count
}

// listOutdatedSwitches returns, in random order, the switches whose next dump would change or refresh a reported row of the
// most recent path of a random watched pair.
func (g *generator) listOutdatedSwitches() (switches []int) {
	if len(g.watchList) == 0 {
		return nil
	}
	pair := g.choose(g.watchList...)
	if len(pair.paths) == 0 {
		return nil
	}
	claims := pair.paths[len(pair.paths)-1].claims
	for i := range claims {
		if c := &claims[i]; !slices.Contains(switches, c.switchIndex) && g.isOutdated(pair, c) {
			switches = append(switches, c.switchIndex)
		}
	}
	g.shuffle(switches)
	return switches
}

// isOutdated reports whether a dump would change or refresh the row of c, a claim of the most recent path of pair.
func (g *generator) isOutdated(pair *watchedPair, c *claim) bool {
	if pair.isConnected {
		return !c.isSupported() || c.row.time < g.nextMeta.Time-confirmationMaxAge
	}
	return c.row.isPresent && !g.network.HasRow(g.switchNames[c.switchIndex], *c.row.fact)
}
