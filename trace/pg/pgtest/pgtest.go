// Package pgtest gives a package's tests a real Postgres. If there is none, they fail.
package pgtest

import (
	"context"
	"sync"
	"testing"

	"github.com/falsepath/falsepath/trace/pg"
)

var cluster = sync.OnceValues(func() (*pg.Cluster, error) {
	return pg.Start(context.Background())
})

// DSN names a private cluster that all tests of this process share. It is removed when the process exits.
func DSN(t testing.TB) string {
	t.Helper()
	c, err := cluster()
	if err != nil {
		t.Fatal(err)
	}
	return c.DSN
}
