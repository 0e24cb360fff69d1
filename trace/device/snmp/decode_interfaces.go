package snmp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Interface has the identifiers of one interface, by which a caller can match the port ids of other switches' neighbors.
type Interface struct {
	IfIndex    uint32
	BridgePort uint32 // or 0
	// Name is the port's name in facts: ifName, or else ifDescr. If neither is unique, it ends with "#" and the ifIndex.
	Name        string
	Description string     // ifDescr
	Alias       string     // ifAlias
	MAC         events.MAC // ifPhysAddress, or 0
}

func (d *decoder) decodeInterfaces() {
	labelCounts := map[*object]map[string]int{ifName: {}, ifDescr: {}}
	ifIndexes := map[uint32]bool{}
	for column, counts := range labelCounts {
		for index, label := range d.readColumn(column) {
			if len(index) == 1 && events.CheckName(label.getText()) == nil {
				counts[label.getText()]++
				ifIndexes[index[0]] = true
			}
		}
	}
	for _, index := range slices.Sorted(maps.Keys(ifIndexes)) {
		name := d.getCell(ifName, index).getText()
		description := d.getCell(ifDescr, index).getText()
		switch {
		case labelCounts[ifName][name] == 1:
		case labelCounts[ifDescr][description] == 1 && labelCounts[ifName][description] != 1:
			name = description
		default:
			name = fmt.Sprintf("%.60s#%d", cmp.Or(name, description), index)
		}
		mac, _ := decodeMAC(d.getCell(ifPhysAddress, index).getOctets())
		d.walk.Interfaces = append(d.walk.Interfaces, Interface{
			IfIndex: index, Name: name, Description: description, Alias: d.getCell(ifAlias, index).getText(), MAC: mac,
		})
	}
	d.byIfIndex = map[uint32]*Interface{}
	for i := range d.walk.Interfaces {
		d.byIfIndex[d.walk.Interfaces[i].IfIndex] = &d.walk.Interfaces[i]
	}
	d.byBridgePort = map[uint32]*Interface{}
	for index, value := range d.readColumn(dot1dBasePortIfIndex) {
		if mapped := d.byIfIndex[value.getNumber()]; mapped != nil && len(index) == 1 {
			mapped.BridgePort = index[0]
			d.byBridgePort[index[0]] = mapped
		}
	}
}

// decodeLAGs reads the LAG MIB, and the rows of ifStackTable that have a LAG above a physical port.
func (d *decoder) decodeLAGs() {
	for index := range d.readColumn(ifStackStatus) {
		if len(index) == 2 && d.getCell(ifType, index[0]).getNumber() == lagType && d.isPhysical(index[1]) {
			d.addLAGMember(index[1], index[0])
		}
	}
	for index, aggregator := range d.readColumn(dot3adAggPortAttachedAggID) {
		// A port that is in no LAG is attached to 0 or to itself.
		if lagIndex := aggregator.getNumber(); len(index) == 1 && lagIndex != 0 && lagIndex != index[0] {
			d.addLAGMember(index[0], lagIndex)
		}
	}
}

func (d *decoder) addLAGMember(memberIndex, lagIndex uint32) {
	d.recordTable(events.LAGTable)
	member := d.byIfIndex[memberIndex]
	lag := d.byIfIndex[lagIndex]
	if member == nil || lag == nil {
		d.walk.Omitted[UnmappedLAGMember]++
		return
	}
	d.addFact(events.Fact{Table: events.LAGTable, Port: member.Name, Bundle: lag.Name})
}

// isPhysical reports whether the interface has one of the ifType values that agents use for Ethernet (RFC 3635, 3.2.4).
func (d *decoder) isPhysical(index uint32) bool {
	const iso88023Csmacd, fastEther, fastEtherFX, gigabitEthernet = 7, 62, 69, 117
	return slices.Contains([]uint32{ethernetType, iso88023Csmacd, fastEther, fastEtherFX, gigabitEthernet}, d.getCell(ifType, index).getNumber())
}

// decodePorts adds a port row for each bridge port, Ethernet port and LAG that has a status and a role.
func (d *decoder) decodePorts() {
	linkedPorts := d.findLinkedPorts()
	for i := range d.walk.Interfaces {
		p := &d.walk.Interfaces[i]
		status := d.getCell(ifOperStatus, p.IfIndex).getNumber()
		isPort := p.BridgePort != 0 || d.isPhysical(p.IfIndex) || d.getCell(ifType, p.IfIndex).getNumber() == lagType
		if status == 0 || !isPort {
			continue
		}
		d.recordTable(events.PortTable)
		isTrunk, hasRole := d.findRole(p)
		// An untagged link between switches is a trunk too: an access port in a report is a location of hosts.
		isTrunk = isTrunk || linkedPorts[p.Name]
		if !isTrunk && !hasRole {
			d.walk.Omitted[PortWithoutRole]++
			continue
		}
		fact := events.Fact{Table: events.PortTable, Port: p.Name, Up: status == statusUp, Access: !isTrunk}
		if isTrunk {
			fact.Edge = !linkedPorts[p.Name] && d.getCell(dot1dStpPortOperEdgePort, p.BridgePort).getNumber() == truthTrue
			fact.AllowedVLANs = d.findAllowedVLANs(p)
		}
		d.addFact(fact)
	}
}

// findLinkedPorts returns the names of the ports that have a neighboring switch, and of their LAGs.
func (d *decoder) findLinkedPorts() map[string]bool {
	linkedPorts := map[string]bool{}
	if d.options.Inventory != nil { // an Agent states every role, even one that a stale lldp row contradicts
		return linkedPorts
	}
	for _, neighbor := range d.walk.Neighbors {
		if neighbor.IsSwitch {
			linkedPorts[neighbor.Key.Port] = true
			linkedPorts[d.facts[events.Key{Table: events.LAGTable, Port: neighbor.Key.Port}].Bundle] = true
		}
	}
	return linkedPorts
}
