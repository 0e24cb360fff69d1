package generate

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// baseline is the initial configuration to which a history keeps returning: the allowed-VLAN lists of any fabric, and
// also the host locations and roots of a given topology. The grammar has no recovery for a change of these, so without
// reversions a long history would no longer resemble its initial fabric.
type baseline struct {
	// reversions has, for each setting, the input that gives it its initial value.
	reversions map[settingKey]events.Input
	// changed has, by settingKey.kind, the settings that do not have their initial values.
	changed       map[events.Kind][]settingKey
	rootedVLANs   []events.VLAN    // the VLANs of a given topology that have their own tree
	reservedPorts map[portKey]bool // the ports of a given topology
}

type portKey struct{ switchName, portName string }

// settingKey identifies the location of a host (kind Move), the root of a tree (Root) or the list of a port (Allow).
type settingKey struct {
	kind events.Kind
	host string
	vlan events.VLAN
	port portKey
}

// maxChangedSettings is the number of settings of one kind that may differ from the baseline at the same time.
const maxChangedSettings = 3

// findSetting returns the setting that in assigns. The peers of a pair share the list of a LAG, so it has one key.
func (g *generator) findSetting(in *events.Input) (key settingKey, found bool) {
	switch in.Kind {
	case events.Move, events.Detach:
		return settingKey{kind: events.Move, host: in.Host}, true
	case events.Root:
		return settingKey{kind: events.Root, vlan: in.VLAN}, true
	case events.Allow:
		switchIndex := g.getSwitchIndex(in.Switch)
		if port, _ := g.network.LookupPort(in.Switch, in.Port); port.IsLAG {
			switchIndex = slices.Min(g.getNode(switchIndex))
		}
		return settingKey{kind: events.Allow, port: portKey{g.switchNames[switchIndex], in.Port}}, true
	}
	return settingKey{}, false
}

// recordBaseline sets g.baseline from the initial fabric, which must be complete.
func (g *generator) recordBaseline() {
	b := &g.baseline
	b.reversions = map[settingKey]events.Input{}
	b.changed = map[events.Kind][]settingKey{}
	for _, switchIndex := range g.managedSwitches {
		for port := range g.allPorts(switchIndex) {
			if port.AllowedVLANs != events.AllVLANs {
				g.recordReversion(newAllow(portKey{port.Switch, port.Name}, port.AllowedVLANs))
			}
		}
	}
	if g.topology == nil {
		return
	}
	b.reservedPorts = map[portKey]bool{}
	for _, switchIndex := range g.managedSwitches {
		for port := range g.allPorts(switchIndex) {
			b.reservedPorts[portKey{port.Switch, port.Name}] = true
		}
	}
	_, hostCount := g.network.Size()
	for hostIndex := range hostCount {
		if host := g.network.Host(hostIndex); host.Switch != "" {
			g.recordReversion(events.Input{Kind: events.Move, Host: host.Name, Switch: host.Switch, Port: host.Port, Dual: host.Dual})
		}
	}
	// Without a root input, the first switch is the root of the shared tree.
	g.recordReversion(events.Input{Kind: events.Root, Switch: g.inventory[0]})
	for _, root := range g.initialRoots {
		g.recordReversion(*root)
		if root.VLAN != 0 {
			b.rootedVLANs = append(b.rootedVLANs, root.VLAN)
		}
	}
}

func (g *generator) recordReversion(reversion events.Input) {
	key, _ := g.findSetting(&reversion)
	g.baseline.reversions[key] = reversion
}

// recordChange updates g.baseline.changed for in, which has been applied.
func (g *generator) recordChange(in *events.Input) {
	b := &g.baseline
	key, found := g.findSetting(in)
	if !found {
		return
	}
	if _, isRecorded := b.reversions[key]; !isRecorded && in.Kind == events.Allow {
		b.reversions[key] = newAllow(portKey{in.Switch, in.Port}, events.AllVLANs)
	}
	initial, found := b.reversions[key]
	if !found {
		return
	}
	isChanged := in.Switch != initial.Switch || in.Port != initial.Port || in.Dual != initial.Dual
	if in.Kind == events.Allow {
		isChanged = in.AllowedVLANs != initial.AllowedVLANs
	}
	keys := slices.DeleteFunc(b.changed[key.kind], func(other settingKey) bool { return other == key })
	if isChanged {
		keys = append(keys, key)
	}
	b.changed[key.kind] = keys
}

func (b *baseline) isAtChangeLimit(kind events.Kind) bool {
	return len(b.changed[kind]) >= maxChangedSettings
}

// drawReversion usually returns an input that reverts a changed setting of kind, if there is one. It always does if
// maxChangedSettings have changed.
func (g *generator) drawReversion(kind events.Kind) (reversion events.Input, found bool) {
	b := &g.baseline
	keys := b.changed[kind]
	if len(keys) == 0 || !b.isAtChangeLimit(kind) && g.drawBool(0.25) {
		return events.Input{}, false
	}
	index := g.IntN(len(keys))
	key := keys[index]
	b.changed[kind] = slices.Delete(keys, index, index+1) // also if the reversion is inapplicable, as on a port that lost its link
	return b.reversions[key], true
}
