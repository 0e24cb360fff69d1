package sqldir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// table is a temporary table from which a tracer's SQL reads its input.
type table struct {
	name    string
	columns []string // each is a name, a space and a type
}

// inputTables is the tables that one tracer is given. They have no column of a capability that it has not asked for,
// so a statement such as INSERT ... SELECT * FROM fact is not affected by the capabilities that it ignores.
type inputTables struct {
	inventory, report, fact *table
	factColumns             []*events.Column // the columns of fact after seq, kind and deleted
	hasTablesColumn         bool             // whether report has the column tables
}

func newInputTables(limits events.Limits) *inputTables {
	t := &inputTables{
		inventory: &table{"inventory", []string{"switch text"}},
		report: &table{"report", []string{
			"seq bigint", "id text", "switch text", "source text", "complete boolean", "time timestamptz", "received timestamptz",
			"heartbeat boolean", "backdated boolean",
		}},
		fact:            &table{"fact", []string{"seq bigint", "kind text", "deleted boolean"}},
		hasTablesColumn: limits.TablePolls,
	}
	if t.hasTablesColumn {
		t.report.columns = append(t.report.columns, "tables text[]")
	}
	for _, column := range events.Columns {
		if limits.Has(column.Capability) {
			t.factColumns = append(t.factColumns, column)
			t.fact.columns = append(t.fact.columns, column.Name+" "+getSQLType(column))
		}
	}
	return t
}

func (t *inputTables) listTables() []*table {
	if t.report == nil { // a collector gets its reports from simulated switches
		return []*table{t.inventory}
	}
	return []*table{t.inventory, t.report, t.fact}
}

// rows is the values of a table in row-major order, in Postgres's text format. An empty string is NULL.
type rows struct {
	*table
	values []string
}

// buildRows returns the input rows of call, which is a reset or an ingest. It updates *seq, the history's report count.
func (t *inputTables) buildRows(call trace.Call, seq *int) []rows {
	if call.Op == trace.Reset {
		*seq = 0
		return []rows{{t.inventory, call.Switches}}
	}
	factCount := 0
	for _, r := range call.Reports {
		factCount += len(r.Facts)
	}
	reportValues := []string{}
	factValues := make([]string, 0, factCount*len(t.fact.columns))
	for _, r := range call.Reports {
		*seq++
		seqText := strconv.Itoa(*seq)
		reportValues = append(reportValues, seqText, r.ID.String(), r.Switch, string(r.Source), formatBool(r.Complete),
			formatTimestamp(r.Time), formatTimestamp(r.Received), formatBool(r.Heartbeat), formatBool(r.Backdated))
		if t.hasTablesColumn {
			reportValues = append(reportValues, formatTableSet(r.Tables))
		}
		for i := range r.Facts {
			factValues = t.appendFact(append(factValues, seqText), &r.Facts[i])
		}
	}
	return []rows{{t.report, reportValues}, {t.fact, factValues}}
}

// formatTableSet returns an array literal of the names in set, or NULL for events.AllTables.
func formatTableSet(set events.TableSet) string {
	if set == events.AllTables {
		return ""
	}
	return "{" + set.String() + "}"
}

func getSQLType(column *events.Column) string {
	switch {
	case column.Type == events.BoolType:
		return "boolean"
	case column.Type == events.MACType:
		return "macaddr"
	case column.Integer != nil:
		return "int"
	}
	return "text"
}

// appendFact appends the values of fact's row, except seq. The columns that fact does not have are NULL.
func (t *inputTables) appendFact(values []string, fact *events.Fact) []string {
	values = append(values, fact.Table.String(), formatBool(fact.Deleted))
	factColumns := fact.Columns()
	for _, column := range t.factColumns {
		switch {
		case !slices.Contains(factColumns, column):
			values = append(values, "")
		case column.Type == events.BoolType:
			values = append(values, formatBool(*column.Bool(fact)))
		default:
			values = append(values, column.Format(fact))
		}
	}
	return values
}

// parameterTypes is the SQL types of the values that formatParameters returns.
const parameterTypes = "timestamptz, timestamptz, macaddr, macaddr, int"

func formatParameters(q *events.Question) []string {
	return []string{formatTimestamp(q.Now), formatTimestamp(q.AsOf), q.Src.String(), q.Dst.String(), strconv.Itoa(int(q.VLAN))}
}

func formatBool(b bool) string             { return strconv.FormatBool(b)[:1] }
func formatTimestamp(t events.Time) string { return t.Calendar().Format(time.RFC3339Nano) }

func (t *table) createSQL() string {
	return fmt.Sprintf("CREATE TEMPORARY TABLE %s (%s);\n", t.name, strings.Join(t.columns, ", "))
}

// replaceSQL returns a statement that replaces the table's rows. It takes one array parameter for each column.
func (t *table) replaceSQL() string {
	arrays := make([]string, len(t.columns))
	for i, column := range t.columns {
		sqlType := strings.Fields(column)[1]
		if strings.HasSuffix(sqlType, "[]") { // unnest would flatten an array of arrays
			arrays[i] = fmt.Sprintf("unnest($%d::text[])::%s", i+1, sqlType)
		} else {
			arrays[i] = fmt.Sprintf("unnest($%d::%s[])", i+1, sqlType)
		}
	}
	return fmt.Sprintf("WITH old AS (DELETE FROM pg_temp.%s) INSERT INTO pg_temp.%[1]s SELECT %s", t.name, strings.Join(arrays, ", "))
}

// formatArrays returns the parameters of replaceSQL: one array literal for each column.
func (r rows) formatArrays() [][]byte {
	arrays := make([][]byte, len(r.columns))
	for column := range arrays {
		array := append(make([]byte, 0, 2+8*len(r.values)/len(arrays)), '{')
		for i := column; i < len(r.values); i += len(arrays) {
			if i > column {
				array = append(array, ',')
			}
			array = appendElement(array, r.values[i])
		}
		arrays[column] = append(array, '}')
	}
	return arrays
}

func appendElement(array []byte, value string) []byte {
	if value == "" {
		return append(array, "NULL"...)
	}
	array = append(array, '"')
	for _, c := range []byte(value) {
		if c == '"' || c == '\\' {
			array = append(array, '\\')
		}
		array = append(array, c)
	}
	return append(array, '"')
}
