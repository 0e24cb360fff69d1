package generate

// phase is a segment of a history with its own distribution of inputs. Swarm testing yields high-fault phases, in
// which faults accumulate, and low-fault phases, in which the tracer's rows become current again. A constant
// distribution would rarely reach either extreme.
type phase struct {
	remainingInputs     int
	cumulativeWeights   []float64 // by row of inputGenerators
	truncateProbability float64   // that a poll is truncated
	targetProbability   float64   // that an input concerns the target pair of hosts
}

// A history of fewer than fullPhaseInputCount inputs has proportionally shorter phases, so that it has several.
const fullPhaseInputCount = 300

// advancePhase counts one input against the current phase, and draws the next phase if it has ended.
func (g *generator) advancePhase() {
	p := &g.phase
	p.remainingInputs--
	if p.remainingInputs >= 0 {
		return
	}
	*p = phase{remainingInputs: 20 + g.IntN(80), cumulativeWeights: p.cumulativeWeights[:0], truncateProbability: 0.08}
	if g.plan.swarm {
		p.remainingInputs = p.remainingInputs * min(g.plan.inputCount, fullPhaseInputCount) / fullPhaseInputCount
		p.truncateProbability = g.choose(0, 0.1, 0.8)
		p.targetProbability = g.choose(0, 0.6, 0.9, 0.9)
	}
	total := 0.0
	for _, weight := range g.plan.weights {
		switch {
		case weight.isFixed:
		case weight.kind.Reverts() != "": // a recovery is seldom rare, because a fabric without paths exposes few faults
			weight.value *= g.choose(0.2, 1, 2, 2, 10)
		default:
			weight.value *= g.choose(0.1, 0.1, 0.5, 1, 1, 5)
		}
		total += weight.value
		p.cumulativeWeights = append(p.cumulativeWeights, total)
	}
}
