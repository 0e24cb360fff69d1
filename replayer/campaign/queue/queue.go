// Package queue distributes the trials of a run over many machines, through River, a job queue in Postgres.
//
// [Queue.Run] splits the run into ranges of trials, enqueues them, and delivers their batches in order, as a
// campaign.Lab does. [Queue.Work] runs them. A trial is a function of its seed, so a job is safe to retry: a worker
// renews a lease on each of its jobs, and Run enqueues a replacement for a job whose lease expires, until the job
// has no attempts left.
//
// River's tables are accessed only through River's API.
package queue

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

const defaultMaxAttempts = 10

// discardLogger is River's logger. This package's own statements report any database failure that River would log.
var discardLogger = slog.New(slog.DiscardHandler)

// Queue is a connection to the queue, for one worker group.
type Queue struct {
	// JobDuration is the target duration of a job.
	JobDuration time.Duration
	// Log receives messages for the operator, such as the loss of a worker.
	Log func(message string)

	group         WorkerGroup
	pool          *pgxpool.Pool
	leaseDuration time.Duration
	maxAttempts   int // of a job, whether an attempt returns an error or its worker dies
}

// Open connects to the database at dsn, and creates or upgrades the queue's tables. It refuses an unsuitable database
// with [ErrPooled], [ErrServerTooOld] or [ErrReadOnly].
func Open(ctx context.Context, dsn string, group WorkerGroup) (*Queue, error) {
	if err := checkServer(ctx, dsn); err != nil {
		return nil, err
	}
	pool, err := newPool(ctx, dsn)
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, pool); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot create the schema %s: %w", Schema, err)
	}
	return &Queue{
		JobDuration: time.Second, Log: func(string) {},
		group: group, pool: pool, leaseDuration: defaultLeaseDuration, maxAttempts: defaultMaxAttempts,
	}, nil
}

// Close closes the queue's connections.
func (q *Queue) Close() { q.pool.Close() }
