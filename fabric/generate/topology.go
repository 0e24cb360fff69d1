package generate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// UnsupportedTopologyError reports an input of [Config.Topology] that needs a capability which [Config.Limits] lacks.
type UnsupportedTopologyError struct {
	Input      events.Input
	Capability events.Capability
}

func (e *UnsupportedTopologyError) Error() string {
	return fmt.Sprintf(`the topology has "%v", which needs a tracer that asks for %q in its limits: add that key, or remove the feature from the topology`,
		e.Input, e.Capability)
}

// CheckCapabilities returns an [UnsupportedTopologyError], which matches [events.ErrBadInput], for the first input of
// the topology that c.Limits does not support.
func (c *Config) CheckCapabilities() error {
	topology := c.selectTopology()
	for i := range topology {
		if capability := c.Limits.MissingCapability(&topology[i]); capability != "" {
			return events.WrapBadInput(&UnsupportedTopologyError{Input: topology[i], Capability: capability})
		}
	}
	return nil
}

// selectTopology returns the variant of the topology for c.Limits, or nil if the fabric is generated.
func (c *Config) selectTopology() []events.Input {
	if c.Limits.MLAG && c.MLAGTopology != nil {
		return c.MLAGTopology
	}
	return c.Topology
}

// topologySummary is what a given topology determines of a plan.
type topologySummary struct {
	switchCount, linkCount, hostCount                           int
	vlans                                                       []events.VLAN // sorted; empty if the topology implies none
	hasRoots, hasBlindSwitches, hasPrunedTrunks, hasSilentHosts bool
}

// summarizeTopology takes the VLANs from the hosts of topology. Without hosts, it takes them from the roots and from the
// first ID of each allowed range.
func summarizeTopology(topology []events.Input) (s topologySummary) {
	var configuredVLANs []events.VLAN
	for i := range topology {
		switch in := &topology[i]; in.Kind {
		case events.Switch:
			if in.DeclaresManagedSwitch() {
				s.switchCount++
			}
			s.hasBlindSwitches = s.hasBlindSwitches || in.Option == events.Blind
		case events.Link:
			s.linkCount++
		case events.Host:
			s.hostCount++
			s.vlans = append(s.vlans, cmp.Or(in.VLAN, defaultVLAN))
			s.hasSilentHosts = s.hasSilentHosts || in.Silent
		case events.Root:
			s.hasRoots = true
			if in.VLAN != 0 {
				configuredVLANs = append(configuredVLANs, in.VLAN)
			}
		case events.Allow:
			s.hasPrunedTrunks = true
			configuredVLANs = append(configuredVLANs, listRangeStarts(in.AllowedVLANs)...)
		}
	}
	if s.hostCount == 0 {
		s.vlans = configuredVLANs
	}
	slices.Sort(s.vlans)
	s.vlans = slices.Compact(s.vlans)
	return s
}

// listRangeStarts returns the first ID of each range of set. It returns none for AllVLANs and NoVLANs.
func listRangeStarts(set events.VLANSet) (vlans []events.VLAN) {
	if set == events.AllVLANs {
		return nil
	}
	for first := range set.Ranges() {
		vlans = append(vlans, first)
	}
	return vlans
}

// getPlannedHostCount returns the number of initial hosts: those of the topology, and generated ones if it has too few.
func (s *topologySummary) getPlannedHostCount(f Fabric) int {
	return max(s.hostCount, valueOr(f.Hosts, min(max(4, s.switchCount/2), 64)))
}

// adaptPlanToTopology overwrites the settings of g.plan that g.topology determines.
func (g *generator) adaptPlanToTopology(f Fabric) {
	p := &g.plan
	s := summarizeTopology(g.topology)
	p.switchCount = s.switchCount
	p.hostCount = s.getPlannedHostCount(f)
	p.pairCount = 0
	p.vendorNameProbability = valueOr(f.VendorNames, 0)
	p.hasPrunedTrunks = s.hasPrunedTrunks
	p.hasSilentHosts = s.hasSilentHosts
	if len(s.vlans) > 0 {
		p.vlans = s.vlans
		p.vlanCount = len(s.vlans)
	}
	if len(s.vlans) > 0 || s.hasRoots {
		p.stp = CST // the generator adds no root, so the trees are those of the topology
	}
	if s.hasBlindSwitches {
		p.blindFraction = valueOr(f.Blind, 0)
	}
}

// emitTopology emits g.topology, and returns a node for each managed switch.
func (g *generator) emitTopology() (nodes []node) {
	for _, in := range g.topology {
		if in.Kind == events.Switch {
			g.emitSwitch(in)
		} else {
			g.emitInput(in)
		}
	}
	for _, switchIndex := range g.managedSwitches {
		nodes = append(nodes, node{switchIndex})
	}
	return nodes
}

// maxAddedLinks is the number of links that a history may add to a given topology.
const maxAddedLinks = 2

// generateTopologyLink adds a link on free ports or, once there are maxAddedLinks, moves the far end of one of them. It
// never replaces a link of the topology.
func (g *generator) generateTopologyLink() events.Input {
	near := g.chooseSwitch()
	in := g.newLinkOnFreePorts(near, g.chooseUniformSwitch())
	if len(g.addedLinks) >= maxAddedLinks {
		added := g.choose(g.addedLinks...)
		in.Switch, in.Port = added.switchName, added.portName
	}
	return in
}

// recordAddedLink records the near end of link if that has been added to a given topology.
func (g *generator) recordAddedLink(link *events.Input) {
	if g.topology != nil && len(g.addedLinks) < maxAddedLinks {
		g.addedLinks = append(g.addedLinks, portKey{link.Switch, link.Port})
	}
}
