package generate

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// generateFunc returns a random input, or the zero Input if the current state permits none.
type generateFunc func(*generator) events.Input

// inputGenerator describes how inputs of one kind are generated.
type inputGenerator struct {
	kind          events.Kind
	defaultWeight float64     // the relative frequency of kind
	swarmGroup    events.Kind // swarm testing enables and disables the rows of one group together
	generate      generateFunc
}

// alwaysEnabled is the group that swarm testing never disables.
const alwaysEnabled events.Kind = ""

// inputGenerators has a row for each kind of input but events.Profile, which emitSwitch emits. A recovery has a higher
// weight than its fault, so most of the fabric works most of the time.
var inputGenerators = []inputGenerator{
	{events.Query, 0.16, alwaysEnabled, generateQuery},
	{events.Poll, 0.36, alwaysEnabled, generatePoll},
	{events.Subscribe, 0.1, alwaysEnabled, forStreamDump(events.Subscribe)},
	{events.Move, 0.08, alwaysEnabled, generateMove},
	{events.Detach, 0.015, events.Detach, generateDetach},
	{events.Host, 0.005, events.Host, generateHost},
	{events.Switch, 0.002, events.Link, generateSwitch},
	{events.Link, 0.01, events.Link, generateLink},
	{events.Root, 0.025, events.Root, generateRoot},
	{events.Down, 0.025, events.Down, generateDown},
	{events.Up, 0.1, events.Down, forRecovery(events.Up)},
	{events.Mute, 0.012, events.Mute, generateMute},
	{events.Unmute, 0.025, events.Mute, forRecovery(events.Unmute)},
	{events.CrashKind, 0.006, events.CrashKind, generateCrash},
	{events.Restart, 0.06, events.CrashKind, forRecovery(events.Restart)},
	{events.Disconnect, 0.02, events.Disconnect, forStreamedSwitch(events.Disconnect)},
	{events.Hold, 0.025, events.Hold, forSource(events.Hold)},
	{events.Release, 0.06, events.Hold, forRecovery(events.Release, "", events.Reversed, events.Twice, events.Coalesced)},
	{events.Lose, 0.02, events.Lose, generateLose},
	{events.Restore, 0.08, events.Lose, forRecovery(events.Restore)},
	{events.Skew, 0.015, events.Skew, generateSkew},
	{events.Heartbeat, 0.08, events.Heartbeat, forStreamDump(events.Heartbeat)},
	{events.Backdate, 0.005, events.Heartbeat, forStreamedSwitch(events.Backdate)},
	{events.Reboot, 0.01, events.Reboot, func(*generator) events.Input { return events.Input{Kind: events.Reboot} }},
	// The plan's features enable and disable these: see features.isKindEnabled.
	{events.MLAG, 0.001, alwaysEnabled, generateMLAG},
	{events.Allow, 0.05, alwaysEnabled, generateAllow},
	{events.Endpoint, 0.01, alwaysEnabled, generateEndpoint},
	{events.Send, 0.12, alwaysEnabled, generateSend},
	{events.Age, 0.012, alwaysEnabled, generateAge},
	{events.MemberSTP, 0.003, alwaysEnabled, forSwitch(events.MemberSTP)},
	{events.BeginPoll, 0.02, alwaysEnabled, generateBeginPoll},
}

// forSwitch returns a generator of inputs of kind on a random switch.
func forSwitch(kind events.Kind) generateFunc {
	return func(g *generator) events.Input { return g.newSwitchInput(kind) }
}

// forStreamedSwitch returns a generator of inputs of kind on a random switch that is collected by stream.
func forStreamedSwitch(kind events.Kind) generateFunc {
	return func(g *generator) events.Input { return g.requireSource(g.newSwitchInput(kind), events.Streamed) }
}

// forSource returns a generator of inputs of kind on a random switch and one of its sources.
func forSource(kind events.Kind) generateFunc {
	return func(g *generator) events.Input { return g.newSourceInput(kind) }
}

func (g *generator) newSwitchInput(kind events.Kind) events.Input {
	return events.Input{Kind: kind, Switch: g.switchNames[g.chooseSwitch()]}
}

func (g *generator) newSourceInput(kind events.Kind) events.Input {
	in := g.newSwitchInput(kind)
	in.Source = g.choose(events.Sources...)
	return g.requireSource(in, in.Source)
}

// requireSource returns in if its switch is collected by source, and otherwise the zero Input.
func (g *generator) requireSource(in events.Input, source events.Source) events.Input {
	if set := g.sources[in.Switch]; source == events.Streamed && set.stream || source == events.Polled && set.poll {
		return in
	}
	return events.Input{}
}

func generateCrash(g *generator) events.Input {
	if len(g.unmanagedSwitches) > 0 && g.drawBool(0.25) {
		return events.Input{Kind: events.CrashKind, Switch: g.switchNames[g.choose(g.unmanagedSwitches...)]}
	}
	return g.newSwitchInput(events.CrashKind)
}

func generateLose(g *generator) events.Input {
	in := g.newSourceInput(events.Lose)
	if in.Source == events.Streamed && g.drawBool(0.5) {
		in.Option = events.Deletes
	}
	return in
}

func generateSkew(g *generator) events.Input {
	in := g.newSwitchInput(events.Skew)
	in.Operand = int64(g.choose[events.Time](0, 0, 0, 0, -1, 2, -5, 10, -30, 60, -400, 400) * events.Second)
	return in
}

func generateRoot(g *generator) events.Input {
	if in, found := g.drawReversion(events.Root); found {
		return in
	}
	in := g.newSwitchInput(events.Root)
	var vlans []events.VLAN
	switch {
	case g.topology != nil: // a root for any other VLAN would give it a tree of its own, which no input reverts
		vlans = g.baseline.rootedVLANs
	case g.plan.stp == CST:
	case slices.Contains(g.plan.vlans, defaultVLAN):
		vlans = g.network.VLANs()
	default:
		vlans = g.plan.vlans
	}
	if len(vlans) > 0 && g.drawBool(0.7) {
		in.VLAN = g.choose(vlans...)
	}
	return in
}

func generateSwitch(g *generator) events.Input {
	declaredCount := len(g.managedSwitches)
	if declaredCount >= len(g.inventory) {
		return events.Input{}
	}
	return events.Input{Kind: events.Switch, Switch: g.inventory[declaredCount]}
}
