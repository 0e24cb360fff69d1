package pg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Setting is a run-time parameter of Postgres. Name is spelled as in pg_settings.
type Setting struct{ Name, Value string }

// standardSettings are the parameters that change the result of a statement, with the values that a tracer gets on
// every server unless its own database sets them.
var standardSettings = []Setting{
	{"search_path", `"$user", public`},
	{"TimeZone", "UTC"},
	{"timezone_abbreviations", "Default"},
	{"DateStyle", "ISO, MDY"},
	{"IntervalStyle", "postgres"},
	{"extra_float_digits", "1"},
	{"bytea_output", "hex"},
	{"lc_monetary", "C"},
	{"lc_numeric", "C"},
	{"lc_time", "C"},
	{"default_text_search_config", "pg_catalog.english"},
	{"standard_conforming_strings", "on"},
	{"array_nulls", "on"},
	{"transform_null_equals", "off"},
	{"quote_all_identifiers", "off"},
	{"check_function_bodies", "on"},
	{"row_security", "on"},
}

// requiredSettings keep the server from rejecting or interrupting statements, which would count as faults of the tracer.
// In falsepath's own sessions they override even the database's settings.
var requiredSettings = []Setting{
	{"client_encoding", "UTF8"},
	{"default_transaction_read_only", "off"},
	{"default_transaction_isolation", "read committed"},
	{"exit_on_error", "off"},
	{"statement_timeout", "0"},
	{"lock_timeout", "0"},
	{"transaction_timeout", "0"},
	{"idle_session_timeout", "0"},
	{"idle_in_transaction_session_timeout", "0"},
	{"lc_messages", "C"}, // a crash's signature contains the server's message
}

var defaultSettings = slices.Concat(standardSettings, requiredSettings)

// supportedSettingsSQL filters the names $1 and values $2 to those that this server has and this role may set.
const supportedSettingsSQL = `SELECT name, value, source FROM unnest($1::text[], $2::text[]) candidate (name, value)
	JOIN pg_catalog.pg_settings USING (name) WHERE context = 'user' OR current_setting('is_superuser')::boolean`

// standardizeSessionSQL keeps what the database sets, and a search_path from the DSN, unless the name is in $3.
const standardizeSessionSQL = `SELECT set_config(name, value, false) FROM (` + supportedSettingsSQL + `) supported
	WHERE name = ANY ($3) OR source NOT IN ('database', 'database user') AND (name, source) <> ('search_path', 'client')`

func splitSettings(settings []Setting) (names, values []string) {
	for _, setting := range settings {
		names = append(names, setting.Name)
		values = append(values, setting.Value)
	}
	return names, values
}

func standardizeSession(ctx context.Context, conn *pgx.Conn) error {
	// The role's timeout must not apply to the slower statement that follows.
	if _, err := conn.Exec(ctx, "SET statement_timeout = 0"); err != nil {
		return wrapDatabaseError(err)
	}
	names, values := splitSettings(defaultSettings)
	requiredNames, _ := splitSettings(requiredSettings)
	_, err := conn.Exec(ctx, standardizeSessionSQL, names, values, requiredNames)
	return wrapDatabaseError(err)
}

// storedSetting is one value set by ALTER DATABASE, or by ALTER ROLE if Role is not empty.
type storedSetting struct {
	Role string
	Setting
}

// storedSettingsSQL lists the settings of the database $1, or for an empty name those that roles have in all databases.
const storedSettingsSQL = `SELECT coalesce(rolname, ''), split_part(entry, '=', 1), substr(entry, strpos(entry, '=') + 1)
	FROM pg_catalog.pg_db_role_setting CROSS JOIN unnest(setconfig) entry
	LEFT JOIN pg_catalog.pg_database d ON d.oid = setdatabase LEFT JOIN pg_catalog.pg_roles r ON r.oid = setrole
	WHERE coalesce(datname, '') = $1 ORDER BY setrole`

func readStoredSettings(ctx context.Context, conn *pgx.Conn, database string) ([]storedSetting, error) {
	rows, _ := conn.Query(ctx, storedSettingsSQL, database) // CollectRows returns the query's error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[storedSetting])
}

// ReadDatabaseSettings returns, by name, the values that ALTER DATABASE and ALTER ROLE ... IN DATABASE give to a
// session like conn when it starts. It omits the parameters that falsepath's sessions override.
func ReadDatabaseSettings(ctx context.Context, conn *pgx.Conn) (map[string]string, error) {
	config := conn.Config()
	stored, err := readStoredSettings(ctx, conn, config.Database)
	if err != nil {
		return nil, wrapDatabaseError(err)
	}
	values := map[string]string{}
	for _, setting := range stored { // the role's values follow the database's, and replace them
		if setting.Role == "" || setting.Role == config.User {
			values[setting.Name] = setting.Value
		}
	}
	for _, setting := range requiredSettings {
		delete(values, setting.Name)
	}
	return values, nil
}

// initializeSettings stores in database the settings of template, which CREATE DATABASE does not copy, or
// defaultSettings if template is empty. Stored settings also reach the connections that a user's program opens.
func initializeSettings(ctx context.Context, conn *pgx.Conn, database, template string) error {
	settings, err := readInitialSettings(ctx, conn, template)
	if err != nil {
		return err
	}
	roleDefaults, err := readStoredSettings(ctx, conn, "")
	if err != nil {
		return err
	}
	var sql strings.Builder
	for _, setting := range maskRoleDefaults(settings, roleDefaults, conn.Config().User) {
		sql.WriteString(setting.formatSQL(database))
	}
	_, err = conn.Exec(ctx, sql.String())
	return err
}

func readInitialSettings(ctx context.Context, conn *pgx.Conn, template string) ([]storedSetting, error) {
	if template != "" {
		return readStoredSettings(ctx, conn, template)
	}
	names, values := splitSettings(defaultSettings)
	rows, _ := conn.Query(ctx, "SELECT '', name, value FROM ("+supportedSettingsSQL+") supported", names, values)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[storedSetting])
}

// maskRoleDefaults extends a database's settings so that they prevail over the roleDefaults of role. Postgres ranks a
// role's default above the database's value, and a value for the role in that database above both.
func maskRoleDefaults(settings, roleDefaults []storedSetting, role string) []storedSetting {
	containsName := func(list []storedSetting, name string) bool {
		return slices.ContainsFunc(list, func(s storedSetting) bool { return s.Role == role && s.Name == name })
	}
	// The template's own masks would hide the values that its migrations gave to the database.
	settings = slices.DeleteFunc(settings, func(s storedSetting) bool {
		return s.Role == role && containsName(roleDefaults, s.Name) && slices.Contains(defaultSettings, s.Setting)
	})
	for _, setting := range settings {
		if setting.Role == "" && containsName(roleDefaults, setting.Name) && !containsName(settings, setting.Name) {
			settings = append(settings, storedSetting{role, setting.Setting})
		}
	}
	return settings
}

// listSettings hold a list of quoted names, which SET would read as a single name if it were given as a literal.
var listSettings = []string{"search_path", "temp_tablespaces", "local_preload_libraries", "session_preload_libraries"}

// formatSQL returns the statements that store s in database. They must run in one transaction.
func (s storedSetting) formatSQL(database string) string {
	alter := "ALTER DATABASE " + database
	if s.Role != "" {
		alter = "ALTER ROLE " + pgx.Identifier{s.Role}.Sanitize() + " IN DATABASE " + database
	}
	value := "E'" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(s.Value) + "'"
	if slices.Contains(listSettings, s.Name) {
		return fmt.Sprintf("SELECT pg_catalog.set_config('%s', %s, true); %s SET %[1]s FROM CURRENT;", s.Name, value, alter)
	}
	return fmt.Sprintf("%s SET %s = %s;", alter, pgx.Identifier{s.Name}.Sanitize(), value)
}
