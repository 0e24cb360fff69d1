package snmp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// renderVLANs adds the VLANs and their port lists. A trunk is a tagged member of each VLAN that it or its LAG allows,
// and an access port is an untagged member of its hosts' VLANs.
func (s *snapshot) renderVLANs(tables *tableList) {
	const version1, permanent = 1, 2
	tables.addScalar(dot1qVlanVersionNumber, version1)
	tables.addScalar(dot1qMaxVlanId, events.MaxVLAN)
	tables.addScalar(dot1qNumVlans, uint32(len(s.vlanList)))
	tables.addScalar(dot1qVlanNumDeletes, uint32(0))
	tables.addScalar(dot1qNextFreeLocalVlanIndex, 0)
	tables.addScalar(dot1qConstraintSetDefault, 0)

	allowedVLANs := map[string]events.VLANSet{}
	for _, fact := range s.facts[events.PortTable] {
		allowedVLANs[fact.Port] = fact.AllowedVLANs
	}
	current := tables.addTable(true, dot1qVlanFdbId, dot1qVlanStatus)
	static := tables.addTable(true, dot1qVlanStaticName, dot1qVlanStaticRowStatus)
	currentPorts := tables.addTable(s.hasAllPorts, dot1qVlanCurrentEgressPorts, dot1qVlanCurrentUntaggedPorts)
	staticPorts := tables.addTable(s.hasAllPorts, dot1qVlanStaticEgressPorts, dot1qVlanStaticUntaggedPorts)
	for _, vlan := range s.vlanList {
		staticIndex := oid{uint32(vlan)}
		currentIndex := oid{0, uint32(vlan)} // the first arc is a TimeFilter
		current.addRow(currentIndex, s.getFDBID(vlan), permanent)
		static.addRow(staticIndex, fmt.Sprintf("VLAN%04d", vlan), rowActive)
		if !s.hasAllPorts { // a list of some of the ports would look whole
			continue
		}
		egress := make([]byte, len(s.ports)/8+1)
		untagged := make([]byte, len(egress))
		for _, fact := range s.facts[events.PortTable] {
			p := s.ports[fact.Port]
			switch {
			case fact.Access && slices.Contains(p.getAccessVLANs(), vlan):
				setBit(egress, p.bridgePort-1)
				setBit(untagged, p.bridgePort-1)
			case !fact.Access && allowedVLANs[cmp.Or(s.bundles[p.name], p.name)].Contains(vlan):
				setBit(egress, p.bridgePort-1)
			}
		}
		currentPorts.addRow(currentIndex, egress, untagged)
		staticPorts.addRow(staticIndex, egress, untagged)
	}
}

func (p *port) getAccessVLANs() []events.VLAN {
	if len(p.hostVLANs) == 0 {
		return []events.VLAN{defaultVLAN}
	}
	return p.hostVLANs
}

// renderPortRoles adds the role, edge and allowed_vlans columns of the port rows.
func (s *snapshot) renderPortRoles(tables *tableList) {
	const noVTP = 3
	tables.addScalar(vtpVersion, noVTP)
	tables.addScalar(vlanTrunkPortSetSerialNo, 0)
	roles := tables.addTable(s.hasAllPorts, dot1qPvid, dot1qPortAcceptableFrameTypes, dot1dStpPortAdminEdgePort, dot1dStpPortOperEdgePort)
	modes := tables.addTable(s.hasAllPorts, vlanTrunkPortDynamicState, vlanTrunkPortDynamicStatus)
	trunks := tables.addTable(s.hasAllPorts, append([]*object{vlanTrunkPortNativeVlan}, trunkVLANObjects...)...)
	trunkValues := map[events.VLANSet][]any{}
	for _, fact := range s.facts[events.PortTable] {
		p := s.ports[fact.Port]
		pvid := choose(fact.Access, p.getAccessVLANs()[0], defaultVLAN)
		isEdge := choose(fact.IsHostPort(), truthTrue, truthFalse)
		mode := choose(fact.Access, notTrunking, trunking)
		roles.addRow(oid{p.bridgePort}, uint32(pvid), choose(fact.Access, admitAll, admitOnlyTagged), isEdge, isEdge)
		modes.addRow(oid{s.getIfIndex(p)}, mode, mode)
		if fact.Access {
			continue
		}
		if trunkValues[fact.AllowedVLANs] == nil {
			trunkValues[fact.AllowedVLANs] = append([]any{int(defaultVLAN)}, encodeAllowedVLANs(fact.AllowedVLANs)...)
		}
		trunks.addRow(oid{s.getIfIndex(p)}, trunkValues[fact.AllowedVLANs]...)
	}
}

// encodeAllowedVLANs returns the value of each of trunkVLANObjects.
func encodeAllowedVLANs(allowed events.VLANSet) (values []any) {
	bitmap := make([]byte, len(trunkVLANObjects)*vlansPerBitmap/8)
	for first, last := range allowed.Ranges() {
		for vlan := first; vlan <= last; vlan++ {
			setBit(bitmap, uint32(vlan))
		}
	}
	for chunk := range slices.Chunk(bitmap, vlansPerBitmap/8) {
		values = append(values, chunk)
	}
	return values
}
