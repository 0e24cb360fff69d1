package mcs

import (
	"context"
	"iter"
	"slices"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
)

// proposal is a list of inputs that ends with the query. It need not be a valid history.
type proposal struct {
	inputs []events.Input
	step   step
}

// step identifies a rewrite independently of the case to which it is applied. It is zero for a deletion of any number of
// inputs that no pass proposed.
type step struct {
	pass    *pass
	inputID int32 // the input that the pass rewrote
	variant int   // the index among the proposals of the pass for that input
}

// isDeletion reports whether s only deletes inputs.
func (s step) isDeletion() bool {
	return s.pass == nil || s.pass == deletionPass || s.pass == pairDeletionPass
}

// oracle returns the first of candidates that fails with the problem's signature, with its Result set, or nil.
type oracle func(candidates iter.Seq[*candidate]) (*candidate, error)

// shrinker holds the current case, and replaces it by simpler ones that fail according to its oracle. The minimizer's
// oracle replays the tracer, and that of a speculation predicts it.
type shrinker struct {
	Case
	ctx              context.Context
	limits           events.Limits
	findFirstFailing oracle
	onAccept         func(*candidate) error
}

func (s *shrinker) simulate(inputs []events.Input) *candidate {
	return simulateInputs(s.ctx, s.Header, s.limits, inputs)
}

// acceptFirstFailing makes the first proposal that fails the current case, and returns it, or nil. A proposal must be
// simpler than the current case, or equal to it if allowEqual is set.
func (s *shrinker) acceptFirstFailing(proposals iter.Seq[proposal], allowEqual bool) (*candidate, error) {
	var equal *candidate // fails without a test, so it ends the sequence
	found, err := s.findFirstFailing(func(yield func(*candidate) bool) {
		index := -1
		for p := range proposals {
			index++
			c := s.simulate(p.inputs)
			if s.ctx.Err() != nil {
				return
			}
			if c == nil {
				continue
			}
			c.step = p.step
			c.index = index
			order := c.compare(&s.Case)
			if order == 0 && allowEqual {
				equal = c
				return
			}
			if order < 0 && !yield(c) {
				return
			}
		}
	})
	switch {
	case err != nil:
		return nil, err
	case found != nil:
		s.Case = found.Case
		return found, s.onAccept(found)
	}
	return equal, s.ctx.Err()
}

// acceptFirstOf is acceptFirstFailing for lists of inputs that no pass proposed. It reports whether it accepted one.
func (s *shrinker) acceptFirstOf(lists ...[]events.Input) (bool, error) {
	accepted, err := s.acceptFirstFailing(mapSeq(slices.Values(lists), newProposal), false)
	return accepted != nil, err
}

func newProposal(inputs []events.Input) proposal { return proposal{inputs: inputs} }

// deleteChunks runs Search over the inputs of the current case. It keeps the query, and the inputs of required.
func (s *shrinker) deleteChunks(required []events.Input) error {
	inputs := s.Inputs
	requiredIDs := collectIDs(required)
	isRequired := make([]bool, len(inputs))
	for i := range inputs {
		isRequired[i] = requiredIDs[inputs[i].ID.Input] || i == len(inputs)-1
	}
	return s.searchItems(newInputGraph(inputs), isRequired, func(keep []bool) []events.Input { return dag.Select(inputs, keep) })
}

// deleteGroups runs Search over the distinct values of getGroup. It keeps the inputs for which that returns "".
func (s *shrinker) deleteGroups(getGroup func(*events.Input) string) error {
	inputs := s.Inputs
	indexByGroup := map[string]int{"": 0}
	groupIndexes := make([]int, len(inputs))
	for i := range inputs {
		group := getGroup(&inputs[i])
		if _, found := indexByGroup[group]; !found {
			indexByGroup[group] = len(indexByGroup)
		}
		groupIndexes[i] = indexByGroup[group]
	}
	isRequired := make([]bool, len(indexByGroup))
	isRequired[0] = true
	return s.searchItems(make(dag.Graph, len(isRequired)), isRequired, func(keep []bool) (selected []events.Input) {
		for i, groupIndex := range groupIndexes {
			if keep[groupIndex] {
				selected = append(selected, inputs[i])
			}
		}
		return selected
	})
}

// searchItems runs Search over the items of graph. selectInputs returns the inputs for a mask of items to keep.
func (s *shrinker) searchItems(graph dag.Graph, isRequired []bool, selectInputs func(keep []bool) []events.Input) error {
	return Search(graph, isRequired, func(masks iter.Seq[[]bool]) (int, error) {
		accepted, err := s.acceptFirstFailing(mapSeq(mapSeq(masks, selectInputs), newProposal), true)
		if accepted == nil {
			return -1, err
		}
		return accepted.index, err
	})
}

// runPass tries p at each index from last to first. After a proposal is accepted, it continues at the preceding index.
func (s *shrinker) runPass(p *pass) error {
	for startIndex := len(s.Inputs) - 1; startIndex >= 0; {
		current := s.Case
		accepted, err := s.acceptFirstFailing(p.listProposals(current, startIndex), false)
		if accepted == nil || err != nil {
			return err
		}
		index := slices.IndexFunc(current.Inputs, func(input events.Input) bool { return input.ID.Input == accepted.step.inputID })
		startIndex = min(index, len(s.Inputs)) - 1
	}
	return nil
}

// repeatUntilStable calls shrink until a call leaves the current case unchanged.
func (s *shrinker) repeatUntilStable(shrink func() error) error {
	for {
		previous := s.Case
		if err := shrink(); err != nil || s.compare(&previous) == 0 {
			return err
		}
	}
}

func collectIDs(inputs []events.Input) map[int32]bool {
	ids := make(map[int32]bool, len(inputs))
	for i := range inputs {
		ids[inputs[i].ID.Input] = true
	}
	return ids
}

func newInputGraph(inputs []events.Input) dag.Graph {
	return dag.NewGraph(inputs, func(input *events.Input) *events.Meta { return &input.Meta })
}

// mapSeq lazily applies transform to each element of seq.
func mapSeq[From, To any](seq iter.Seq[From], transform func(From) To) iter.Seq[To] {
	return func(yield func(To) bool) {
		for element := range seq {
			if !yield(transform(element)) {
				return
			}
		}
	}
}
