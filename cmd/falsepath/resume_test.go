package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// runScriptOnCopy runs the script directory+".txtar" in a copy of directory, on the shared test database.
func runScriptOnCopy(t *testing.T, directory string) {
	dsn := pgtest.DSN(t)
	testscript.Run(t, testscript.Params{
		Files:               []string{directory + ".txtar"},
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("FALSEPATH_DSN", dsn)
			return os.CopyFS(env.WorkDir, os.DirFS(directory))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": execWithExitCode},
	})
}

func TestDirectoriesWithoutFingerprintOpenAndResume(t *testing.T) {
	t.Parallel()
	runScriptOnCopy(t, "testdata/unfingerprinted")
}

func TestEveryCommandReadsFormat1Directories(t *testing.T) {
	t.Parallel()
	runScriptOnCopy(t, "testdata/format1")
}
