package events

import (
	"slices"
	"strings"
)

// Table is one of a switch's tables. A report lists its facts in this order.
type Table uint8

// The tables.
const (
	PortTable Table = iota
	LLDPTable
	STPTable
	MACTable
	LAGTable
	MLAGTable
	// TableCount is the number of tables, so `for table := range TableCount` visits each.
	TableCount
)

// Fact is a row of a switch's table, or the deletion of one. The fields that are not columns of its table are zero,
// so two facts are == exactly when they give the same row the same value.
type Fact struct {
	Table    Table
	Deleted  bool // the row is gone, and only the key columns are set
	Access   bool // otherwise a trunk
	Up       bool
	Blocking bool // otherwise forwarding
	OneWay   bool // this port sends no LLDP, so its neighbor has no row for the link
	Edge     bool // the trunk leads to hosts, not to a switch
	PeerLink bool // Port is part of an MLAG pair's peer link, and otherwise is shared with the peer
	VLAN     VLAN
	// NeighborIndex distinguishes the lldp rows of a port on a shared segment. It is 0 on any other port.
	NeighborIndex uint16
	MAC           MAC
	Port          string
	Neighbor      string
	NeighborPort  string
	Bundle        string // the LAG that Port is a member of
	AllowedVLANs  VLANSet
}

// The columns. Every encoding of a fact derives from these and from schemas: JSON, CSV, SQL and the text form.
var (
	VLANColumn = &Column{Name: "vlan", Type: VLANType, Integer: func(f *Fact) *uint16 { return (*uint16)(&f.VLAN) }}
	MACColumn  = &Column{Name: "mac", Type: MACType}
	PortColumn = &Column{Name: "port", Type: PortNameType, Text: func(f *Fact) *string { return &f.Port }, prefix: " port "}
	RoleColumn = &Column{Name: "role", Type: EnumType, Bool: func(f *Fact) *bool { return &f.Access },
		Labels: [2]string{"trunk", "access"}}
	UpColumn = &Column{Name: "up", Type: BoolType, Bool: func(f *Fact) *bool { return &f.Up },
		Labels: [2]string{"down", "up"}}
	NeighborColumn = &Column{Name: "neighbor", Type: SwitchNameType, Text: func(f *Fact) *string { return &f.Neighbor },
		prefix: " "}
	NeighborPortColumn = &Column{Name: "neighbor_port", Type: PortNameType, Text: func(f *Fact) *string { return &f.NeighborPort },
		prefix: ":"}
	StateColumn = &Column{Name: "state", Type: EnumType, Bool: func(f *Fact) *bool { return &f.Blocking },
		Labels: [2]string{"forwarding", "blocking"}}
	BundleColumn = &Column{Name: "bundle", Type: PortNameType, Text: func(f *Fact) *string { return &f.Bundle },
		prefix: " in "}
	OneWayColumn = &Column{Name: "one_way", Type: BoolType, Bool: func(f *Fact) *bool { return &f.OneWay },
		Labels: [2]string{"", "one-way"}, Optional: true}
	EdgeColumn = &Column{Name: "edge", Type: BoolType, Bool: func(f *Fact) *bool { return &f.Edge },
		Labels: [2]string{"", "edge"}, Optional: true, SinceFormat: 2, Capability: EdgeDevicesCapability}
	AllowedVLANsColumn = &Column{Name: "allowed_vlans", Type: VLANSetType, Text: func(f *Fact) *string { return (*string)(&f.AllowedVLANs) },
		prefix: " allows ", Optional: true, SinceFormat: 2, Capability: AllowedVLANsCapability}
	NeighborIndexColumn = &Column{Name: "neighbor_index", Type: IntegerType, Integer: func(f *Fact) *uint16 { return &f.NeighborIndex },
		Optional: true, SinceFormat: 2, Capability: SharedSegmentsCapability}
	PeerLinkColumn = &Column{Name: "peer_link", Type: BoolType, Bool: func(f *Fact) *bool { return &f.PeerLink },
		Labels: [2]string{"shared", "peer-link"}, SinceFormat: 2, Capability: MLAGCapability}
)

// Columns lists the columns of all tables, in the order of a SQL tracer's fact table. A new one goes last.
var Columns = []*Column{
	VLANColumn, MACColumn, PortColumn, RoleColumn, UpColumn, NeighborColumn, NeighborPortColumn, StateColumn, BundleColumn,
	OneWayColumn, EdgeColumn, AllowedVLANsColumn, NeighborIndexColumn, PeerLinkColumn,
}

var schemas = [TableCount]tableSchema{
	PortTable: newSchema("port", []*Column{PortColumn}, RoleColumn, UpColumn, EdgeColumn, AllowedVLANsColumn),
	LLDPTable: newSchema("lldp", []*Column{PortColumn, NeighborIndexColumn}, NeighborColumn, NeighborPortColumn, OneWayColumn),
	STPTable:  newSchema("stp", []*Column{VLANColumn, PortColumn}, StateColumn),
	MACTable:  newSchema("mac", []*Column{VLANColumn, MACColumn}, PortColumn),
	LAGTable:  newSchema("lag", []*Column{PortColumn}, BundleColumn).requiring(LAGCapability),
	MLAGTable: newSchema("mlag", []*Column{PortColumn}, NeighborColumn, PeerLinkColumn).requiring(MLAGCapability),
}

type tableSchema struct {
	name       string
	columns    []*Column // the key columns, then the value columns
	keyCount   int
	capability Capability
}

func newSchema(name string, keyColumns []*Column, valueColumns ...*Column) tableSchema {
	return tableSchema{name: name, columns: slices.Concat(keyColumns, valueColumns), keyCount: len(keyColumns)}
}

// requiring returns s for tracers that ask for capability only.
func (s tableSchema) requiring(capability Capability) tableSchema {
	s.capability = capability
	return s
}

func (t Table) String() string { return schemas[t].name }

// Capability returns what a tracer must ask for before it is given the rows of t, or "" if every tracer is.
func (t Table) Capability() Capability { return schemas[t].capability }

// Columns lists the key columns of t, then its value columns. The caller must not change the slice.
func (t Table) Columns() []*Column { return schemas[t].columns }

// KeyColumns lists the columns that identify a row of t within one switch.
func (t Table) KeyColumns() []*Column { return slices.Clip(schemas[t].columns[:schemas[t].keyCount]) }

// ValueColumns lists the columns of t that are not part of its key.
func (t Table) ValueColumns() []*Column { return schemas[t].columns[schemas[t].keyCount:] }

// Columns lists the columns that f has: those of its table, or only the key columns if f is a deletion.
func (f *Fact) Columns() []*Column {
	if f.Deleted {
		return f.Table.KeyColumns()
	}
	return f.Table.Columns()
}

// ParseTable reads the name of a table, in any letter case.
func ParseTable(text string) (Table, error) {
	names := make([]string, TableCount)
	for table := range TableCount {
		if strings.EqualFold(table.String(), text) {
			return table, nil
		}
		names[table] = table.String()
	}
	_, err := parseEnum("table", text, names)
	return 0, err
}
