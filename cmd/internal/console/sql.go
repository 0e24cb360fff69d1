package console

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/persist"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/pg"
)

// rowSnapshot is a copy of the tracer's rows at one position, in a scratch database. Changes to it do not affect the
// tracer.
type rowSnapshot struct {
	database  *pg.Scratch
	conn      *pgx.Conn
	lastEvent events.Event // the last event that the rows reflect
}

// maxPrintedRows is how many rows of a statement's result are printed.
const maxPrintedRows = 1000

const listTablesSQL = `SELECT table_name AS "table", string_agg(column_name, ', ' ORDER BY ordinal_position) AS columns
	FROM information_schema.columns WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
	GROUP BY table_schema, table_name ORDER BY table_schema, table_name`

func (c *Console) runSQL(ctx context.Context, args []string) error {
	if err := c.updateSnapshot(ctx); err != nil {
		return err
	}
	results := c.snapshot.conn.PgConn().Exec(ctx, cmp.Or(args[0], listTablesSQL))
	for results.NextResult() {
		c.printResult(results.ResultReader())
	}
	err := results.Close()
	if _, isSQLError := errors.AsType[*pgconn.PgError](err); isSQLError {
		return events.WrapBadInput(err)
	}
	return err
}

// updateSnapshot creates the snapshot of the current position, unless it exists.
func (c *Console) updateSnapshot(ctx context.Context) error {
	var last events.Event
	if c.position > 0 {
		last = c.entries[c.position-1].Event
	}
	if c.snapshot != nil && c.snapshot.lastEvent == last && !c.snapshot.conn.IsClosed() {
		return nil
	}
	c.dropSnapshot()
	return c.tracer.withDetachedPlayer(func(player trace.Player) error {
		database, err := persist.LoadIntoScratch(ctx, c.Tracer, player, c.getPrefixTrace())
		if err != nil {
			return err
		}
		conn, err := pg.Connect(ctx, database.DSN)
		if err != nil {
			_ = database.Close() // the connection error is the one to report
			return err
		}
		c.snapshot = &rowSnapshot{database, conn, last}
		return nil
	})
}

func (c *Console) dropSnapshot() {
	if c.snapshot != nil {
		// These fail only if the server is unreachable, and then nothing can be cleaned up.
		_ = c.snapshot.conn.Close(context.Background())
		_ = c.snapshot.database.Close()
		c.snapshot = nil
	}
}

func (c *Console) printResult(result *pgconn.ResultReader) {
	var columnNames []string
	for _, field := range result.FieldDescriptions() {
		columnNames = append(columnNames, formatCell([]byte(field.Name)))
	}
	table := [][]string{columnNames}
	n := 0
	for ; result.NextRow(); n++ {
		if n >= maxPrintedRows {
			continue
		}
		var row []string
		for _, value := range result.Values() {
			row = append(row, formatCell(value))
		}
		table = append(table, row)
	}
	switch tag, err := result.Close(); {
	case err != nil: // runSQL gets the same error from the result set
	case columnNames == nil:
		c.printLine("%s", tag)
	default:
		c.printTable(table)
		c.printLine("(%s%s)", formatCount(n, "row"), textIf(n > maxPrintedRows, ", of which these are the first"))
	}
}

var whitespaceEscaper = strings.NewReplacer("\n", `\n`, "\t", `\t`)

func formatCell(value []byte) string {
	if value == nil {
		return "NULL"
	}
	return whitespaceEscaper.Replace(events.SanitizeText(string(value)))
}
