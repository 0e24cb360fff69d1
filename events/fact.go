package events

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Key identifies a row within one switch. It holds the key columns of its table, and its other fields are zero.
type Key struct {
	Table         Table
	VLAN          VLAN
	NeighborIndex uint16
	MAC           MAC
	Port          string
}

// Key returns the key of the row that f sets or deletes.
func (f *Fact) Key() Key {
	if f.Table == MACTable {
		return Key{Table: MACTable, VLAN: f.VLAN, MAC: f.MAC}
	}
	return Key{Table: f.Table, VLAN: f.VLAN, Port: f.Port, NeighborIndex: f.NeighborIndex}
}

// Delete returns the fact that deletes the row with key k.
func (k Key) Delete() Fact {
	return Fact{Table: k.Table, Deleted: true, VLAN: k.VLAN, MAC: k.MAC, Port: k.Port, NeighborIndex: k.NeighborIndex}
}

// Compare orders keys as a report orders its facts: by table, then VLAN, then port or MAC, then neighbor index.
func (k Key) Compare(other Key) int {
	switch {
	case k.Table != other.Table:
		return cmp.Compare(k.Table, other.Table)
	case k.VLAN != other.VLAN:
		return cmp.Compare(k.VLAN, other.VLAN)
	case k.MAC != other.MAC:
		return cmp.Compare(k.MAC, other.MAC)
	case k.NeighborIndex != other.NeighborIndex && k.Port == other.Port:
		return cmp.Compare(k.NeighborIndex, other.NeighborIndex)
	}
	return ComparePorts(k.Port, other.Port)
}

// CompareFacts orders facts by key, as a report does.
func CompareFacts(a, b Fact) int { return a.Key().Compare(b.Key()) }

// SearchFacts returns the index at which key is, or would be inserted, in facts, which must be in key order.
func SearchFacts(facts []Fact, key Key) (index int, found bool) {
	return slices.BinarySearchFunc(facts, key, func(fact Fact, key Key) int { return fact.Key().Compare(key) })
}

// ComparePorts orders port names by length, then by text, so that "9" comes before "10".
func ComparePorts(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

// Role returns "access" or "trunk", for a port row.
func (f *Fact) Role() string { return RoleColumn.Format(f) }

// IsHostPort reports whether f, a port row, is a location of hosts: an access port or an edge trunk.
func (f *Fact) IsHostPort() bool { return f.Access || f.Edge }

// State returns "blocking" or "forwarding", for an stp row.
func (f *Fact) State() string { return StateColumn.Format(f) }

func (k Key) String() string {
	switch k.Table {
	case MACTable:
		return fmt.Sprintf("mac %v vlan %d", k.MAC, k.VLAN)
	case STPTable:
		return fmt.Sprintf("stp %s vlan %d", Quote(k.Port), k.VLAN)
	}
	if k.NeighborIndex != 0 {
		return fmt.Sprintf("%v %s index %d", k.Table, Quote(k.Port), k.NeighborIndex)
	}
	return k.Table.String() + " " + Quote(k.Port)
}

func (f Fact) String() string { return f.Key().String() + " = " + f.FormatValue() }

// FormatValue returns the value columns of f as text, such as "trunk up", or "gone" for a deletion.
func (f Fact) FormatValue() string {
	if f.Deleted {
		return "gone"
	}
	var text strings.Builder
	for _, column := range f.Table.ValueColumns() {
		text.WriteString(column.describe(&f))
	}
	return strings.TrimPrefix(text.String(), " ")
}

// Validate returns an error if a column of f has an invalid value, or if a field that is no column of f is set.
func (f *Fact) Validate() error {
	if f.Table >= TableCount {
		return fmt.Errorf("unknown table %d", f.Table)
	}
	ownColumns := f.Columns()
	for _, column := range Columns {
		if !column.IsZero(f) && !slices.Contains(ownColumns, column) {
			return fmt.Errorf("it has the field %s, which this %v fact does not take", column.Name, f.Table)
		}
	}
	for _, column := range ownColumns {
		if err := column.validate(f); err != nil {
			return err
		}
	}
	return nil
}
