package main_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/falsepath/falsepath/replayer/campaign/queue"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// workerCluster is a Postgres server that holds a queue, and the workers of that queue.
type workerCluster struct {
	t             *testing.T
	dsn           string
	pool          *pgxpool.Pool
	seenWorkerIDs map[string]bool // the River client IDs of the workers that have been seen with a job
}

func newWorkerCluster(t *testing.T) *workerCluster {
	server, err := pg.Start(t.Context())
	requireNoError(t, err)
	t.Cleanup(server.Stop)
	pool, err := pgxpool.New(t.Context(), server.DSN)
	requireNoError(t, err)
	t.Cleanup(pool.Close)
	return &workerCluster{t: t, dsn: server.DSN, pool: pool, seenWorkerIDs: map[string]bool{}}
}

// startSuspendedWorker starts a worker, with a private Postgres, and suspends it with SIGSTOP while it has a job of run.
func (cluster *workerCluster) startSuspendedWorker(run *childProcess) *childProcess {
	w := startFalsepath(cluster.t, "work", "--queue", cluster.dsn, "--workers", "1").waitForOutput("waiting for jobs")
	waitUntil(cluster.t, "the worker to fetch a job", func() bool {
		if run.hasEnded() {
			cluster.t.Fatalf("the run ended before all its workers had joined:\n%s", &run.output)
		}
		w.sendSignal(syscall.SIGSTOP)
		isNew := cluster.recordNewWorker()
		if !isNew {
			w.sendSignal(syscall.SIGCONT)
		}
		return isNew
	})
	return w
}

// recordNewWorker adds the workers of the running jobs to seenWorkerIDs, and reports whether any was absent.
func (cluster *workerCluster) recordNewWorker() bool {
	client, err := river.NewClient(riverpgxv5.New(cluster.pool), &river.Config{Schema: queue.Schema})
	requireNoError(cluster.t, err)
	running, err := client.JobList(cluster.t.Context(), river.NewJobListParams().States(rivertype.JobStateRunning))
	requireNoError(cluster.t, err)
	previousCount := len(cluster.seenWorkerIDs)
	for _, job := range running.Jobs {
		cluster.seenWorkerIDs[job.AttemptedBy[len(job.AttemptedBy)-1]] = true
	}
	return len(cluster.seenWorkerIDs) > previousCount
}

func TestQueuedRunMatchesLocalRunWhenWorkersDieAndJoinLate(t *testing.T) {
	t.Parallel()
	cluster := newWorkerCluster(t)
	dir := t.TempDir()
	expectedDir := t.TempDir()
	args := append(strings.Fields("fuzz --seed 1 --inputs 100 --keep-going --no-minimize --trials 200 --dsn"), pgtest.DSN(t), "--out")
	localRun := startFalsepath(t, append(args, expectedDir)...)
	run := startFalsepath(t, append(args, dir, "--queue", cluster.dsn)...)

	first := cluster.startSuspendedWorker(run)
	second := cluster.startSuspendedWorker(run)
	requireNoError(t, first.Process.Kill())
	first.waitForExit(exitKilled)
	late := cluster.startSuspendedWorker(run)
	second.sendSignal(syscall.SIGCONT)
	late.sendSignal(syscall.SIGCONT)

	run.waitForExit(1).waitForOutput("requeued the job for seed")
	localRun.waitForExit(1)
	requireSameResults(t, dir, expectedDir)
	second.sendSignal(syscall.SIGTERM).waitForExit(130)
	late.sendSignal(syscall.SIGINT).waitForExit(130)
}

func TestQueuedComparisonMatchesLocalRun(t *testing.T) {
	t.Parallel()
	dir, expectedDir := t.TempDir(), t.TempDir()
	queueDSN := newWorkerCluster(t).dsn
	args := append(strings.Fields("fuzz --against guarded --seed 1 --inputs 100 --keep-going --no-minimize --trials 20 --dsn"), pgtest.DSN(t), "--out")
	startFalsepath(t, append(args, expectedDir)...).waitForExit(1).waitForOutput("before (guarded)")
	worker := startFalsepath(t, "work", "--against", "guarded", "--queue", queueDSN, "--dsn", pgtest.DSN(t))
	startFalsepath(t, append(args, dir, "--queue", queueDSN)...).waitForExit(1)
	requireSameResults(t, dir, expectedDir)
	worker.sendSignal(syscall.SIGTERM).waitForExit(130)
}

func TestSweepCompletesWhenTheDatabaseOfAWorkerDies(t *testing.T) {
	t.Parallel()
	cluster := newWorkerCluster(t)
	args := append(strings.Fields("sweep --switches 3,5 --gnmi-fraction 0,0.3 --trials 40 --dsn"), pgtest.DSN(t), "--out")
	localRun := startFalsepath(t, append(args, t.TempDir())...)
	failingWorker := startFalsepath(t, "work", "--queue", cluster.dsn).waitForOutput("waiting for jobs")
	for _, p := range slices.DeleteFunc(failingWorker.listDescendants(), func(p process) bool { return !postgres.matches(p) }) {
		_ = syscall.Kill(int(p), syscall.SIGKILL) // it may have exited with the postmaster
	}
	run := startFalsepath(t, append(args, t.TempDir(), "--queue", cluster.dsn)...)
	failingWorker.waitForExit(3).waitForOutput("this worker cannot continue").waitForOutput("database")
	healthyWorker := startFalsepath(t, "work", "--queue", cluster.dsn, "--dsn", pgtest.DSN(t))

	getTable := func(c *childProcess) string {
		_, rest, _ := strings.Cut(c.waitForExit(0).output.String(), "Share of the queries")
		rows, _, _ := strings.Cut(rest, "160 trials")
		return rows
	}
	if actual, expected := getTable(run), getTable(localRun); actual != expected || expected == "" {
		t.Errorf("got %s\nexpected %s", actual, expected)
	}
	healthyWorker.sendSignal(syscall.SIGINT).waitForExit(130)
}

const triangleTopology = `name: triangle
topology:
  nodes: {a: {kind: ceos}, b: {kind: ceos}, c: {kind: ceos}}
  links: [{endpoints: ["a:eth1", "b:eth1"]}, {endpoints: ["b:eth2", "c:eth1"]}, {endpoints: ["c:eth2", "a:eth2"]}]
`

// The job contains the topology, so the worker needs no file.
func TestWorkerReconnectsToTheQueueAndRunsATopology(t *testing.T) {
	t.Parallel()
	cluster := newWorkerCluster(t)
	dir := t.TempDir()
	expectedDir := t.TempDir()
	topologyPath := filepath.Join(t.TempDir(), "triangle.clab.yml")
	requireNoError(t, os.WriteFile(topologyPath, []byte(triangleTopology), 0o666))
	execSQL := func(sql string) {
		_, err := cluster.pool.Exec(t.Context(), sql)
		requireNoError(t, err)
	}
	execSQL(`CREATE DATABASE jobs`)
	dsn := strings.Replace(cluster.dsn, "/postgres?", "/jobs?", 1)
	w := startFalsepath(t, "work", "--queue", dsn, "--dsn", cluster.dsn).waitForOutput("waiting for jobs")

	execSQL(`ALTER DATABASE jobs ALLOW_CONNECTIONS false`)
	execSQL(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'jobs'`)
	w.waitForOutput("waiting for the queue")
	startFalsepath(t, buildFuzzArgs(t, dir, "--queue", dsn)...).waitForExit(3).waitForOutput("--queue: cannot reach the database")
	execSQL(`ALTER DATABASE jobs ALLOW_CONNECTIONS true`)
	w.waitForOutput("reconnected to the queue")

	localRun := startFalsepath(t, buildFuzzArgs(t, expectedDir, "--topology", topologyPath)...)
	startFalsepath(t, buildFuzzArgs(t, dir, "--topology", topologyPath, "--queue", dsn)...).waitForExit(1)
	localRun.waitForExit(1)
	requireSameResults(t, dir, expectedDir)
	w.sendSignal(syscall.SIGINT).waitForExit(130)
}
