package campaign

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// Job is a range of trials. It is plain data, so that it can be sent to another machine.
type Job struct {
	Settings
	From    int      `json:"from"`
	To      int      `json:"to"`                // the first trial that is not part of it
	Counted []string `json:"counted,omitempty"` // the signatures whose trials are only counted
	// Known has the signatures of known cases. They do not end the job, and each of their trials is a case, even if Counted
	// lists them.
	Known []string `json:"known,omitempty"`

	// Reference holds samples of the tracer that created the job, for a lab on another machine to verify.
	Reference []Sample `json:"reference,omitempty"`
}

// Batch is the outcome of consecutive trials of a job. It is plain data too. The sum of the batches of a job does not
// depend on how the job is split.
type Batch struct {
	Stats
	Squares  map[events.Verdict]int `json:"squares"`  // the sum of the square of each trial's count, for intervals
	Failures map[string]int         `json:"failures"` // the number of trials with each signature
	Cases    []Case                 `json:"cases"`    // the first results.GetCaseLimit trials of each signature, in order
}

// Runner runs trials: a [Lab] here, or a queue on other machines.
type Runner interface {
	// Run calls visit with each batch of each job, in trial order, and returns the first error of visit.
	Run(ctx context.Context, jobs []Job, visit func(jobIndex int, batch *Batch) error) error
}

// Run implements [Runner], with one batch for each trial.
func (l *Lab) Run(ctx context.Context, jobs []Job, visit func(jobIndex int, batch *Batch) error) error {
	for jobIndex, job := range jobs {
		for job.From < job.To { // visit may continue after a case
			for trial, err := range l.runTrialsUntil(ctx, job.From, job.To, job.Trace, job.isLastTrial) {
				if err != nil {
					return err
				}
				batch := newBatch()
				batch.addTrial(&job, trial)
				if err := visit(jobIndex, batch); err != nil {
					return err
				}
				job.From++
			}
		}
	}
	return nil
}

// Batch runs job as one batch. Unless job.KeepGoing is set, it stops at the first case.
func (l *Lab) Batch(ctx context.Context, job Job) (*Batch, error) {
	batch := newBatch()
	for trial, err := range l.runTrialsUntil(ctx, job.From, job.To, job.Trace, job.isLastTrial) {
		if err != nil {
			return nil, err
		}
		batch.addTrial(&job, trial)
	}
	return batch, nil
}

// isLastTrial reports whether trial has a failure that ends j.
func (j *Job) isLastTrial(trial Trial) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(trial.listFailures(j.Expect))), j.isEndedBy)
}

// isEndedBy reports whether j stops at its first failure with signature.
func (j *Job) isEndedBy(signature string) bool {
	return !j.KeepGoing && !slices.Contains(j.Known, signature) && !results.IsLostSuccess(signature)
}

func newBatch() *Batch {
	return &Batch{Stats: NewStats(), Squares: map[events.Verdict]int{}, Failures: map[string]int{}}
}

func (b *Batch) addTrial(job *Job, trial Trial) {
	stats := job.computeTrialStats(trial)
	b.Merge(stats)
	for verdict, n := range stats.Verdicts {
		b.Squares[verdict] += n * n
	}
	c := newCase(trial)
	failures := trial.listFailures(job.Expect)
	needsAllResults := false
	for _, signature := range sortByQuery(failures) {
		b.Failures[signature]++
		isAmongFirst := b.Failures[signature] <= results.GetCaseLimit(signature) && !slices.Contains(job.Counted, signature)
		needsAllResults = needsAllResults || isAmongFirst
		if isAmongFirst || slices.Contains(job.Known, signature) {
			c.Failures[signature] = failures[signature]
		}
		if job.isEndedBy(signature) {
			break
		}
	}
	if len(c.Failures) == 0 {
		return
	}
	if !needsAllResults { // so that a batch of many known failures stays small
		c.Results = slices.DeleteFunc(slices.Clone(c.Results), func(r *events.Result) bool { return c.Failures[r.Signature] != r })
	}
	b.Cases = append(b.Cases, c)
}

// sortByQuery returns the keys of failures, in the order of their results' queries.
func sortByQuery(failures map[string]*events.Result) []string {
	return slices.SortedFunc(maps.Keys(failures), func(a, b string) int { return cmp.Compare(failures[a].ID.Input, failures[b].ID.Input) })
}

// NewFailurePredicate returns a predicate for the results with verdict or, if verdict is empty, for the failed ones.
func NewFailurePredicate(verdict events.Verdict) func(*events.Result) bool {
	return func(r *events.Result) bool { return r.Verdict == verdict || verdict == "" && r.Failed }
}
