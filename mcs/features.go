package mcs

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// The rewrites in this file remove a feature that several inputs depend on, which deleting one input cannot do.

// removeMLAG dissolves the pair that inputs[index] declares. Its dual hosts stay on the peer that they name, or on the
// other one. The LAG members on one of the peers become ordinary links.
func removeMLAG(inputs []events.Input, index int) (proposed [][]events.Input) {
	pair := inputs[index]
	if pair.Kind != events.MLAG {
		return nil
	}
	for _, peers := range [][2]string{{pair.Switch, pair.Peer}, {pair.Peer, pair.Switch}} {
		keptPeer, otherPeer := peers[0], peers[1]
		proposal := copyWithout(inputs, index)
		for i := range proposal {
			input := &proposal[i]
			if input.Dual && (input.Switch == keptPeer || input.Switch == otherPeer) {
				input.Dual = false
				input.Switch = keptPeer
			}
			if input.Switch == otherPeer || input.Peer == otherPeer {
				input.LAG, input.PeerLAG = "", ""
			}
		}
		proposed = append(proposed, proposal)
	}
	return proposed
}

// removeVLANs puts every host and spanning tree root in the default VLAN. A trunk then allows all VLANs or none,
// according to whether it allowed that of the query.
func removeVLANs(c Case) []events.Input {
	for i := range c.Inputs {
		input := &c.Inputs[i]
		input.VLAN = 0
		if input.AllowedVLANs.Contains(c.Result.Question.VLAN) {
			input.AllowedVLANs = events.AllVLANs
		} else {
			input.AllowedVLANs = events.NoVLANs
		}
	}
	return c.Inputs
}

// normalizeVLANs numbers the VLANs of a generated history from 1 in their order, and reduces each allowed list to them.
func normalizeVLANs(c Case) []events.Input {
	if !c.Header.Generated {
		return c.Inputs
	}
	vlans := []events.VLAN{1}
	for _, input := range c.Inputs {
		vlans = append(vlans, cmp.Or(input.VLAN, 1))
	}
	slices.Sort(vlans)
	vlans = slices.Compact(vlans)
	for i := range c.Inputs {
		input := &c.Inputs[i]
		input.VLAN = events.VLAN(slices.Index(vlans, input.VLAN) + 1) // 0 stays 0
		if input.AllowedVLANs == events.AllVLANs {
			continue
		}
		var allowed []events.VLAN
		for vlanIndex, vlan := range vlans {
			if input.AllowedVLANs.Contains(vlan) {
				allowed = append(allowed, events.VLAN(vlanIndex+1))
			}
		}
		input.AllowedVLANs = events.NewVLANSet(allowed...)
	}
	return c.Inputs
}

// removeLAGs turns every LAG member into an ordinary link. An allowed list moves from a LAG to its last member.
func removeLAGs(c Case) []events.Input {
	lastMembers := map[portName]string{}
	for i := range c.Inputs {
		input := &c.Inputs[i]
		if input.LAG != "" {
			lastMembers[portName{input.Switch, input.LAG}] = input.Port
			lastMembers[portName{input.Peer, input.PeerLAG}] = input.PeerPort
		}
		input.Port = cmp.Or(lastMembers[portName{input.Switch, input.Port}], input.Port)
		input.LAG, input.PeerLAG = "", ""
	}
	return c.Inputs
}
