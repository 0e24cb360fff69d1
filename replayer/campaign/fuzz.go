package campaign

import (
	"context"
	"fmt"
	"math"

	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// Options is a campaign's settings, and what may differ between the runs that share its output directory.
type Options struct {
	Settings
	RunOptions
	Trials int      // in total, including those of earlier runs and of other shards; 0 is no limit
	Known  []string // the paths of cases whose failures are muted

	// MinSuccess is Criteria.MinSuccess. A run below it records no known case as fixed.
	MinSuccess float64
	// MaxSuccessLoss is Criteria.MaxSuccessLoss. Without KeepGoing, a comparison stops once its loss is significantly higher.
	MaxSuccessLoss float64

	// Replayed, if not nil, is called with the current outcome of the known cases, if there are any.
	Replayed func([]KnownCase)
}

// OpenFolder creates or reopens, and locks, the output directory dir of a campaign with settings. See [results.Open].
func OpenFolder(dir string, settings Settings) (*results.Directory, error) {
	return results.Open(dir, settings)
}

// Fuzz runs a campaign in directory, which must have been opened for options.Settings, or resumes the one that is
// there. Each finding gets a subdirectory with its minimal case and its bug report. The report is valid even if the
// error is not nil; [Report.Check] says whether the campaign passes.
func (l *Lab) Fuzz(ctx context.Context, directory *results.Directory, options Options) (*Report, error) {
	report, job, err := l.loadCampaign(ctx, directory, options)
	if err != nil {
		return newReport(&options.Settings), err
	}
	known, err := l.loadKnown(ctx, options.Known, job.Settings)
	if err != nil {
		return newReport(&options.Settings), err
	}
	report.Known = known.cases
	job.Known = known.listSignatures()
	isVerified := false
	plan := Plan{RunOptions: options.RunOptions, Directory: directory, Record: report, Jobs: []Job{job}, known: known}
	plan.HasFailed = func() bool {
		return len(report.ListNewGroups()) > 0 || report.isLossSignificant(options.MaxSuccessLoss)
	}
	plan.OnVerified = func() {
		isVerified = true
		if options.Replayed != nil && len(report.Known) > 0 {
			options.Replayed(report.Known)
		}
	}
	err = l.RunPlan(ctx, plan)
	if !isVerified {
		return newReport(&options.Settings), err
	}
	if err != nil {
		return report, err
	}
	report.StopReason = getStopReason(report, job, plan.HasFailed())
	if err := report.Save(directory, 0); err != nil || report.Check(Criteria{MinSuccess: options.MinSuccess}) != nil {
		return report, err
	}
	return report, known.recordFixes(ctx)
}

// loadCampaign reads the report in directory, if there is one. The job has the remaining trials.
func (l *Lab) loadCampaign(ctx context.Context, directory *results.Directory, options Options) (*Report, Job, error) {
	report := newReport(&options.Settings)
	if _, err := results.ReadOptionalJSON(directory.Path(ReportFile), report); err != nil {
		return nil, Job{}, err
	}
	limits, err := l.GetLimits(ctx)
	if err != nil {
		return nil, Job{}, err
	}
	if report.Trials > 0 && report.Limits != limits {
		cause := fmt.Errorf("%w: its limits are not those recorded in %s", results.ErrTracerChanged, ReportFile)
		return nil, Job{}, results.NewResumeError(directory.Dir, cause)
	}
	report.Dir = directory.Dir
	report.Tracer = redact.TracerLabel(options.Tracer)
	report.Limits = limits
	report.DroppedLimits = l.instances[0].listDroppedLimits()
	report.TrialLimit = options.Trials
	report.StopReason = StopUnfinished
	job := Job{Settings: options.Settings, From: report.NextTrial(), To: math.MaxInt}
	job.Config.Limits = limits
	if options.Trials > 0 {
		job.To = options.Shard.CountTrials(options.Trials)
	}
	return report, job, nil
}

// getStopReason returns the reason for a run of job that ended without an error.
func getStopReason(report *Report, job Job, hasFailed bool) StopReason {
	switch {
	case report.NextTrial() >= job.To:
		return StopTrials
	case !job.KeepGoing && hasFailed:
		return StopFinding
	}
	return StopDuration
}
