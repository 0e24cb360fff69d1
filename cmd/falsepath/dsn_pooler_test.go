//go:build tools

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func TestPoolerIsRejectedWithItsBackendUnchanged(t *testing.T) {
	pooler := pgtest.StartPooler(t, "postgres")
	const stateSQL = `SELECT pg_backend_pid(), pg_my_temp_schema(), (SELECT count(*) FROM pg_prepared_statements),
		(SELECT string_agg(name || setting, ' ') FROM pg_settings WHERE source = 'session')`
	before := pgtest.RunPSQL(t, pooler, stateSQL)
	for _, flags := range [][]string{
		{"--dsn", pooler},
		{"--dsn", pooler, "--keep-db"},
		{"--dsn", pooler, "--tracer", "exec:cat", "--setup", "true"},
		{"--into", pooler},
	} {
		replay := exec.CommandContext(t.Context(), "falsepath", append([]string{"replay", "moved.scenario"}, flags...)...)
		replay.Dir = writeMovedHostScenario(t)
		replay.Env = append(os.Environ(), "FALSEPATH_DSN=")
		output, _ := replay.CombinedOutput()
		if code := replay.ProcessState.ExitCode(); code != exitBadInput || !strings.Contains(string(output), "connection pooler") {
			t.Errorf("%q: exit code %d: %s", flags, code, output)
		}
	}
	if after := pgtest.RunPSQL(t, pooler, stateSQL); after != before {
		t.Errorf("the shared backend changed from %q to %q", before, after)
	}
}
