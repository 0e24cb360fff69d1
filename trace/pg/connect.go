// Package pg provides Postgres to tracers: a private temporary cluster or the user's server, and scratch databases in it.
package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/falsepath/falsepath/events"
)

// ErrPooled reports a DSN that leads to a connection pooler.
var ErrPooled = events.WrapBadInput(errors.New("the DSN names a connection pooler, such as PgBouncer, where a tracer's " +
	"session state would reach other clients; nothing was changed: use the host and port of the Postgres server itself"))

// Connect opens a connection and runs no statement on it. Its errors are one line long and never contain the password.
func Connect(ctx context.Context, dsn string) (*pgx.Conn, error) {
	config, err := ParseConfig(dsn)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		lines := strings.Split(err.Error(), "\n")
		for i := range lines {
			lines[i] = strings.TrimSpace(lines[i])
		}
		return nil, fmt.Errorf("cannot reach the database: %s", strings.Join(slices.Compact(lines), " "))
	}
	return conn, nil
}

// OpenSession is [Connect] for a caller that changes session state. It rejects a pooler, a standby and an unsupported
// version before it changes anything, and then replaces the server's and the role's defaults by defaultSettings.
func OpenSession(ctx context.Context, dsn string) (*pgx.Conn, error) {
	conn, err := Connect(ctx, dsn)
	if err != nil {
		return nil, err
	}
	err = checkServer(ctx, conn)
	if err == nil {
		err = standardizeSession(ctx, conn)
	}
	if err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

func checkServer(ctx context.Context, conn *pgx.Conn) error {
	pooled, err := IsPooled(ctx, conn.PgConn())
	if err != nil {
		return wrapDatabaseError(err)
	}
	if pooled {
		return ErrPooled
	}
	if version := conn.PgConn().ParameterStatus("server_version"); isOutdated(version) {
		return events.WrapBadInput(fmt.Errorf("the server runs PostgreSQL %s, but version %d or later is required", version, minMajorVersion))
	}
	if conn.PgConn().ParameterStatus("in_hot_standby") == "on" {
		return events.WrapBadInput(errors.New("the server is a read-only standby, which cannot create tables: use the primary"))
	}
	return nil
}

// CheckDatabase returns an error unless a tracer can keep its rows in the database that dsn names, which must store
// any UTF-8 text. Scratch databases need no such check.
func CheckDatabase(ctx context.Context, dsn string) error {
	conn, err := OpenSession(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	encoding := conn.PgConn().ParameterStatus("server_encoding")
	if encoding == "UTF8" || encoding == "SQL_ASCII" { // SQL_ASCII stores bytes without conversion
		return nil
	}
	return events.WrapBadInput(fmt.Errorf("the database has the encoding %s, but UTF8 is required: "+
		"use one created by `createdb -T template0 -E UTF8 --locale C`", encoding))
}

func wrapDatabaseError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the database failed: %w", err)
}
