package queue

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/rivertype"
)

// A worker holds a lease on each job that it has fetched. River has no leases: its rescuer cannot tell a dead worker
// from a slow job. All lease times come from the database's clock, so the machines' clocks need not agree.
const (
	leaseTable       = Schema + ".lease"
	createLeaseTable = `CREATE TABLE ` + leaseTable + ` (
		job_id     bigint PRIMARY KEY,
		renewed_at timestamptz NOT NULL DEFAULT now(),
		executing  boolean NOT NULL DEFAULT false)`

	defaultLeaseDuration = 5 * time.Second
	renewalsPerLease     = 5
)

func (q *Queue) renewalInterval() time.Duration { return q.leaseDuration / renewalsPerLease }

// renewLeases creates or extends the leases of jobIDs, which must be distinct.
func (q *Queue) renewLeases(ctx context.Context, jobIDs []int64) error {
	_, err := q.pool.Exec(ctx, `INSERT INTO `+leaseTable+` (job_id) SELECT unnest($1::bigint[])
		ON CONFLICT (job_id) DO UPDATE SET renewed_at = now()`, jobIDs)
	return err
}

// setExecuting renews the lease of jobID, and records whether its trials are executing. If the worker dies, this
// distinguishes the job that may have killed it from one that was only prefetched or had already finished.
func (q *Queue) setExecuting(ctx context.Context, jobID int64, executing bool) error {
	_, err := q.pool.Exec(ctx, `INSERT INTO `+leaseTable+` (job_id, executing) VALUES ($1, $2)
		ON CONFLICT (job_id) DO UPDATE SET renewed_at = now(), executing = $2`, jobID, executing)
	return err
}

// expiredLease is the lease of a running job that has been neither fetched nor renewed for leaseDuration.
type expiredLease struct {
	JobID     int64
	Executing bool
}

// findExpiredLeases returns the expired leases of the jobs in running, in that order.
func (q *Queue) findExpiredLeases(ctx context.Context, running []*rivertype.JobRow) ([]expiredLease, error) {
	jobIDs := make([]int64, len(running))
	fetchTimes := make([]*time.Time, len(running))
	for i, row := range running {
		jobIDs[i] = row.ID
		fetchTimes[i] = row.AttemptedAt
	}
	rows, err := q.pool.Query(ctx, `SELECT job_id, coalesce(executing, false)
		FROM unnest($1::bigint[], $2::timestamptz[]) WITH ORDINALITY AS running (job_id, fetched_at, position)
		LEFT JOIN `+leaseTable+` USING (job_id)
		WHERE greatest(fetched_at, renewed_at) < now() - $3::interval ORDER BY position`, jobIDs, fetchTimes, q.leaseDuration)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[expiredLease])
}

// deleteStaleLeases deletes leases of any run that expired long ago. An absent lease reads as expired and not
// executing, so those of executing jobs stay longer: their run may be busy minimizing.
func (q *Queue) deleteStaleLeases(ctx context.Context) error {
	_, err := q.pool.Exec(ctx, `DELETE FROM `+leaseTable+` WHERE job_id IN (SELECT job_id FROM `+leaseTable+`
		WHERE renewed_at < now() - CASE WHEN executing THEN interval '1 day' ELSE interval '1 minute' END
		FOR UPDATE SKIP LOCKED)`)
	return err
}
