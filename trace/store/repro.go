package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/falsepath/falsepath/trace"
)

var _ trace.Reproducer = (*player)(nil)

const reproHeader = `-- The rows of the %s tracer, and its answer to one question. Run it with: psql -X -f repro.sql
-- It uses temporary tables and rolls back, so it leaves nothing in the database.
\set ON_ERROR_STOP on
\set QUIET on
BEGIN READ WRITE;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL jit = off;

`

const reproFooter = `
SELECT hop, switch, in_port, out_port FROM walk ORDER BY hop;

SELECT coalesce(max(termination), 'no_source') AS termination,
    coalesce(to_json(array_agg(switch ORDER BY hop)), '[]') AS path
FROM walk;

ROLLBACK;
`

// ReproSQL returns a psql script that answers the last question of script. It prints the hops, and then one row with the
// termination and the switches as a JSON array.
func (p *player) ReproSQL(script trace.Script) (string, error) {
	script, err := keepLastQuestion(script)
	if err != nil {
		return "", err
	}
	inserts, err := p.formatInserts(context.Background(), script)
	if err != nil {
		return "", fmt.Errorf("the database failed to list %s's rows: %w", p.Name, err)
	}
	return fmt.Sprintf(reproHeader, p.Name) + Schema + inserts + "\nCREATE TEMPORARY " + p.formatWalkView() + reproFooter, nil
}

// keepLastQuestion truncates script after its last question, and removes the earlier questions.
func keepLastQuestion(script trace.Script) (trace.Script, error) {
	isQuestion := func(step trace.Step) bool { return step.Question != nil }
	for i, step := range slices.Backward(script.Steps) {
		if isQuestion(step) {
			script.Steps = append(slices.DeleteFunc(slices.Clone(script.Steps[:i]), isQuestion), step)
			return script, nil
		}
	}
	return script, errors.New("there is no query to reproduce")
}

// formatInserts loads script and reads its rows back as INSERT statements, so they are exactly the rows that the walk
// reads in a replay.
func (p *player) formatInserts(ctx context.Context, script trace.Script) (string, error) {
	var sql strings.Builder
	err := pgx.BeginFunc(ctx, p.conn, func(tx pgx.Tx) error {
		if err := p.load(ctx, p.conn, script); err != nil {
			return err
		}
		for _, table := range tableNames {
			if err := writeInsert(ctx, tx, &sql, table); err != nil {
				return err
			}
		}
		return nil
	})
	return sql.String(), err
}

// trailingColumns are listed last in an INSERT, so that each row starts with the columns that identify it.
var trailingColumns = []string{"polled", "valid_from", "valid_to", "known_from", "known_to", "history"}

// writeInsert writes an INSERT of the rows of table, in sorted order, to sql. It writes nothing if table is empty.
func writeInsert(ctx context.Context, tx pgx.Tx, sql *strings.Builder, table string) error {
	rows, err := tx.Query(ctx, "TABLE "+table, pgx.QueryExecModeSimpleProtocol) // this mode returns every value as text
	if err != nil {
		return err
	}
	fields := slices.Clone(rows.FieldDescriptions())
	columnOrder := make([]int, len(fields))
	for i := range columnOrder {
		columnOrder[i] = i
	}
	slices.SortStableFunc(columnOrder, func(a, b int) int {
		return slices.Index(trailingColumns, fields[a].Name) - slices.Index(trailingColumns, fields[b].Name)
	})
	formatTuple := func(formatColumn func(column int) string) string {
		items := make([]string, len(columnOrder))
		for i, column := range columnOrder {
			items[i] = formatColumn(column)
		}
		return "(" + strings.Join(items, ", ") + ")"
	}
	tuples, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		return formatTuple(func(column int) string {
			return formatValue(fields[column].DataTypeOID, row.RawValues()[column])
		}), nil
	})
	if err != nil || len(tuples) == 0 {
		return err
	}
	slices.Sort(tuples)
	columnNames := formatTuple(func(column int) string { return fields[column].Name })
	fmt.Fprintf(sql, "\nINSERT INTO %s %s VALUES\n    %s;\n", table, columnNames, strings.Join(tuples, ",\n    "))
	return nil
}

// formatValue converts rawValue, in Postgres's text format for typeOID, to a SQL constant. A nil rawValue is NULL.
func formatValue(typeOID uint32, rawValue []byte) string {
	if rawValue == nil {
		return "NULL"
	}
	value := string(rawValue)
	switch typeOID {
	case pgtype.Int4OID, pgtype.Int8OID:
		return value
	case pgtype.BoolOID:
		return strconv.FormatBool(value == "t")
	}
	return QuoteLiteral(value)
}

// QuoteLiteral quotes value as a SQL string literal. Backslashes and non-printable characters are escaped, so the literal
// stays on one line and does not depend on standard_conforming_strings.
func QuoteLiteral(value string) string {
	var prefix string
	var escaped strings.Builder
	for _, r := range strings.ReplaceAll(value, "'", "''") {
		if r == '\\' || !unicode.IsPrint(r) {
			prefix = "E"
			fmt.Fprintf(&escaped, `\U%08X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return prefix + "'" + escaped.String() + "'"
}
