package generate

import "github.com/falsepath/falsepath/events"

// forRecovery returns a generator of inputs of kind, each of which reverts a random fault and has one of options.
func forRecovery(kind events.Kind, options ...events.Option) generateFunc {
	faultKind := kind.Reverts()
	return func(g *generator) events.Input {
		fault := g.chooseFault(faultKind)
		if fault == nil {
			return events.Input{}
		}
		in := *fault
		in.Kind = kind
		in.Option = ""
		if len(options) > 0 {
			in.Option = g.choose(options...)
		}
		return in
	}
}

// chooseFault returns the input that activated a random active fault of kind, or nil if there is none.
func (g *generator) chooseFault(kind events.Kind) *events.Input {
	if g.harness != nil {
		return g.popHarnessFault(kind)
	}
	if !g.hasCurrentFaults {
		g.activeFaults = g.simulator.ActiveFaults()
		g.hasCurrentFaults = true
	}
	var chosen *events.Input
	matchCount := 0
	for _, fault := range g.activeFaults { // reservoir sampling
		if fault.Kind != kind {
			continue
		}
		matchCount++
		if g.IntN(matchCount) == 0 {
			chosen = fault
		}
	}
	return chosen
}
