package sqldir

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/falsepath/falsepath/trace/pg"
)

//go:embed rewind.sql
var rewindSQL string

// session is a connection to a database that has the tracer's schema, with the tracer's statements prepared.
type session struct {
	conn                *pgconn.PgConn
	settings            databaseSettings
	tables              *inputTables
	begin, commit       prepared
	replaceRows         map[*table]prepared
	load, query         []prepared
	answerColumnIndexes []int // the index of each of answerColumns in the last query statement's result

	reportCount  int // the number of reports ingested in this history
	deadRowCount int // the number of dead rows in the input tables
}

type prepared struct {
	*pgconn.StatementDescription
	source *statement // nil for falsepath's own statements
}

var (
	answerColumns = []string{"termination", "switch", "in_port", "out_port"}
	parameterOIDs = []uint32{pgtype.TimestamptzOID, pgtype.TimestamptzOID, pgtype.MacaddrOID, pgtype.MacaddrOID, pgtype.Int4OID}
)

func newSession(ctx context.Context, dsn string, f *Directory, tables *inputTables, timeout time.Duration) (*session, error) {
	conn, err := pg.OpenSession(ctx, dsn)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn.PgConn(), tables: tables, replaceRows: map[*table]prepared{}}
	err = s.createSchema(ctx, conn, f, timeout)
	if err == nil {
		err = s.prepareAll(ctx, f)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) close() { _ = s.conn.Close(context.Background()) }

func (s *session) exec(ctx context.Context, sql string) error { return s.conn.Exec(ctx, sql).Close() }

// minSchemaTimeout is the lower bound on the timeout of a schema.sql statement, whatever the request timeout.
const minSchemaTimeout = time.Minute

func (s *session) createSchema(ctx context.Context, conn *pgx.Conn, f *Directory, timeout time.Duration) error {
	formatTimeoutSQL := func(d time.Duration) string {
		return fmt.Sprintf("SET statement_timeout = %d;", min(d.Milliseconds(), 1<<31-1))
	}
	settings := "SET jit = off; SET synchronous_commit = off;"
	if err := s.exec(ctx, settings+formatTimeoutSQL(max(timeout, minSchemaTimeout))); err != nil {
		return wrapDatabaseError(err)
	}
	initial, err := pg.ReadDatabaseSettings(ctx, conn)
	if err != nil {
		return err
	}
	for _, statement := range f.Schema.splitStatements() {
		if err := s.exec(ctx, statement.sql()); err != nil {
			return statement.wrapError(err)
		}
	}
	if s.settings, err = applyChangedSettings(ctx, conn, initial); err != nil {
		return err
	}
	var create strings.Builder
	for _, t := range s.tables.listTables() {
		create.WriteString(t.createSQL())
	}
	return wrapDatabaseError(s.exec(ctx, create.String()+rewindSQL+formatTimeoutSQL(timeout)))
}

// prepareAll prepares every statement, which detects most errors before a history is played. It uses a transaction,
// which it rolls back.
func (s *session) prepareAll(ctx context.Context, f *Directory) (err error) {
	prepareInternal := func(name, sql string) (p prepared) {
		if err == nil {
			p.StatementDescription, err = s.conn.Prepare(ctx, name, sql, nil)
		}
		return p
	}
	s.begin = prepareInternal("begin", "BEGIN")
	s.commit = prepareInternal("commit", "COMMIT")
	for _, t := range s.tables.listTables() {
		s.replaceRows[t] = prepareInternal("replaceRows "+t.name, t.replaceSQL())
	}
	if err == nil {
		err = s.exec(ctx, "BEGIN")
	}
	if err != nil {
		return wrapDatabaseError(err)
	}
	if s.load, err = s.prepareFile(ctx, &f.Load, "load", nil); err != nil {
		return err
	}
	if s.query, err = s.prepareFile(ctx, &f.Query, "query", parameterOIDs); err != nil {
		return err
	}
	if err := s.exec(ctx, "ROLLBACK"); err != nil {
		return wrapDatabaseError(err)
	}
	if len(s.query) == 0 { // a collector may answer with a command
		return nil
	}
	return s.findColumns(s.query[len(s.query)-1])
}

// prepareFile prepares the statements of file. It also executes each CREATE, because later statements may refer to the
// created object.
func (s *session) prepareFile(ctx context.Context, file *File, name string, oids []uint32) (list []prepared, _ error) {
	for i, statement := range file.splitStatements() {
		description, err := s.conn.Prepare(ctx, fmt.Sprint(name, i), statement.sql(), oids)
		if err != nil {
			return nil, statement.wrapError(err)
		}
		if len(description.ParamOIDs) > len(oids) {
			return nil, sqlError{fmt.Errorf("%s: only query.sql has parameters, which are $1 to $5", statement.formatPosition(0))}
		}
		if statement.isCreate() {
			if _, err := s.conn.ExecPrepared(ctx, description.Name, make([][]byte, len(oids)), nil, nil).Close(); err != nil {
				return nil, statement.wrapError(err)
			}
		}
		list = append(list, prepared{description, statement})
	}
	return list, nil
}

func (s *session) findColumns(query prepared) error {
	for _, name := range answerColumns {
		index := slices.IndexFunc(query.Fields, func(f pgconn.FieldDescription) bool { return f.Name == name })
		s.answerColumnIndexes = append(s.answerColumnIndexes, index)
		if index < 0 {
			return sqlError{fmt.Errorf("%s: the result has no column %s: give a row for each hop, with the columns %s",
				query.source.formatPosition(0), name, strings.Join(answerColumns, ", "))}
		}
	}
	return nil
}

// rewind restores the database to its state after schema.sql, and reports whether it succeeded.
func (s *session) rewind(ctx context.Context) bool {
	s.deadRowCount = 0
	results, err := s.conn.Exec(ctx, "SELECT pg_temp.falsepath_rewind()").ReadAll()
	return err == nil && string(results[0].Rows[0][0]) == "t"
}
