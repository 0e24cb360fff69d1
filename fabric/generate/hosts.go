package generate

import (
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// spareHostCount is the number of hosts that a history may add to its initial fabric.
const spareHostCount = 4

// buildHosts attaches hosts to random edgeNodes, up to the planned count. They use the planned VLANs in rotation.
func (g *generator) buildHosts(edgeNodes []node) {
	p := &g.plan
	_, declaredHostCount := g.network.Size()
	for hostIndex := declaredHostCount; hostIndex < p.hostCount && !g.stopped; hostIndex++ {
		in := g.newHost(p.vlans[hostIndex%p.vlanCount])
		switchIndex := g.chooseMember(g.choose(edgeNodes...))
		switches := g.drawAttachment(&in, switchIndex)
		in.Port = g.newPortName(switches...)
		if hostIndex > 0 && g.drawIfEnabled(p.sharedPortProbability) {
			g.sharePort(&in, g.IntN(hostIndex))
		} else if hostIndex > 0 && in.Tagged && g.network.Host(hostIndex-1).Tagged && g.drawBool(0.3) {
			g.sharePort(&in, hostIndex-1) // virtual machines of one hypervisor
		}
		isAttached := g.emitInput(in)
		if isAttached && g.drawIfEnabled(p.endpointProbability) {
			g.emitInput(g.newEndpoint(hostIndex))
		}
	}
	g.maxHosts = p.hostCount + spareHostCount
}

// newHost returns the declaration of a host in vlan, without a location. It has an unused name of the form hN.
func (g *generator) newHost(vlan events.VLAN) events.Input {
	in := events.Input{Kind: events.Host, VLAN: vlan}
	in.Tagged = g.drawIfEnabled(g.plan.taggedProbability)
	in.Silent = g.drawIfEnabled(g.plan.silentProbability)
	for _, hostCount := g.network.Size(); ; hostCount++ {
		in.Host = "h" + strconv.Itoa(hostCount+1)
		if _, exists := g.network.HostIndex(in.Host); !exists {
			return in
		}
	}
}

// drawAttachment sets in.Switch to switchIndex, and draws in.Dual if that is paired. It returns the indexes of the
// switches on which the host needs a port.
func (g *generator) drawAttachment(in *events.Input, switchIndex int) []int {
	in.Switch = g.switchNames[switchIndex]
	switches := g.getNode(switchIndex)
	in.Dual = len(switches) > 1 && g.drawBool(g.plan.dualProbability)
	if in.Dual {
		return switches
	}
	return switches[:1]
}

// sharePort gives in the location of the host at hostIndex, if that is attached.
func (g *generator) sharePort(in *events.Input, hostIndex int) {
	if other := g.network.Host(hostIndex); other.Switch != "" {
		in.Switch, in.Port = other.Switch, other.Port
		in.Dual = other.Dual
	}
}

// chooseHostSwitch returns the index of a switch to attach a host to, biased toward MLAG pairs.
func (g *generator) chooseHostSwitch() int {
	if len(g.pairedSwitches) > 0 && g.drawBool(0.25) {
		return g.choose(g.pairedSwitches...)
	}
	return g.chooseUniformSwitch()
}

// generateMove prefers a detached host, because a move is the recovery from a detach. It also prefers a host of the
// target pair that is dual-homed, tagged or silent.
func generateMove(g *generator) events.Input {
	if in, found := g.drawReversion(events.Move); found {
		return in
	}
	switchIndex := g.chooseHostSwitch()
	host := g.network.Host(g.chooseHost())
	if g.shouldTargetPair() {
		hostIndex, _ := g.chooseTargetHost()
		if targetHost := g.network.Host(hostIndex); hasHostFeature(targetHost) && g.drawBool(0.3) {
			host = targetHost
		}
	}
	if other := g.network.Host(g.chooseHost()); other.Switch == "" {
		host = other
	}
	in := events.Input{Kind: events.Move, Host: host.Name}
	switches := g.drawAttachment(&in, switchIndex)
	in.Port = g.chooseFreePort(switches...)
	return in
}

func generateDetach(g *generator) events.Input {
	if g.baseline.isAtChangeLimit(events.Move) {
		return events.Input{}
	}
	return events.Input{Kind: events.Detach, Host: g.network.Host(g.chooseHost()).Name}
}

func generateHost(g *generator) events.Input {
	if _, hostCount := g.network.Size(); hostCount >= g.maxHosts {
		return events.Input{}
	}
	switchIndex := g.chooseHostSwitch()
	in := g.newHost(g.choose(g.plan.vlans...))
	switches := g.drawAttachment(&in, switchIndex)
	in.Port = g.chooseFreePort(switches...)
	return in
}

// endpointNames are LLDP system names of a phone, a hypervisor and an access point. Different ports may have the same.
var endpointNames = []string{"SEP00A1B2C3D4E5", "esx1", "esx2.example.com", "ap-lobby"}

// newEndpoint returns an input that gives the port of the host at hostIndex an LLDP neighbor. It returns the zero Input
// if the host is detached, or if that would replace an endpoint in a given topology.
func (g *generator) newEndpoint(hostIndex int) events.Input {
	host := g.network.Host(hostIndex)
	port, isAttached := g.network.LookupPort(host.Switch, host.Port)
	if !isAttached || port.Endpoint != "" && g.topology != nil {
		return events.Input{}
	}
	return events.Input{Kind: events.Endpoint, Endpoint: g.choose(endpointNames...), Switch: host.Switch, Port: host.Port}
}

func generateEndpoint(g *generator) events.Input {
	if g.shouldTargetPair() {
		hostIndex, _ := g.chooseTargetHost()
		return g.newEndpoint(hostIndex)
	}
	return g.newEndpoint(g.chooseHost())
}
