package queue

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// openQueue opens the queue in the database that the tests share. Each test has its own worker group.
func openQueue(t testing.TB, version string) *Queue {
	return openQueueAt(t, pgtest.DSN(t), version)
}

func openQueueAt(t testing.TB, dsn, version string) *Queue {
	t.Helper()
	q, err := Open(t.Context(), dsn, WorkerGroup{Tracer: t.Name(), Version: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(q.Close)
	return q
}

// startWorker runs a worker until the test ends.
func startWorker(t testing.TB, q *Queue, runJob JobFunc) {
	var running sync.WaitGroup
	running.Go(func() {
		if err := q.Work(t.Context(), runJob); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
}

// textWithNUL cannot be stored in jsonb.
const textWithNUL = "a\x00b"

// echoSeeds is a JobFunc that runs no trial. It counts a crash for each seed, and returns one case with the first
// seed. The case has a signature unless job.Counted lists it.
func echoSeeds(_ context.Context, job campaign.Job) (*campaign.Batch, error) {
	batch := &campaign.Batch{Trials: job.To - job.From, Failures: map[string]int{"crash": job.To - job.From}}
	c := campaign.Case{Seed: job.Seed + uint64(job.From), Results: []*events.Result{{Answer: events.Answer{Stderr: textWithNUL}}}}
	if !slices.Contains(job.Counted, "crash") {
		c.Failures = map[string]*events.Result{"crash": c.Results[0]}
	}
	batch.Cases = append(batch.Cases, c)
	return batch, nil
}

func ignoreBatch(int, *campaign.Batch) error { return nil }

func newRiverClient(t *testing.T, q *Queue) *river.Client[pgx.Tx] {
	t.Helper()
	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{Schema: Schema})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// listJobs returns the River jobs of the worker group of q, in any state.
func listJobs(t *testing.T, q *Queue) []*rivertype.JobRow {
	t.Helper()
	list, err := newRiverClient(t, q).JobList(t.Context(), river.NewJobListParams().Queues(q.group.queueName()))
	if err != nil {
		t.Fatal(err)
	}
	return list.Jobs
}

func TestBatchesArriveInOrderDespiteRetries(t *testing.T) {
	t.Parallel()
	q := openQueue(t, "1")
	var callCount atomic.Int64
	for range 3 {
		startWorker(t, openQueue(t, "1"), func(ctx context.Context, job campaign.Job) (*campaign.Batch, error) {
			if callCount.Add(1) <= 3 {
				return nil, errors.New("transient failure")
			}
			return echoSeeds(ctx, job)
		})
	}
	const firstSeed = math.MaxUint64 - 1e6 // more digits than a float64 holds
	jobs := []campaign.Job{{Seed: firstSeed, From: 5, To: 900_000}, {}, {Seed: firstSeed + 900_000, To: 7}}
	nextSeed := uint64(firstSeed + 5)
	lastHadSignature := true
	err := q.Run(t.Context(), jobs, func(jobIndex int, batch *campaign.Batch) error {
		c := batch.Cases[0]
		if c.Seed != nextSeed || (jobIndex == 2) != (nextSeed >= firstSeed+900_000) || c.Results[0].Answer.Stderr != textWithNUL {
			t.Errorf("job %d returned %+v, expected seed %d", jobIndex, c, nextSeed)
		}
		nextSeed += uint64(batch.Trials)
		lastHadSignature = len(c.Failures) > 0
		return nil
	})
	if err != nil || nextSeed != firstSeed+900_007 {
		t.Errorf("Run returned %v at seed %d", err, nextSeed)
	}
	if lastHadSignature {
		t.Error("the last job still requested cases of a saturated signature")
	}
	if remaining := listJobs(t, q); len(remaining) > 0 {
		t.Errorf("%d jobs remain in the queue", len(remaining))
	}
}

func TestRunWithdrawsPendingJobsWhenItStops(t *testing.T) {
	t.Parallel()
	q := openQueue(t, "1")
	startWorker(t, q, echoSeeds)
	errStop := errors.New("stop")
	err := q.Run(t.Context(), []campaign.Job{{To: math.MaxInt}}, func(_ int, batch *campaign.Batch) error {
		if batch.Trials > 1 {
			return errStop
		}
		return nil
	})
	if !errors.Is(err, errStop) {
		t.Errorf("Run returned %v, expected %v", err, errStop)
	}
	for _, row := range listJobs(t, q) { // River does not delete a job that a worker has fetched
		if row.AttemptedAt == nil || row.State == rivertype.JobStateAvailable {
			t.Errorf("job %d remains in the queue, in state %s", row.ID, row.State)
		}
	}
}

func TestJobThatAlwaysFailsEndsTheRun(t *testing.T) {
	t.Parallel()
	q := openQueue(t, "1")
	startWorker(t, q, func(context.Context, campaign.Job) (*campaign.Batch, error) {
		return nil, errors.New("permanent failure")
	})
	invalid := campaign.Job{Seed: 7, To: 1}
	invalid.Config.Inputs = -1
	for expected, job := range map[string]campaign.Job{
		"seed 7 was abandoned after attempt 10: permanent failure": {Seed: 7, To: 1},
		"inputs is -1": invalid,
	} {
		err := q.Run(t.Context(), []campaign.Job{job}, nil)
		if _, ok := errors.AsType[*JobError](err); !ok || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected a JobError with %q", err, expected)
		}
	}
}

func TestDeletedJobEndsTheRun(t *testing.T) {
	t.Parallel()
	q := openQueue(t, "1")
	result := make(chan error, 1)
	go func() { result <- q.Run(t.Context(), []campaign.Job{{To: 1}}, ignoreBatch) }()
	client := newRiverClient(t, q)
	for len(result) == 0 {
		if _, err := client.JobDeleteMany(t.Context(), river.NewJobDeleteManyParams().Queues(q.group.queueName())); err != nil {
			t.Fatal(err)
		}
		time.Sleep(pollInterval)
	}
	if err := <-result; !errors.Is(err, ErrJobRemoved) {
		t.Errorf("got %v, expected %v", err, ErrJobRemoved)
	}
}

func TestWorkerRefusesJobsOfAnotherVersionOrTracer(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	otherVersion := openQueue(t, "2")
	otherTracer := openQueue(t, "1")
	otherTracer.group.Tracer = "another"
	var refusalCount atomic.Int64
	for _, q := range []*Queue{otherVersion, otherTracer} {
		q.Log = func(message string) {
			if strings.HasPrefix(message, "refusing the jobs for "+WorkerGroup{t.Name(), "1"}.String()) && refusalCount.Add(1) == 2 {
				stop()
			}
		}
		startWorker(t, q, echoSeeds)
	}
	if err := openQueue(t, "1").Run(ctx, []campaign.Job{{To: 1}}, ignoreBatch); !errors.Is(err, context.Canceled) {
		t.Errorf("Run returned %v, expected %v", err, context.Canceled)
	}
}

func TestQueueCreatesObjectsOnlyInItsSchema(t *testing.T) {
	t.Parallel()
	const firstUserOID = 16384
	rows, _ := openQueue(t, "1").pool.Query(t.Context(), `SELECT DISTINCT namespace::regnamespace::text FROM (
		SELECT oid, relnamespace FROM pg_class UNION SELECT oid, typnamespace FROM pg_type UNION SELECT oid, pronamespace FROM pg_proc
	) AS objects (oid, namespace) WHERE oid >= $1 AND namespace::regnamespace::text <> 'pg_toast'`, firstUserOID)
	if schemas, err := pgx.CollectRows(rows, pgx.RowTo[string]); err != nil || !slices.Equal(schemas, []string{Schema}) {
		t.Errorf("got schemas %v and error %v", schemas, err)
	}
}

func TestFormatSeeds(t *testing.T) {
	sharded := campaign.Job{Seed: 100, From: 1, To: 4}
	if err := sharded.Shard.Set("2/4"); err != nil {
		t.Fatal(err)
	}
	for expected, job := range map[string]campaign.Job{
		"seed 103":                      {Seed: 100, From: 3, To: 4},
		"seeds 103 to 109":              {Seed: 100, From: 3, To: 10},
		"seeds 105 to 113 of shard 2/4": sharded,
	} {
		if got := formatSeeds(job); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}
