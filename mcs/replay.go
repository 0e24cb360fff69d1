package mcs

import (
	"crypto/sha256"
	"iter"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
)

// findFirstReplayed is the oracle that replays the tracer. It learns only from the candidates up to the first that
// fails, so nothing depends on how far the workers have run ahead.
func (m *minimizer) findFirstReplayed(candidates iter.Seq[*candidate]) (*candidate, error) {
	var pending []*candidate // yielded to the runner and not yet visited
	runs := func(yield func(*candidateRun) bool) {
		for c := range candidates {
			if !m.isWorthReplaying(c) {
				continue
			}
			pending = append(pending, c)
			if !yield(newCandidateRun(c)) {
				return
			}
		}
	}
	var failing *candidate
	_, err := m.runner.findFirstFailing(m.ctx, runs, func(run *candidateRun) {
		c := pending[0]
		pending = pending[1:]
		c.Result = run.matchingResult
		m.recordOtherFailures(c, run.failedResults)
		if c.Result != nil {
			failing = c
		} else if c.step.pass != nil {
			m.knowledge.observeRejection(c)
		}
	})
	return failing, err
}

// isWorthReplaying returns false if no tracer can fail c with the signature, or if c is an unlikely rewrite to skip.
func (m *minimizer) isWorthReplaying(c *candidate) bool {
	state, err := c.newQueryState()
	if err != nil {
		return true // the replay reports the error
	}
	if !state.admitsSignature(m.Result.Signature) {
		return false
	}
	return !m.skipsUnlikelyRewrites || m.knowledge.isPlausible(c, state)
}

func newCandidateRun(c *candidate) *candidateRun {
	run := &candidateRun{
		key:     sha256.Sum256([]byte(c.getScenario())),
		trace:   collector.Trace(c.Header, c.Inputs),
		queryID: c.Inputs[len(c.Inputs)-1].ID,
	}
	for i := range c.Inputs {
		run.inputIDs = append(run.inputIDs, c.Inputs[i].ID.Input)
	}
	return run
}

// recordOtherFailures records those of failedResults, the failures of c, that have another signature. They never become
// the current case.
func (m *minimizer) recordOtherFailures(c *candidate, failedResults []*events.Result) {
	for _, result := range failedResults {
		queryIndex := slices.IndexFunc(c.Inputs, func(input events.Input) bool { return input.ID.Input == result.ID.Input })
		if result.Signature == m.Result.Signature || queryIndex < 0 {
			continue
		}
		prefix := c.Inputs[:queryIndex+1]
		if previous, found := m.otherFailures[result.Signature]; !found || len(prefix) < len(previous.Inputs) {
			m.otherFailures[result.Signature] = Case{Header: c.Header, Inputs: prefix, Result: result}
		}
	}
}
