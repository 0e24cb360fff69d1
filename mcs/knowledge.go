package mcs

import (
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// knowledge is what the replays so far have shown about the conditions under which the tracer fails.
type knowledge struct {
	// The current case. result is nil if the failure cannot be predicted.
	result       *events.Result
	profile      profile
	isWalkListed bool // the failure does not depend on an answer that no delivered rows lead to

	toleratedDefects featureSet     // the defects of all cases that have failed
	lostFeatures     []featureSet   // for each wrong prediction, the features of the current case that its step lost
	unlikelyLosses   []featureSet   // the same for each rewrite that was tried without a prediction, and passed
	neededInputs     map[int32]bool // the IDs of inputs whose deletion lost the failure
	rejectedSteps    map[step]bool
}

func newKnowledge() *knowledge {
	return &knowledge{toleratedDefects: featureSet{}, neededInputs: map[int32]bool{}, rejectedSteps: map[step]bool{}}
}

// canPredict reports whether the current case fails by an answer that the checker refutes from the reports. A crash, a
// timeout or a check may have any cause.
func (k *knowledge) canPredict() bool { return k.result != nil }

// observeFailure records that c, the current case, has failed with result.
func (k *knowledge) observeFailure(c *candidate, result *events.Result) {
	k.result = nil
	state, err := c.newQueryState()
	if err != nil || !isPredictable(result) {
		return
	}
	k.result = state.evaluateAnswer(result.Answer, result.Signature) // nil if result is not from a simulation of c
	if k.result == nil {
		return
	}
	log := newReportLog(c.history, c.Header.Rules, state.question)
	k.profile = newProfile(log, k.result)
	k.isWalkListed = k.result.Verdict == events.FalseNegative || log.isWalk(result.Answer)
	maps.Copy(k.toleratedDefects, k.profile.defects)
	k.lostFeatures = intersectEach(k.lostFeatures, k.profile.features)
	k.unlikelyLosses = intersectEach(k.unlikelyLosses, k.profile.features)
	inputIDs := collectIDs(c.Inputs)
	maps.DeleteFunc(k.neededInputs, func(id int32, _ bool) bool { return !inputIDs[id] })
}

// intersectEach replaces each of sets by its intersection with features, and removes those that become empty.
func intersectEach(sets []featureSet, features featureSet) []featureSet {
	for _, set := range sets {
		maps.DeleteFunc(set, func(f feature, _ bool) bool { return !features[f] })
	}
	return slices.DeleteFunc(sets, func(set featureSet) bool { return len(set) == 0 })
}

func isPredictable(result *events.Result) bool {
	verdict := events.ParseSignature(result.Signature).Verdict
	return verdict == events.FalsePath || verdict == events.FalseNegative
}

// observeRejection records that c, which a pass proposed, has passed in a replay.
func (k *knowledge) observeRejection(c *candidate) {
	k.rejectedSteps[c.step] = true
	if !k.canPredict() || c.step.isDeletion() {
		return
	}
	state, err := c.newQueryState()
	if err != nil {
		return
	}
	if result, features := k.findPlausibleAnswer(c, state); result != nil {
		k.unlikelyLosses = k.appendLostFeatures(k.unlikelyLosses, features)
	}
}

// observePass records that passing was wrongly predicted to fail. If its step is a deletion, lostInputs is the inputs of
// the current case that it lacks.
func (k *knowledge) observePass(passing predictedCase, lostInputs []events.Input) {
	k.rejectedSteps[passing.step] = passing.step.pass != nil
	maps.Copy(k.neededInputs, collectIDs(lostInputs))
	k.lostFeatures = k.appendLostFeatures(k.lostFeatures, passing.features)
}

// appendLostFeatures appends the features of the current case that are not in remaining: those of the focus rows if there
// are any, and else those of all rows.
func (k *knowledge) appendLostFeatures(sets []featureSet, remaining featureSet) []featureSet {
	for _, features := range k.profile.byLevel[focusHistoryLevel:] {
		lost := maps.Clone(features)
		maps.DeleteFunc(lost, func(f feature, _ bool) bool { return remaining[f] })
		if len(lost) > 0 {
			return append(sets, lost)
		}
	}
	return sets
}

// isPlausible reports whether c, whose query has state, is worth a replay although no speculation has proposed it.
func (k *knowledge) isPlausible(c *candidate, state *queryState) bool {
	switch {
	case !k.canPredict() || c.step.pass == nil:
		return true
	case k.rejectedSteps[c.step]:
		return false
	case !k.isWalkListed || len(c.Inputs) > maxSmallCaseSize:
		return true
	}
	result, _ := k.findPlausibleAnswer(c, state)
	return result != nil
}

// findPlausibleAnswer is findAnswer for an answer that a tracer could walk, and that keeps one of each set of features
// whose loss has lost the failure.
func (k *knowledge) findPlausibleAnswer(c *candidate, state *queryState) (*events.Result, featureSet) {
	return findAnswer(c, state, k.result, func(p profile) bool {
		for defect := range p.defects {
			if defect.preventsWalk() && !k.toleratedDefects[defect] {
				return false
			}
		}
		return !slices.ContainsFunc(slices.Concat(k.lostFeatures, k.unlikelyLosses), p.features.isDisjointFrom)
	})
}

// newPredictor returns a predictor that requires the features of the current case at level, and all lost features.
func (k *knowledge) newPredictor(level strictness) *predictor {
	required := maps.Clone(k.profile.byLevel[level])
	for _, features := range k.lostFeatures {
		maps.Copy(required, features)
	}
	return &predictor{knowledge: k, requiredFeatures: required, neededInputs: maps.Clone(k.neededInputs), lastResult: k.result}
}
