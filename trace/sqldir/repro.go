package sqldir

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/store"
)

var _ trace.Reproducer = (*player)(nil)

const reproHeader = `-- A tracer's schema, the reports that it was given, and its answer to one question.
-- Run it in an empty database%s with: psql -X -f repro.sql
-- It rolls back, so it leaves nothing there.
\set ON_ERROR_STOP on
\set QUIET on
BEGIN READ WRITE;
SET LOCAL statement_timeout = 0;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL jit = off;
SELECT min(letter) <> 'B' AS other_collation FROM unnest('{a,B}'::text[]) letter \gset
\if :other_collation
\warn 'The tracer ran with the C collation. For the same order of text, use: createdb -T template0 -E UTF8 --locale C'
\endif
`

// ReproSQL returns a psql script that loads the reports of script and prints the rows of query.sql for its last query.
func (p *player) ReproSQL(script trace.Script) (string, error) {
	for len(script.Steps) > 0 && script.Steps[len(script.Steps)-1].Question == nil {
		script.Steps = script.Steps[:len(script.Steps)-1]
	}
	if len(script.Steps) == 0 {
		return "", errors.New("there is no query to reproduce")
	}
	var sql strings.Builder
	prerequisite := ""
	if p.Setup != "" {
		prerequisite = ", after your migrations,"
	}
	fmt.Fprintf(&sql, reproHeader, prerequisite)
	writeSettings(&sql, p.settings.initial)
	writeStatements(&sql, "schema.sql", p.Schema.splitStatements())
	writeSettings(&sql, p.settings.changed)
	tables := newInputTables(p.Limits)
	for _, t := range tables.listTables() {
		sql.WriteString(t.createSQL())
	}
	seq := 0
	load := p.Load.splitStatements()
	for _, call := range script.IngestCalls() {
		for _, input := range tables.buildRows(call, &seq) {
			input.writeInsert(&sql)
		}
		if call.Op == trace.Ingest {
			writeStatements(&sql, "load.sql", load)
		}
	}
	writeQuery(&sql, p.Query.splitStatements(), script.Steps[len(script.Steps)-1].Question)
	return sql.String() + "\nROLLBACK;\n", nil
}

func writeStatements(sql *strings.Builder, title string, statements []*statement) {
	fmt.Fprintf(sql, "\n-- %s\n", title)
	for _, s := range statements {
		sql.WriteString(s.sql() + ";\n\n")
	}
}

func (r rows) writeInsert(sql *strings.Builder) {
	var tuples []string
	for row := range slices.Chunk(r.values, len(r.columns)) {
		tuples = append(tuples, formatTuple(row))
	}
	fmt.Fprintf(sql, "\nDELETE FROM pg_temp.%s;\n", r.name)
	if len(tuples) > 0 {
		fmt.Fprintf(sql, "INSERT INTO pg_temp.%s VALUES\n    %s;\n", r.name, strings.Join(tuples, ",\n    "))
	}
}

func writeQuery(sql *strings.Builder, statements []*statement, q *events.Question) {
	sql.WriteString("\n-- query.sql\n")
	for i, s := range statements {
		if s.hasParameters {
			fmt.Fprintf(sql, "PREPARE query%d (%s) AS\n%s;\n\nEXECUTE query%[1]d %[4]s;\n", i+1, parameterTypes, s.sql(), formatTuple(formatParameters(q)))
		} else {
			sql.WriteString(s.sql() + ";\n")
		}
	}
}

func formatTuple(values []string) string {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = "NULL"
		if value != "" {
			literals[i] = store.QuoteLiteral(value)
		}
	}
	return "(" + strings.Join(literals, ", ") + ")"
}
