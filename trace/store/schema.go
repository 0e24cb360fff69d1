package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// Schema is the SQL that creates the built-in tracers' temporary tables: one for each events.Table, and question.
var Schema = formatSchema()

const schemaComment = `-- The built-in tracers' rows. Each is bitemporal:
--   valid_from, valid_to   when the fact was true, in milliseconds of device time
--   known_from, known_to   when the tracer stored this version of the row, as a count of ingested reports
-- Both intervals exclude their end. The history column separates the histories, and their segments, of one batch.
-- In port, a NULL allowed_vlans means that every VLAN is allowed.
`

// factTableFormat takes the table's name and the definitions of its own columns. batch.addRow encodes the same order.
const factTableFormat = `
CREATE TEMPORARY TABLE %s (
    valid_from bigint, valid_to bigint, known_from int, known_to int, history int, polled boolean,
    switch text COLLATE "C", %s
) ON COMMIT DELETE ROWS;
`

// commonColumnCount is the number of columns that factTableFormat itself defines.
const commonColumnCount = 7

const questionTableSQL = `
-- The questions to answer. The known column is the number of reports that were ingested before the question.
CREATE TEMPORARY TABLE question (
    as_of bigint, id int, known int, history int, vlan int, src macaddr, dst macaddr
) ON COMMIT DELETE ROWS;
`

const questionColumnCount = 7

// questionTable follows the fact tables in tableNames and in a batch.
const questionTable = events.TableCount

// tableNames is indexed by events.Table and by questionTable.
var tableNames = func() (names [questionTable + 1]string) {
	for table := range events.TableCount {
		names[table] = table.String()
	}
	names[questionTable] = "question"
	return names
}()

// factColumns is the columns of each fact table, in SQL order: port comes first, next to switch.
var factColumns = func() (columns [events.TableCount][]*events.Column) {
	for table := range events.TableCount {
		columns[table] = table.Columns()
		if index := slices.Index(columns[table], events.PortColumn); index > 0 {
			columns[table] = slices.Concat(columns[table][index:index+1], columns[table][:index], columns[table][index+1:])
		}
	}
	return columns
}()

// hasLastSeen reports whether table ends with a last_seen column, which holds Row.LastSeen.
func hasLastSeen(table events.Table) bool { return table == events.MACTable }

func formatSchema() string {
	var sql strings.Builder
	sql.WriteString(schemaComment)
	for table, columns := range factColumns {
		var definitions []string
		for _, column := range columns {
			definitions = append(definitions, formatColumnDefinition(column))
		}
		if hasLastSeen(events.Table(table)) {
			definitions = append(definitions, "last_seen bigint")
		}
		fmt.Fprintf(&sql, factTableFormat, tableNames[table], strings.Join(definitions, ", "))
	}
	sql.WriteString(questionTableSQL)
	return sql.String()
}

// formatColumnDefinition returns the SQL name and type of column. An enum is stored as a boolean that is named after its
// true label: role becomes access, and state becomes blocking. A set of VLANs is a multirange, or NULL for all.
func formatColumnDefinition(column *events.Column) string {
	switch {
	case column.Type == events.VLANSetType:
		return column.Name + " int4multirange"
	case column.Text != nil:
		return column.Name + ` text COLLATE "C"`
	case column.Type == events.EnumType:
		return column.Labels[1] + " boolean"
	case column.Bool != nil:
		return column.Name + " boolean"
	case column.Integer != nil:
		return column.Name + " int"
	}
	return column.Name + " macaddr"
}
