package persist_test

import (
	"strings"
	"testing"

	"github.com/falsepath/falsepath/replayer/persist"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func TestPrintedDSNHasNoPassword(t *testing.T) {
	t.Setenv("PGPORT", "")
	t.Setenv("PGSERVICE", "")
	for dsn, expected := range map[string]string{
		"postgres://ann:s%40cret@db.example:6432/lab?sslmode=verify-full": "postgres://ann@db.example:6432/lab?sslmode=verify-full",
		"postgresql://ann@[::1]/lab?password=secret":                      "postgres://ann@[::1]:5432/lab",
		"host='/run/my pg' user=ann password='se cret' dbname='my lab'":   "postgres://ann@/my%20lab?host=/run/my%20pg&port=5432",
	} {
		if got, err := persist.FormatPublicDSN(dsn); got != expected || err != nil {
			t.Errorf("%s gives %s, %v; expected %s", dsn, got, err, expected)
		}
	}
	if _, err := persist.FormatPublicDSN("postgres://ann:secret@db:port/"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a malformed DSN gives %v", err)
	}
}

func TestCheckEmptyRejectsUserDefinedObjects(t *testing.T) {
	scratch, err := pg.NewScratch(t.Context(), pgtest.DSN(t), "")
	if err != nil {
		t.Fatal(err)
	}
	defer scratch.Close()
	conn, err := pg.Connect(t.Context(), scratch.DSN)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	for object, empty := range map[string]bool{
		"TABLE t ()": false, "VIEW v AS SELECT": false, "SEQUENCE s": false, "TYPE e AS ENUM ()": false,
		"FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'": false, "TEMPORARY TABLE passing ()": true,
	} {
		if _, err := conn.Exec(t.Context(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE "+object); err != nil {
			t.Fatal(err)
		}
		if err := persist.CheckEmpty(t.Context(), scratch.DSN); empty != (err == nil) || !empty && !strings.Contains(err.Error(), "not empty") {
			t.Errorf("with a %s: %v", object, err)
		}
	}
}
