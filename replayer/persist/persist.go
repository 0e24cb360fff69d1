// Package persist commits a tracer's rows to permanent tables, so that users can inspect them with psql and EXPLAIN.
package persist

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg"
)

var errNoRows = events.WrapBadInput(errors.New("this tracer has no rows in Postgres to look at"))

// LoadIntoDatabase loads the reports of t through player into the empty database that dsn names.
func LoadIntoDatabase(ctx context.Context, dsn string, player trace.Player, t events.Trace) error {
	persister, ok := player.(trace.Persister)
	if !ok {
		return errNoRows
	}
	script, err := replayer.BuildScript(t, player.Info().Limits)
	if err != nil {
		return err
	}
	return persister.Persist(ctx, dsn, script)
}

// LoadIntoScratch is like [LoadIntoDatabase] for a scratch database on the server in spec.DSN. Closing the result drops the database.
func LoadIntoScratch(ctx context.Context, spec catalog.Spec, player trace.Player, t events.Trace) (*pg.Scratch, error) {
	if spec.NoDB {
		return nil, errNoRows
	}
	if err := pg.DropOrphanedDatabases(ctx, spec.DSN); err != nil { // Prepare skips this for a built-in tracer
		return nil, err
	}
	scratch, err := pg.NewScratch(ctx, spec.DSN, "")
	if err != nil {
		return nil, err
	}
	if err := LoadIntoDatabase(ctx, scratch.DSN, player, t); err != nil {
		_ = scratch.Close() // the load error takes precedence
		return nil, err
	}
	return scratch, nil
}

// firstUserObjectSQL describes the oldest table, view, sequence, function or type that belongs to neither Postgres nor an extension.
const firstUserObjectSQL = `SELECT pg_catalog.pg_describe_object(class, id, 0) FROM (
		SELECT tableoid, oid, relnamespace FROM pg_catalog.pg_class WHERE relkind NOT IN ('i', 'I', 'c')
		UNION ALL SELECT tableoid, oid, pronamespace FROM pg_catalog.pg_proc
		UNION ALL SELECT tableoid, oid, typnamespace FROM pg_catalog.pg_type WHERE typtype IN ('d', 'e')
	) object (class, id, namespace)
	JOIN pg_catalog.pg_namespace n ON n.oid = namespace
	WHERE nspname !~ '^(pg_|information_schema$)'
		AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE (classid, objid, deptype) = (class, id, 'e'))
	ORDER BY id LIMIT 1`

// CheckEmpty returns a bad-input error if the database that dsn names is unsuitable or contains a user-defined object.
func CheckEmpty(ctx context.Context, dsn string) error {
	if err := pg.CheckDatabase(ctx, dsn); err != nil {
		return err
	}
	conn, err := pg.OpenSession(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var object string
	if err := conn.QueryRow(ctx, firstUserObjectSQL).Scan(&object); errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return events.WrapBadInput(fmt.Errorf("the database is not empty (it has the %s), so nothing was written: make a new one with createdb", object))
}

var sslModePattern = regexp.MustCompile(`\bsslmode\s*=\s*'?(disable|allow|prefer|require|verify-ca|verify-full)\b`)

// FormatPublicDSN returns a printable URL with the server, role and database of dsn, and without its password.
func FormatPublicDSN(dsn string) (string, error) {
	config, err := pg.ParseConfig(dsn)
	if err != nil {
		return "", err
	}
	public := url.URL{Scheme: "postgres", User: url.User(config.User), Path: "/" + config.Database}
	settings := url.Values{}
	if port := strconv.Itoa(int(config.Port)); strings.HasPrefix(config.Host, "/") {
		settings.Set("host", config.Host)
		settings.Set("port", port)
	} else {
		public.Host = net.JoinHostPort(config.Host, port)
	}
	if mode := sslModePattern.FindStringSubmatch(dsn); mode != nil {
		settings.Set("sslmode", mode[1])
	}
	public.RawQuery = strings.NewReplacer("+", "%20", "%2F", "/").Replace(settings.Encode())
	return public.String(), nil
}
