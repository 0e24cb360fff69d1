package snmp

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gosnmp/gosnmp"
)

// cell is the value of one instance. The zero value stands for an instance that the walk does not have.
type cell struct {
	name  oid
	value any
}

// cellList is the varbinds of a walk, in OID order and without duplicates.
type cellList []cell

// newCellList drops the varbinds that have no value. Of varbinds with one OID it keeps the last, which is the latest.
func newCellList(varbinds []gosnmp.SnmpPDU) (cellList, error) {
	cells := make(cellList, 0, len(varbinds))
	for i, varbind := range slices.Backward(varbinds) {
		name, err := parseOID(varbind.Name)
		if err != nil {
			return nil, fmt.Errorf("varbind %d: %w", i+1, err)
		}
		if varbind.Value != nil {
			cells = append(cells, cell{name, varbind.Value})
		}
	}
	slices.SortStableFunc(cells, func(a, b cell) int { return slices.Compare(a.name, b.name) })
	return slices.CompactFunc(cells, func(a, b cell) bool { return slices.Equal(a.name, b.name) }), nil
}

func (l cellList) search(name oid) (position int, found bool) {
	return slices.BinarySearchFunc(l, name, func(c cell, name oid) int { return slices.Compare(c.name, name) })
}

func (l cellList) getCell(column *object, index ...uint32) cell {
	if position, found := l.search(slices.Concat(column.oid, index)); found {
		return l[position]
	}
	return cell{}
}

// readColumn yields the index, which is never empty, and the cell of each row of column.
func (l cellList) readColumn(column *object) iter.Seq2[oid, cell] {
	return func(yield func(oid, cell) bool) {
		position, _ := l.search(append(slices.Clip(column.oid), 0))
		for _, c := range l[position:] {
			if !c.name.hasPrefix(column.oid) || !yield(c.name[len(column.oid):], c) {
				return
			}
		}
	}
}

// hasAnyRow reports whether one of columns has a row.
func (l cellList) hasAnyRow(columns ...*object) bool {
	for _, column := range columns {
		for range l.readColumn(column) {
			return true
		}
	}
	return false
}

// getNumber returns the value of c, or 0 if that is not a number that an arc can hold.
func (c cell) getNumber() uint32 {
	number := gosnmp.ToBigInt(c.value)
	if number.Sign() < 0 || number.BitLen() > 32 {
		return 0
	}
	return uint32(number.Uint64())
}

func (c cell) getOctets() []byte {
	if text, isString := c.value.(string); isString {
		return []byte(text)
	}
	octets, _ := c.value.([]byte)
	return octets
}

// getText returns the value of c without the NUL padding that some agents add, or "" if it is not UTF-8 text.
func (c cell) getText() string {
	octets := bytes.TrimRight(c.getOctets(), "\x00")
	if !utf8.Valid(octets) || bytes.IndexByte(octets, 0) >= 0 {
		return ""
	}
	return string(octets)
}

// getPrintableText is getText for a value that may be binary. It returns "" if the text has a control character.
func (c cell) getPrintableText() string {
	text := c.getText()
	if strings.ContainsFunc(text, unicode.IsControl) {
		return ""
	}
	return text
}
