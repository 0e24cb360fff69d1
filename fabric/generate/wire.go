package generate

import "github.com/falsepath/falsepath/events"

// defaultProfileProbability is plan.profileProbability if Config.Probability omits events.Profile.
const defaultProfileProbability = 0.75

// emitProfile may give a switch a random device profile, if the tracer reads the wire and the switch reports.
func (g *generator) emitProfile(declaration events.Input) {
	if !g.limits.WireFaults || declaration.Option != "" || g.drawBool(1-g.plan.profileProbability) {
		return
	}
	profile := events.DeviceProfile(1 + g.IntN(int(events.AllDeviations)))
	g.emitInput(events.Input{Kind: events.Profile, Switch: declaration.Switch, Profile: profile})
}

// drawInterruption returns the option of a poll that ends early. A timeout is rare, because a collector waits for it.
func (g *generator) drawInterruption() events.Option {
	if g.limits.WireFaults && g.drawBool(0.15) {
		return events.TimesOut
	}
	return events.Truncate
}

func generateBeginPoll(g *generator) events.Input {
	in := g.requireSource(g.newSwitchInput(events.BeginPoll), events.Polled)
	if in.Kind != "" {
		in.Operand = int64(1 + g.IntN(1+len(g.network.Tables(g.getSwitchIndex(in.Switch)))))
	}
	return in
}
