package topology

import (
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// hostLink is a link between a host and a switch.
type hostLink struct{ hostEnd, switchEnd endpoint }

func (l hostLink) String() string { return l.hostEnd.String() + " to " + l.switchEnd.String() }

// dualPlan is the MLAG pairs and the dual-homed hosts that the additional links of hosts imply.
type dualPlan struct {
	network      *fabric.Network    // has each host on its first link
	isAdjacent   map[[2]string]bool // by two switch names, in either order
	pairs        []events.Input
	peerBySwitch map[string]string
	portByHost   map[string]string // the port of a dual-homed host on both peers; "" if it needs an unused number
	claimedPorts map[string]bool   // the endpoints that portByHost assigns
}

// addDualHosts sets t.MLAGInputs if one of additionalLinks leads to a neighbor of the switch of its host's first link.
// Those two switches become a pair, unless an earlier host has put either in another pair.
func addDualHosts(t *Topology, additionalLinks []hostLink) error {
	plan := dualPlan{
		network: t.network, isAdjacent: map[[2]string]bool{},
		peerBySwitch: map[string]string{}, portByHost: map[string]string{}, claimedPorts: map[string]bool{},
	}
	for _, link := range t.network.Links() {
		plan.isAdjacent[[2]string{link.Switch, link.Peer}] = true
		plan.isAdjacent[[2]string{link.Peer, link.Switch}] = true
	}
	var dual, omitted []string
	for _, link := range additionalLinks {
		if plan.addLink(link) {
			dual = append(dual, link.String())
		} else {
			omitted = append(omitted, link.String())
		}
	}
	t.addNote("left out, as a host's additional links", omitted)
	t.addNote("left out, except that fuzz makes these hosts dual-homed for a tracer that asks for mlag", dual)
	if len(dual) == 0 {
		return nil
	}
	variant := &Topology{network: fabric.New()}
	for _, in := range plan.rewriteInputs(t.Inputs) {
		if err := variant.addInput(in); err != nil {
			return err
		}
	}
	t.MLAGInputs = variant.Inputs
	return nil
}

// addLink makes the host of link dual-homed if it can be, and reports whether it did.
func (p *dualPlan) addLink(link hostLink) bool {
	hostIndex, _ := p.network.HostIndex(link.hostEnd.node)
	host := p.network.Host(hostIndex)
	primary, secondary := host.Switch, link.switchEnd.node
	if _, isDual := p.portByHost[host.Name]; isDual || !p.isAdjacent[[2]string{primary, secondary}] {
		return false
	}
	if p.peerBySwitch[primary] == "" && p.peerBySwitch[secondary] == "" {
		p.peerBySwitch[primary], p.peerBySwitch[secondary] = secondary, primary
		p.pairs = append(p.pairs, events.Input{Kind: events.MLAG, Switch: primary, Peer: secondary})
	}
	if p.peerBySwitch[primary] != secondary {
		return false
	}
	// A dual-homed host has one port name on both peers, so it takes whichever of its two is free on the other peer.
	var portName string
	switch {
	case p.isPortFree(secondary, host.Port):
		portName = host.Port
	case p.isPortFree(primary, link.switchEnd.port) && p.isPortFree(secondary, link.switchEnd.port):
		portName = link.switchEnd.port
	}
	p.portByHost[host.Name] = portName
	p.claimedPorts[events.FormatEndpoint(primary, portName)] = true
	p.claimedPorts[events.FormatEndpoint(secondary, portName)] = true
	return true
}

func (p *dualPlan) isPortFree(switchName, portName string) bool {
	_, exists := p.network.LookupPort(switchName, portName)
	return !exists && !p.claimedPorts[events.FormatEndpoint(switchName, portName)]
}

// rewriteInputs returns the switches and links of inputs, then the pairs, then the hosts. The hosts that need an unused
// port number are last, so that no later host has that number as its name.
func (p *dualPlan) rewriteInputs(inputs []events.Input) []events.Input {
	var switchesAndLinks, hosts, numberedHosts []events.Input
	for _, in := range inputs {
		if in.Kind != events.Host {
			switchesAndLinks = append(switchesAndLinks, in)
			continue
		}
		if portName, isDual := p.portByHost[in.Host]; isDual {
			in.Port = portName
			in.Dual = true
		}
		if in.Port == "" {
			numberedHosts = append(numberedHosts, in)
		} else {
			hosts = append(hosts, in)
		}
	}
	return slices.Concat(switchesAndLinks, p.pairs, hosts, numberedHosts)
}
