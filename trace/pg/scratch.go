package pg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/falsepath/falsepath/events"
)

// Scratch is a temporary database on the server that a DSN names. Its owner holds a connection whose
// application_name is the database's name, so a database without such a connection is an orphan, which [DropOrphanedDatabases] drops.
type Scratch struct {
	Name      string
	DSN       string
	template  string // empty for an empty database
	ownerConn *pgx.Conn
}

const (
	scratchPrefix         = "falsepath_scratch_"
	statementTimeout      = 30 * time.Second // bounds the wait for an unresponsive server
	insufficientPrivilege = "42501"
)

// NewScratch creates a copy of the database template, with its settings and privileges. If template is empty, it
// creates an empty database whose encoding, collation and settings are the same on every server.
func NewScratch(ctx context.Context, dsn, template string) (s *Scratch, err error) {
	s = &Scratch{Name: scratchPrefix + strings.ToLower(rand.Text()[:20]), template: template}
	if s.DSN, err = replaceDatabase(dsn, s.Name); err != nil {
		return nil, err
	}
	if s.ownerConn, err = OpenSession(ctx, dsn); err != nil {
		return nil, err
	}
	err = s.exec(ctx, "SET application_name = "+s.Name)
	if err == nil {
		err = s.create(ctx)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Scratch) create(ctx context.Context) error {
	source := s.template
	if source == "" {
		source = "template0 ENCODING 'UTF8' LOCALE_PROVIDER libc LOCALE 'C'"
	}
	err := s.exec(ctx, "CREATE DATABASE "+s.Name+" TEMPLATE "+source)
	if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok && serverErr.Code == insufficientPrivilege {
		return events.WrapBadInput(fmt.Errorf("your tracer needs scratch databases, and the role %q may not create one: "+
			"give it CREATEDB, or use no DSN", s.ownerConn.Config().User))
	}
	if err != nil {
		return err
	}
	ctx, cancel := detachContext(ctx)
	defer cancel()
	if err := initializeSettings(ctx, s.ownerConn, s.Name, s.template); err != nil {
		return wrapDatabaseError(err)
	}
	return s.copyPrivileges(ctx)
}

// privilegesSQL generates the statements that give database $2 the privileges and the comment of database $1.
const privilegesSQL = `SELECT concat(
		CASE WHEN datacl IS NOT NULL THEN format('REVOKE ALL ON DATABASE %I FROM PUBLIC;', $2::text) END,
		(SELECT string_agg(format('GRANT %s ON DATABASE %I TO %s %s;', privilege_type, $2::text,
			CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
			CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), '') FROM aclexplode(datacl)),
		format('COMMENT ON DATABASE %I IS %L', $2::text, shobj_description(oid, 'pg_database')))
	FROM pg_catalog.pg_database WHERE datname = $1`

func (s *Scratch) copyPrivileges(ctx context.Context) error {
	if s.template == "" {
		return nil
	}
	var sql string
	if err := s.ownerConn.QueryRow(ctx, privilegesSQL, s.template, s.Name).Scan(&sql); err != nil {
		return wrapDatabaseError(err)
	}
	return s.exec(ctx, sql)
}

// detachContext ignores the cancellation of ctx, which would close the connection that must drop the database.
func detachContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), statementTimeout)
}

func (s *Scratch) exec(ctx context.Context, sql string) error {
	ctx, cancel := detachContext(ctx)
	defer cancel()
	_, err := s.ownerConn.Exec(ctx, sql)
	return wrapDatabaseError(err)
}

// CheckAlive returns an error if the server has stopped, or has restarted since the database was created.
func (s *Scratch) CheckAlive(ctx context.Context) error { return s.exec(ctx, ";") }

// CheckReachable is like [Scratch.CheckAlive], and also returns an error if the database accepts no new connection.
func (s *Scratch) CheckReachable(ctx context.Context) error {
	conn, err := Connect(ctx, s.DSN)
	if err != nil {
		return err
	}
	_ = conn.Close(ctx)
	return s.CheckAlive(ctx)
}

// TerminateSessions terminates this role's sessions in the database, such as those of a killed process.
func (s *Scratch) TerminateSessions(ctx context.Context) error {
	_, err := s.signalSessions(ctx)
	return err
}

// signalSessions is TerminateSessions, and returns the number of sessions that had not ended yet.
func (s *Scratch) signalSessions(ctx context.Context) (sessionCount int64, err error) {
	ctx, cancel := detachContext(ctx)
	defer cancel()
	tag, err := s.ownerConn.Exec(ctx, "SELECT pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity WHERE usename = session_user AND datname = '"+s.Name+"'")
	return tag.RowsAffected(), wrapDatabaseError(err)
}

// drop drops the database. It first waits briefly for its sessions to end, because DROP DATABASE sleeps for 100 ms if it
// finds one, even one that is already closing.
func (s *Scratch) drop(ctx context.Context) error {
	const pollInterval, maxPollCount = 2 * time.Millisecond, 25
	for range maxPollCount {
		if sessionCount, err := s.signalSessions(ctx); sessionCount == 0 || err != nil { // DROP DATABASE reports a lasting error
			break
		}
		time.Sleep(pollInterval)
	}
	return s.exec(ctx, formatDropSQL(s.Name))
}

// Recreate drops the database and creates it again under the same name. It does nothing if ctx is already canceled.
func (s *Scratch) Recreate(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.drop(ctx); err != nil {
		return err
	}
	return s.create(ctx)
}

// Close drops the database.
func (s *Scratch) Close() error {
	ctx := context.Background()
	dropErr := s.drop(ctx)
	return errors.Join(dropErr, s.ownerConn.Close(ctx))
}

func formatDropSQL(name string) string { return "DROP DATABASE IF EXISTS " + name + " WITH (FORCE)" }

const orphanedDatabasesSQL = `SELECT datname::text FROM pg_catalog.pg_database d
	WHERE datname ~ '^` + scratchPrefix + `[a-z2-7]{20}$' AND pg_get_userbyid(datdba) = current_user
	AND NOT EXISTS (SELECT FROM pg_catalog.pg_stat_activity a WHERE a.application_name = d.datname)`

// DropOrphanedDatabases drops this role's scratch databases whose owner processes were killed.
func DropOrphanedDatabases(ctx context.Context, dsn string) error {
	conn, err := OpenSession(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, orphanedDatabasesSQL) // CollectRows returns the query's error
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, name := range names {
		_, _ = conn.Exec(ctx, formatDropSQL(name)) // a later run retries a failed drop
	}
	return err
}
