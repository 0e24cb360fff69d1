package campaign

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// Record is the stored state of a run that consists of jobs: a campaign's [Report], with one job, or a sweep's record,
// with one job for each cell. [Lab.RunPlan] and [MergeRecords] update it.
type Record interface {
	// GetFindings returns the run's findings, which the caller may modify.
	GetFindings() *results.Findings
	// ListTotals returns the sum of the added batches of each job, without failures or cases. Kinds and Terminations
	// are nil if the record does not store them.
	ListTotals() []*Batch
	// AddBatch adds the counts and the samples of batch to the job at jobIndex.
	AddBatch(jobIndex int, batch *Batch)
	// Save adds elapsed to the run's time, and writes the record to directory.
	Save(directory *results.Directory, elapsed time.Duration) error
	// FormatProgress returns the status line after a batch of the job at jobIndex. elapsed is the time since the last Save.
	FormatProgress(jobIndex int, elapsed time.Duration) string
}

// RunOptions is what may differ between the runs that share an output directory.
type RunOptions struct {
	Duration   time.Duration // of this run; 0 is no limit
	NoMinimize bool
	Runner     Runner // runs the trials; if it is nil, the lab does

	// Found, if not nil, is called with each finding that is not muted, once its directory is complete.
	Found func(*results.Finding) error
}

// Plan is the input of [Lab.RunPlan].
type Plan struct {
	RunOptions
	Directory *results.Directory
	Record    Record // as it was read from Directory
	Jobs      []Job  // From is the first trial that Record does not cover

	// DeferFindings postpones minimization until the last trial, and leaves it out of the run's time. Together with
	// NoMinimize, findings get no bug report, and Found is not called.
	DeferFindings bool
	// HasFailed reports whether the run has failed, which ends it. It is called only if a job does not have KeepGoing.
	HasFailed func() bool
	// OnVerified, if not nil, is called once Record has been verified, before anything is added to it.
	OnVerified func()

	known knownSet
}

// checkpointInterval is the maximum amount of work that a killed run loses.
const checkpointInterval = time.Second

// RunPlan is the job loop of every kind of run. It verifies plan.Record by replay, runs the remaining trials of
// plan.Jobs, and adds each batch to the record. It saves the record after each new case and each checkpointInterval,
// minimizes the findings, and writes their bug reports. However it is stopped, the directory loses no finding.
//
// If it returns before plan.OnVerified is called, it has not saved the record.
func (l *Lab) RunPlan(ctx context.Context, plan Plan) error {
	loop := &jobLoop{Plan: plan, lab: l, findings: plan.Record.GetFindings(), isReported: map[*results.Finding]bool{}}
	if loop.Runner == nil {
		loop.Runner = l
	}
	if err := loop.findings.Reopen(plan.Directory.Dir); err != nil {
		return err
	}
	if err := l.verifyPlan(ctx, plan); err != nil {
		return err
	}
	if plan.OnVerified != nil {
		plan.OnVerified()
	}
	loop.lastSave = time.Now()
	err := loop.run(ctx)
	if err == nil && !plan.DeferFindings { // a batch without a new case may have unmuted a sample that was not minimized
		err = loop.processFindings(ctx)
	}
	if isStoppedByGroup := loop.shouldStop() && len(loop.findings.ListNewGroups()) > 0; err == nil && !isStoppedByGroup {
		err = loop.processLostSuccess(ctx)
	}
	saveErr := loop.save()
	if err != nil {
		return err
	}
	if saveErr != nil || !plan.DeferFindings || plan.NoMinimize {
		return saveErr
	}
	loop.lastSave = time.Time{}
	return loop.processFindings(ctx)
}

// jobLoop is the state of one call of [Lab.RunPlan].
type jobLoop struct {
	Plan
	lab        *Lab
	findings   *results.Findings
	lastSave   time.Time                 // zero while time is not added to the record
	isReported map[*results.Finding]bool // by this run
}

// errStopRunner is returned to a Runner to end it early.
var errStopRunner = errors.New("the run needs no more batches")

func (j *jobLoop) run(ctx context.Context) error {
	if err := j.known.saveRegressions(ctx, j.findings, j.Directory.Dir); err != nil {
		return err
	}
	if err := j.classifyFindings(ctx); err != nil {
		return err
	}
	if err := j.recoverLastTrialCases(ctx); err != nil {
		return err
	}
	if err := j.recoverMissingCases(ctx); err != nil {
		return err
	}
	if !j.DeferFindings {
		if err := j.processFindings(ctx); err != nil {
			return err
		}
	}
	if j.shouldStop() {
		return nil
	}
	trialCtx, cancel := withOptionalTimeout(ctx, j.Duration)
	defer cancel()
	var batchErr error
	err := j.Runner.Run(trialCtx, j.Jobs, func(jobIndex int, batch *Batch) error {
		batchErr = j.addBatch(ctx, jobIndex, batch) // with ctx, so that Duration does not end a minimization
		if batchErr != nil || j.shouldStop() || trialCtx.Err() != nil {
			return errStopRunner
		}
		return nil
	})
	switch {
	case batchErr != nil:
		return batchErr
	case errors.Is(err, errStopRunner) || trialCtx.Err() != nil:
		return ctx.Err()
	}
	return err
}

// withOptionalTimeout is context.WithTimeout, except that a timeout of 0 is no limit.
func withOptionalTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

// shouldStop reports whether the run stops at its first new failure, and has one.
func (j *jobLoop) shouldStop() bool {
	return slices.ContainsFunc(j.Jobs, func(job Job) bool { return !job.KeepGoing }) && j.HasFailed()
}

// addBatch counts batch only once its cases are on disk, so that a resumed run neither skips nor recounts it.
func (j *jobLoop) addBatch(ctx context.Context, jobIndex int, batch *Batch) error {
	hasNewCase, err := addFailures(ctx, j.findings, j.Directory.Dir, &j.Jobs[jobIndex].Settings, &j.known, batch)
	if err != nil {
		return err
	}
	j.Record.AddBatch(jobIndex, batch)
	if err := j.classifyFindings(ctx); err != nil {
		return err
	}
	elapsed := time.Since(j.lastSave)
	j.lab.reportProgress(func() string { return j.Record.FormatProgress(jobIndex, elapsed) })
	if !hasNewCase && elapsed <= checkpointInterval {
		return nil
	}
	if err := j.save(); err != nil {
		return err
	}
	if !hasNewCase || j.DeferFindings {
		return nil
	}
	return j.processFindings(ctx)
}

func (j *jobLoop) save() error {
	var elapsed time.Duration
	if !j.lastSave.IsZero() {
		elapsed = time.Since(j.lastSave)
		j.lastSave = time.Now()
	}
	return j.Record.Save(j.Directory, elapsed)
}

// recoverLastTrialCases saves the failures of the last recorded trial that have no case. A run without KeepGoing ignores
// those after the failure that stops it, and that one may be known by now.
func (j *jobLoop) recoverLastTrialCases(ctx context.Context) error {
	if len(j.known.cases) == 0 {
		return nil
	}
	job := &j.Jobs[0] // only a campaign has known cases, and it has one job
	if job.KeepGoing || job.From == 0 || j.HasFailed() {
		return nil
	}
	for trial, err := range j.lab.Trials(ctx, job.From-1, job.From, job.Trace) {
		if err != nil {
			return err
		}
		if err := addMissingCases(ctx, j.findings, j.Directory.Dir, &job.Settings, trial); err != nil {
			return err
		}
	}
	return nil
}

// recoverMissingCases replays the recorded trials until every new group has a saved case. A group has none if its
// signature was known when those trials ran.
func (j *jobLoop) recoverMissingCases(ctx context.Context) error {
	isCaseMissing := func() bool {
		return slices.ContainsFunc(j.findings.ListNewGroups(), func(g *results.Group) bool { return len(g.Seeds) == 0 && g.Count > 0 })
	}
	for _, job := range j.Jobs {
		if !isCaseMissing() {
			break
		}
		for trial, err := range j.lab.Trials(ctx, 0, job.From, job.Trace) {
			if err != nil {
				return err
			}
			if err := addMissingCases(ctx, j.findings, j.Directory.Dir, &job.Settings, trial); err != nil {
				return err
			}
			if !isCaseMissing() {
				break
			}
		}
	}
	return nil
}
