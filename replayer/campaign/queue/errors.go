package queue

import (
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/replayer/campaign"
)

var (
	// ErrWorkerFatal marks an error of a [JobFunc] after which the worker can run no job. [Queue.Work] then returns its
	// jobs to the queue, without using an attempt, and stops.
	ErrWorkerFatal = errors.New("this worker cannot continue")
	// ErrLeaseExpired is the cause of a [JobError] whose last worker stopped renewing the job's lease.
	ErrLeaseExpired = errors.New("its worker died or stopped responding")
	// ErrJobRemoved is the cause of a [JobError] for a job that another client of the database deleted or cancelled.
	ErrJobRemoved = errors.New("it was removed from the queue; run the same command again to resume")
)

// JobError reports a job that will not be retried. It ends [Queue.Run], since the results of later trials are
// valid only in order.
type JobError struct {
	Job          campaign.Job
	AttemptCount int // 0 if Cause is ErrJobRemoved
	Cause        error
}

func (e *JobError) Error() string {
	if e.AttemptCount == 0 {
		return fmt.Sprintf("the job for %s did not complete: %v", formatSeeds(e.Job), e.Cause)
	}
	return fmt.Sprintf("the job for %s was abandoned after attempt %d: %v", formatSeeds(e.Job), e.AttemptCount, e.Cause)
}

func (e *JobError) Unwrap() error { return e.Cause }

func wrapQueueError(err error) error { return fmt.Errorf("the queue failed: %w", err) }
