package timeline

import (
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

const (
	maxHosts        = 5000 // how many hosts are drawn, besides those that queries name
	maxLearnedHosts = 16   // how many silent hosts have their learned rows drawn
)

// networkSource provides the elements of the true network.
type networkSource struct {
	network         *fabric.Network // readEntries applies the inputs to it
	linkCount       int
	silentHostCount int
	hasMemberSTP    map[string]bool
	elementCount    int // of the last call of listElements
}

func newNetworkSource(network *fabric.Network) *networkSource {
	return &networkSource{network: network, hasMemberSTP: map[string]bool{}}
}

func (s *networkSource) observeEntry(e entry) bool {
	if !e.changesNetwork() {
		return false
	}
	switch in := e.Input; {
	case in.Kind == events.Link:
		s.linkCount++
	case in.Kind == events.MemberSTP:
		s.hasMemberSTP[in.Switch] = true
	case in.Silent:
		s.silentHostCount++
	}
	return true
}

func (s *networkSource) estimateCost() int {
	switchCount, hostCount := s.network.Size()
	return switchCount + (hostCount+2*s.linkCount)*(1+min(s.silentHostCount, maxLearnedHosts))
}

func (s *networkSource) listElements(view *viewport) []Element {
	elements := make([]Element, 0, s.elementCount+1)
	for _, name := range view.switches {
		if index, declared := s.network.SwitchIndex(name); declared {
			sw := s.network.Switch(index)
			elements = append(elements, Element{
				Kind: events.Switch, Near: Port{Switch: name}, Down: sw.Crashed, Blind: sw.Blind, Unmanaged: sw.Unmanaged,
				MemberSTP: s.hasMemberSTP[name], MLAGPeer: sw.MLAGPeer, MLAGPrimary: sw.MLAGPrimary,
			})
			elements = s.appendLinks(elements, view, index)
		}
	}
	_, hostCount := s.network.Size()
	learnedHostCount := 0
	for i := range hostCount {
		host := s.network.Host(i)
		if view.hasSwitch[host.Switch] && (i < maxHosts || view.queriedMACs[host.MAC]) {
			elements = append(elements, s.newHost(view, host))
		}
		if host.Silent && learnedHostCount < maxLearnedHosts && (view.queriedMACs[host.MAC] || s.silentHostCount <= maxLearnedHosts) {
			elements = s.appendLearnedRows(elements, view, host)
			learnedHostCount++
		}
	}
	s.elementCount = len(elements)
	return elements
}

func (s *networkSource) newHost(view *viewport, host fabric.Host) Element {
	element := Element{
		Kind: events.Host, Host: quoteName(host.Name), VLAN: host.VLAN, Tagged: host.Tagged, Silent: host.Silent,
		Near: s.newHostPort(host.Switch, host.Port),
	}
	switchIndex, _ := s.network.SwitchIndex(host.Switch)
	if peer := s.network.Switch(switchIndex).MLAGPeer; host.Dual && view.hasSwitch[peer] {
		element.Far = s.newHostPort(peer, host.Port)
	}
	return element
}

func (s *networkSource) newHostPort(switchName, portName string) Port {
	port, _ := s.network.LookupPort(switchName, portName)
	return Port{Switch: switchName, Port: portName, Endpoint: port.Endpoint, Suspended: port.Suspended}
}

// appendLearnedRows appends the mac row of host on each switch of view that has one.
func (s *networkSource) appendLearnedRows(elements []Element, view *viewport, host fabric.Host) []Element {
	for _, name := range view.switches {
		switchIndex, declared := s.network.SwitchIndex(name)
		if !declared {
			continue
		}
		for position := range s.network.Switch(switchIndex).PortCount {
			portName := s.network.Port(switchIndex, position).Name
			if s.network.HasRow(name, events.Fact{Table: events.MACTable, VLAN: host.VLAN, MAC: host.MAC, Port: portName}) {
				elements = append(elements, Element{Kind: LearnedRow, Host: quoteName(host.Name), VLAN: host.VLAN, Near: Port{Switch: name, Port: portName}})
				break
			}
		}
	}
	return elements
}

// appendLinks appends the links from the switch at switchIndex to the switches that were declared after it.
func (s *networkSource) appendLinks(elements []Element, view *viewport, switchIndex int) []Element {
	for position := range s.network.Switch(switchIndex).PortCount {
		near := s.network.Port(switchIndex, position)
		if peerIndex, _ := s.network.SwitchIndex(near.Peer); !view.hasSwitch[near.Peer] || peerIndex <= switchIndex || near.IsLAG {
			continue
		}
		far, _ := s.network.LookupPort(near.Peer, near.PeerPort)
		elements = append(elements, Element{Kind: events.Link, Down: near.Down, PeerLink: near.PeerLink, Near: s.newLinkEnd(view, near), Far: s.newLinkEnd(view, far)})
	}
	return elements
}

func (s *networkSource) newLinkEnd(view *viewport, port fabric.Port) Port {
	end := Port{Switch: port.Switch, Port: port.Name, LAG: port.LAG, OneWayLLDP: port.Muted, Suspended: port.Suspended, AllowedVLANs: port.AllowedVLANs}
	if lag, isMember := s.network.LookupPort(port.Switch, port.LAG); isMember {
		end.AllowedVLANs = lag.AllowedVLANs
	}
	return view.withVLANMasks(end, func(portName string, vlan events.VLAN) bool {
		return s.network.IsBlocking(port.Switch, portName, vlan)
	})
}
