package queue

import (
	"slices"
	"time"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

const maxTrialsPerJob = 1 << 20

// jobSplitter splits the campaign jobs of a run into consecutive ranges of trials. It sizes each range to take about
// targetDuration, by the throughput of the last batch.
type jobSplitter struct {
	remaining      []campaign.Job // the trials of each job that have not been split off yet
	index          int            // of the first job in remaining that may have trials
	targetDuration time.Duration
	trialsPerJob   int
	failureCounts  map[string]int // by signature
	saturated      []string       // the signatures that have results.GetCaseLimit cases, so that workers need send no more
}

func newJobSplitter(jobs []campaign.Job, targetDuration time.Duration) *jobSplitter {
	return &jobSplitter{remaining: slices.Clone(jobs), targetDuration: targetDuration, trialsPerJob: 1, failureCounts: map[string]int{}}
}

// splitNext returns the next range of trials, and the index of the campaign job that it is part of. If no trial
// remains, ok is false.
func (s *jobSplitter) splitNext() (job campaign.Job, jobIndex int, ok bool) {
	for s.index < len(s.remaining) && s.remaining[s.index].From >= s.remaining[s.index].To {
		s.index++
	}
	if s.index == len(s.remaining) {
		return job, 0, false
	}
	job = s.remaining[s.index]
	job.To = job.From + min(s.trialsPerJob, job.To-job.From)
	job.Counted = slices.Concat(job.Counted, s.saturated)
	s.remaining[s.index].From = job.To
	return job, s.index, true
}

// observeBatch updates the range size and the saturated signatures from a batch that took seconds to run. The
// duration of a short job is mostly fixed cost, so the first sizes are underestimates.
func (s *jobSplitter) observeBatch(batch *campaign.Batch, seconds float64) {
	trialsPerSecond := float64(batch.Trials) / max(seconds, 1e-3)
	s.trialsPerJob = max(1, int(min(maxTrialsPerJob, trialsPerSecond*s.targetDuration.Seconds())))
	for signature, count := range batch.Failures {
		previous := s.failureCounts[signature]
		s.failureCounts[signature] += count
		if limit := results.GetCaseLimit(signature); previous < limit && previous+count >= limit {
			s.saturated = append(s.saturated, signature)
		}
	}
}
