package telemetry

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/falsepath/falsepath/events"
)

// field identifies a field of a row. It is an index into [fields] and into a [row].
type field int

const unknownField field = -1

func (f field) String() string { return fields[f].name }

// fieldKind determines how the text of a field is trimmed and quoted.
type fieldKind uint8

const (
	tokenKind    fieldKind = iota // a time, a MAC or a member of an enum
	literalKind                   // a number or a boolean, which JSON does not quote
	freeTextKind                  // a name or other text, which is read verbatim and escaped in CSV
)

// fieldSpec describes a field.
type fieldSpec struct {
	name string
	kind fieldKind
}

// fields lists all fields in the column order of an export.
var fields = slices.Concat(
	[]fieldSpec{
		{"time", tokenKind}, {"received", tokenKind}, {"report", literalKind}, {"switch", freeTextKind},
		{"source", tokenKind}, {"complete", literalKind}, {"table", tokenKind},
	},
	listFactFieldSpecs(),
	[]fieldSpec{{"deleted", literalKind}, {"heartbeat", literalKind}, {"backdated", literalKind}, {"tables", tokenKind}, {"true_time", tokenKind}},
)

// The fields that are not columns of a table.
var (
	timeField      = findField("time")
	receivedField  = findField("received")
	reportField    = findField("report")
	switchField    = findField("switch")
	sourceField    = findField("source")
	completeField  = findField("complete")
	tableField     = findField("table")
	deletedField   = findField("deleted")
	heartbeatField = findField("heartbeat")
	backdatedField = findField("backdated")
	trueTimeField  = findField("true_time")
	tablesField    = findField("tables")
)

// factFields maps each of [events.Columns] to its field.
var factFields = mapFactFields()

// listFactFieldSpecs returns a field for each column of any table: VLAN and MAC, then the others in table order.
func listFactFieldSpecs() []fieldSpec {
	columns := []*events.Column{events.VLANColumn, events.MACColumn}
	for table := range events.TableCount {
		columns = append(columns, table.Columns()...)
	}
	var specs []fieldSpec
	for _, column := range columns {
		spec := fieldSpec{name: column.Name, kind: tokenKind}
		switch {
		case column.Text != nil:
			spec.kind = freeTextKind
		case column.Integer != nil || column.Type == events.BoolType:
			spec.kind = literalKind
		}
		if !slices.Contains(specs, spec) {
			specs = append(specs, spec)
		}
	}
	return specs
}

func mapFactFields() map[*events.Column]field {
	fieldsByColumn := map[*events.Column]field{}
	for _, column := range events.Columns {
		fieldsByColumn[column] = findField(column.Name)
	}
	return fieldsByColumn
}

// findField returns the field with exactly the given name, or unknownField.
func findField(name string) field {
	return field(slices.IndexFunc(fields, func(spec fieldSpec) bool { return spec.name == name }))
}

// row holds the text of each field. An empty string means that the field is not set.
type row []string

func newRow() row { return make(row, len(fields)) }

// normalizeName maps "Neighbor Port", "neighborPort" and "neighbor_port" to the same string.
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// listFieldNames returns the name of each field, in the column order of an export.
func listFieldNames() []string {
	names := make([]string, len(fields))
	for i, spec := range fields {
		names[i] = spec.name
	}
	return names
}

// parseField returns the field whose normalized name equals that of name.
func parseField(name string) (field, error) {
	names := listFieldNames()
	index := slices.IndexFunc(names, func(candidate string) bool { return normalizeName(candidate) == normalizeName(name) })
	if index < 0 {
		return unknownField, fmt.Errorf("unknown field %.40q: use one of %s", name, strings.Join(names, ", "))
	}
	return field(index), nil
}

// mapColumns returns the field for each normalized input column name. A field is read from the column that overrides
// assigns to it, and otherwise from the column with its own name, unless overrides assigns that to another field.
func mapColumns(overrides map[string]string) (map[string]field, error) {
	columnFields := map[string]field{}
	isOverridden := map[field]bool{}
	for _, fieldName := range slices.Sorted(maps.Keys(overrides)) {
		f, err := parseField(fieldName)
		if err != nil {
			return nil, err
		}
		columnName := normalizeName(overrides[fieldName])
		if _, isMapped := columnFields[columnName]; isMapped || columnName == "" {
			return nil, fmt.Errorf("the field %v needs a column that no other field uses, as in %[1]v=NAME", f)
		}
		columnFields[columnName] = f
		isOverridden[f] = true
	}
	for i, fieldName := range listFieldNames() {
		for _, variant := range []string{fieldName, strings.Replace(fieldName, "neighbor", "neighbour", 1)} {
			if _, isMapped := columnFields[normalizeName(variant)]; !isMapped && !isOverridden[field(i)] {
				columnFields[normalizeName(variant)] = field(i)
			}
		}
	}
	return columnFields, nil
}

// parseDefaults converts defaults, which is keyed by field name, to a row.
func parseDefaults(defaults map[string]string) (row, error) {
	values := newRow()
	for _, fieldName := range slices.Sorted(maps.Keys(defaults)) {
		f, err := parseField(fieldName)
		if err != nil {
			return nil, err
		}
		values[f] = defaults[fieldName]
	}
	return values, nil
}

// lookUpField returns the field that the input column columnName maps to, or unknownField.
func (r *Reader) lookUpField(columnName string) field {
	if f, found := r.columnFields[columnName]; found { // most names need no normalization
		return f
	}
	if f, found := r.columnFields[normalizeName(columnName)]; found {
		return f
	}
	return unknownField
}
