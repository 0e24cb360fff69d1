package mcs

import (
	"context"
	"crypto/sha256"
	"iter"
	"maps"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/falsepath/falsepath/events"
)

// ReplayFunc runs a tracer on a trace, and returns the result of each query. It must be safe for concurrent use. An error
// means that the trace could not be run, never that the trace passed.
type ReplayFunc func(ctx context.Context, t events.Trace) ([]*events.Result, error)

// cacheKey is equal for candidates that neither a tracer nor the checker can distinguish.
type cacheKey = [sha256.Size]byte

// candidateRun is a trace to replay and, after the replay, its results.
type candidateRun struct {
	key      cacheKey
	trace    events.Trace
	queryID  events.ID
	inputIDs []int32 // ascending; nil if all runs with this key have the same IDs

	failedResults  []*events.Result
	matchingResult *events.Result // the result of queryID if it is the failure being minimized, else nil
}

// copyResultsFrom copies the results of cached, which has the same key, and translates their IDs to those of run.
func (run *candidateRun) copyResultsFrom(cached candidateRun) {
	translateID := func(id events.ID) events.ID {
		if index, found := slices.BinarySearch(cached.inputIDs, id.Input); found {
			id.Input = run.inputIDs[index]
		}
		hasSwitch := id.Class == events.ArrivalClass || id.Class == events.RepeatClass
		if index, found := slices.BinarySearch(cached.inputIDs, id.Switch); found && hasSwitch {
			id.Switch = run.inputIDs[index]
		}
		return id
	}
	for _, result := range cached.failedResults {
		run.failedResults = append(run.failedResults, result.MapIDs(translateID))
	}
	if cached.matchingResult != nil {
		run.matchingResult = cached.matchingResult.MapIDs(translateID)
	}
}

// runner replays up to workerCount candidates concurrently, and caches their results so that none is replayed twice.
type runner struct {
	replay        ReplayFunc
	workerCount   int
	isSameFailure func(*events.Result) bool
	repeatCount   int // the number of replays that a candidate must pass to be rejected
	cache         map[cacheKey]candidateRun

	replayedCount int // the number of candidates that have been replayed

	// The sample from which the failure rate is estimated.
	measuredRuns, measuredFailures int
}

func newRunner(replay ReplayFunc, workerCount int, isSameFailure func(*events.Result) bool) *runner {
	return &runner{
		replay: replay, workerCount: max(1, workerCount), isSameFailure: isSameFailure,
		repeatCount: 1, cache: map[cacheKey]candidateRun{},
	}
}

// findFirstFailing returns the index of the first of runs that has a matching result, or -1. It calls visit for each run
// up to and including that one. The index does not depend on workerCount: a speculative run only fills the cache.
func (r *runner) findFirstFailing(ctx context.Context, runs iter.Seq[*candidateRun], visit func(*candidateRun)) (int, error) {
	next, stop := iter.Pull(runs)
	defer stop()
	index := 0
	for {
		batch, err := r.runBatch(ctx, next)
		if err != nil || len(batch) == 0 {
			return -1, err
		}
		for _, run := range batch {
			visit(run)
			if run.matchingResult != nil {
				return index, nil
			}
			index++
		}
	}
}

// sequentialRunCount is the number of candidates that are replayed one at a time. Most minimizations need fewer, and
// starting another worker would cost them more than it saves.
const sequentialRunCount = 32

// runBatch pulls runs from next until each worker has one or a cached run has a matching result, and waits for them.
func (r *runner) runBatch(ctx context.Context, next func() (*candidateRun, bool)) (batch []*candidateRun, err error) {
	group, groupCtx := errgroup.WithContext(ctx)
	started := map[cacheKey]*candidateRun{}
	batchSize := r.workerCount
	if r.replayedCount < sequentialRunCount {
		batchSize = 1
	}
	for len(started) < batchSize && ctx.Err() == nil {
		run, ok := next()
		if !ok {
			break
		}
		batch = append(batch, run)
		cached, isCached := r.cache[run.key]
		switch {
		case started[run.key] != nil: // an earlier run of this batch has the same key, and is visited first
		case isCached:
			run.copyResultsFrom(cached)
		default:
			started[run.key] = run
			group.Go(func() error { return r.replayCandidate(groupCtx, run) })
		}
		if isCached && run.matchingResult != nil {
			break
		}
	}
	err = group.Wait()
	for key, run := range started {
		r.replayedCount++
		if r.replayedCount == 1 && r.measuredRuns == 0 && run.matchingResult != nil {
			r.measuredRuns, r.measuredFailures = 1, 1 // no run has passed before it, so it is an unbiased sample
		}
		r.cache[key] = candidateRun{inputIDs: run.inputIDs, failedResults: run.failedResults, matchingResult: run.matchingResult}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return batch, err
}

// replayCandidate replays run until it has a matching result, at most repeatCount times.
func (r *runner) replayCandidate(ctx context.Context, run *candidateRun) error {
	for i := 0; i < r.repeatCount && run.matchingResult == nil; i++ {
		results, err := r.replay(ctx, run.trace)
		if err != nil {
			return err
		}
		run.matchingResult = r.findMatchingResult(results, run.queryID)
		run.failedResults = slices.DeleteFunc(results, func(result *events.Result) bool { return !result.Failed })
	}
	return nil
}

// findMatchingResult returns the last of results if it belongs to queryID and is the failure being minimized, else nil.
func (r *runner) findMatchingResult(results []*events.Result, queryID events.ID) *events.Result {
	if len(results) == 0 {
		return nil
	}
	last := results[len(results)-1]
	if last.ID.Input != queryID.Input || !r.isSameFailure(last) {
		return nil
	}
	return last
}

// evictPassingRuns removes the runs without a matching result from the cache, so that they can be replayed again.
func (r *runner) evictPassingRuns() {
	maps.DeleteFunc(r.cache, func(_ cacheKey, run candidateRun) bool { return run.matchingResult == nil })
}

// A failure that occurs in each of the first deterministicRunCount replays is treated as deterministic. Any other is
// flaky, and is replayed until it has occurred flakyFailureCount times, up to maxFlakyRunCount replays.
const (
	deterministicRunCount = 4
	flakyFailureCount     = 12
	maxFlakyRunCount      = 60
	maxMissProbability    = 0.03 // of rejecting a candidate that fails at the measured rate
)

// measureFailureRate replays run until measuredRuns reaches deterministicRunCount, or longer if the failure is flaky, and sets
// repeatCount from the rate. It returns the last matching result of this call, or nil.
func (r *runner) measureFailureRate(ctx context.Context, run *candidateRun) (*events.Result, error) {
	var lastMatch *events.Result
	for r.measuredRuns < deterministicRunCount || r.needsMoreSamples() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		results, err := r.replay(ctx, run.trace)
		if err != nil {
			return nil, err
		}
		r.measuredRuns++
		if match := r.findMatchingResult(results, run.queryID); match != nil {
			r.measuredFailures++
			lastMatch = match
		}
	}
	r.repeatCount = 1
	if 0 < r.measuredFailures && r.measuredFailures < r.measuredRuns {
		r.repeatCount = max(2, int(math.Ceil(math.Log(maxMissProbability)/math.Log(1-r.failureRate()))))
	}
	return lastMatch, nil
}

// needsMoreSamples reports whether the failure is flaky and neither limit on its measurement has been reached.
func (r *runner) needsMoreSamples() bool {
	isFlaky := r.measuredFailures < r.measuredRuns
	return isFlaky && r.measuredFailures < flakyFailureCount && r.measuredRuns < maxFlakyRunCount
}

// failureRate returns the fraction of the measuring replays that failed.
func (r *runner) failureRate() float64 {
	return float64(r.measuredFailures) / float64(max(1, r.measuredRuns))
}
