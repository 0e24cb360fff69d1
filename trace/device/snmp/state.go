package snmp

import (
	"slices"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

const (
	anyVLAN     events.VLAN = 0 // selects the view of the community that has no VLAN suffix
	defaultVLAN events.VLAN = 1 // exists on every switch
)

// switchState is the configuration that an agent accumulates from reports: which ports and VLANs exist, and their
// numbers. It has no fact, so an earlier report never shows through a later one.
type switchState struct {
	config    Config
	identity  device.Identity
	transport events.Transport // of the last report
	bootTime  time.Time
	ports     map[string]*port
	vlans     map[events.VLAN]bool
}

type port struct {
	name       string
	bridgePort uint32 // from 1, in order of first appearance
	isLAG      bool
	// hostVLANs has the VLANs of the port's mac rows in the last report that had any. They are the VLANs of an access
	// port, which its port row does not state.
	hostVLANs []events.VLAN
}

func newSwitchState(config Config, identity device.Identity) switchState {
	return switchState{config: config, identity: identity, ports: map[string]*port{}, vlans: map[events.VLAN]bool{defaultVLAN: true}}
}

func (s *switchState) update(report *events.Report) {
	if s.bootTime.IsZero() || report.Transport.RestartCount != s.transport.RestartCount {
		s.bootTime = time.Now().Add(-time.Second) // collectors treat a sysUpTime of 0 as missing
	}
	s.transport = report.Transport
	hostVLANs := map[*port][]events.VLAN{}
	for i := range report.Facts {
		fact := &report.Facts[i]
		if !isServed(fact) {
			continue
		}
		p := s.registerPort(fact.Port)
		if fact.VLAN != 0 {
			s.vlans[fact.VLAN] = true
		}
		if fact.Table == events.LAGTable {
			s.registerPort(fact.Bundle).isLAG = true
		}
		if fact.Table == events.MACTable && !slices.Contains(hostVLANs[p], fact.VLAN) {
			hostVLANs[p] = append(hostVLANs[p], fact.VLAN)
		}
	}
	for p, vlans := range hostVLANs {
		p.hostVLANs = vlans
	}
}

func isServed(fact *events.Fact) bool { return !fact.Deleted && fact.Table != events.MLAGTable }

func (s *switchState) registerPort(name string) *port {
	if s.ports[name] == nil {
		s.ports[name] = &port{name: name, bridgePort: uint32(len(s.ports) + 1)}
	}
	return s.ports[name]
}

// The deviations of a profile add small offsets. A collector that confuses two kinds of number then finds another
// existing port or VLAN, which is harder to notice than finding none.

func (s *switchState) getIfIndex(p *port) uint32 {
	index := p.bridgePort + uint32(s.transport.RestartCount)
	if s.transport.Profile.Has(events.SparseIfIndexes) {
		index++
	}
	return index
}

// getVirtualIfIndex returns the ifIndex of the gateway's interface in vlan, or of the management interface for anyVLAN.
func (s *switchState) getVirtualIfIndex(vlan events.VLAN) uint32 {
	const firstVirtualIfIndex = 1_000_000
	return firstVirtualIfIndex + uint32(vlan) + uint32(s.transport.RestartCount)
}

func (s *switchState) getLLDPPortNumber(p *port) uint32 {
	if s.transport.Profile.Has(events.SparseLLDPPorts) {
		return s.getIfIndex(p) + 1
	}
	return p.bridgePort
}

func (s *switchState) getFDBID(vlan events.VLAN) uint32 {
	if s.transport.Profile.Has(events.SparseFDBIDs) {
		return uint32(vlan) + 1
	}
	return uint32(vlan)
}
