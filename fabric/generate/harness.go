package generate

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// HarnessTrace returns a trial of the l2trace harness: a fabric in which each switch that is not blind reports once, then
// c.Inputs random inputs, then queryCount queries between uniformly chosen hosts.
//
// Published sweeps are reproduced from their seeds, so the history of a seed must not change between releases.
func HarnessTrace(c *Config, seed uint64, queryCount int) events.Trace {
	return newTrace(c, seed, 0, func(g *generator) {
		g.harness = &harnessState{faultsByKind: map[events.Kind][]*events.Input{}}
		g.plan.streamProbability, g.plan.pollProbability = 1, 0
		if c.Inputs > 0 {
			g.plan.streamProbability, g.plan.pollProbability = defaultPlan.streamProbability, defaultPlan.pollProbability
		}
		g.buildFabric()
		g.assignSources()
		g.emitInitialReports()
		for i := 0; i < c.Inputs && !g.stopped; i++ {
			g.emitRandomInput()
		}
		if g.stopped {
			return
		}
		_, hostCount := g.network.Size()
		for range queryCount {
			src := g.IntN(hostCount)
			g.emitInput(g.newQuery(src, (src+1+g.IntN(hostCount-1))%hostCount))
		}
	})
}

// harnessState holds the fault inputs of a harness trial for which no recovery has been generated. Such a trial draws
// its recoveries from these, including the faults that ended in another way, and not from the active faults.
type harnessState struct {
	faultsByKind map[events.Kind][]*events.Input
}

// recordFault records in if another kind reverts it, and no recorded fault of its kind has the same operands.
func (h *harnessState) recordFault(in *events.Input) {
	hasSameOperands := func(other *events.Input) bool {
		return other.Switch == in.Switch && other.Port == in.Port && other.Source == in.Source
	}
	if faults := h.faultsByKind[in.Kind]; in.Kind.Verb().RevertedBy != "" && !slices.ContainsFunc(faults, hasSameOperands) {
		h.faultsByKind[in.Kind] = append(faults, in)
	}
}

// popHarnessFault removes and returns a random recorded fault of kind, or nil if there is none.
func (g *generator) popHarnessFault(kind events.Kind) *events.Input {
	faults := g.harness.faultsByKind[kind]
	if len(faults) == 0 {
		return nil
	}
	index := g.IntN(len(faults))
	fault := faults[index]
	g.harness.faultsByKind[kind] = slices.Delete(faults, index, index+1)
	return fault
}
