package mcs

import (
	"iter"
	"maps"

	"github.com/falsepath/falsepath/events"
)

// predictor is an oracle that needs no tracer. It predicts that a candidate fails if some answer gets the signature, and
// the rows of that answer resemble those of the current case: they have its required features, and no other defects.
type predictor struct {
	knowledge        *knowledge
	requiredFeatures featureSet
	neededInputs     map[int32]bool // those of knowledge that no accepted rewrite has replaced

	// The last candidate that was predicted to fail.
	lastResult   *events.Result
	lastFeatures featureSet
}

func (p *predictor) findFirstFailing(candidates iter.Seq[*candidate]) (*candidate, error) {
	for c := range candidates {
		inputIDs := collectIDs(c.Inputs)
		if p.knowledge.rejectedSteps[c.step] || p.losesNeededInput(c.step, inputIDs) {
			continue
		}
		state, err := c.newQueryState()
		if err != nil {
			return nil, err
		}
		result, features := findAnswer(c, state, p.lastResult, p.isSimilar)
		if result == nil {
			continue
		}
		c.Result = result
		p.lastResult = result
		p.lastFeatures = features
		maps.DeleteFunc(p.neededInputs, func(id int32, _ bool) bool { return !inputIDs[id] })
		return c, nil
	}
	return nil, nil
}

// losesNeededInput reports whether s, whose result has inputIDs, deletes a needed input other than one that it rewrites.
func (p *predictor) losesNeededInput(s step, inputIDs map[int32]bool) bool {
	for id := range p.neededInputs {
		if !inputIDs[id] && (s.isDeletion() || id != s.inputID) {
			return true
		}
	}
	return false
}

func (p *predictor) isSimilar(candidateProfile profile) bool {
	return candidateProfile.features.containsAll(p.requiredFeatures) && p.knowledge.toleratedDefects.containsAll(candidateProfile.defects)
}

// findAnswer returns the result and the features of the first answer to the query of c that has the signature of
// previous and whose profile satisfies predicate. The result is nil if there is none.
func findAnswer(c *candidate, state *queryState, previous *events.Result, predicate func(profile) bool) (*events.Result, featureSet) {
	log := newReportLog(c.history, c.Header.Rules, state.question)
	for answer := range listAnswers(log, previous, len(c.Inputs) <= maxSmallCaseSize) {
		result := state.evaluateAnswer(answer, previous.Signature)
		if result == nil || leavesTruePaths(result) != leavesTruePaths(previous) {
			continue
		}
		if answerProfile := newProfile(log, result); predicate(answerProfile) {
			return result, answerProfile.features
		}
	}
	return nil, nil
}

// listAnswers yields answers with the termination of previous. A false negative that stops on a true path needs no
// hops. Any other failure has the hops of previous or, if includesWalks is set, those of any walk over the rows of log.
func listAnswers(log *reportLog, previous *events.Result, includesWalks bool) iter.Seq[events.Answer] {
	return func(yield func(events.Answer) bool) {
		answer := events.Answer{Termination: previous.Answer.Termination}
		if previous.Verdict == events.FalseNegative && !leavesTruePaths(previous) {
			yield(answer)
			return
		}
		if !yield(previous.Answer) || !includesWalks {
			return
		}
		for _, answer.Hops = range log.listWalks() {
			if canTerminate(answer.Hops, answer.Termination) && !yield(answer) {
				return
			}
		}
	}
}
