package telemetry

import (
	"encoding/csv"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// WriteCSV writes the arrivals of history to w as a header and rows, and returns the number of rows. It iterates over
// history twice, because the header has the fields of model 2 only if a report needs any of them.
func WriteCSV(w io.Writer, history events.Stream) (int, error) {
	exportedFields, err := selectCSVFields(history)
	if err != nil {
		return 0, err
	}
	writer := csv.NewWriter(w)
	record := make([]string, len(exportedFields))
	writeRecord := func(values row) error {
		for i, f := range exportedFields {
			record[i] = values[f]
		}
		return writer.Write(record)
	}
	if err := writeRecord(listFieldNames()); err != nil {
		return 0, err
	}
	rowCount, err := visitRows(history, func(values row) error {
		for i, text := range values {
			if strings.Contains(text, "\r\n") { // encoding/csv would read it back as "\n"
				return events.WrapBadInput(fmt.Errorf("CSV cannot represent the line break in the name %s: export to .jsonl", events.Quote(text)))
			}
			if fields[i].kind == freeTextKind {
				values[i] = escapeCell(text)
			}
		}
		return writeRecord(values)
	})
	writer.Flush()
	return rowCount, errors.Join(err, writer.Error())
}

// selectCSVFields returns all fields if a report of history needs a field of model 2, and otherwise those of model 1.
// It omits true_time unless a report has one.
func selectCSVFields(history events.Stream) ([]field, error) {
	var needsAll, needsTrueTime bool
	for event, err := range history {
		if err != nil {
			return nil, err
		}
		if event.Arrival != nil {
			needsAll = needsAll || needsModel2Fields(&event.Arrival.Report)
			needsTrueTime = needsTrueTime || hasOwnTrueTime(event.Arrival)
		}
	}
	isModel2 := map[field]bool{tablesField: true}
	for column, f := range factFields {
		isModel2[f] = column.SinceFormat > 1
	}
	var selected []field
	for f := range field(len(fields)) {
		if (needsAll || !isModel2[f]) && (needsTrueTime || f != trueTimeField) {
			selected = append(selected, f)
		}
	}
	return selected, nil
}

// hasOwnTrueTime reports whether the true time of arrival differs from the one that an import would assume.
func hasOwnTrueTime(arrival *events.Arrival) bool {
	return arrival.GeneratedAt != min(arrival.Report.Time, arrival.Report.Received)
}

func needsModel2Fields(report *events.Report) bool {
	for i := range report.Facts {
		fact := &report.Facts[i]
		for _, column := range fact.Columns() {
			if column.SinceFormat > 1 && (!column.Optional || !column.IsZero(fact)) {
				return true
			}
		}
	}
	return report.Tables != events.AllTables
}

// WriteJSONL writes the arrivals of history to w as one JSON object per row, and returns the number of rows.
func WriteJSONL(w io.Writer, history events.Stream) (int, error) {
	encoder := jsontext.NewEncoder(w, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	return visitRows(history, func(values row) error { return writeObject(encoder, values) })
}

// writeObject writes the non-empty fields of values as a JSON object.
func writeObject(encoder *jsontext.Encoder, values row) error {
	if err := encoder.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for i, text := range values {
		if text == "" {
			continue
		}
		err := encoder.WriteToken(jsontext.String(fields[i].name))
		if err != nil {
			return err
		}
		if fields[i].kind == literalKind {
			err = encoder.WriteValue(jsontext.Value(text))
		} else {
			err = encoder.WriteToken(jsontext.String(text))
		}
		if err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndObject)
}

// visitRows calls visit with a row for each fact in history, and with one row for each report without facts. It
// returns the number of rows. A report that is delivered twice yields its rows twice, with the same report number.
// visit may modify its argument, but must not retain it.
func visitRows(history events.Stream, visit func(row) error) (int, error) {
	rowCount := 0
	reportNumbers := map[events.ID]int{}
	values := newRow()
	for event, err := range history {
		if err != nil {
			return rowCount, err
		}
		if event.Arrival == nil {
			continue
		}
		report := &event.Arrival.Report
		if reportNumbers[report.ID] == 0 {
			reportNumbers[report.ID] = len(reportNumbers) + 1
		}
		reportValues := newReportRow(report, reportNumbers[report.ID])
		if hasOwnTrueTime(event.Arrival) {
			reportValues[trueTimeField] = FormatTime(event.Arrival.GeneratedAt)
		}
		for i := range max(1, len(report.Facts)) {
			copy(values, reportValues)
			if len(report.Facts) > 0 {
				values.setFact(&report.Facts[i])
			}
			if err := visit(values); err != nil {
				return rowCount, err
			}
			rowCount++
		}
	}
	return rowCount, nil
}

// newReportRow returns a row with the fields that all rows of report share.
func newReportRow(report *events.Report, reportNumber int) row {
	values := newRow()
	values[timeField] = FormatTime(report.Time)
	values[receivedField] = FormatTime(report.Received)
	values[reportField] = strconv.Itoa(reportNumber)
	values[switchField] = report.Switch
	values[sourceField] = string(report.Source)
	values[completeField] = strconv.FormatBool(report.Complete)
	values[heartbeatField] = formatOptionalBool(report.Heartbeat)
	values[backdatedField] = formatOptionalBool(report.Backdated)
	if report.Tables != events.AllTables {
		values[tablesField] = report.Tables.String()
	}
	return values
}

// setFact sets the fields that describe fact.
func (values row) setFact(fact *events.Fact) {
	values[tableField] = fact.Table.String()
	values[deletedField] = formatOptionalBool(fact.Deleted)
	for _, column := range fact.Columns() {
		if !column.Optional || !column.IsZero(fact) {
			values[factFields[column]] = column.Format(fact)
		}
	}
}

// formatOptionalBool returns "true", or "" for false.
func formatOptionalBool(value bool) string {
	if value {
		return "true"
	}
	return ""
}
