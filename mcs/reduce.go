package mcs

import (
	"context"
	"crypto/sha256"
	"iter"
	"slices"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
)

// ReductionProblem is a recorded failing history from which to delete irrelevant reports and facts.
type ReductionProblem struct {
	Header      events.Header
	Events      []events.Event // inputs and arrivals only; the last is the failing query
	Result      *events.Result // the result of that query
	Replay      ReplayFunc
	WorkerCount int // the maximum number of concurrent calls to Replay
	RepeatCount int // the number of replays that a candidate must pass to be rejected; 0 to measure the failure rate first

	// OnImprovement, if not nil, is called with each accepted history. An error from it stops the reduction.
	OnImprovement func(ReductionOutcome) error
}

// ReductionOutcome is the state of a reduction. It is valid even when Reduce returns an error.
type ReductionOutcome struct {
	Events      []events.Event
	Result      *events.Result
	FailureRate float64 // the failure rate of the original history, or 0 if it was not measured
	RepeatCount int
}

// Reduce deletes reports, and then facts, while the query keeps the same signature, hops and witness. For a simulated
// history it searches in memory first, and searches with replays only if the tracer passes on those results.
func Reduce(ctx context.Context, problem ReductionProblem) (ReductionOutcome, error) {
	r := newReducer(ctx, problem)
	err := r.reduce()
	return r.getOutcome(), err
}

func newReducer(ctx context.Context, problem ReductionProblem) *reducer {
	return &reducer{ReductionProblem: problem, ctx: ctx, runner: newRunner(problem.Replay, problem.WorkerCount, newFailureMatcher(problem.Result))}
}

func (r *reducer) reduce() error {
	if err := r.reproduceFailure(); err != nil {
		return err
	}
	if isAccepted, err := r.acceptPredictedReduction(); isAccepted || err != nil {
		return err
	}
	return r.deleteReportsAndFacts()
}

func (r *reducer) deleteReportsAndFacts() error {
	if err := r.deleteReports(); err != nil {
		return err
	}
	return r.deleteFacts()
}

// newFailureMatcher returns a predicate for results with the signature, hops and witness of expected.
func newFailureMatcher(expected *events.Result) func(*events.Result) bool {
	return func(result *events.Result) bool {
		return result.Signature == expected.Signature &&
			slices.Equal(result.Answer.Hops, expected.Answer.Hops) &&
			getWitness(result) == getWitness(expected)
	}
}

// getWitness returns the witness of result, or the zero value if it has none.
func getWitness(result *events.Result) events.Observation {
	if result.Violation == nil || result.Violation.Witness == nil {
		return events.Observation{}
	}
	return *result.Violation.Witness
}

// reducer holds the smallest failing history found so far in Events, and its result in Result.
type reducer struct {
	ReductionProblem
	ctx    context.Context
	runner *runner
	// predicted has the arrivals of a predicted reduction, which a search keeps without a test.
	predicted map[events.ID]*events.Arrival
}

func (r *reducer) getOutcome() ReductionOutcome {
	return ReductionOutcome{Events: r.Events, Result: r.Result, FailureRate: r.runner.failureRate(), RepeatCount: r.runner.repeatCount}
}

// reproduceFailure measures the failure rate of the original history, unless the caller has set RepeatCount.
func (r *reducer) reproduceFailure() error {
	r.runner.repeatCount = r.RepeatCount
	if r.RepeatCount > 0 {
		return nil
	}
	result, err := r.runner.measureFailureRate(r.ctx, r.newRun(cacheKey{}, r.Events))
	if err != nil {
		return err
	}
	if result == nil {
		return ErrNotReproduced
	}
	return nil
}

func (r *reducer) newRun(key cacheKey, history []events.Event) *candidateRun {
	return &candidateRun{
		key:     key,
		trace:   events.Trace{Header: r.Header, Events: events.NewStream(history)},
		queryID: history[len(history)-1].Meta().ID,
	}
}

// reductionStage is part of the cache key, because the masks of different stages index different items.
type reductionStage byte

const (
	reportStage reductionStage = iota
	factStage
	predictionStage // plus the index of a rowPolicy
)

func hashMask(stage reductionStage, keep []bool) cacheKey {
	bitset := make([]byte, len(keep)/8+1)
	for i, isKept := range keep {
		if isKept {
			bitset[i/8] |= 1 << (i % 8)
		}
	}
	return sha256.Sum256(append(bitset, byte(stage)))
}

// newFindFailingFunc returns a function that replays buildHistory(mask) for each mask, and accepts the first that fails.
func (r *reducer) newFindFailingFunc(stage reductionStage, buildHistory func(keep []bool) []events.Event) FindFailingFunc {
	return func(masks iter.Seq[[]bool]) (int, error) {
		return r.acceptFirstFailing(mapSeq(masks, func(keep []bool) *candidateRun { return r.newRun(hashMask(stage, keep), buildHistory(keep)) }))
	}
}

// acceptFirstFailing makes the first of runs that fails the current history, and returns its index, or -1.
func (r *reducer) acceptFirstFailing(runs iter.Seq[*candidateRun]) (int, error) {
	index, err := r.runner.findFirstFailing(r.ctx, runs, func(run *candidateRun) {
		if run.matchingResult != nil {
			r.Events, _ = run.trace.ReadEvents() // a stream over a slice yields no error
			r.Result = run.matchingResult
		}
	})
	if index < 0 || r.OnImprovement == nil {
		return index, err
	}
	return index, r.OnImprovement(r.getOutcome())
}

// searchWithHints runs Search over the items of the first of hintMasks that fails, or over all items if none does. The
// items marked in required are always kept.
func searchWithHints(required []bool, findFailing FindFailingFunc, hintMasks ...[]bool) error {
	hintIndex, err := findFailing(slices.Values(hintMasks))
	if err != nil {
		return err
	}
	var undecided []int
	for i := range required {
		if !required[i] && (hintIndex < 0 || hintMasks[hintIndex][i]) {
			undecided = append(undecided, i)
		}
	}
	expandMask := func(keepUndecided []bool) []bool {
		keep := slices.Clone(required)
		for _, i := range dag.Select(undecided, keepUndecided) {
			keep[i] = true
		}
		return keep
	}
	return Search(make(dag.Graph, len(undecided)), make([]bool, len(undecided)), func(masks iter.Seq[[]bool]) (int, error) {
		return findFailing(mapSeq(masks, expandMask))
	})
}

// deleteReports searches over the arrivals. The inputs and the witness's report are always kept.
func (r *reducer) deleteReports() error {
	history := r.Events
	witness := getWitness(r.Result)
	required := make([]bool, len(history))
	evidence := make([]bool, len(history))
	relevant := make([]bool, len(history))
	for i, event := range history {
		arrival := event.Arrival
		required[i] = arrival == nil || arrival.ID == witness.Report || r.predicted[arrival.ID] != nil
		evidence[i] = required[i] || slices.Contains(r.Result.Parents, arrival.ID)
		relevant[i] = evidence[i] || slices.ContainsFunc(arrival.Report.Facts, func(fact events.Fact) bool {
			return r.isRelevantFact(arrival.Report.Switch, fact)
		})
	}
	buildHistory := func(keep []bool) []events.Event { return dag.Select(history, keep) }
	return searchWithHints(required, r.newFindFailingFunc(reportStage, buildHistory), evidence, relevant)
}

// deleteFacts searches over the facts of all reports, including the implicit deletes of complete dumps.
func (r *reducer) deleteFacts() error {
	history := r.Events
	factsByEvent := listFactsWithImplicitDeletes(history)
	var required, relevant []bool
	for i, event := range history {
		for _, fact := range factsByEvent[i] {
			predicted := r.predicted[event.Arrival.ID]
			isRequired := predicted != nil && slices.Contains(predicted.Report.Facts, fact)
			required = append(required, isRequired)
			relevant = append(relevant, isRequired || r.isRelevantFact(event.Arrival.Report.Switch, fact))
		}
	}
	buildHistory := func(keep []bool) (filtered []events.Event) {
		for i, event := range history {
			if event.Arrival != nil {
				event.Arrival = filterArrival(event.Arrival, factsByEvent[i], keep)
				keep = keep[len(factsByEvent[i]):]
			}
			if event != (events.Event{}) {
				filtered = append(filtered, event)
			}
		}
		return filtered
	}
	return searchWithHints(required, r.newFindFailingFunc(factStage, buildHistory), relevant)
}

// isRelevantFact is a heuristic. It reports whether fact, a row of switchName, is about one of the query's hosts, the
// witness's port, or a port of the answer. For a result other than a false path, the true path's ports count too.
func (r *reducer) isRelevantFact(switchName string, fact events.Fact) bool {
	if fact.Table == events.MACTable {
		return fact.MAC == r.Result.Question.Dst || fact.MAC == r.Result.Question.Src
	}
	if witness := getWitness(r.Result); witness.Switch == switchName && witness.Fact.Port == fact.Port {
		return true
	}
	hops := r.Result.Answer.Hops
	if r.Result.Violation == nil {
		hops = slices.Concat(hops, r.Result.Truth)
	}
	mayBeLAGMember := fact.Table == events.LLDPTable || fact.Table == events.LAGTable // a hop names only the LAG
	return slices.ContainsFunc(hops, func(hop events.Hop) bool {
		return hop.Switch == switchName && (mayBeLAGMember || hop.In == fact.Port || hop.Out == fact.Port || hop.Out == "")
	})
}

// listFactsWithImplicitDeletes returns the facts of each event of history, in key order. For a complete dump it adds a
// delete for each key that the dump omits and that another report of the same switch contains.
func listFactsWithImplicitDeletes(history []events.Event) [][]events.Fact {
	keysBySwitch := collectKeysBySwitch(history)
	factsByEvent := make([][]events.Fact, len(history))
	for i, event := range history {
		if event.Arrival == nil {
			continue
		}
		report := &event.Arrival.Report
		facts := slices.Clone(report.Facts)
		if report.Complete {
			for key := range keysBySwitch[report.Switch] {
				if report.IsCompleteFor(key.Table) {
					facts = append(facts, key.Delete())
				}
			}
			// The stable sort keeps a reported fact ahead of the delete of its key, so compaction removes the delete.
			slices.SortStableFunc(facts, events.CompareFacts)
			facts = slices.CompactFunc(facts, func(a, b events.Fact) bool { return a.Key() == b.Key() })
		}
		factsByEvent[i] = facts
	}
	return factsByEvent
}

func collectKeysBySwitch(history []events.Event) map[string]map[events.Key]bool {
	keysBySwitch := map[string]map[events.Key]bool{}
	for _, event := range history {
		if event.Arrival == nil {
			continue
		}
		report := &event.Arrival.Report
		if keysBySwitch[report.Switch] == nil {
			keysBySwitch[report.Switch] = map[events.Key]bool{}
		}
		for _, fact := range report.Facts {
			keysBySwitch[report.Switch][fact.Key()] = true
		}
	}
	return keysBySwitch
}

// filterArrival returns arrival with only those of facts that keep marks, or nil if that removes them all. A dump that
// loses a fact is marked incomplete, because a complete one would imply that the row was deleted.
func filterArrival(arrival *events.Arrival, facts []events.Fact, keep []bool) *events.Arrival {
	keptFacts := dag.Select(facts, keep)
	switch len(keptFacts) {
	case len(facts):
		return arrival
	case 0:
		return nil
	}
	filtered := *arrival
	filtered.Report.Facts = keptFacts
	filtered.Report.Complete = false
	return &filtered
}
