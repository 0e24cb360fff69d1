package snmp

import (
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

// The values of LldpManAddrIfSubtype.
const unknownNumbering, ifIndexNumbering = 1, 2

func encodeCapabilities(identity device.Identity) []byte {
	return []byte{choose[byte](identity.IsGateway(), bridgeCapability|routerCapability, bridgeCapability)}
}

func (s *snapshot) renderLocalLLDP(tables *tableList) {
	const intervalSeconds, networkConnectivity, addressLength = 30, 4, 5
	tables.addScalar(lldpMessageTxInterval, intervalSeconds)
	tables.addScalar(lldpLocChassisIdSubtype, chassisIDMAC)
	tables.addScalar(lldpLocChassisId, encodeMAC(s.identity.ChassisMAC))
	tables.addScalar(lldpLocSysName, device.FormatSystemName(s.identity.Name, s.transport.Profile))
	tables.addScalar(lldpLocSysDesc, switchDescription)
	tables.addScalar(lldpLocSysCapSupported, encodeCapabilities(s.identity))
	tables.addScalar(lldpLocSysCapEnabled, encodeCapabilities(s.identity))
	tables.addScalar(lldpXMedLocDeviceClass, networkConnectivity)
	addresses := tables.addTable(true, lldpLocManAddrLen, lldpLocManAddrIfSubtype, lldpLocManAddrIfId)
	addresses.addRow(oid{}.withAddress(s.identity.Address), addressLength, ifIndexNumbering, int(s.getVirtualIfIndex(anyVLAN)))
	ports := tables.addTable(s.hasAllNames, lldpLocPortIdSubtype, lldpLocPortId, lldpLocPortDesc)
	for _, p := range s.namedPorts {
		ports.addRow(oid{s.getLLDPPortNumber(p)}, portIDName, device.FormatLLDPPortID(p.name, s.transport.Profile), p.name)
	}
}

// renderNeighbors adds the lldp rows. A neighbor that is not in the inventory is a station, whose chassis id is its name.
func (s *snapshot) renderNeighbors(tables *tableList) {
	const zeroDotZero = ".0.0"
	isWhole := s.report.IsCompleteFor(events.LLDPTable)
	statuses := tables.addTable(isWhole, lldpPortConfigAdminStatus)
	neighbors := tables.addTable(isWhole, lldpRemChassisIdSubtype, lldpRemChassisId, lldpRemPortIdSubtype, lldpRemPortId,
		lldpRemPortDesc, lldpRemSysName, lldpRemSysDesc, lldpRemSysCapSupported, lldpRemSysCapEnabled)
	addresses := tables.addTable(isWhole, lldpRemManAddrIfSubtype, lldpRemManAddrIfId, lldpRemManAddrOID)
	for _, fact := range s.facts[events.LLDPTable] {
		portNumber := s.getLLDPPortNumber(s.ports[fact.Port])
		statuses.addRow(oid{portNumber}, choose(fact.OneWay, lldpReceiveOnly, lldpTransmitAndReceive))
		index := oid{0, portNumber, uint32(fact.NeighborIndex) + 1} // the first arc is a TimeFilter
		neighbor, isSwitch := s.config.Inventory.FindByName(fact.Neighbor)
		capabilities := choose(isSwitch, encodeCapabilities(neighbor), []byte{stationCapability})
		neighbors.addRow(index,
			choose(isSwitch, chassisIDMAC, chassisIDLocal), choose(isSwitch, encodeMAC(neighbor.ChassisMAC), []byte(fact.Neighbor)),
			portIDName, device.FormatLLDPPortID(fact.NeighborPort, s.transport.Profile), fact.NeighborPort,
			device.FormatSystemName(fact.Neighbor, s.transport.Profile), choose(isSwitch, switchDescription, "falsepath simulated endpoint"),
			capabilities, capabilities)
		if isSwitch {
			addresses.addRow(index.withAddress(neighbor.Address), unknownNumbering, 0, zeroDotZero)
		}
	}
}
