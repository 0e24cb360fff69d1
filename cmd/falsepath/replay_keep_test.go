package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

const movedHostScenario = "switch a\nswitch b\nlink a b\nhost h1 a\nhost h2 a\npoll a\nmove h2 b\npoll b\nquery h1 h2\n"

// whereIsH2 asks which switches have a row for the host that moves.
const findMovedHostSQL = "SELECT string_agg(switch, ' ' ORDER BY switch) FROM mac WHERE mac = '02:00:00:00:00:02'"

func writeMovedHostScenario(t *testing.T) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "moved.scenario"), []byte(movedHostScenario), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestKeepDBServesThePrefixUntilCtrlC(t *testing.T) {
	t.Parallel()
	server := pgtest.DSN(t)
	s := startOnTerminal(t, writeMovedHostScenario(t), server+"&password=hunter2", "replay", "moved.scenario", "--upto", "6", "--keep-db")
	screen := s.waitForOutput(`(?s).*psql '(.*/(falsepath_scratch_\w+)\?.*)'.*Ctrl-C drops`)
	if strings.Contains(screen[0], "hunter2") {
		t.Errorf("it printed the password: %s", screen[0])
	}
	if actual := pgtest.RunPSQL(t, screen[1], findMovedHostSQL); actual != "a" {
		t.Errorf("before b is polled, h2 is on %q, expected a", actual)
	}
	s.sendKeys(ctrlC)
	s.waitForExit(exitInterrupted)
	if pgtest.RunPSQL(t, server, "SELECT count(*) FROM pg_database WHERE datname = '"+screen[2]+"'") != "0" {
		t.Error("the database was not dropped")
	}
}

func TestIntoFillsOnlyAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	target, err := pg.NewScratch(t.Context(), pgtest.DSN(t), "")
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	// The database's name comes from the environment, which the replay's private cluster must not take away.
	dsn := strings.Replace(target.DSN, "@/"+target.Name, ":hunter2@/", 1)
	into := func(expectedCode int, expected string) {
		t.Helper()
		replay := exec.CommandContext(t.Context(), "falsepath", "replay", "moved.scenario", "--json", "--into", dsn)
		replay.Dir, replay.Env = writeMovedHostScenario(t), append(os.Environ(), "FALSEPATH_DSN=", "PGDATABASE="+target.Name)
		output, _ := replay.CombinedOutput()
		if code := replay.ProcessState.ExitCode(); code != expectedCode || !bytes.Contains(output, []byte(expected)) || bytes.Contains(output, []byte("hunter2")) {
			t.Fatalf("exit code %d, expected %d and %q and no password:\n%s", code, expectedCode, expected, output)
		}
	}
	pgtest.RunPSQL(t, target.DSN, "CREATE SCHEMA mine; CREATE TABLE mine.precious (n int PRIMARY KEY)")
	into(exitBadInput, "not empty (it has the table mine.precious)")
	pgtest.RunPSQL(t, target.DSN, "DROP TABLE mine.precious")
	into(exitFailed, `"dsn": "postgres://falsepath@/`+target.Name)
	into(exitBadInput, "not empty")
	if rows, walk := pgtest.RunPSQL(t, target.DSN, findMovedHostSQL), pgtest.RunPSQL(t, target.DSN, "SELECT switch, termination FROM walk"); rows != "a b" || walk != "a|reached" {
		t.Errorf("h2 is on %q and the walk is %q, expected both switches and the false path", rows, walk)
	}
}
