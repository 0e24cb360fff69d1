package telemetry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// rowParser parses the current row of a Reader. It clears each field that it consumes, so the fields that remain are
// those that were ignored. After the first error, its methods return zero values.
type rowParser struct {
	*Reader
	err        error
	skipReason string // set if the row is valid on a device, and has no meaning in the model
}

// addRow parses r.row, and adds it to the batch of its report.
func (r *Reader) addRow() error {
	if err := r.countRow(); err != nil {
		return err
	}
	p := rowParser{Reader: r}
	var key batchKey
	deviceTime := p.consume(timeField, r.parseTime)
	key.time = deviceTime.time
	key.switchName = p.parseName(switchField)
	key.source = p.parseEnum(sourceField, sourceEnum)
	received := deviceTime
	if p.isSet(receivedField) {
		received = p.consume(receivedField, r.parseTime)
	}
	entry := batchEntry{position: r.position, received: received.time, fraction: fraction{received.nanoseconds, deviceTime.nanoseconds}}
	if p.isSet(trueTimeField) {
		key.clockError = key.time - p.consume(trueTimeField, r.parseTime).time
	}
	if p.isSet(reportField) {
		key.reportLabel = p.parseName(reportField)
	}
	key.heartbeat = p.parseBool(heartbeatField)
	key.backdated = p.parseBool(backdatedField)
	if p.isSet(tablesField) {
		key.tables = p.consume(tablesField, events.ParseTableSet)
	}
	if p.isSet(completeField) {
		entry.completeness = partialReport
		if p.parseBool(completeField) {
			entry.completeness = completeReport
		}
	}
	// A report without facts is a single row that sets complete, and neither table nor any field of a fact.
	entry.isEmpty = entry.completeness != completenessUnset && !p.isSet(tableField) && p.findUnconsumedField() == unknownField
	if !entry.isEmpty {
		entry.fact = p.parseFact()
	}
	if p.err != nil {
		return p.err
	}
	if p.skipReason != "" {
		r.skipRow(r.position, p.skipReason)
		return nil
	}
	if !entry.isEmpty && !key.tables.Contains(entry.fact.Table) {
		return fmt.Errorf("the row's table is %v, but its report covers only the tables %v", entry.fact.Table, key.tables)
	}
	if f := p.findUnconsumedField(); f != unknownField && !entry.fact.Deleted {
		r.addNote(r.position, fmt.Sprintf("%v values ignored in %v rows, which have no such field", f, entry.fact.Table))
	}
	r.addEntry(key, entry)
	return nil
}

// parseFact parses the table and deleted fields, and then the columns that such a fact has.
func (p *rowParser) parseFact() events.Fact {
	fact := &p.fact
	*fact = events.Fact{}
	fact.Table = p.consume(tableField, events.ParseTable)
	fact.Deleted = p.parseBool(deletedField)
	if fact.Table == events.STPTable && slices.Contains(inactiveSTPStates, strings.ToLower(p.getText(factFields[events.StateColumn]))) {
		p.addNote(p.position, "stp rows of ports that are not in the spanning tree, treated as deleted")
		fact.Deleted = true
	}
	if slices.Contains(fact.Columns(), events.VLANColumn) && isReservedVLAN(p.getText(factFields[events.VLANColumn])) {
		p.skipReason = "rows of VLAN 0 or 4095, which a device uses for its own entries"
		return *fact
	}
	for _, column := range fact.Columns() {
		p.parseColumn(column, fact)
	}
	return *fact
}

// parseColumn sets column in fact. It accepts more formats than [events.Column.Parse] does.
func (p *rowParser) parseColumn(column *events.Column, fact *events.Fact) {
	f := factFields[column]
	if (column.Optional || column.Type == events.TextType) && !p.isSet(f) {
		return
	}
	switch column.Type {
	case events.VLANType:
		*column.Integer(fact) = uint16(p.consume(f, ParseVLAN))
	case events.IntegerType:
		*column.Integer(fact) = p.consume(f, parseInteger)
	case events.MACType:
		fact.MAC = p.consume(f, ParseMAC)
	case events.SwitchNameType, events.PortNameType, events.TextType:
		*column.Text(fact) = p.parseName(f)
	case events.VLANSetType:
		*column.Text(fact) = string(p.consume(f, events.ParseVLANSet))
	case events.BoolType, events.EnumType:
		*column.Bool(fact) = p.parseEnum(f, columnEnums[column])
	}
}

// getText returns the text of f, or its default if that is empty. Free text is not trimmed.
func (p *rowParser) getText(f field) string {
	if fields[f].kind == freeTextKind {
		return cmp.Or(p.row[f], p.defaults[f])
	}
	return cmp.Or(strings.TrimSpace(p.row[f]), p.defaults[f])
}

func (p *rowParser) isSet(f field) bool { return p.getText(f) != "" }

// findUnconsumedField returns the first field that still has a value, or unknownField.
func (p *rowParser) findUnconsumedField() field {
	for i, text := range p.row {
		if text != "" && strings.TrimSpace(text) != "" {
			return field(i)
		}
	}
	return unknownField
}

// consume parses the required field f with parse, and clears it.
func (p *rowParser) consume[T any](f field, parse func(string) (T, error)) T {
	var zero T
	if p.err != nil {
		return zero
	}
	text := p.getText(f)
	p.row[f] = ""
	if text == "" {
		p.err = NewOptionError(fmt.Errorf("the row has no %v: fill it in, or specify its column or default", f), newColumnHint(f), newDefaultHint(f))
		return zero
	}
	value, err := parse(text)
	if err != nil {
		p.err = fmt.Errorf("%v: %w", f, err)
		return zero
	}
	return value
}

func (p *rowParser) parseEnum[T any](f field, values enum[T]) T { return p.consume(f, values.parse) }

// parseBool parses the optional field f, which defaults to false.
func (p *rowParser) parseBool(f field) bool { return p.isSet(f) && p.parseEnum(f, boolEnum) }

func (p *rowParser) parseName(f field) string { return p.consume(f, p.internName) }

// internName validates text as a name, and returns the Reader's shared copy of it.
func (r *Reader) internName(text string) (string, error) {
	if name, found := r.internedNames[text]; found {
		return name, nil
	}
	if err := events.CheckName(text); err != nil {
		return "", err
	}
	name := strings.Clone(text) // text may be a substring of a whole CSV record
	r.internedNames[name] = name
	return name, nil
}

// timeCacheSize can be small, because rows with the same timestamp are usually adjacent.
const timeCacheSize = 1024

// parseTime parses text, and adds a note if it lacks a UTC offset or seconds.
func (r *Reader) parseTime(text string) (timestamp, error) {
	parsed, found := r.timeCache[text]
	if !found {
		var err error
		parsed, err = r.options.parseTimestamp(text)
		if err != nil {
			return timestamp{}, err
		}
		if len(r.timeCache) == timeCacheSize {
			clear(r.timeCache)
		}
		r.timeCache[text] = parsed
	}
	if parsed.lacksOffset && r.options.Zone == nil {
		r.addNote(r.position, "times with no zone, treated as UTC", Hint{Option: OptionZone})
	}
	if parsed.lacksSeconds {
		r.addNote(r.position, "times with no seconds: if a spreadsheet dropped them, separate reports have been merged")
	}
	return parsed, nil
}
