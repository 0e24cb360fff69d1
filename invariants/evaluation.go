package invariants

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// evaluation is the state of one call of Checker.EvaluateAnswer.
type evaluation struct {
	checker   *Checker
	result    *events.Result        // has its question and answer from the start
	imported  *events.ImportedQuery // the truth of an imported query, or nil
	oracle    Oracle                // used only if imported is nil
	truePaths []events.Path         // without ports if imported is set
}

// loadTruePaths sets the true paths of e and of its result.
func (e *evaluation) loadTruePaths() (err error) {
	r := e.result
	if e.imported == nil {
		e.truePaths, err = e.oracle.TruePaths(r.Question.VLAN, r.Question.Src, r.Question.Dst)
	} else if chain := e.imported.Path(); chain != nil {
		e.truePaths = []events.Path{chain}
		if e.isEquivalentAnswer() {
			equivalent := events.ImportedQuery{Chain: r.Answer.Hops.Switches()}
			e.truePaths = append(e.truePaths, equivalent.Path())
		}
	}
	if err != nil || len(e.truePaths) == 0 {
		return err
	}
	r.Truth = e.truePaths[max(0, slices.IndexFunc(e.truePaths, r.Answer.Hops.HasSameSwitches))]
	if len(e.truePaths) > 1 {
		r.TruePaths = e.truePaths
	}
	return nil
}

// getView returns the reports that count for the question under clock c.
func (e *evaluation) getView(c clock) view { return view{e.checker.index, c, e.result.Question.AsOf} }

// holdsUnderEveryClock reports whether predicate holds for the view of each clock.
func (e *evaluation) holdsUnderEveryClock(predicate func(view) bool) bool {
	for c := range clockCount {
		if !e.checker.index.isRedundantClock(c) && !predicate(e.getView(c)) {
			return false
		}
	}
	return true
}

// classify returns the signature of the answer, which includes its verdict, and adds the evidence to e.result.
func (e *evaluation) classify() events.Signature {
	switch answer := e.result.Answer; {
	case answer.Fault != "":
		return events.FaultSignature(answer, append(e.checker.index.listNames(), e.checker.declaredNames...))
	case e.hasUnjudgedCause():
		return events.Signature{Verdict: events.Unjudged}
	case e.imported != nil && !e.imported.HasTruth:
		if answer.Termination == events.Reached {
			e.result.Violation = e.findPathViolation()
		} else {
			e.result.Violation = e.findUnsupportedHop()
		}
		return events.Signature{Verdict: events.Unjudged}
	case answer.Termination == events.Reached:
		return e.classifyReached()
	}
	return e.classifyStop()
}

// classifyReached is classify for an answer whose termination is reached.
func (e *evaluation) classifyReached() events.Signature {
	r := e.result
	if r.Truth != nil && r.Answer.Hops.HasSameSwitches(r.Truth) {
		return events.Signature{Verdict: events.Success}
	}
	found := e.findPathViolation()
	if found == nil {
		return events.Signature{Verdict: events.StalePath}
	}
	e.recordViolation(found, listPathClaims(r.Question, r.Answer.Hops))
	if r.Truth == nil {
		return newFalsePathSignature(events.NoPathExists, found)
	}
	return newFalsePathSignature(events.PathExists, found)
}

// classifyStop is classify for an answer with any other termination.
func (e *evaluation) classifyStop() events.Signature {
	r := e.result
	if found := e.findUnsupportedHop(); found != nil {
		e.recordViolation(found, listStopClaims(r.Question, r.Answer.Hops))
		return newFalsePathSignature(events.PartialPath, found)
	}
	if r.Truth == nil {
		return events.Signature{Verdict: events.Degenerate}
	}
	paths := e.truePaths
	if e.imported != nil {
		paths = e.getView(deviceClock).inferPaths(r.Question, r.Truth)
	}
	set := newPathSet(paths)
	if !e.arePathsConfirmed(set) {
		return events.Signature{Verdict: events.BlindTruncation}
	}
	e.addEvidenceParents(set.listClaims(r.Question))
	return events.Signature{Verdict: events.FalseNegative, Termination: r.Answer.Termination}
}

func newFalsePathSignature(context events.PathContext, found *events.Violation) events.Signature {
	return events.Signature{Verdict: events.FalsePath, Context: context, Claim: found.Kind, Reason: found.Reason}
}
