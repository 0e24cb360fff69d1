package mcs

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// A speculation runs the passes in memory, with a predictor as the oracle. Its result is a chain of ever simpler cases,
// of which the minimizer replays only the last. If that passes, a bisection finds the step that lost the failure, and
// the next speculation avoids it.

// predictedCase is an element of a chain. Its Result is predicted.
type predictedCase struct {
	Case
	step     step // what produced it from the previous element
	features featureSet
}

// maxSmallCaseSize is the number of inputs up to which a case is small enough to try inputs and answers one at a time.
const maxSmallCaseSize = 48

// newSpeculation returns a shrinker that starts from the current case, and appends each case that p predicts to fail
// to *chain.
func (m *minimizer) newSpeculation(p *predictor, chain *[]predictedCase) *shrinker {
	return &shrinker{
		Case: m.Case, ctx: m.ctx, limits: m.limits, findFirstFailing: p.findFirstFailing,
		onAccept: func(c *candidate) error {
			*chain = append(*chain, predictedCase{c.Case, c.step, p.lastFeatures})
			return nil
		},
	}
}

// maxStrictSearchSize is the number of inputs up to which a speculation searches at a level above basicLevel. Such a
// search keeps much of the history for long, so on a larger case a few replays of slices cost less.
const maxStrictSearchSize = 600

// deleteInputs accepts the smallest failing slice. If that has at most maxSize inputs, it then deletes ever smaller parts
// of it: switches and hosts with all their inputs, kinds of input, and chunks.
func (s *shrinker) deleteInputs(extraSwitches map[string]bool, maxSize int) error {
	subsets := slices.DeleteFunc(listSlices(s.Case, extraSwitches), func(subset []events.Input) bool { return len(subset) > maxSize })
	if _, err := s.acceptFirstOf(subsets...); err != nil || len(s.Inputs) > maxSize {
		return err
	}
	for _, getGroup := range []func(*events.Input) string{getDeclaredName, getFaultKind} {
		if err := s.deleteGroups(getGroup); err != nil {
			return err
		}
	}
	return s.deleteChunks(nil)
}

// runPassesUntilStable runs passes in order until none of them simplifies the current case.
func (s *shrinker) runPassesUntilStable(passes []*pass) error {
	return s.repeatUntilStable(func() error {
		for _, p := range passes {
			if err := s.runPass(p); err != nil {
				return err
			}
		}
		return nil
	})
}

// predictChain returns the chain of a speculation at level. Only basicLevel has other steps than deletions of chunks.
func (m *minimizer) predictChain(level strictness) (chain []predictedCase, err error) {
	s := m.newSpeculation(m.knowledge.newPredictor(level), &chain)
	extraSwitches := m.knowledge.profile.switchesByLevel[level]
	if level != basicLevel {
		err := s.deleteInputs(extraSwitches, maxStrictSearchSize)
		return chain, err
	}
	if len(s.Inputs) > maxSmallCaseSize {
		if err := s.deleteInputs(extraSwitches, len(s.Inputs)); err != nil {
			return nil, err
		}
	}
	// The rewrites run alone first, because the other passes cost more on a larger case.
	for _, passes := range [][]*pass{rewritePasses, slices.Concat(normalizationPasses, []*pass{pairDeletionPass}, rewritePasses)} {
		if err := s.runPassesUntilStable(passes); err != nil {
			return nil, err
		}
	}
	return chain, nil
}

// acceptPredictedMinimum replays the last case of a chain at each level of strictness, until one fails.
func (m *minimizer) acceptPredictedMinimum() (isAccepted bool, err error) {
	for level := basicLevel; level <= pathHistoryLevel && m.knowledge.canPredict(); level++ {
		chain, err := m.predictChain(level)
		if len(chain) == 0 || err != nil {
			return false, err
		}
		if isAccepted, err := m.acceptFirstOf(chain[len(chain)-1].Inputs); isAccepted || err != nil {
			return isAccepted, err
		}
	}
	return false, nil
}

// speculate accepts predicted chains, and learns from each wrong prediction, until nothing simpler is predicted to fail.
func (m *minimizer) speculate() error {
	for m.knowledge.canPredict() {
		m.reportPassStart("predict")
		chain, err := m.predictChain(basicLevel)
		if len(chain) == 0 || err != nil {
			return err
		}
		passingIndex, err := m.acceptLastFailing(chain)
		if err == nil && passingIndex < len(chain) {
			err = m.learnFromPass(chain[passingIndex])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// acceptLastFailing replays the last case of chain, and bisects the chain if that passes. It returns the index of a
// passing case whose predecessor is now the current case, or len(chain).
func (m *minimizer) acceptLastFailing(chain []predictedCase) (passingIndex int, err error) {
	failingIndex := -1
	passingIndex = len(chain)
	for index := len(chain) - 1; index > failingIndex; index = (failingIndex + passingIndex) / 2 {
		isAccepted, err := m.acceptFirstOf(chain[index].Inputs)
		if err != nil {
			return 0, err
		}
		if isAccepted {
			failingIndex = index
		} else {
			passingIndex = index
		}
		if passingIndex-failingIndex == 1 {
			break
		}
	}
	return passingIndex, nil
}

// learnFromPass records why passing, which is one step from the current case, does not fail.
func (m *minimizer) learnFromPass(passing predictedCase) error {
	if passing.step.pass == nil { // a chunk, of which only some inputs are needed
		m.reportPassStart("delete chunks")
		if err := m.deleteChunks(passing.Inputs); err != nil {
			return err
		}
	}
	var lostInputs []events.Input
	if passing.step.isDeletion() {
		keptIDs := collectIDs(passing.Inputs)
		lostInputs = slices.DeleteFunc(slices.Clone(m.Inputs), func(input events.Input) bool { return keptIDs[input.ID.Input] })
	}
	m.knowledge.observePass(passing, lostInputs)
	return nil
}
