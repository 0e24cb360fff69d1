package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// maxExpiryCount bounds the expiries of one job's leases, including those that use no attempt. It ends a run in which
// workers always fail outside the trials, for example while they store a result.
const maxExpiryCount = 3 * defaultMaxAttempts

// reclaimExpired replaces each job in running whose lease has expired. It checks at most once per renewal interval.
func (c *coordinator) reclaimExpired(ctx context.Context, running []*rivertype.JobRow) error {
	if time.Since(c.lastReclaim) < c.renewalInterval() {
		return nil
	}
	c.lastReclaim = time.Now()
	expired, err := c.findExpiredLeases(ctx, running)
	if err != nil {
		return err
	}
	rows := indexByID(running)
	for _, lease := range expired {
		if err := c.replaceJob(ctx, rows[lease.JobID], lease.Executing); err != nil {
			return err
		}
	}
	return c.deleteStaleLeases(ctx)
}

// replaceJob cancels row, a pending job whose lease has expired, and inserts a copy with the attempts that remain,
// since River cannot make a running job available again. It returns a [*JobError] if none remain.
//
// The interrupted attempt counts only if wasExecuting. Otherwise a job that is always prefetched along with one that
// kills workers would run out of attempts too, and the error could name the wrong seeds.
func (c *coordinator) replaceJob(ctx context.Context, row *rivertype.JobRow, wasExecuting bool) error {
	pending := c.pending[slices.IndexFunc(c.pending, func(p *pendingJob) bool { return p.riverID == row.ID })]
	pending.expiryCount++
	pending.usedAttempts += row.Attempt
	if !wasExecuting {
		pending.usedAttempts--
	}
	if pending.usedAttempts >= c.maxAttempts {
		return &JobError{Job: pending.job, AttemptCount: pending.usedAttempts, Cause: ErrLeaseExpired}
	}
	if pending.expiryCount >= maxExpiryCount {
		return &JobError{Job: pending.job, AttemptCount: pending.expiryCount, Cause: ErrLeaseExpired}
	}
	if _, err := c.client.JobCancel(ctx, row.ID); err != nil && !errors.Is(err, river.ErrNotFound) {
		return err
	}
	if err := c.insertJobs(ctx, pending); err != nil {
		return err
	}
	c.Log(fmt.Sprintf("a worker stopped responding: requeued the job for %s, with %d of %d attempts used",
		formatSeeds(pending.job), pending.usedAttempts, c.maxAttempts))
	return nil
}
