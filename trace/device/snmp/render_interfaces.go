package snmp

import (
	"fmt"
	"net"
	"net/netip"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

const switchDescription = "falsepath simulated switch"

func (s *snapshot) renderSystem(tables *tableList) {
	const datalinkService, internetService = 2, 4
	tables.addScalar(sysDescr, switchDescription)
	tables.addScalar(sysObjectID, s.config.ObjectID)
	tables.addScalar(sysUpTime, s.bootTime)
	tables.addScalar(sysContact, "")
	tables.addScalar(sysName, device.FormatSystemName(s.identity.Name, s.transport.Profile))
	tables.addScalar(sysLocation, "")
	tables.addScalar(sysServices, choose(s.identity.IsGateway(), datalinkService|internetService, datalinkService))
}

// listVirtualInterfaces returns anyVLAN for the management interface, then each VLAN that the switch routes for.
func (s *snapshot) listVirtualInterfaces() []events.VLAN {
	if !s.identity.IsGateway() {
		return []events.VLAN{anyVLAN}
	}
	return append([]events.VLAN{anyVLAN}, s.vlanList...)
}

func (s *snapshot) renderInterfaces(tables *tableList) {
	const mtu, megabitsPerSecond = 1500, uint32(1000)
	interfaces := tables.addTable(s.hasAllNames, ifIndex, ifDescr, ifType, ifMtu, ifSpeed, ifPhysAddress, ifAdminStatus,
		ifName, ifHighSpeed, ifConnectorPresent, ifAlias)
	addInterface := func(index uint32, name string, interfaceType int, mac events.MAC) {
		interfaces.addRow(oid{index}, int(index), name, interfaceType, mtu, megabitsPerSecond*1e6, encodeMAC(mac), statusUp,
			name, megabitsPerSecond, choose(interfaceType == ethernetType, truthTrue, truthFalse), "")
	}
	statuses := tables.addTable(s.hasAllPorts, ifOperStatus)
	for _, p := range s.namedPorts {
		addInterface(s.getIfIndex(p), p.name, choose(p.isLAG, lagType, ethernetType), s.getPortMAC(p))
	}
	for _, fact := range s.facts[events.PortTable] {
		statuses.addRow(oid{s.getIfIndex(s.ports[fact.Port])}, choose(fact.Up, statusUp, statusDown))
	}
	for _, vlan := range s.listVirtualInterfaces() {
		name := choose(vlan == anyVLAN, "Management0", fmt.Sprintf("Vlan%d", vlan))
		for s.ports[name] != nil {
			name += "_"
		}
		addInterface(s.getVirtualIfIndex(vlan), name, choose(vlan == anyVLAN, virtualType, vlanType), s.identity.ChassisMAC)
		statuses.addRow(oid{s.getVirtualIfIndex(vlan)}, statusUp)
	}
	tables.addScalar(ifNumber, len(interfaces.rows))
	tables.addScalar(ifTableLastChange, uint32(0))
}

func (s *snapshot) getPortMAC(p *port) events.MAC { return s.identity.GetPortMAC(uint16(p.bridgePort)) }

func (s *snapshot) renderLAGs(tables *tableList) {
	isWhole := s.report.IsCompleteFor(events.LAGTable)
	stack := tables.addTable(isWhole, ifStackStatus)
	aggregators := tables.addTable(isWhole, dot3adAggMACAddress, dot3adAggAggregateOrIndividual)
	members := tables.addTable(isWhole, dot3adAggPortSelectedAggID, dot3adAggPortAttachedAggID)
	tables.addScalar(dot3adTablesLastChanged, uint32(0))
	hasMembers := map[*port]bool{}
	for _, fact := range s.facts[events.LAGTable] {
		lag := s.ports[fact.Bundle]
		lagIndex := s.getIfIndex(lag)
		memberIndex := s.getIfIndex(s.ports[fact.Port])
		hasMembers[lag] = true
		stack.addRow(oid{lagIndex, memberIndex}, rowActive)
		aggregators.addRow(oid{lagIndex}, encodeMAC(s.getPortMAC(lag)), truthTrue)
		members.addRow(oid{memberIndex}, int(lagIndex), int(lagIndex))
	}
	// In ifStackTable, 0 as the higher or the lower layer states that the interface has no such layer.
	for _, vlan := range s.listVirtualInterfaces() {
		stack.addRow(oid{0, s.getVirtualIfIndex(vlan)}, rowActive)
		stack.addRow(oid{s.getVirtualIfIndex(vlan), 0}, rowActive)
	}
	for _, p := range s.namedPorts {
		if isWhole && s.bundles[p.name] == "" {
			stack.addRow(oid{0, s.getIfIndex(p)}, rowActive)
		}
		if isWhole && !hasMembers[p] {
			stack.addRow(oid{s.getIfIndex(p), 0}, rowActive)
		}
	}
}

// renderIP adds the switch's own addresses and, on the gateway, an ARP entry for each host that has a mac row.
func (s *snapshot) renderIP(tables *tableList) {
	isGateway := s.identity.IsGateway()
	tables.addScalar(ipForwarding, choose(isGateway, truthTrue, truthFalse))
	tables.addScalar(ipRoutingDiscards, uint32(0))
	addresses := tables.addTable(true, ipAdEntAddr, ipAdEntIfIndex, ipAdEntNetMask)
	arp := tables.addTable(!isGateway || s.report.IsCompleteFor(events.MACTable),
		ipNetToMediaIfIndex, ipNetToMediaPhysAddress, ipNetToMediaNetAddress, ipNetToMediaType)
	addARPEntry := func(vlan events.VLAN, address netip.Addr, mac events.MAC, entryType int) {
		index := s.getVirtualIfIndex(vlan)
		arp.addRow(oid{index}.withOctets(address.AsSlice()), int(index), encodeMAC(mac), address.AsSlice(), entryType)
	}
	for _, vlan := range s.listVirtualInterfaces() {
		prefix := choose(vlan == anyVLAN, netip.PrefixFrom(s.identity.Address, 32), device.GetGatewayPrefix(vlan))
		octets := prefix.Addr().AsSlice()
		addresses.addRow(oid{}.withOctets(octets), octets, int(s.getVirtualIfIndex(vlan)), []byte(net.CIDRMask(prefix.Bits(), 32)))
		addARPEntry(vlan, prefix.Addr(), s.identity.ChassisMAC, arpStatic)
	}
	if !isGateway {
		return
	}
	for _, fact := range s.facts[events.MACTable] {
		if address, hasAddress := device.GetHostAddress(fact.VLAN, fact.MAC); hasAddress {
			addARPEntry(fact.VLAN, address, fact.MAC, arpDynamic)
		}
	}
}
