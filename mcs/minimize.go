// Package mcs shrinks a failing history to a minimal causal sequence.
//
// [Minimize] deletes and rewrites inputs and then simulates them again, so every candidate is a valid history. Passes
// only propose candidates. One function, acceptFirstFailing, accepts a candidate if it is valid, is simpler than the
// current case, and fails with the same signature. [Search] is the domain-independent deletion algorithm, and [Reduce]
// is a second stage that deletes reports and facts.
//
// A replay of a tracer costs far more than a simulation. So the passes first run in memory against a predictor of the
// tracer (speculate.go), and a replay only confirms their result. A wrong prediction costs replays, never correctness.
//
// minimize.go orders the steps, shrinker.go accepts candidates, and passes.go lists the passes. replay.go and predictor.go
// are the two oracles, profile.go defines the features that the predictor compares, and knowledge.go holds what replays
// have shown. No candidate is replayed twice.
package mcs

import (
	"context"
	"errors"

	"github.com/falsepath/falsepath/events"
)

// Problem is a failure to minimize.
type Problem struct {
	Header      events.Header
	Inputs      []events.Input // the last input is the failing query
	Result      *events.Result // the result of that query; every accepted candidate has its signature
	Limits      events.Limits  // the tracer's limits, which determine the reports that it receives
	Replay      ReplayFunc
	WorkerCount int // the maximum number of concurrent calls to Replay

	// OnImprovement, if not nil, is called with each accepted case. An error from it stops the minimization.
	OnImprovement func(Outcome) error
	// OnPassStart, if not nil, is called at the start of each pass.
	OnPassStart func(name string)
}

// Outcome is the state of a minimization. It is valid even when Minimize returns an error.
type Outcome struct {
	Case
	Reproduced    bool            // Case has failed in a replay; otherwise it is the problem's own history
	Minimal       bool            // deleting any one input loses the failure
	FailureRate   float64         // the fraction of the measuring replays that failed, or 0 before the first
	RepeatCount   int             // the number of replays that a candidate must pass to be rejected, derived from FailureRate
	OtherFailures map[string]Case // the shortest case seen for each other failure signature
}

// ErrNotReproduced means that the original history does not fail with the requested signature.
var ErrNotReproduced = errors.New("the failure does not recur when its history is simulated and replayed again")

// Minimize shrinks problem.Inputs until no pass simplifies them, or until ctx is done.
func Minimize(ctx context.Context, problem Problem) (Outcome, error) {
	return newMinimizer(ctx, problem).minimize()
}

// minimizer is the shrinker whose oracle replays the tracer.
type minimizer struct {
	shrinker
	problem               Problem
	runner                *runner
	knowledge             *knowledge
	isReproduced          bool
	skipsUnlikelyRewrites bool // whether findFirstReplayed consults knowledge
	otherFailures         map[string]Case
}

func newMinimizer(ctx context.Context, problem Problem) *minimizer {
	hasSignature := func(result *events.Result) bool { return result.Signature == problem.Result.Signature }
	m := &minimizer{
		Header: problem.Header, Inputs: problem.Inputs, Result: problem.Result, ctx: ctx, limits: problem.Limits,
		problem:       problem,
		runner:        newRunner(problem.Replay, problem.WorkerCount, hasSignature),
		knowledge:     newKnowledge(),
		otherFailures: map[string]Case{},
	}
	m.findFirstFailing = m.findFirstReplayed
	m.onAccept = m.recordImprovement
	return m
}

func (m *minimizer) minimize() (Outcome, error) {
	err := m.sliceAndMeasure()
	if err == nil && !m.knowledge.canPredict() {
		m.reportPassStart("delete chunks")
		err = m.deleteChunks(nil)
	}
	if err == nil {
		err = m.repeatUntilStable(m.runAllPasses)
	}
	outcome := m.getOutcome()
	outcome.Minimal = err == nil
	return outcome, err
}

func (m *minimizer) getOutcome() Outcome {
	return Outcome{
		Case: m.Case, Reproduced: m.isReproduced, OtherFailures: m.otherFailures,
		FailureRate: m.runner.failureRate(), RepeatCount: m.runner.repeatCount,
	}
}

func (m *minimizer) reportPassStart(name string) {
	if m.problem.OnPassStart != nil {
		m.problem.OnPassStart(name)
	}
}

// recordImprovement is called when c, which has failed in a replay, becomes the current case.
func (m *minimizer) recordImprovement(c *candidate) error {
	m.isReproduced = true
	m.knowledge.observeFailure(c, c.Result)
	if m.problem.OnImprovement == nil {
		return nil
	}
	return m.problem.OnImprovement(m.getOutcome())
}

// sliceAndMeasure accepts a small part of the history, and then measures the failure rate, because that part is much
// cheaper to replay than the original. If the failure is flaky, a smaller part may have passed by chance, so it tries
// again with the higher repeat count.
func (m *minimizer) sliceAndMeasure() error {
	if err := m.acceptSmallestSlice(); err != nil {
		return err
	}
	if err := m.measureFailureRate(); err != nil || m.runner.repeatCount == 1 {
		return err
	}
	m.runner.evictPassingRuns()
	return m.acceptSmallestSlice()
}

// acceptSmallestSlice accepts the first that fails of the predicted minimums, and then of the slices. A slice of
// a large history allows stricter predictions than the history did.
func (m *minimizer) acceptSmallestSlice() error {
	m.reportPassStart("predict")
	current, err := m.simulateCurrentCase()
	if err != nil {
		return err
	}
	m.knowledge.observeFailure(current, m.Result)
	if isAccepted, err := m.acceptPredictedMinimum(); isAccepted || err != nil {
		return err
	}
	m.reportPassStart("slice")
	wasLarge := len(m.Inputs) > maxStrictSearchSize
	if isAccepted, err := m.acceptFirstOf(listSlices(m.Case, nil)...); !isAccepted || !wasLarge || err != nil {
		return err
	}
	m.reportPassStart("predict")
	_, err = m.acceptPredictedMinimum()
	return err
}

func (m *minimizer) simulateCurrentCase() (*candidate, error) {
	current := m.simulate(m.Inputs)
	if err := m.ctx.Err(); err != nil {
		return nil, err
	}
	if current == nil {
		return nil, ErrNotReproduced
	}
	return current, nil
}

// measureFailureRate measures the failure rate of the current case, and accepts the case if it has not been replayed.
func (m *minimizer) measureFailureRate() error {
	m.reportPassStart("measure")
	current, err := m.simulateCurrentCase()
	if err != nil {
		return err
	}
	current.Result, err = m.runner.measureFailureRate(m.ctx, newCandidateRun(current))
	switch {
	case err != nil || m.isReproduced:
		return err
	case current.Result == nil:
		return ErrNotReproduced
	}
	m.Case = current.Case
	return m.recordImprovement(current)
}

// runAllPasses first exhausts the rewrites that are likely to keep the failure. It then tries each single deletion and
// each normalization, however unlikely. So if it changes nothing, the current case is 1-minimal.
func (m *minimizer) runAllPasses() error {
	m.skipsUnlikelyRewrites = true
	err := m.repeatUntilStable(func() error {
		if err := m.speculateAndRunPasses(rewritePasses); err != nil {
			return err
		}
		return m.speculateAndRunPasses(normalizationPasses)
	})
	if err != nil {
		return err
	}
	m.skipsUnlikelyRewrites = false
	return m.runPasses(selectFinalPasses())
}

func (m *minimizer) speculateAndRunPasses(passes []*pass) error {
	if err := m.speculate(); err != nil {
		return err
	}
	return m.runPasses(passes)
}

func (m *minimizer) runPasses(passes []*pass) error {
	for _, p := range passes {
		if p.isWellPredicted && m.knowledge.canPredict() {
			continue
		}
		m.reportPassStart(p.name)
		if err := m.runPass(p); err != nil {
			return err
		}
	}
	return nil
}
