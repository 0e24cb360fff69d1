package events

import (
	"encoding/json/v2"
	"errors"
	"strings"
)

// TableSet is the tables that a poll or a report covers, with bit i for Table i. The zero value is AllTables.
type TableSet uint16

// AllTables covers every table, including any that a later model adds.
const AllTables TableSet = 0

// NewTableSet returns the set of the given tables, or AllTables if none is given.
func NewTableSet(tables ...Table) TableSet {
	var set TableSet
	for _, table := range tables {
		set |= 1 << table
	}
	return set
}

// ParseTableSet reads a comma-separated list of table names, in any order and letter case.
func ParseTableSet(text string) (TableSet, error) { return parseTableNames(strings.Split(text, ",")) }

func parseTableNames(names []string) (TableSet, error) {
	var set TableSet
	for _, name := range names {
		table, err := ParseTable(strings.TrimSpace(name))
		if err != nil {
			return 0, err
		}
		set |= NewTableSet(table)
	}
	return set, nil
}

// Contains reports whether s covers table.
func (s TableSet) Contains(table Table) bool { return s == AllTables || s&(1<<table) != 0 }

// ContainsAll reports whether s covers every table, as AllTables or by naming each.
func (s TableSet) ContainsAll() bool { return s == AllTables || s == 1<<TableCount-1 }

// Names lists the names of the tables in s, in table order.
func (s TableSet) Names() []string {
	var names []string
	for table := range TableCount {
		if s.Contains(table) {
			names = append(names, table.String())
		}
	}
	return names
}

// String returns the form that ParseTableSet reads.
func (s TableSet) String() string { return strings.Join(s.Names(), ",") }

// MarshalJSON writes the list of names.
func (s TableSet) MarshalJSON() ([]byte, error) { return json.Marshal(s.Names()) }

// UnmarshalJSON reads a list of names, which must not be empty.
func (s *TableSet) UnmarshalJSON(data []byte) (err error) {
	var names []string
	if json.Unmarshal(data, &names) != nil || len(names) == 0 {
		return errors.New(`expected a list of one or more tables, such as ["mac"]`)
	}
	*s, err = parseTableNames(names)
	return err
}
