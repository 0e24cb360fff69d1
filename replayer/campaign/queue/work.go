package queue

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/falsepath/falsepath/replayer/campaign"
)

// jobTimeout is far longer than any job. It is finite because River only then rescues, and so eventually deletes, a
// job whose worker and coordinator have both died.
const jobTimeout = 24 * time.Hour

// JobFunc runs the trials of a job.
type JobFunc func(context.Context, campaign.Job) (*campaign.Batch, error)

// Work calls runJob for the jobs of the queue's worker group, one at a time, until ctx is cancelled or runJob returns
// an error that wraps [ErrWorkerFatal]. While the database is unreachable, it keeps retrying.
func (q *Queue) Work(ctx context.Context, runJob JobFunc) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &worker{Queue: q, ctx: ctx, stop: stop, runJob: runJob, loggedGroups: map[WorkerGroup]bool{q.group: true}}
	workers := river.NewWorkers()
	river.AddWorker(workers, w)
	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{
		Schema: Schema, Logger: discardLogger, Workers: workers, JobTimeout: jobTimeout, FetchCooldown: river.FetchCooldownMin,
		Queues: map[string]river.QueueConfig{q.group.queueName(): {MaxWorkers: 2}}, // the second job is a prefetch
	})
	if err != nil {
		return wrapQueueError(err)
	}
	if err := client.Start(ctx); err != nil {
		return wrapQueueError(err)
	}
	q.Log("waiting for jobs")
	ticks := time.Tick(q.renewalInterval())
	for ctx.Err() == nil {
		w.sendHeartbeat(client)
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	select {
	case <-client.Stopped():
	case <-time.After(q.leaseDuration): // the leases have expired, so the jobs are replaced anyway
	}
	return context.Cause(ctx)
}

// worker is the state of one call of [Queue.Work]. It implements river.Worker.
type worker struct {
	river.WorkerDefaults[jobArgs]
	*Queue
	ctx    context.Context // of the call of Work
	stop   context.CancelCauseFunc
	runJob JobFunc

	executionMutex sync.Mutex // serializes the calls of runJob

	activeMutex  sync.Mutex
	activeJobIDs []int64 // the jobs that are executing or prefetched

	// Only sendHeartbeat uses these.
	loggedGroups map[WorkerGroup]bool
	disconnected bool
}

// NextRetry retries without backoff, because the batches of later jobs cannot be delivered before this one's.
func (*worker) NextRetry(*river.Job[jobArgs]) time.Time { return time.Now() }

// Work runs job and records its batch. River cancels jobCtx if the worker stops or the coordinator cancels the job.
func (w *worker) Work(jobCtx context.Context, job *river.Job[jobArgs]) error {
	if err := job.Args.Job.Config.Validate(); err != nil {
		return river.JobCancel(err)
	}
	w.addActiveJob(job.ID)
	defer w.removeActiveJob(job.ID)
	output, err := w.executeJob(jobCtx, job)
	switch {
	case w.ctx.Err() != nil:
		return river.JobSnooze(0) // returns the job to the queue without using an attempt
	case jobCtx.Err() != nil:
		return jobCtx.Err()
	case err != nil:
		w.Log(fmt.Sprintf("the job for %s failed: %v", formatSeeds(job.Args.Job), err))
		return err
	}
	return river.RecordOutput(jobCtx, output)
}

// executeJob waits until no other job is executing, and then runs job unless jobCtx is cancelled. The trials run
// under the worker's context, so that cancelling one job does not interrupt the tracer that later jobs share.
func (w *worker) executeJob(jobCtx context.Context, job *river.Job[jobArgs]) (jobOutput, error) {
	w.executionMutex.Lock()
	defer w.executionMutex.Unlock()
	if err := jobCtx.Err(); err != nil {
		return jobOutput{}, err
	}
	w.markExecuting(job.ID, true)
	defer w.markExecuting(job.ID, false)
	start := time.Now()
	batch, err := w.runJob(w.ctx, job.Args.Job)
	if errors.Is(err, ErrWorkerFatal) {
		w.stop(err)
	}
	if err != nil {
		return jobOutput{}, err
	}
	return encodeOutput(batch, time.Since(start))
}

// markExecuting is setExecuting without the error: an outage is no fault of the job, and sendHeartbeat logs it.
func (w *worker) markExecuting(jobID int64, executing bool) {
	ctx, cancel := context.WithTimeout(w.ctx, w.leaseDuration)
	defer cancel()
	_ = w.setExecuting(ctx, jobID, executing)
}

// sendHeartbeat renews the leases of the active jobs or, if there are none, looks for jobs of other worker groups.
// It logs each change in the connectivity of the database.
func (w *worker) sendHeartbeat(client *river.Client[pgx.Tx]) {
	ctx, cancel := context.WithTimeout(w.ctx, w.leaseDuration)
	defer cancel()
	var err error
	if jobIDs := w.listActiveJobs(); len(jobIDs) > 0 {
		err = w.renewLeases(ctx, jobIDs)
	} else {
		err = w.logOtherGroups(ctx, client)
	}
	disconnected := err != nil
	if disconnected == w.disconnected || w.ctx.Err() != nil {
		return
	}
	w.disconnected = disconnected
	if disconnected {
		w.Log("waiting for the queue, which is unreachable: " + err.Error())
	} else {
		w.Log("reconnected to the queue")
	}
}

func (w *worker) addActiveJob(jobID int64) {
	w.activeMutex.Lock()
	defer w.activeMutex.Unlock()
	w.activeJobIDs = append(w.activeJobIDs, jobID)
}

func (w *worker) removeActiveJob(jobID int64) {
	w.activeMutex.Lock()
	defer w.activeMutex.Unlock()
	w.activeJobIDs = slices.DeleteFunc(w.activeJobIDs, func(id int64) bool { return id == jobID })
}

func (w *worker) listActiveJobs() []int64 {
	w.activeMutex.Lock()
	defer w.activeMutex.Unlock()
	return slices.Clone(w.activeJobIDs)
}

// logOtherGroups explains why the worker is idle although jobs are waiting: it logs once for each other worker group
// among the oldest available jobs.
func (w *worker) logOtherGroups(ctx context.Context, client *river.Client[pgx.Tx]) error {
	list, err := client.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateAvailable))
	if err != nil {
		return err
	}
	for _, row := range list.Jobs {
		var args struct { // not jobArgs, because another version's Job may not decode
			Group WorkerGroup `json:"crew"`
		}
		if err := json.Unmarshal(row.EncodedArgs, &args); err != nil || w.loggedGroups[args.Group] {
			continue
		}
		w.loggedGroups[args.Group] = true
		w.Log(fmt.Sprintf("refusing the jobs for %v: this worker has %v", args.Group, w.group))
	}
	return nil
}
