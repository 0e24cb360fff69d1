package sqldir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/pg"
)

// CollectorFiles holds the SQL of a collector, which stores its rows by itself. A file that is absent has no Path.
type CollectorFiles struct{ Schema, Query, Marker File }

// ReadCollectorFiles loads and validates whichever of schema.sql, query.sql and marker.sql are in dir.
func ReadCollectorFiles(dir string) (files CollectorFiles, err error) {
	for i, file := range []*File{&files.Schema, &files.Query, &files.Marker} {
		*file, err = ReadFile(filepath.Join(dir, []string{"schema.sql", "query.sql", "marker.sql"}[i]))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return files, err
		}
	}
	if files.Query.Path != "" && len(files.Query.splitStatements()) == 0 {
		return files, fmt.Errorf("%s has no statement", files.Query.Path)
	}
	if files.Marker.Path != "" && len(files.Marker.splitStatements()) != 1 {
		return files, fmt.Errorf("%s must have exactly one statement", files.Marker.Path)
	}
	return files, nil
}

// Reader runs CollectorFiles on a database that a collector writes to. An error in the user's SQL is bad input, except
// in Query.
type Reader struct {
	files   Directory
	marker  []*statement
	dsn     string
	timeout time.Duration
	session *session // nil after a failure
}

var collectorInventory = &table{"inventory", []string{"switch text", "address inet", "snmp_port int", "gnmi_port int"}}

// OpenReader runs schema.sql in the database dsn, and prepares query.sql. timeout applies to each statement.
func OpenReader(ctx context.Context, files CollectorFiles, dsn string, timeout time.Duration) (*Reader, error) {
	r := &Reader{files: Directory{Schema: files.Schema, Query: files.Query}, marker: files.Marker.splitStatements(), dsn: dsn, timeout: timeout}
	if err := r.openSession(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) openSession(ctx context.Context) (err error) {
	r.session, err = newSession(ctx, r.dsn, &r.files, &inputTables{inventory: collectorInventory}, r.timeout)
	return markBadInput(err)
}

// Close closes the connection.
func (r *Reader) Close() {
	if r.session != nil {
		r.session.close()
		r.session = nil
	}
}

// TerminateOtherSessions terminates this role's other sessions in the database, such as those of a killed collector.
func (r *Reader) TerminateOtherSessions(ctx context.Context) error {
	return wrapDatabaseError(r.session.exec(ctx, `SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity
		WHERE usename = session_user AND datname = current_database() AND pid <> pg_backend_pid()`))
}

// Restore returns db, the reader's database, to its state after schema.sql.
func (r *Reader) Restore(ctx context.Context, db *pg.Scratch) error {
	if r.session != nil && r.session.rewind(ctx) {
		return nil
	}
	r.Close()
	if err := db.Recreate(ctx); err != nil {
		return err
	}
	return r.openSession(ctx)
}

// SetInventory replaces the rows of the table inventory.
func (r *Reader) SetInventory(ctx context.Context, endpoints []fleet.Endpoint) error {
	input := rows{table: collectorInventory}
	for _, e := range endpoints {
		input.values = append(input.values, e.Name, e.Address.String(), strconv.Itoa(int(e.SNMPPort)), strconv.Itoa(int(e.GNMIPort)))
	}
	_, err := r.session.conn.ExecPrepared(ctx, r.session.replaceRows[collectorInventory].Name, input.formatArrays(), nil, nil).Close()
	return wrapDatabaseError(err)
}

// Query answers q with query.sql. An error in query.sql is an answer with a fault, after which only Restore may be called.
func (r *Reader) Query(ctx context.Context, q *events.Question) (events.Answer, error) {
	answers, err := r.session.sendCalls(ctx, []trace.Call{{Op: trace.Query, Question: q}})
	if isSQLError(err) {
		r.Close()
		return trace.NewFaultAnswer(err), nil
	}
	if err != nil {
		return events.Answer{}, err
	}
	return answers[0], nil
}

// The SQLSTATE codes of a reference to something that a collector may not have created yet.
const (
	undefinedTable  = "42P01"
	undefinedColumn = "42703"
)

// HasMarker reports whether marker.sql finds marker for switchName. missingObject describes an undefined table or
// column, if that is why it does not.
func (r *Reader) HasMarker(ctx context.Context, switchName string, marker int64) (found bool, missingObject string, err error) {
	statement := r.marker[0]
	parameters := [][]byte{[]byte(switchName), strconv.AppendInt(nil, marker, 10)}
	result := r.session.conn.ExecParams(ctx, statement.sql(), parameters, []uint32{pgtype.TextOID, pgtype.Int8OID}, nil, nil).Read()
	if serverErr, ok := errors.AsType[*pgconn.PgError](result.Err); ok && (serverErr.Code == undefinedTable || serverErr.Code == undefinedColumn) {
		return false, statement.wrapError(serverErr).Error(), nil
	}
	if result.Err != nil {
		return false, "", markBadInput(statement.wrapError(result.Err))
	}
	if len(result.Rows) == 0 {
		return false, "", nil
	}
	if len(result.FieldDescriptions) == 0 || result.FieldDescriptions[0].DataTypeOID != pgtype.BoolOID {
		return false, "", events.WrapBadInput(fmt.Errorf("%s: the first column must be a boolean", statement.formatPosition(0)))
	}
	return string(result.Rows[0][0]) == "t", "", nil
}
