package mcs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
)

// changesTopology reports whether input changes the true network's switches or links.
func changesTopology(input *events.Input) bool {
	return input.Kind.Verb().Category == events.TopologyCategory
}

// changesSwitchState reports whether input has a persistent effect on a switch, its links or its collectors.
func changesSwitchState(input *events.Input) bool {
	return input.Kind != events.Poll && input.Host == ""
}

// getDeclaredName returns the switch or host that input declares, or "".
func getDeclaredName(input *events.Input) string {
	if input.Kind != events.Switch && input.Kind != events.Host {
		return ""
	}
	return string(input.Kind) + " " + cmp.Or(input.Host, input.Switch)
}

// getFaultKind returns the kind of input or, for a recovery, that of its fault. It returns "" for the kinds that nearly
// every failure needs.
func getFaultKind(input *events.Input) string {
	switch input.Kind {
	case events.Switch, events.Link, events.Host, events.Poll, events.Subscribe, events.Query:
		return ""
	default:
		return string(cmp.Or(input.Kind.Reverts(), input.Kind))
	}
}

// listSlices returns subsets of c.Inputs that the verdict may depend on, derived from the arrivals that it cites as
// evidence. They go from the smallest to the largest, which lacks only the other queries. extraSwitches count as
// switches of the evidence.
func listSlices(c Case, extraSwitches map[string]bool) [][]events.Input {
	query := c.Inputs[len(c.Inputs)-1]
	graph := newInputGraph(c.Inputs)
	evidenceInputs, evidenceSwitches := collectEvidence(c)
	maps.Copy(evidenceSwitches, extraSwitches)
	pathSwitches := maps.Clone(evidenceSwitches)
	for _, hop := range slices.Concat(c.Result.ListTruePaths()...) {
		pathSwitches[hop.Switch] = true
	}
	// selectInputs keeps the query, the inputs of its hosts, the evidence, those that satisfy predicate, and their ancestors.
	selectInputs := func(predicate func(input *events.Input) bool) []events.Input {
		keep := make([]bool, len(c.Inputs))
		for i := range c.Inputs {
			input := &c.Inputs[i]
			namesQueryHost := input.Host == query.Host || input.Host == query.Dst
			isRelevant := evidenceInputs[input.ID.Input] || namesQueryHost || predicate(input)
			keep[i] = input.ID == query.ID || input.Kind != events.Query && isRelevant
		}
		graph.MarkAncestors(keep)
		return dag.Select(c.Inputs, keep)
	}
	onPaths := selectInputs(func(input *events.Input) bool {
		return pathSwitches[input.Switch] && (input.Peer == "" || pathSwitches[input.Peer]) && changesSwitchState(input)
	})
	withTopology := selectInputs(func(input *events.Input) bool {
		return changesTopology(input) || evidenceSwitches[input.Switch] && changesSwitchState(input)
	})
	withPolls := selectInputs(func(input *events.Input) bool { return changesTopology(input) || evidenceSwitches[input.Switch] })
	withoutOtherQueries := selectInputs(func(*events.Input) bool { return true })
	subsets := append(listRecentSlices(withoutOtherQueries, evidenceInputs),
		removeSuperseded(onPaths, evidenceInputs),
		removeSuperseded(withTopology, evidenceInputs),
		removeSuperseded(withPolls, evidenceInputs),
		withTopology,
		withPolls,
		withoutOtherQueries,
	)
	slices.SortStableFunc(subsets, func(a, b []events.Input) int { return len(a) - len(b) })
	return subsets
}

// listRecentSlices returns subsets of inputs that keep ever longer suffixes whole, and before that only the inputs that are
// still in force. Their size does not depend on the length of the history.
func listRecentSlices(inputs []events.Input, evidenceInputs map[int32]bool) (subsets [][]events.Input) {
	for suffixLength := maxSmallCaseSize; suffixLength < len(inputs)/2; suffixLength *= 4 {
		start := len(inputs) - suffixLength
		subsets = append(subsets, slices.Concat(removeSuperseded(inputs[:start], evidenceInputs), inputs[start:]))
	}
	return subsets
}

// removeSuperseded removes each input that is followed, before the next of evidenceInputs, by another input of the same
// kind and target.
func removeSuperseded(inputs []events.Input, evidenceInputs map[int32]bool) []events.Input {
	type targetKey struct {
		kind                         events.Kind
		host, switchName, port, peer string
		source                       events.Source
		vlan                         events.VLAN
		tables                       events.TableSet
	}
	keep := make([]bool, len(inputs))
	seen := map[targetKey]bool{}
	for i, input := range slices.Backward(inputs) {
		if evidenceInputs[input.ID.Input] {
			clear(seen)
		}
		key := targetKey{kind: input.Kind, host: input.Host, source: input.Source, vlan: input.VLAN, tables: input.Tables}
		// A host has one location and a VLAN has one root, so for those inputs the switch is the value, not the target.
		if input.Host == "" && input.Kind != events.Root {
			key.switchName, key.port, key.peer = input.Switch, input.Port, input.Peer
		}
		keep[i] = !seen[key]
		seen[key] = true
	}
	return dag.Select(inputs, keep)
}

// collectEvidence returns the IDs of the inputs that generated the arrivals cited by c.Result, and the names of the
// switches of those arrivals and of the tracer's answer.
func collectEvidence(c Case) (inputIDs map[int32]bool, switchNames map[string]bool) {
	inputIDs = map[int32]bool{}
	declarationIDs := map[int32]bool{}
	for _, arrivalID := range c.Result.Parents[min(1, len(c.Result.Parents)):] {
		inputIDs[arrivalID.Input] = true
		declarationIDs[arrivalID.Switch] = true
	}
	switchNames = map[string]bool{}
	for _, input := range c.Inputs {
		if declarationIDs[input.ID.Input] {
			switchNames[input.Switch] = true
		}
	}
	for _, hop := range c.Result.Answer.Hops {
		switchNames[hop.Switch] = true
	}
	return inputIDs, switchNames
}
