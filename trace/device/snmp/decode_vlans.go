package snmp

import "github.com/falsepath/falsepath/events"

// vlanMembers has the PortList values of one VLAN. untagged is nil if the walk lacks it.
type vlanMembers struct {
	vlan             events.VLAN
	egress, untagged []byte
}

func (m *vlanMembers) hasPort(bridgePort uint32) bool { return hasBit(m.egress, bridgePort-1) }

// decodeVLANs reads the port lists of dot1qVlanCurrentTable, or of dot1qVlanStaticTable if the walk has only that.
func (d *decoder) decodeVLANs() {
	hasCurrent := d.hasAnyRow(dot1qVlanCurrentEgressPorts)
	for index, egress := range d.readColumn(choose(hasCurrent, dot1qVlanCurrentEgressPorts, dot1qVlanStaticEgressPorts)) {
		untagged := d.getCell(choose(hasCurrent, dot1qVlanCurrentUntaggedPorts, dot1qVlanStaticUntaggedPorts), index...)
		if vlan := convertVLAN(index[len(index)-1]); vlan != 0 {
			d.vlans = append(d.vlans, vlanMembers{vlan, egress.getOctets(), untagged.getOctets()})
		}
	}
}

// listMemberVLANs returns the VLANs whose egress lists have bridgePort.
func (d *decoder) listMemberVLANs(bridgePort uint32) (vlans []events.VLAN) {
	for i := range d.vlans {
		if d.vlans[i].hasPort(bridgePort) {
			vlans = append(vlans, d.vlans[i].vlan)
		}
	}
	return vlans
}

// findRole reports whether p carries tagged frames. hasRole is false if the walk does not show that.
func (d *decoder) findRole(p *Interface) (isTrunk, hasRole bool) {
	if status := d.getCell(vlanTrunkPortDynamicStatus, p.IfIndex).getNumber(); status != 0 {
		return status == trunking, true
	}
	if d.getCell(dot1qPortAcceptableFrameTypes, p.BridgePort).getNumber() == admitOnlyTagged {
		return true, true
	}
	pvid := convertVLAN(d.getCell(dot1qPvid, p.BridgePort).getNumber())
	for i := range d.vlans {
		members := &d.vlans[i]
		if !members.hasPort(p.BridgePort) || members.untagged == nil && pvid == 0 {
			continue
		}
		isUntagged := choose(members.untagged == nil, members.vlan == pvid, hasBit(members.untagged, p.BridgePort-1))
		if !isUntagged {
			return true, true
		}
		hasRole = true
	}
	return false, hasRole
}

// findAllowedVLANs returns the VLANs that the trunk p allows, or AllVLANs if the walk shows no restriction. Port lists
// show none for a port in no VLAN, as a LAG member is. A bitmap column that the walk lacks restricts none of its VLANs.
func (d *decoder) findAllowedVLANs(p *Interface) events.VLANSet {
	var vlans []events.VLAN
	hasBitmap := false
	for position, column := range trunkVLANObjects {
		bitmap := d.getCell(column, p.IfIndex)
		hasBitmap = hasBitmap || bitmap.value != nil
		isUnknown := !d.hasAnyRow(column)
		octets := bitmap.getOctets()
		for offset := range uint32(vlansPerBitmap) {
			vlan := convertVLAN(uint32(position)*vlansPerBitmap + offset)
			if vlan != 0 && (isUnknown || hasBit(octets, offset)) {
				vlans = append(vlans, vlan)
			}
		}
	}
	if hasBitmap && len(vlans) == events.MaxVLAN {
		return events.AllVLANs
	}
	if hasBitmap {
		return events.NewVLANSet(vlans...)
	}
	vlans = d.listMemberVLANs(p.BridgePort)
	if len(vlans) == 0 || len(vlans) == len(d.vlans) {
		return events.AllVLANs
	}
	return events.NewVLANSet(vlans...)
}
