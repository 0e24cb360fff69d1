package generate

import "math"

// trialSize bounds the settings of one trial that its configuration omits.
type trialSize struct {
	inputCount int
	// maxElements bounds the number of switches, and that of hosts, that swarm testing draws. It is 0 if there is no bound.
	maxElements    int
	hubProbability float64 // that an irregular fabric has a hub, and the many switches that it needs
}

// A size is a number of steps from the smallest. Each step multiplies the inputs by growthFactor, and every second one adds
// 1 to trialSize.maxElements. From fullSizeStep on, nothing is bounded but by the configuration.
const (
	initialInputCount  = 70
	growthFactor       = 1.3
	initialMaxElements = 5
	fullSizeStep       = 11
)

// minInputsPerSwitch keeps the initial reports of a large given fabric a small part of a history.
const minInputsPerSwitch = 10

// drawTrialSize returns the size of the trial at trialIndex of a campaign with c. The first trials each grow by a step. A
// later one draws the steps of its history and of its fabric independently, because most faults need the least work in a
// small trial, and some occur only in a large one.
func (g *generator) drawTrialSize(c *Config, trialIndex uint64) trialSize {
	size := trialSize{inputCount: c.Inputs, hubProbability: 0.1}
	if !c.Grow {
		return size
	}
	historyStep, fabricStep := trialIndex, trialIndex
	if trialIndex > fullSizeStep {
		historyStep = 3 + g.Uint64N(fullSizeStep)
		fabricStep = g.Uint64N(2 * fullSizeStep)
	}
	if historyStep < fullSizeStep {
		size.inputCount = initialInputCount
		for range historyStep {
			size.inputCount = int(float64(size.inputCount) * growthFactor)
		}
	}
	if fabricStep < fullSizeStep {
		size.maxElements = initialMaxElements + int(fabricStep)/2
		size.hubProbability = 0
	} else {
		size.hubProbability *= 2 // half of the later trials are bounded
	}
	return size
}

// limitCount returns count, or a number in the upper half of the range if it exceeds s.maxElements.
func (s trialSize) limitCount(count int) int {
	if s.maxElements == 0 || count <= s.maxElements {
		return count
	}
	return s.maxElements - count%(s.maxElements/2)
}

// setInputCount sets p.inputCount, once p.switchCount is final. Under swarm testing, a short history gets long delays more
// often, so that rows expire in it too.
func (p *plan) setInputCount(c *Config, size trialSize) {
	p.inputCount = min(c.Inputs, max(size.inputCount, minInputsPerSwitch*p.switchCount))
	if p.swarm && p.inputCount < defaultInputCount {
		scaled := p.longDelayProbability * math.Sqrt(defaultInputCount/float64(max(1, p.inputCount)))
		p.longDelayProbability = min(scaled, maxLongDelayProbability)
	}
}
