package events

import (
	"fmt"
	"strconv"
)

// ColumnType is the type of a column's values.
type ColumnType uint8

// The column types.
const (
	VLANType       ColumnType = iota // Column.Integer, from 1 to MaxVLAN
	IntegerType                      // Column.Integer
	MACType                          // Fact.MAC
	SwitchNameType                   // Column.Text
	PortNameType                     // Column.Text: the name of a port or of a LAG
	TextType                         // Column.Text: a value that identifies nothing, so anonymizing keeps it
	VLANSetType                      // Column.Text: a VLANSet
	BoolType                         // Column.Bool, encoded as a boolean
	EnumType                         // Column.Bool, encoded as one of Column.Labels
)

// Column describes one field of [Fact].
type Column struct {
	Name string // in JSON, CSV and SQL
	Type ColumnType
	// Optional means that the zero value is valid, and that JSON and CSV omit it.
	Optional bool
	// Labels names false and true: in every encoding for EnumType, and in the text form only for BoolType.
	Labels [2]string
	// SinceFormat is the first FormatVersion that records the column, or 0 for the columns of format 1.
	SinceFormat int64
	// Capability is what a tracer must ask for before it is given the column, or "" if every tracer is.
	Capability Capability

	// Each accessor returns the address of the field. Only the one that Type names is set.
	Text    func(*Fact) *string
	Bool    func(*Fact) *bool
	Integer func(*Fact) *uint16

	prefix string // what precedes the value in Fact.String; " NAME " if empty
}

// IsZero reports whether the column has its zero value in f.
func (c *Column) IsZero(f *Fact) bool {
	switch {
	case c.Text != nil:
		return *c.Text(f) == ""
	case c.Bool != nil:
		return !*c.Bool(f)
	case c.Integer != nil:
		return *c.Integer(f) == 0
	}
	return f.MAC == 0
}

// Format returns the column's value in f as text. A BoolType value is "true" or "false".
func (c *Column) Format(f *Fact) string {
	switch {
	case c.Text != nil:
		return *c.Text(f)
	case c.Type == EnumType:
		return c.getLabel(f)
	case c.Bool != nil:
		return strconv.FormatBool(*c.Bool(f))
	case c.Integer != nil:
		return strconv.Itoa(int(*c.Integer(f)))
	}
	return f.MAC.String()
}

// Parse sets the column in f from text, in the form that Format returns. [Fact.Validate] checks names and ranges.
func (c *Column) Parse(f *Fact, text string) error {
	switch {
	case c.Type == VLANSetType:
		set, err := ParseVLANSet(text)
		*c.Text(f) = string(set)
		return err
	case c.Text != nil:
		*c.Text(f) = text
		return nil
	case c.Bool != nil:
		labels := c.Labels
		if c.Type == BoolType {
			labels = [2]string{"false", "true"}
		}
		label, err := parseEnum(c.Name, text, []string{labels[1], labels[0]})
		*c.Bool(f) = label == labels[1]
		return err
	case c.Integer != nil:
		value, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return fmt.Errorf("%s is %.40q, expected an integer from 0 to 65535", c.Name, text)
		}
		*c.Integer(f) = uint16(value)
		return nil
	}
	return f.MAC.UnmarshalText([]byte(text))
}

func (c *Column) getLabel(f *Fact) string {
	if *c.Bool(f) {
		return c.Labels[1]
	}
	return c.Labels[0]
}

// describe returns the column's part of Fact.String, with the separator before it.
func (c *Column) describe(f *Fact) string {
	switch {
	case c.Optional && c.IsZero(f):
		return ""
	case c.Bool != nil:
		return " " + c.getLabel(f)
	case c.prefix != "":
		return c.prefix + Quote(c.Format(f))
	}
	return " " + c.Name + " " + Quote(c.Format(f))
}

// validate checks the column's value in f, which has this column.
func (c *Column) validate(f *Fact) error {
	switch {
	case c.Optional && c.IsZero(f):
		return nil
	case c.Type == VLANType:
		return checkVLAN(VLAN(*c.Integer(f)))
	case c.Type == MACType && f.MAC > MaxMAC:
		return fmt.Errorf("the MAC address %#x exceeds 48 bits", uint64(f.MAC))
	case c.Type == VLANSetType:
		if set, err := ParseVLANSet(*c.Text(f)); err != nil || string(set) != *c.Text(f) {
			return fmt.Errorf("%s is %.40q, expected none or ascending VLANs such as 10,20-29", c.Name, *c.Text(f))
		}
	case c.Type == SwitchNameType || c.Type == PortNameType:
		return CheckName(*c.Text(f))
	}
	return nil
}
