package pg_test

import (
	"context"
	"errors"
	"testing"

	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func TestOnlyOrphanedDatabasesAreDropped(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	owned, err := pg.NewScratch(t.Context(), dsn, "")
	if err != nil {
		t.Fatal(err)
	}
	pgtest.RunPSQL(t, dsn, "CREATE DATABASE falsepath_scratch_aaaaaaaaaaaaaaaaaaaa; CREATE DATABASE falsepath_scratch_notes")
	const list = "SELECT datname FROM pg_database WHERE datname ~ 'scratch' ORDER BY length(datname)"
	if err := pg.DropOrphanedDatabases(t.Context(), dsn); err != nil || pgtest.RunPSQL(t, dsn, list) != "falsepath_scratch_notes\n"+owned.Name {
		t.Errorf("Sweep left %s (%v)", pgtest.RunPSQL(t, dsn, list), err)
	}
	if err := owned.Close(); err != nil || pgtest.RunPSQL(t, dsn, list) != "falsepath_scratch_notes" {
		t.Errorf("Close left %s (%v)", pgtest.RunPSQL(t, dsn, list), err)
	}
}

func TestRecreatePreservesDatabaseAfterCancellation(t *testing.T) {
	scratch, err := pg.NewScratch(t.Context(), pgtest.DSN(t), "")
	if err != nil {
		t.Fatal(err)
	}
	defer scratch.Close()
	pgtest.RunPSQL(t, scratch.DSN, "CREATE TABLE marker ()")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := scratch.Recreate(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Renew returned %v", err)
	}
	pgtest.RunPSQL(t, scratch.DSN, "TABLE marker")
}
