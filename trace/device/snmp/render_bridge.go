package snmp

import (
	"cmp"
	"fmt"

	"github.com/falsepath/falsepath/events"
)

type fdbEntry struct {
	vlan events.VLAN
	mac  events.MAC
	port *port
}

// listFDBEntries returns the mac rows and, if that table is complete, the chassis MAC of each neighboring switch in
// each VLAN in which the port to it forwards. Collectors recognize uplinks by those. An address can occur more than
// once in a VLAN, and the first entry takes precedence: of parallel links, one that hosts are learned on.
func (s *snapshot) listFDBEntries() []fdbEntry {
	var entries []fdbEntry
	hasHosts := map[events.Key]bool{} // by the key of the stp row
	for _, fact := range s.facts[events.MACTable] {
		entries = append(entries, fdbEntry{fact.VLAN, fact.MAC, s.ports[fact.Port]})
		hasHosts[events.Key{Table: events.STPTable, VLAN: fact.VLAN, Port: fact.Port}] = true
	}
	if !s.report.IsCompleteFor(events.MACTable) {
		return entries
	}
	neighborMACs := map[string][]events.MAC{}
	for _, fact := range s.facts[events.LLDPTable] {
		if neighbor, isSwitch := s.config.Inventory.FindByName(fact.Neighbor); isSwitch && neighbor != s.identity {
			logicalPort := cmp.Or(s.bundles[fact.Port], fact.Port)
			neighborMACs[logicalPort] = append(neighborMACs[logicalPort], neighbor.ChassisMAC)
		}
	}
	for _, expectsHosts := range []bool{true, false} {
		for _, fact := range s.facts[events.STPTable] {
			if fact.Blocking || hasHosts[fact.Key()] != expectsHosts {
				continue
			}
			for _, mac := range neighborMACs[fact.Port] {
				entries = append(entries, fdbEntry{fact.VLAN, mac, s.ports[fact.Port]})
			}
		}
	}
	return entries
}

// renderBridge adds the bridge ports, and the forwarding entries and STP states of all VLANs. Each VLAN is an MST
// instance with the same number, and a logical entity whose community selects its BRIDGE-MIB instance.
func (s *snapshot) renderBridge(tables *tableList) {
	const transparentOnly, ieee8021d, rstp, agingSeconds, componentID = 2, 3, 2, 300, 1
	const bridgeMIB = ".1.3.6.1.2.1.17"
	tables.addScalar(dot1dBaseBridgeAddress, encodeMAC(s.identity.ChassisMAC))
	tables.addScalar(dot1dBaseNumPorts, len(s.namedPorts))
	tables.addScalar(dot1dBaseType, transparentOnly)
	tables.addScalar(dot1dStpProtocolSpecification, ieee8021d)
	tables.addScalar(dot1dStpVersion, rstp)
	tables.addScalar(dot1dTpAgingTime, agingSeconds)
	tables.addScalar(entLastChangeTime, uint32(0))

	bridgePorts := tables.addTable(s.hasAllNames, dot1dBasePort, dot1dBasePortIfIndex)
	for _, p := range s.namedPorts {
		bridgePorts.addRow(oid{p.bridgePort}, int(p.bridgePort), int(s.getIfIndex(p)))
	}
	fdb := tables.addTable(s.report.IsCompleteFor(events.MACTable), dot1qTpFdbPort, dot1qTpFdbStatus)
	for _, entry := range s.fdbEntries {
		fdb.addRow(oid{s.getFDBID(entry.vlan)}.withOctets(encodeMAC(entry.mac)), int(entry.port.bridgePort), fdbLearned)
	}
	states := tables.addTable(s.report.IsCompleteFor(events.STPTable), ieee8021MstpPortState)
	for _, fact := range s.facts[events.STPTable] {
		index := oid{componentID, uint32(fact.VLAN), s.ports[fact.Port].bridgePort}
		states.addRow(index, choose(fact.Blocking, mstpBlocking, mstpForwarding))
	}
	instances := tables.addTable(true, ieee8021MstpVlanV2MstId)
	entities := tables.addTable(true, entLogicalDescr, entLogicalType, entLogicalCommunity)
	for _, vlan := range s.vlanList {
		instances.addRow(oid{componentID, uint32(vlan)}, uint32(vlan))
		entities.addRow(oid{uint32(vlan)}, fmt.Sprintf("vlan%d", vlan), bridgeMIB, fmt.Sprintf("%s@%d", s.config.Community, vlan))
	}
}

// renderBridgeInstance adds the BRIDGE-MIB tables that have no VLAN in their index. For anyVLAN they have the
// forwarding entries of all VLANs, and the STP states of the lowest VLAN that has any.
func (s *snapshot) renderBridgeInstance(tables *tableList, vlan events.VLAN) {
	fdb := tables.addTable(s.report.IsCompleteFor(events.MACTable), dot1dTpFdbAddress, dot1dTpFdbPort, dot1dTpFdbStatus)
	for _, entry := range s.fdbEntries {
		if vlan == anyVLAN || entry.vlan == vlan {
			octets := encodeMAC(entry.mac)
			fdb.addRow(oid{}.withOctets(octets), octets, int(entry.port.bridgePort), fdbLearned)
		}
	}
	stpFacts := s.facts[events.STPTable]
	states := tables.addTable(s.report.IsCompleteFor(events.STPTable), dot1dStpPort, dot1dStpPortState)
	for _, fact := range stpFacts {
		if fact.VLAN == cmp.Or(vlan, stpFacts[0].VLAN) {
			bridgePort := s.ports[fact.Port].bridgePort
			states.addRow(oid{bridgePort}, int(bridgePort), choose(fact.Blocking, stpBlocking, stpForwarding))
		}
	}
}
