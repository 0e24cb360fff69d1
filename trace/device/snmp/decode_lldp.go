package snmp

import (
	"cmp"
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

// Neighbor has all that a row of lldpRemTable says about the identity of a neighbor and its port.
type Neighbor struct {
	Key        events.Key // of the lldp fact
	SystemName string
	// ChassisID and PortID are a MAC in colon form, an IP address, text, or else hexadecimal digits.
	ChassisID       string
	PortID          string
	PortDescription string
	// IsSwitch means that the neighbor has the bridge capability enabled, and is not a telephone or an access point.
	IsSwitch bool
}

func (d *decoder) decodeNeighbors() {
	type remoteRow struct {
		neighbor Neighbor
		fact     events.Fact
	}
	// A row is its port number and remote index. The TimeFilter before them can repeat it, and some agents omit that.
	indexes := map[[2]uint32]oid{}
	var keys [][2]uint32
	for _, column := range []*object{lldpRemChassisId, lldpRemPortId, lldpRemSysName} {
		for index := range d.readColumn(column) {
			d.recordTable(events.LLDPTable)
			key := [2]uint32{0, index[0]} // port number 0 maps to no interface
			if len(index) >= 2 {
				key = [2]uint32(index[len(index)-2:])
			}
			if indexes[key] == nil {
				keys = append(keys, key)
			}
			if slices.Compare(index, indexes[key]) > 0 {
				indexes[key] = index
			}
		}
	}
	slices.SortFunc(keys, func(a, b [2]uint32) int { return slices.Compare(a[:], b[:]) })
	var rows []remoteRow
	rowCounts := map[string]int{}
	for _, key := range keys {
		localPort := d.findLocalPort(key[0])
		neighbor, fact := d.decodeNeighbor(indexes[key])
		switch {
		case localPort == nil:
			d.walk.Omitted[UnmappedNeighbor]++
		case fact.Neighbor == "" || fact.NeighborPort == "":
			d.walk.Omitted[UnnamedNeighbor]++
		default:
			rowCounts[localPort.Name]++
			fact.Port = localPort.Name
			fact.OneWay = d.getCell(lldpPortConfigAdminStatus, key[0]).getNumber() == lldpReceiveOnly
			fact.NeighborIndex = choose(d.options.Inventory == nil, uint16(rowCounts[fact.Port]), uint16(key[1]-1))
			rows = append(rows, remoteRow{neighbor, fact})
		}
	}
	for _, r := range rows {
		if d.options.Inventory == nil && rowCounts[r.fact.Port] == 1 { // a real lldpRemIndex is arbitrary
			r.fact.NeighborIndex = 0
		}
		r.neighbor.Key = r.fact.Key()
		if d.addFact(r.fact) {
			d.walk.Neighbors = append(d.walk.Neighbors, r.neighbor)
		}
	}
}

// decodeNeighbor reads the row of lldpRemTable at index. The fact has only the remote names, which may be empty.
func (d *decoder) decodeNeighbor(index oid) (Neighbor, events.Fact) {
	const accessPointCapability, telephoneCapability = 0x10, 0x04
	chassisID := d.getCell(lldpRemChassisId, index...)
	portSubtype := d.getCell(lldpRemPortIdSubtype, index...).getNumber()
	capabilities := d.getCell(lldpRemSysCapEnabled, index...).getOctets()
	neighbor := Neighbor{
		SystemName:      d.getCell(lldpRemSysName, index...).getText(),
		ChassisID:       formatChassisID(d.getCell(lldpRemChassisIdSubtype, index...).getNumber(), chassisID),
		PortID:          formatID(d.getCell(lldpRemPortId, index...), portSubtype == portIDMAC, portSubtype == portIDAddress),
		PortDescription: d.getCell(lldpRemPortDesc, index...).getText(),
		IsSwitch: len(capabilities) > 0 &&
			capabilities[0]&(bridgeCapability|accessPointCapability|telephoneCapability) == bridgeCapability,
	}
	// An address, or a local id that is a number such as an ifIndex, is not the port's name. The description usually is.
	_, err := strconv.ParseUint(neighbor.PortID, 10, 32)
	prefersDescription := portSubtype == portIDMAC || portSubtype == portIDAddress || portSubtype == portIDLocal && err == nil
	fact := events.Fact{
		Table:        events.LLDPTable,
		Neighbor:     cmp.Or(d.resolveSystemName(neighbor.SystemName, chassisID), neighbor.ChassisID),
		NeighborPort: cmp.Or(neighbor.PortID, neighbor.PortDescription),
	}
	if prefersDescription || d.options.Inventory != nil {
		fact.NeighborPort = cmp.Or(neighbor.PortDescription, neighbor.PortID)
	}
	return neighbor, fact
}

func formatChassisID(subtype uint32, id cell) string {
	return formatID(id, subtype == chassisIDMAC, subtype == chassisIDAddress)
}

// formatID returns an LLDP chassis or port id as text. isMAC and isAddress state its subtype.
func formatID(id cell, isMAC, isAddress bool) string {
	octets := id.getOctets()
	text := id.getPrintableText()
	mac, isBinaryMAC := decodeMAC(octets)
	if isBinaryMAC && (isMAC || text == "") {
		return mac.String()
	}
	if isMAC && mac.UnmarshalText([]byte(text)) == nil { // some agents send the text form
		return mac.String()
	}
	if isAddress && len(octets) > 0 && (octets[0] == ipv4Family || octets[0] == ipv6Family) {
		if address, isValid := netip.AddrFromSlice(octets[1:]); isValid {
			return address.String()
		}
	}
	return cmp.Or(text, hex.EncodeToString(octets))
}

// findLocalPort returns the interface with an LLDP port number, or nil if the walk does not identify exactly one.
func (d *decoder) findLocalPort(portNumber uint32) *Interface {
	subtype := d.getCell(lldpLocPortIdSubtype, portNumber).getNumber()
	id := formatID(d.getCell(lldpLocPortId, portNumber), subtype == portIDMAC, subtype == portIDAddress)
	description := d.getCell(lldpLocPortDesc, portNumber).getText()
	hasName := func(p *Interface, name string) bool {
		return name != "" && (p.Name == name || p.Description == name)
	}
	_, err := strconv.ParseUint(id, 10, 32)
	isLocalNumber := subtype == portIDLocal && err == nil
	matchers := []func(*Interface) bool{
		func(p *Interface) bool { return p.Name == description && device.AbbreviatePortName(description) == id },
		func(p *Interface) bool { return p.MAC != 0 && p.MAC.String() == id },
		func(p *Interface) bool { return subtype == portIDAlias && id != "" && p.Alias == id },
		func(p *Interface) bool { return !isLocalNumber && hasName(p, id) },
		func(p *Interface) bool { return hasName(p, description) },
		func(p *Interface) bool { return hasName(p, id) },
		func(p *Interface) bool { return description != "" && p.Alias == description },
		func(p *Interface) bool {
			return id != "" && strings.EqualFold(device.AbbreviatePortName(p.Name), device.AbbreviatePortName(id))
		},
	}
	for _, matches := range matchers {
		if found := d.findOnlyInterface(matches); found != nil {
			return found
		}
	}
	// LLDP-MIB defines the number as the bridge port. Some agents use the ifIndex, so it must not be that of another port.
	if other := d.byIfIndex[portNumber]; other != nil && other != d.byBridgePort[portNumber] {
		return nil
	}
	return d.byBridgePort[portNumber]
}

func (d *decoder) findOnlyInterface(matches func(*Interface) bool) (found *Interface) {
	for i := range d.walk.Interfaces {
		if !matches(&d.walk.Interfaces[i]) {
			continue
		}
		if found != nil {
			return nil
		}
		found = &d.walk.Interfaces[i]
	}
	return found
}
