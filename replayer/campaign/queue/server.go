package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/pg"
)

const minServerMajorVersion = 15

// The reasons for which [Open] refuses a database, before it has changed anything. Each is marked as bad input.
var (
	// ErrPooled is for a connection pooler. The queue uses LISTEN, prepared statements and session settings, which
	// would remain on a backend that other clients share.
	ErrPooled = errors.New("the connection goes through a pooler, such as PgBouncer: connect to Postgres directly")
	// ErrServerTooOld is for a server version that pgx and River do not support.
	ErrServerTooOld = fmt.Errorf("the queue needs PostgreSQL %d or later", minServerMajorVersion)
	// ErrReadOnly is for a standby, or a role or database whose transactions are read-only by default.
	ErrReadOnly = errors.New("the database is read-only: it is a standby, or default_transaction_read_only is on")
)

// checkServer returns an error if the server at dsn is unreachable or cannot hold the queue. It changes nothing, and
// its errors never contain the password.
func checkServer(ctx context.Context, dsn string) error {
	conn, err := pg.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	pooled, err := pg.IsPooled(ctx, conn.PgConn())
	if err != nil {
		return err
	}
	if pooled {
		return events.WrapBadInput(ErrPooled)
	}
	var majorVersion int
	var readOnly bool
	row := conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('transaction_read_only')::boolean`)
	if err := row.Scan(&majorVersion, &readOnly); err != nil {
		return fmt.Errorf("cannot read the server's settings: %w", err)
	}
	if majorVersion < minServerMajorVersion {
		return events.WrapBadInput(fmt.Errorf("%w, but the server is PostgreSQL %d", ErrServerTooOld, majorVersion))
	}
	if readOnly {
		return events.WrapBadInput(ErrReadOnly)
	}
	return nil
}

// newPool returns a connection pool for dsn, which must have passed checkServer.
func newPool(ctx context.Context, dsn string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(dsn)
	if err != nil {
		return nil, err
	}
	config.AfterConnect = configureSession
	return pgxpool.NewWithConfig(ctx, config)
}

// configureSession overrides, for conn only, the defaults of a role or database that would abort the queue's
// statements: a worker may wait long for the migration lock, a batch may be megabytes, and concurrent fetches conflict
// above READ COMMITTED.
func configureSession(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SET statement_timeout = 0;
		SET default_transaction_isolation = 'read committed';
		SELECT set_config(name, '0', false)
		FROM unnest('{lock_timeout, idle_in_transaction_session_timeout, idle_session_timeout, transaction_timeout}'::text[]) AS name
		WHERE current_setting(name, true) IS NOT NULL`) // transaction_timeout exists from PostgreSQL 17
	return err
}
