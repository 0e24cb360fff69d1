package pgtest

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/trace/pg"
)

// RunPSQL runs a script with psql, and returns the rows that it prints.
func RunPSQL(t testing.TB, dsn, sql string) string {
	t.Helper()
	psql := exec.CommandContext(t.Context(), "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", dsn)
	psql.Env = pg.BuildEnvironment(dsn)
	psql.Stdin = strings.NewReader(sql)
	out, err := psql.CombinedOutput()
	if err != nil {
		t.Fatalf("psql: %v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}
