package generate

import (
	"math"

	"github.com/falsepath/falsepath/events"
)

// sourceSet is the set of sources by which a switch is collected. It is empty for a blind switch.
type sourceSet struct{ stream, poll bool }

// assignSources chooses the blind switches and the sources of the others.
func (g *generator) assignSources() {
	p := &g.plan
	g.sources = make(map[string]sourceSet, len(g.inventory))
	// Randomized rounding keeps the expected count at blindFraction of the switches, even on a small fabric.
	blindCount := int(math.Floor(p.blindFraction*float64(p.switchCount) + g.Float64()))
	for _, name := range g.inventory {
		streamed := !g.limits.NoStream && (g.limits.NoPoll || g.drawBool(p.streamProbability))
		g.sources[name] = sourceSet{stream: streamed, poll: !g.limits.NoPoll && (!streamed || g.drawBool(p.pollProbability))}
	}
	for _, inventoryIndex := range g.Perm(p.switchCount)[:min(blindCount, p.switchCount)] {
		g.sources[g.inventory[inventoryIndex]] = sourceSet{}
	}
	for i := range g.topology {
		if g.topology[i].Option == events.Blind {
			g.sources[g.topology[i].Switch] = sourceSet{}
		}
	}
}

// emitSwitch emits declaration, with the option blind if its switch has been assigned an empty set of sources.
func (g *generator) emitSwitch(declaration events.Input) {
	if set, isAssigned := g.sources[declaration.Switch]; isAssigned && set == (sourceSet{}) {
		declaration.Option = events.Blind
	}
	g.emitInput(declaration)
	g.emitProfile(declaration)
}

// emitInitialReports emits, at time 1s, a subscription or a poll of each initial switch that is not blind. Backdating
// is a property of a device, so some switches have it from the start.
func (g *generator) emitInitialReports() {
	g.nextMeta.Time = events.Second
	for _, name := range g.inventory[:g.plan.switchCount] {
		if g.sources[name].stream {
			if g.getWeight(events.Backdate).value > 0 && g.drawIfEnabled(g.plan.backdateProbability) {
				g.emitInput(events.Input{Kind: events.Backdate, Switch: name})
			}
			g.emitInput(events.Input{Kind: events.Subscribe, Switch: name})
		} else if g.sources[name].poll {
			g.emitInput(events.Input{Kind: events.Poll, Switch: name})
		}
	}
}
