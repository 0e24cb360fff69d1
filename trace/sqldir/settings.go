package sqldir

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/store"
)

// databaseSettings holds the run-time parameters of a tracer's database, by name.
type databaseSettings struct {
	initial map[string]string // before schema.sql
	changed map[string]string // by ALTER DATABASE or ALTER ROLE in schema.sql
}

// applyChangedSettings sets in the session of conn each database setting that differs from initial. Postgres itself
// applies them only to later sessions, but load.sql and query.sql run in the same session as schema.sql.
func applyChangedSettings(ctx context.Context, conn *pgx.Conn, initial map[string]string) (databaseSettings, error) {
	changed, err := pg.ReadDatabaseSettings(ctx, conn)
	if err != nil {
		return databaseSettings{}, err
	}
	maps.DeleteFunc(changed, func(name, value string) bool {
		initialValue, found := initial[name]
		return found && value == initialValue
	})
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if _, err := conn.Exec(ctx, "SELECT pg_catalog.set_config($1, $2, false)", name, changed[name]); err != nil {
			return databaseSettings{}, wrapDatabaseError(err)
		}
	}
	return databaseSettings{initial, changed}, nil
}

// writeSettings writes a psql command that applies settings until the end of the transaction, and prints nothing.
func writeSettings(sql *strings.Builder, settings map[string]string) {
	var tuples []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		tuples = append(tuples, "("+store.QuoteLiteral(name)+", "+store.QuoteLiteral(settings[name])+")")
	}
	if len(tuples) > 0 {
		fmt.Fprintf(sql, "SELECT count(set_config(name, value, true)) FROM (VALUES\n    %s\n) setting (name, value) \\gset\n", strings.Join(tuples, ",\n    "))
	}
}

var (
	setCommandPattern      = regexp.MustCompile(`(?i)^(?:re)?set\b`)
	localSetCommandPattern = regexp.MustCompile(`(?i)^set\s+(?:local|constraints|transaction)\b`)
)

// mayChangeSessionSettings reports whether load.sql or query.sql has a SET, or may call set_config, directly or through
// an object that schema.sql creates. rewind.sql detects a SET in a function body, except of a custom parameter.
func (f *Directory) mayChangeSessionSettings() bool {
	callsSetConfig := func(s *statement) bool { return strings.Contains(strings.ToLower(s.sql()), "set_config") }
	for _, s := range slices.Concat(f.Load.splitStatements(), f.Query.splitStatements()) {
		if callsSetConfig(s) || setCommandPattern.MatchString(s.sql()) && !localSetCommandPattern.MatchString(s.sql()) {
			return true
		}
	}
	return slices.ContainsFunc(f.Schema.splitStatements(), func(s *statement) bool { return s.isCreate() && callsSetConfig(s) })
}
