package snmp

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// decodeSTPStates reads the states of the MST instances, or else those of dot1dStpPortTable.
func (d *decoder) decodeSTPStates() {
	if !d.hasAnyRow(ieee8021MstpPortState) {
		for index, value := range d.readColumn(dot1dStpPortState) {
			state := value.getNumber()
			d.addSTPState(d.options.VLAN, index[0], state == stpDisabled || state == stpBroken, state == stpForwarding)
		}
		return
	}
	instanceVLANs := map[[2]uint32][]events.VLAN{} // by component and instance
	for index, instance := range d.readColumn(ieee8021MstpVlanV2MstId) {
		key := [2]uint32{index[0], instance.getNumber()}
		instanceVLANs[key] = append(instanceVLANs[key], convertVLAN(index[len(index)-1]))
	}
	for index, value := range d.readColumn(ieee8021MstpPortState) {
		if len(index) != 3 {
			d.walk.Omitted[MalformedRow]++
			continue
		}
		vlans := instanceVLANs[[2]uint32(index)]
		for _, vlan := range choose(len(vlans) == 0, []events.VLAN{0}, vlans) {
			d.addSTPState(vlan, index[2], value.getNumber() == mstpDisabled, value.getNumber() == mstpForwarding)
		}
	}
}

// addSTPState adds one stp row. vlan is 0 if it is unknown. A port that is listening or learning blocks.
func (d *decoder) addSTPState(vlan events.VLAN, bridgePort uint32, isDisabled, isForwarding bool) {
	d.recordTable(events.STPTable)
	p := d.byBridgePort[bridgePort]
	switch {
	case isDisabled:
		d.walk.Omitted[DisabledSTPRow]++
	case p == nil || vlan == 0:
		d.walk.Omitted[UnmappedSTPRow]++
	default:
		d.addFact(events.Fact{Table: events.STPTable, VLAN: vlan, Port: p.Name, Blocking: !isForwarding})
	}
}

// decodeFDB reads dot1qTpFdbTable, or dot1dTpFdbTable if the walk has only that.
func (d *decoder) decodeFDB() {
	fdbVLANs := map[uint32][]events.VLAN{}
	for index, fdbID := range d.readColumn(dot1qVlanFdbId) {
		d.walk.HasFDBMap = true
		// The first arc is a TimeFilter, so a VLAN can occur several times.
		if vlan := convertVLAN(index[len(index)-1]); vlan != 0 && !slices.Contains(fdbVLANs[fdbID.getNumber()], vlan) {
			fdbVLANs[fdbID.getNumber()] = append(fdbVLANs[fdbID.getNumber()], vlan)
		}
	}
	for index, bridgePort := range d.readColumn(dot1qTpFdbPort) {
		vlan := d.selectVLAN(fdbVLANs[index[0]], bridgePort.getNumber())
		if !d.walk.HasFDBMap && d.options.FDBIDIsVLAN {
			vlan = convertVLAN(index[0])
		}
		d.addFDBEntry(vlan, index[1:], bridgePort.getNumber(), d.getCell(dot1qTpFdbStatus, index...).getNumber())
	}
	if d.hasAnyRow(dot1qTpFdbPort) {
		return
	}
	for index, bridgePort := range d.readColumn(dot1dTpFdbPort) {
		vlan := d.options.VLAN
		if vlan == 0 {
			vlan = d.selectVLAN(d.listMemberVLANs(bridgePort.getNumber()), bridgePort.getNumber())
		}
		d.addFDBEntry(vlan, index, bridgePort.getNumber(), d.getCell(dot1dTpFdbStatus, index...).getNumber())
	}
}

// selectVLAN returns the only one of candidates, or else the only one that has bridgePort as a member, or else 0.
// Several VLANs have one filtering database on a bridge with shared learning.
func (d *decoder) selectVLAN(candidates []events.VLAN, bridgePort uint32) events.VLAN {
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(d.listMemberVLANs(bridgePort), func(vlan events.VLAN) bool { return !slices.Contains(candidates, vlan) })
	}
	if len(candidates) != 1 {
		return 0
	}
	return candidates[0]
}

// addFDBEntry adds one mac row. vlan is 0 if it is unknown, and macIndex is the part of the index that has the address.
func (d *decoder) addFDBEntry(vlan events.VLAN, macIndex oid, bridgePort, status uint32) {
	d.recordTable(events.MACTable)
	if len(macIndex) == macLength+1 && macIndex[0] == macLength { // some agents encode it as a string of variable length
		macIndex = macIndex[1:]
	}
	mac, isValid := decodeMAC(macIndex)
	_, isDuplicate := d.facts[events.Key{Table: events.MACTable, VLAN: vlan, MAC: mac}]
	p := d.byBridgePort[bridgePort]
	switch {
	case !isValid:
		d.walk.Omitted[MalformedRow]++
	case status == fdbInvalid:
		d.walk.Omitted[InvalidEntry]++
	case status == fdbSelf || d.isChassisMAC(mac):
		d.walk.Omitted[SelfEntry]++
	case bridgePort == 0:
		d.walk.Omitted[EntryWithoutPort]++
	case p == nil:
		d.walk.Omitted[UnmappedEntryPort]++
	case vlan == 0:
		d.walk.Omitted[UnmappedEntryVLAN]++
	case isDuplicate:
		d.walk.Omitted[DuplicateEntry]++
	default:
		d.addFact(events.Fact{Table: events.MACTable, VLAN: vlan, MAC: mac, Port: p.Name})
	}
}

func (d *decoder) isChassisMAC(mac events.MAC) bool {
	if d.options.Inventory == nil {
		return false
	}
	_, isSwitch := d.options.Inventory.FindByChassisMAC(mac)
	return isSwitch
}
