package queue

import (
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// createDatabase creates an empty database in the shared cluster.
func createDatabase(t *testing.T) (name, dsn string) {
	name = "queue_" + strings.ToLower(rand.Text())
	pgtest.RunPSQL(t, pgtest.DSN(t), `CREATE DATABASE `+name)
	return name, strings.Replace(pgtest.DSN(t), "/postgres?", "/"+name+"?", 1)
}

// assertRefused checks that Open refuses dsn with expected, as bad input, and leaves no schema and no lock.
func assertRefused(t *testing.T, dsn string, expected error) {
	t.Helper()
	q, err := Open(t.Context(), dsn, WorkerGroup{})
	if err == nil {
		q.Close()
	}
	if !errors.Is(err, expected) || !errors.Is(err, events.ErrBadInput) {
		t.Errorf("Open returned %v, expected %v as bad input", err, expected)
	}
	const countLeftovers = `SELECT (SELECT count(*) FROM pg_namespace WHERE nspname = '` + Schema + `'),
		(SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database WHERE locktype = 'advisory' AND datname = current_database())`
	if counts := pgtest.RunPSQL(t, dsn, countLeftovers); counts != "0|0" {
		t.Errorf("the counts of schemas and advisory locks are %s, expected 0|0", counts)
	}
}

func TestOpenRefusesReadOnlyDatabase(t *testing.T) {
	t.Parallel()
	name, dsn := createDatabase(t)
	pgtest.RunPSQL(t, dsn, `ALTER DATABASE `+name+` SET default_transaction_read_only = on`)
	assertRefused(t, dsn, ErrReadOnly)
}

// The database shadows current_setting, so that the server reports version 14.
func TestOpenRefusesOldServer(t *testing.T) {
	t.Parallel()
	name, dsn := createDatabase(t)
	pgtest.RunPSQL(t, dsn, `CREATE FUNCTION public.current_setting(name text) RETURNS text
			RETURN CASE name WHEN 'server_version_num' THEN '140012' ELSE pg_catalog.current_setting(name) END;
		ALTER DATABASE `+name+` SET search_path = public, pg_catalog`)
	assertRefused(t, dsn, ErrServerTooOld)
}

func TestQueueOverridesTheTimeoutsOfItsRole(t *testing.T) {
	t.Parallel()
	name, dsn := createDatabase(t)
	lockHolder, err := pg.Connect(t.Context(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	alterRole := `ALTER ROLE CURRENT_USER IN DATABASE ` + name
	_, err = lockHolder.Exec(t.Context(), alterRole+` SET statement_timeout = '1s';`+alterRole+` SET lock_timeout = '1ms';
		SELECT pg_advisory_lock(hashtext('`+Schema+`'))`)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(2*time.Second, func() { _ = lockHolder.Close(t.Context()) }) // like a slow migration by another worker

	q := openQueueAt(t, dsn, "1")
	startWorker(t, q, echoSeeds)
	if err := q.Run(t.Context(), []campaign.Job{{To: 10}}, ignoreBatch); err != nil {
		t.Error(err)
	}
}

func TestOpenAddsTheLeaseTableToAnExistingSchema(t *testing.T) {
	t.Parallel()
	_, dsn := createDatabase(t)
	openQueueAt(t, dsn, "1")
	pgtest.RunPSQL(t, dsn, `DROP TABLE `+leaseTable)
	if err := openQueueAt(t, dsn, "1").renewLeases(t.Context(), []int64{1}); err != nil {
		t.Error(err)
	}
}
