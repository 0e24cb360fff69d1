package main_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/falsepath/falsepath/replayer/campaign/queue"
)

func TestWorkerWithOtherAnswersContributesNoResults(t *testing.T) {
	t.Parallel()
	cluster, dir := newWorkerCluster(t), t.TempDir()
	tracerFlags := []string{"--queue", cluster.dsn, "--no-db", "--tracer", "exec:sh testdata/unfingerprinted/tracer.sh --auth hunter2"}
	workArgs := append([]string{"work"}, tracerFlags...)
	otherWorker := newChildProcess(t, "falsepath", workArgs...)
	otherWorker.Env = append(otherWorker.Env, "TERMINATION=loop")
	otherWorker.start()
	run := startFalsepath(t, append(strings.Fields("fuzz --seed 1 --trials 4 --inputs 30 --fail-on crash --out "+dir), tracerFlags...)...)
	otherWorker.waitForExit(3).waitForOutput("the tracer has changed")

	var jobRows string
	requireNoError(t, cluster.pool.QueryRow(t.Context(), `SELECT string_agg(j::text, ' ') FROM `+queue.Schema+`.river_job j`).Scan(&jobRows))
	if strings.Contains(jobRows, "hunter2") || !strings.Contains(jobRows, "program:flooder") {
		t.Errorf("the jobs must have the tracer's label and not its command: %s", jobRows)
	}

	worker := startFalsepath(t, workArgs...)
	run.waitForExit(0)
	if report := readResults(t, dir); report.Trials != 4 || report.Terminations["flood"] != report.Queries {
		t.Errorf("got %d trials with terminations %v, expected 4 with only flood", report.Trials, report.Terminations)
	}
	worker.sendSignal(syscall.SIGINT).waitForExit(130)
}
