package snmp

import (
	"slices"
	"sort"
	"time"

	"github.com/gosnmp/gosnmp"
)

// table is rows that have a value in each of the same columns. A scalar is a table with one column and the index 0.
// The columns of one MIB table are several tables here if they have different rows or depend on different facts.
type table struct {
	objects []*object
	rows    []row
	// isWhole is false if the report may omit rows. A request that reads beyond the rows of a column then fails.
	isWhole bool
}

type row struct {
	index  oid
	values []any // as gosnmp marshals them, or a time.Time for the TimeTicks since then
}

func (t *table) addRow(index oid, values ...any) { t.rows = append(t.rows, row{index, values}) }

// tableList accumulates the tables of a view.
type tableList []*table

func (l *tableList) addTable(isWhole bool, objects ...*object) *table {
	added := &table{objects: objects, isWhole: isWhole}
	*l = append(*l, added)
	return added
}

func (l *tableList) addScalar(scalar *object, value any) {
	l.addTable(true, scalar).addRow(oid{0}, value)
}

type column struct {
	*object
	table    *table
	position int // in table.objects
}

// view is a MIB view: its columns in OID order, each with its rows in index order. It is immutable.
type view []column

// withTables returns a view of v's columns and those of tables. Of rows with equal indexes, it keeps the first.
func (v view) withTables(tables tableList) view {
	extended := slices.Clone(v)
	for _, t := range tables {
		slices.SortStableFunc(t.rows, func(a, b row) int { return slices.Compare(a.index, b.index) })
		t.rows = slices.CompactFunc(t.rows, func(a, b row) bool { return slices.Equal(a.index, b.index) })
		for position, object := range t.objects {
			extended = append(extended, column{object, t, position})
		}
	}
	slices.SortFunc(extended, func(a, b column) int { return slices.Compare(a.oid, b.oid) })
	return extended
}

// findColumn returns the index of the column that contains name, or else of the first column after name.
func (v view) findColumn(name oid) int {
	return sort.Search(len(v), func(i int) bool { return name.hasPrefix(v[i].oid) || slices.Compare(v[i].oid, name) > 0 })
}

// getValue answers one varbind of a GetRequest. isKnown is false if the report does not determine the answer.
func (v view) getValue(requested string) (varbind gosnmp.SnmpPDU, isKnown bool) {
	name, _ := parseOID(requested) // an invalid OID is empty, and so in no column
	columnIndex := v.findColumn(name)
	if columnIndex == len(v) || !name.hasPrefix(v[columnIndex].oid) {
		return gosnmp.SnmpPDU{Name: requested, Type: gosnmp.NoSuchObject}, true
	}
	c := &v[columnIndex]
	rowIndex, found := c.findRow(name)
	if !found {
		return gosnmp.SnmpPDU{Name: requested, Type: gosnmp.NoSuchInstance}, c.table.isWhole
	}
	return c.makeVarbind(rowIndex), true
}

// cursor is the position of a walk: the last varbind and, if that came from the view, its column and row.
type cursor struct {
	varbind  gosnmp.SnmpPDU
	column   *column
	rowIndex int
}

func (c *column) makeCursor(rowIndex int) cursor { return cursor{c.makeVarbind(rowIndex), c, rowIndex} }

// getNextValue answers one varbind of a GetNextRequest, as findSuccessor does.
func (v view) getNextValue(requested string) (varbind gosnmp.SnmpPDU, isKnown bool) {
	successor, isKnown := v.findSuccessor(cursor{varbind: gosnmp.SnmpPDU{Name: requested}})
	return successor.varbind, isKnown
}

// findSuccessor returns the position after current. isKnown is false if the search passes the end of a column that is
// not whole. The exception is an empty column of the MIB table that contains current: skipping it omits no row of that
// table, and lets the walk of a whole column end.
func (v view) findSuccessor(current cursor) (successor cursor, isKnown bool) {
	if current.column != nil && current.rowIndex+1 < len(current.column.table.rows) {
		return current.column.makeCursor(current.rowIndex + 1), true
	}
	name, _ := parseOID(current.varbind.Name) // an invalid OID is empty, and so before every column
	var requestedEntry oid
	for columnIndex := v.findColumn(name); columnIndex < len(v); columnIndex++ {
		c := &v[columnIndex]
		entry := c.oid[:len(c.oid)-1]
		isSibling := slices.Equal(entry, requestedEntry)
		rowIndex := 0
		if name.hasPrefix(c.oid) {
			requestedEntry = entry
			var found bool
			rowIndex, found = c.findRow(name)
			if found {
				rowIndex++
			}
		}
		if rowIndex < len(c.table.rows) {
			return c.makeCursor(rowIndex), true
		}
		if !c.table.isWhole && !isSibling {
			return cursor{}, false
		}
	}
	return cursor{varbind: gosnmp.SnmpPDU{Name: current.varbind.Name, Type: gosnmp.EndOfMibView}}, true
}

// findRow returns the index of the first row at or after name, which is in c.
func (c *column) findRow(name oid) (rowIndex int, found bool) {
	return slices.BinarySearchFunc(c.table.rows, name[len(c.oid):], func(r row, index oid) int { return slices.Compare(r.index, index) })
}

func (c *column) makeVarbind(rowIndex int) gosnmp.SnmpPDU {
	r := &c.table.rows[rowIndex]
	value := r.values[c.position]
	if start, isTime := value.(time.Time); isTime {
		value = uint32(time.Since(start) / (10 * time.Millisecond))
	}
	name := r.index.appendText(append(make([]byte, 0, 96), c.text...))
	return gosnmp.SnmpPDU{Name: string(name), Type: c.syntax, Value: value}
}
