package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// TestMain puts this executable on PATH as falsepath, so that tests run the real command in real processes, and as poller.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"falsepath": main, "poller": runPoller})
}

// withTools is set by the build tag tools, which .ci/run passes once it has installed psycopg. In a script it is the
// condition [tools].
var withTools bool

// TestScripts runs each script in testdata/script, on a shared database unless it clears FALSEPATH_DSN.
func TestScripts(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	docsDirectory, err := filepath.Abs("../../docs")
	if err != nil {
		t.Fatal(err)
	}
	setEnvironment := func(env *testscript.Env) error {
		env.Setenv("FALSEPATH_DSN", dsn)
		env.Setenv("DOCS", docsDirectory)
		return nil
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup:               setEnvironment,
		Condition:           evaluateCondition,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": execWithExitCode},
	})
}

func evaluateCondition(name string) (bool, error) {
	if name != "tools" {
		return false, errors.New("unknown condition " + name)
	}
	return withTools, nil
}

// execWithExitCode is the script command "exits CODE PROGRAM ARG...", which is exec with an exact exit code.
func execWithExitCode(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, expected %s", code, args[0])
	}
}
