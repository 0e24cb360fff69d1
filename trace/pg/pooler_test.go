//go:build tools

package pg_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func TestPoolerIsDistinguishedFromTCPProxy(t *testing.T) {
	proxyAddress, _ := pgtest.StartTCPProxy(t)
	for dsn, expected := range map[string]bool{
		pgtest.DSN(t): false,
		"postgres://falsepath@" + proxyAddress + "/postgres": false,
		pgtest.StartPooler(t, "postgres"):                    true,
	} {
		conn, err := pgconn.Connect(t.Context(), dsn)
		if err != nil {
			t.Fatal(err)
		}
		if pooled, err := pg.IsPooled(t.Context(), conn); err != nil || pooled != expected {
			t.Errorf("IsPooled(%s) = %v, %v; expected %v", dsn, pooled, err, expected)
		}
		_ = conn.Close(t.Context())
	}
}
