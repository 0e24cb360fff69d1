package generate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// pruneNewTrunk gives, with the planned probability, an allowed-VLAN list to the trunk between near and far: usually
// to both ends, and otherwise to near alone. Most lists contain every VLAN in use, so that most hosts stay connected.
func (g *generator) pruneNewTrunk(near, far portKey) {
	if !g.drawIfEnabled(g.plan.prunedProbability) {
		return
	}
	var excluded events.VLAN
	if g.drawBool(0.1 * float64(min(g.plan.vlanCount, 3))) {
		excluded = g.choose(g.plan.vlans...)
	}
	allowed := g.drawAllowedVLANs(excluded)
	g.emitInput(newAllow(near, allowed))
	if g.drawBool(0.7) {
		g.emitInput(newAllow(far, allowed)) // inapplicable on an unmanaged switch
	}
}

func newAllow(port portKey, allowed events.VLANSet) events.Input {
	return events.Input{Kind: events.Allow, Switch: port.switchName, Port: port.portName, AllowedVLANs: allowed}
}

// drawAllowedVLANs returns a set that contains each planned VLAN except excluded, which may be 0. A VLAN is a single
// ID, or is at the start, in the middle or at the end of a range.
func (g *generator) drawAllowedVLANs(excluded events.VLAN) events.VLANSet {
	if excluded > 1 && excluded < events.MaxVLAN && g.drawBool(0.2) {
		allExcept, _ := events.ParseVLANSet(fmt.Sprintf("1-%d,%d-%d", excluded-1, excluded+1, events.MaxVLAN)) // valid by construction
		return allExcept
	}
	var vlans []events.VLAN
	for _, vlan := range g.plan.vlans {
		first := max(int(vlan)-g.choose(0, 0, 3), 1)
		last := min(int(vlan)+g.choose(0, 0, 9), events.MaxVLAN)
		for id := first; id <= last; id++ {
			vlans = append(vlans, events.VLAN(id))
		}
	}
	return events.NewVLANSet(slices.DeleteFunc(vlans, func(vlan events.VLAN) bool { return vlan == excluded })...)
}

// generateAllow reverts an earlier change of a list, or changes the list of one end of a trunk. It prefers to remove
// the target pair's VLAN from a trunk on its path.
func generateAllow(g *generator) events.Input {
	if in, found := g.drawReversion(events.Allow); found {
		return in
	}
	trunk, found := g.chooseTrunk(g.chooseSwitch())
	if !found {
		return events.Input{}
	}
	port := portKey{trunk.Switch, cmp.Or(trunk.LAG, trunk.Name)}
	switch {
	case g.drawBool(0.1):
		return newAllow(port, g.choose(events.NoVLANs, events.AllVLANs))
	case g.drawBool(0.25):
		return newAllow(port, g.drawAllowedVLANs(0))
	case g.shouldTargetPair():
		return newAllow(port, g.drawAllowedVLANs(g.network.Host(g.target.src).VLAN))
	}
	return newAllow(port, g.drawAllowedVLANs(g.choose(g.plan.vlans...)))
}
