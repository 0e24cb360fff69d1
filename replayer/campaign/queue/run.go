package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/falsepath/falsepath/replayer/campaign"
)

const (
	pollInterval     = 50 * time.Millisecond
	idleWarningDelay = 10 * time.Second // how long no worker may take a job before that is logged
	minWaitingJobs   = 4
	maxPendingJobs   = 10_000 // also River's limit on the jobs of one list or delete call
)

// incompleteStates are the states to poll. Completed jobs are left out because their rows hold whole batches.
var incompleteStates = slices.DeleteFunc(rivertype.JobStates(), func(state rivertype.JobState) bool {
	return state == rivertype.JobStateCompleted
})

// Run implements campaign.Runner: it has workers run jobs, and calls visit with each batch, in trial order. It
// returns a [*JobError] if a range of trials cannot be completed. Before it returns, it withdraws its pending jobs.
func (q *Queue) Run(ctx context.Context, jobs []campaign.Job, visit func(int, *campaign.Batch) error) error {
	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{Schema: Schema, Logger: discardLogger, FetchCooldown: river.FetchCooldownMin})
	if err != nil {
		return err
	}
	c := &coordinator{Queue: q, client: client, splitter: newJobSplitter(jobs, q.JobDuration), lastActivity: time.Now()}
	defer c.withdrawPending(ctx)
	var status pendingStatus
	for {
		// Each busy worker should find its next job waiting, and so should a worker that has just joined.
		shortfall := minWaitingJobs + len(status.running) + 2*status.readyCount - status.waitingCount
		if err := c.enqueueNext(ctx, min(shortfall, maxPendingJobs-len(c.pending))); err != nil {
			return wrapQueueError(err)
		}
		if len(c.pending) == 0 {
			return nil
		}
		status, err = c.pollPending(ctx)
		if err != nil {
			return wrapQueueError(err)
		}
		c.warnIfIdle(status)
		if err := c.reclaimExpired(ctx, status.running); err != nil {
			return wrapQueueError(err)
		}
		if err := c.collectBatches(ctx, status.readyCount, visit); err != nil {
			return err
		}
	}
}

// coordinator is the state of one call of [Queue.Run].
type coordinator struct {
	*Queue
	client   *river.Client[pgx.Tx]
	splitter *jobSplitter
	pending  []*pendingJob // enqueued and not yet visited, in trial order

	lastReclaim  time.Time
	lastActivity time.Time // when a worker was last seen to have a job
	warnedIdle   bool
}

// pendingJob is a range of trials. A succession of River jobs may stand for it, if leases expire.
type pendingJob struct {
	job          campaign.Job
	jobIndex     int   // in the jobs given to Run
	riverID      int64 // of the current River job
	usedAttempts int   // by earlier River jobs
	expiryCount  int   // how many earlier River jobs there were
}

func listRiverIDs(jobs []*pendingJob) []int64 {
	ids := make([]int64, len(jobs))
	for i, pending := range jobs {
		ids[i] = pending.riverID
	}
	return ids
}

func indexByID(rows []*rivertype.JobRow) map[int64]*rivertype.JobRow {
	index := make(map[int64]*rivertype.JobRow, len(rows))
	for _, row := range rows {
		index[row.ID] = row
	}
	return index
}

// enqueueNext enqueues the next count ranges of trials, or as many as remain.
func (c *coordinator) enqueueNext(ctx context.Context, count int) error {
	var added []*pendingJob
	for range count {
		job, jobIndex, ok := c.splitter.splitNext()
		if !ok {
			break
		}
		added = append(added, &pendingJob{job: job, jobIndex: jobIndex})
	}
	if err := c.insertJobs(ctx, added...); err != nil {
		return err
	}
	c.pending = append(c.pending, added...)
	return nil
}

// insertJobs inserts a River job for each of jobs, limited to the attempts that it has left, and sets its riverID.
func (c *coordinator) insertJobs(ctx context.Context, jobs ...*pendingJob) error {
	if len(jobs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, pending := range jobs {
		params[i] = river.InsertManyParams{
			Args:       jobArgs{Group: c.group, Job: pending.job},
			InsertOpts: &river.InsertOpts{Queue: c.group.queueName(), MaxAttempts: c.maxAttempts - pending.usedAttempts},
		}
	}
	results, err := c.client.InsertMany(ctx, params)
	if err != nil {
		return err
	}
	for i, result := range results {
		jobs[i].riverID = result.Job.ID
	}
	return nil
}

// pendingStatus is a snapshot of the pending jobs.
type pendingStatus struct {
	readyCount   int // the length of the prefix of pending jobs that have completed, or have been deleted
	waitingCount int
	running      []*rivertype.JobRow
}

// pollPending waits for pollInterval and reads the states of the pending jobs. It returns a [*JobError] if River
// will not run one of them again.
func (c *coordinator) pollPending(ctx context.Context) (pendingStatus, error) {
	var status pendingStatus
	select {
	case <-time.After(pollInterval):
	case <-ctx.Done():
		return status, ctx.Err()
	}
	list, err := c.client.JobList(ctx, river.NewJobListParams().IDs(listRiverIDs(c.pending)...).States(incompleteStates...).First(len(c.pending)))
	if err != nil {
		return status, err
	}
	incomplete := indexByID(list.Jobs)
	for i, pending := range c.pending {
		row, isIncomplete := incomplete[pending.riverID]
		switch {
		case !isIncomplete:
			if status.readyCount == i {
				status.readyCount++
			}
		case row.State == rivertype.JobStateRunning:
			status.running = append(status.running, row)
		case row.State == rivertype.JobStateDiscarded || row.State == rivertype.JobStateCancelled:
			return status, newJobError(pending, row)
		default:
			status.waitingCount++
		}
	}
	return status, nil
}

// newJobError explains why row, the River job of pending, was discarded or cancelled.
func newJobError(pending *pendingJob, row *rivertype.JobRow) *JobError {
	if len(row.Errors) == 0 {
		return &JobError{Job: pending.job, Cause: ErrJobRemoved}
	}
	lastError := row.Errors[len(row.Errors)-1]
	return &JobError{Job: pending.job, AttemptCount: pending.usedAttempts + row.Attempt, Cause: errors.New(lastError.Error)}
}

// warnIfIdle logs once for each period of idleWarningDelay or more in which no worker has a job.
func (c *coordinator) warnIfIdle(status pendingStatus) {
	if status.readyCount > 0 || len(status.running) > 0 {
		c.lastActivity = time.Now()
		c.warnedIdle = false
	} else if !c.warnedIdle && time.Since(c.lastActivity) > idleWarningDelay {
		c.warnedIdle = true
		c.Log(fmt.Sprintf("no worker is taking the jobs: start one with %v", c.group))
	}
}

// collectBatches deletes the first count pending jobs from the queue, and calls visit with their batches.
func (c *coordinator) collectBatches(ctx context.Context, count int, visit func(int, *campaign.Batch) error) error {
	if count == 0 {
		return nil
	}
	ready := c.pending[:count]
	deleted, err := c.deleteJobs(ctx, ready)
	if err != nil {
		return wrapQueueError(err)
	}
	c.pending = c.pending[count:]
	for _, pending := range ready {
		row, wasDeleted := deleted[pending.riverID]
		if !wasDeleted {
			row, err = c.client.JobGet(ctx, pending.riverID)
		}
		if errors.Is(err, river.ErrNotFound) {
			return wrapQueueError(&JobError{Job: pending.job, Cause: ErrJobRemoved})
		}
		if err != nil {
			return wrapQueueError(err)
		}
		batch, seconds, err := decodeOutput(row)
		if err != nil {
			return wrapQueueError(fmt.Errorf("cannot decode the output of the job for %s: %w", formatSeeds(pending.job), err))
		}
		c.splitter.observeBatch(batch, seconds)
		if err := visit(pending.jobIndex, batch); err != nil {
			return err
		}
	}
	return nil
}

// deleteJobs deletes the River jobs of jobs, which must not be empty, and returns their rows by ID. River skips a
// job that is running or whose row is locked.
func (c *coordinator) deleteJobs(ctx context.Context, jobs []*pendingJob) (map[int64]*rivertype.JobRow, error) {
	result, err := c.client.JobDeleteMany(ctx, river.NewJobDeleteManyParams().IDs(listRiverIDs(jobs)...).First(len(jobs)))
	if err != nil {
		return nil, err
	}
	return indexByID(result.Jobs), nil
}

// withdrawPending deletes the pending jobs, and cancels those that are running, even if ctx is cancelled. It ignores
// errors: a job that stays in the queue is run needlessly, and River deletes it a day after it ends.
func (c *coordinator) withdrawPending(ctx context.Context) {
	if len(c.pending) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), defaultLeaseDuration)
	defer cancel()
	deleted, err := c.deleteJobs(ctx, c.pending)
	if err != nil {
		return
	}
	for _, pending := range c.pending {
		if deleted[pending.riverID] == nil {
			_, _ = c.client.JobCancel(ctx, pending.riverID)
		}
	}
}
