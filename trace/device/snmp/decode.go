package snmp

import (
	"maps"
	"slices"
	"strings"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

// DecodeOptions has what the caller of DecodeWalk knows and the varbinds do not state.
type DecodeOptions struct {
	// Inventory is that of the Agent that served the walk, or nil for a real device. With it, the names and neighbor
	// indexes are those of the agent's report under every profile, and the switches' own MACs are omitted.
	Inventory *device.Inventory
	// VLAN is the VLAN of the BRIDGE-MIB instance that was walked, as with COMMUNITY@VLAN, or 0 if that is unknown.
	// It applies to dot1dTpFdbTable and dot1dStpPortTable, whose indexes have no VLAN.
	VLAN events.VLAN
	// FDBIDIsVLAN states that each filtering database id is a VLAN id. It applies only if Walk.HasFDBMap is false.
	FDBIDIsVLAN bool
}

// Walk is the content of one switch's varbinds.
type Walk struct {
	SystemName string // sysName or lldpLocSysName, or ""
	ChassisID  string // in the form of Neighbor.ChassisID, or ""
	// Facts is valid and in key order, as Report.Facts requires.
	Facts []events.Fact
	// Tables lists the tables of which the walk has any row, even if all were omitted. A walk cannot show whether another
	// table is empty or was not requested.
	Tables     []events.Table
	HasFDBMap  bool        // the walk has dot1qVlanFdbId
	Interfaces []Interface // in order of IfIndex
	Neighbors  []Neighbor  // one for each lldp fact
	// Omitted counts the rows that became no fact, by cause. A number that the walk does not map is never guessed.
	Omitted map[Omission]int
}

// Omission is a cause for which a row of a walk becomes no fact. Its value describes such rows to a user.
type Omission string

// The omissions.
const (
	MalformedRow      Omission = "rows with a malformed index or name"
	SelfEntry         Omission = "forwarding entries for a switch's own address"
	InvalidEntry      Omission = "forwarding entries whose status is invalid"
	EntryWithoutPort  Omission = "forwarding entries on port 0"
	UnmappedEntryPort Omission = "forwarding entries whose bridge port maps to no named interface"
	UnmappedEntryVLAN Omission = "forwarding entries that map to no single VLAN"
	DuplicateEntry    Omission = "forwarding entries that repeat a VLAN and address"
	UnmappedSTPRow    Omission = "STP states that map to no VLAN or no named interface"
	DisabledSTPRow    Omission = "STP states of disabled ports"
	UnmappedNeighbor  Omission = "LLDP neighbors whose local port maps to no single named interface"
	UnnamedNeighbor   Omission = "LLDP neighbors without a system or port identifier"
	UnmappedLAGMember Omission = "LAG members that map to no named interface"
	PortWithoutRole   Omission = "ports that the walk shows as neither access nor trunk"
)

type decoder struct {
	cellList
	options      DecodeOptions
	walk         Walk
	facts        map[events.Key]events.Fact
	byIfIndex    map[uint32]*Interface
	byBridgePort map[uint32]*Interface
	vlans        []vlanMembers
}

// DecodeWalk reads varbinds, which may be in any order. A value is an integer of any type, a []byte or a string. The
// only error is a name that is not a numeric OID.
func DecodeWalk(varbinds []gosnmp.SnmpPDU, options DecodeOptions) (*Walk, error) {
	cells, err := newCellList(varbinds)
	if err != nil {
		return nil, err
	}
	d := &decoder{cellList: cells, options: options, facts: map[events.Key]events.Fact{}}
	d.walk.Omitted = map[Omission]int{}
	d.decodeIdentity()
	d.decodeInterfaces()
	d.decodeVLANs()
	d.decodeLAGs()
	d.decodeNeighbors()
	d.decodePorts()
	d.decodeSTPStates()
	d.decodeFDB()
	slices.Sort(d.walk.Tables)
	d.walk.Facts = slices.SortedFunc(maps.Values(d.facts), events.CompareFacts)
	return &d.walk, nil
}

func (d *decoder) decodeIdentity() {
	name := d.getCell(sysName, 0).getText()
	if name == "" {
		name = d.getCell(lldpLocSysName, 0).getText()
	}
	d.walk.ChassisID = formatChassisID(d.getCell(lldpLocChassisIdSubtype, 0).getNumber(), d.getCell(lldpLocChassisId, 0))
	d.walk.SystemName = d.resolveSystemName(name, d.getCell(lldpLocChassisId, 0))
}

// resolveSystemName returns the name that reports use for the system with name and chassisID.
func (d *decoder) resolveSystemName(name string, chassisID cell) string {
	if d.options.Inventory == nil {
		return name
	}
	mac, _ := decodeMAC(chassisID.getOctets())
	if identity, isSwitch := d.options.Inventory.FindByChassisMAC(mac); isSwitch {
		return identity.Name
	}
	if name == chassisID.getText() {
		return name
	}
	return strings.TrimSuffix(name, device.DomainSuffix)
}

// recordTable records that the walk has a row of table.
func (d *decoder) recordTable(table events.Table) {
	if !slices.Contains(d.walk.Tables, table) {
		d.walk.Tables = append(d.walk.Tables, table)
	}
}

// addFact adds fact, or counts it as malformed if it is invalid. It reports whether it added fact.
func (d *decoder) addFact(fact events.Fact) bool {
	if fact.Validate() != nil {
		d.walk.Omitted[MalformedRow]++
		return false
	}
	d.facts[fact.Key()] = fact
	return true
}

// convertVLAN returns id as a VLAN, or 0 if it is out of range.
func convertVLAN(id uint32) events.VLAN {
	if id > events.MaxVLAN {
		return 0
	}
	return events.VLAN(id)
}
