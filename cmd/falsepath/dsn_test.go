package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/falsepath/falsepath/trace/pg"
)

// TestScriptsOnUserServer runs each script in testdata/server on a dedicated cluster, which it may inspect or stop.
func TestScriptsOnUserServer(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/server",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": execWithExitCode},
		Setup: func(env *testscript.Env) error {
			cluster, err := pg.Start(t.Context())
			if err == nil {
				env.Defer(cluster.Stop)
				env.Setenv("DSN", cluster.DSN)
			}
			return err
		},
	})
}
