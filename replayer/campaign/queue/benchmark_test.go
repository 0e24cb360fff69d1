package queue

import (
	"testing"
	"time"

	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// BenchmarkJobs measures the throughput of 8 workers on jobs that take no time. One machine needs about one job per second.
func BenchmarkJobs(b *testing.B) {
	q := openQueue(b, "1")
	for range 8 {
		startWorker(b, openQueue(b, "1"), echoSeeds)
	}
	q.JobDuration = 0
	b.ResetTimer()
	if err := q.Run(b.Context(), []campaign.Job{{To: b.N}}, ignoreBatch); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
}

// BenchmarkOverhead runs the same default trials on one lab, directly and through the queue, in the order ABBA.
// The queue's database, coordinator and worker share this machine's cores.
func BenchmarkOverhead(b *testing.B) {
	q := openQueue(b, "1")
	lab := campaign.NewLab(catalog.Spec{Name: catalog.Default, DSN: pgtest.DSN(b)}, catalog.Open, 0)
	b.Cleanup(lab.Close)
	startWorker(b, q, lab.Batch)
	job := campaign.Job{To: b.N, Seed: 1, Config: generate.DefaultConfig(), KeepGoing: true}
	seconds := map[campaign.Runner]float64{}
	for _, runner := range []campaign.Runner{lab, q, q, lab} {
		start := time.Now()
		if err := runner.Run(b.Context(), []campaign.Job{job}, ignoreBatch); err != nil {
			b.Fatal(err)
		}
		seconds[runner] += time.Since(start).Seconds()
	}
	b.ReportMetric(2*float64(b.N)/seconds[lab], "direct-trials/s")
	b.ReportMetric(2*float64(b.N)/seconds[q], "queued-trials/s")
	b.ReportMetric(100*(seconds[q]/seconds[lab]-1), "%overhead")
}
