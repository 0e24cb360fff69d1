package queue

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

const (
	workerDSNVariable    = "TEST_WORKER_DSN"
	workerTracerVariable = "TEST_WORKER_TRACER"
	fatalSeed            = 102
	shortLeaseDuration   = time.Second
)

func TestMain(m *testing.M) {
	if dsn := os.Getenv(workerDSNVariable); dsn != "" {
		log.Fatal(workUntilFatalSeed(dsn, os.Getenv(workerTracerVariable)))
	}
	m.Run()
}

// workUntilFatalSeed is the main function of a worker process that kills itself when it reaches fatalSeed.
func workUntilFatalSeed(dsn, tracer string) error {
	q, err := Open(context.Background(), dsn, WorkerGroup{Tracer: tracer, Version: "1"})
	if err != nil {
		return err
	}
	q.leaseDuration = shortLeaseDuration
	return q.Work(context.Background(), func(ctx context.Context, job campaign.Job) (*campaign.Batch, error) {
		if job.Seed+uint64(job.From) == fatalSeed {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
		return echoSeeds(ctx, job)
	})
}

// The jobs before and after the fatal one share its workers, and must not be reported as its cause.
func TestJobThatKillsItsWorkersEndsTheRunAfterMaxAttempts(t *testing.T) {
	t.Parallel()
	q := openQueue(t, "1")
	q.leaseDuration = shortLeaseDuration
	q.maxAttempts = 3
	ctx, stop := context.WithCancel(t.Context())
	environment := append(os.Environ(), workerDSNVariable+"="+pgtest.DSN(t), workerTracerVariable+"="+t.Name())
	deathCount := 0
	var supervisor sync.WaitGroup
	supervisor.Go(func() {
		for deathCount <= q.maxAttempts {
			worker := exec.CommandContext(ctx, os.Args[0])
			worker.Env = environment
			worker.Stderr = t.Output()
			_ = worker.Run() // it never exits successfully
			if ctx.Err() != nil {
				return
			}
			deathCount++
		}
		stop()
	})
	err := q.Run(ctx, []campaign.Job{{Seed: fatalSeed - 1, To: 4}}, ignoreBatch)
	stop()
	supervisor.Wait()
	if !errors.Is(err, ErrLeaseExpired) || !strings.Contains(err.Error(), "seed 102 was abandoned after attempt 3") {
		t.Errorf("Run returned %v", err)
	}
	if errors.Is(err, events.ErrBadInput) {
		t.Errorf("%v is marked as bad input", err)
	}
	if deathCount > q.maxAttempts {
		t.Errorf("%d workers died, expected at most %d", deathCount, q.maxAttempts)
	}
}

func TestJobLongerThanTheLeaseDurationRunsOnce(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	q := openQueue(t, "1")
	var callCount atomic.Int64
	startWorker(t, q, func(ctx context.Context, job campaign.Job) (*campaign.Batch, error) {
		if callCount.Add(1) == 1 {
			time.Sleep(q.leaseDuration + 2*q.renewalInterval())
		} else {
			stop()
		}
		return echoSeeds(ctx, job)
	})
	if err := q.Run(ctx, []campaign.Job{{To: 1}}, ignoreBatch); err != nil || callCount.Load() != 1 {
		t.Errorf("the job ran %d times, and Run returned %v", callCount.Load(), err)
	}
}
