package events

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
)

// UnmarshalJSON reads what AppendJSON writes. Keys may be in any letter case, and an unknown key is an error.
func (f *Fact) UnmarshalJSON(data []byte) error {
	var object struct {
		Table   string                    `json:"table,case:ignore"`
		Deleted bool                      `json:"deleted,case:ignore"`
		Columns map[string]jsontext.Value `json:",embed"`
	}
	if err := json.Unmarshal(data, &object); err != nil {
		return err
	}
	table, err := ParseTable(object.Table)
	if err != nil {
		return err
	}
	*f = Fact{Table: table, Deleted: object.Deleted}
	missing := slices.Clone(f.Columns())
	for key, value := range object.Columns {
		index := slices.IndexFunc(Columns, func(column *Column) bool { return strings.EqualFold(column.Name, key) })
		if index < 0 {
			return fmt.Errorf("unknown key %.80q", "/"+key)
		}
		if value.Kind() == 'n' {
			continue
		}
		if err := Columns[index].decodeJSON(f, value); err != nil {
			return err
		}
		missing = slices.DeleteFunc(missing, func(column *Column) bool { return column == Columns[index] })
	}
	for _, column := range missing {
		// Validate rejects an empty name or VLAN 0, but the zero value of these types is valid.
		if !column.Optional && (column.Bool != nil || column.Type == MACType) {
			return fmt.Errorf("a %v fact has no %q", f.Table, column.Name)
		}
	}
	return nil
}

// decodeJSON sets the column in f from value, which must have the JSON type that AppendJSON writes.
func (c *Column) decodeJSON(f *Fact, value jsontext.Value) error {
	var text string
	var err error
	switch {
	case c.Type == BoolType:
		err = json.Unmarshal(value, c.Bool(f))
	case c.Integer != nil:
		err = json.Unmarshal(value, c.Integer(f))
	case json.Unmarshal(value, &text) == nil:
		return c.Parse(f, text)
	default:
		err = fmt.Errorf("%v is not a string", value.Kind())
	}
	if err != nil {
		return fmt.Errorf("/%s has a value of the wrong type, or out of range", c.Name)
	}
	return nil
}
