package campaign

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/falsepath/falsepath/mcs"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// classifyFindings updates which groups and findings are muted.
func (j *jobLoop) classifyFindings(ctx context.Context) error {
	trialCount := 0
	if len(j.known.cases) > 0 { // only a campaign has known cases, and it has one job
		trialCount = j.Record.ListTotals()[0].Trials
	}
	return j.known.classifyFindings(ctx, j.findings, trialCount)
}

// shouldMinimize reports whether finding is to be minimized now. Matching by cause needs that even with NoMinimize. A
// muted crash or timeout is only a sample, and not worth the replays.
func (j *jobLoop) shouldMinimize(finding *results.Finding) bool {
	isMutedFault := finding.Muted && finding.Result.Answer.Fault != ""
	isDeferred := j.NoMinimize || isMutedFault || results.IsLostSuccess(finding.Signature)
	return finding.NeedsMinimization() && (!isDeferred || j.known.isMatchedByCause(finding.Signature))
}

// processFindings minimizes and reports each finding that needs it. With NoMinimize, it also reports each other finding
// that this run has not reported.
func (j *jobLoop) processFindings(ctx context.Context) (err error) {
	for _, finding := range slices.Clone(j.findings.Findings) {
		if j.shouldMinimize(finding) {
			err = j.minimizeAndReport(ctx, finding)
		} else if j.NoMinimize && !j.isReported[finding] {
			err = j.reportFinding(ctx, finding)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// processLostSuccess minimizes and reports the case of the largest group of lost successes. A run that passes may have many
// such groups, and each takes about a hundred replays, so it is called once, after the last trial.
func (j *jobLoop) processLostSuccess(ctx context.Context) error {
	var largest *results.Finding
	largestCount := 0
	for _, finding := range j.findings.Findings {
		if count := j.findings.EnsureGroup(finding.Signature).Count; results.IsLostSuccess(finding.Signature) && count > largestCount {
			largest, largestCount = finding, count
		}
	}
	if largest == nil || !largest.NeedsMinimization() || j.NoMinimize {
		return nil
	}
	return j.minimizeAndReport(ctx, largest)
}

// minimizeAndReport removes finding instead of reporting it if it duplicates an earlier one.
func (j *jobLoop) minimizeAndReport(ctx context.Context, finding *results.Finding) error {
	unreported := *finding
	if err := j.lab.minimizeFinding(ctx, finding); err != nil {
		return err
	}
	unreported.InputsAfter = finding.InputsAfter
	if err := j.classifyFindings(ctx); err != nil {
		*finding = unreported
		return err
	}
	if j.findings.HasDuplicate(finding) {
		return j.removeFinding(finding)
	}
	if err := j.reportFinding(ctx, finding); err != nil {
		*finding = unreported // so that the next run, which finds the saved case minimal, reports it
		return err
	}
	return nil
}

// removeFinding saves the record before it removes the directory, so that the record never names a missing directory.
func (j *jobLoop) removeFinding(finding *results.Finding) error {
	j.findings.Findings = slices.DeleteFunc(j.findings.Findings, func(other *results.Finding) bool { return other == finding })
	if err := j.save(); err != nil {
		return err
	}
	return os.RemoveAll(finding.Dir)
}

func (j *jobLoop) reportFinding(ctx context.Context, finding *results.Finding) error {
	if err := j.lab.writeBugReport(ctx, finding); err != nil {
		return err
	}
	j.isReported[finding] = true
	if j.Found != nil && !finding.Muted {
		if err := j.Found(finding); err != nil {
			return err
		}
	}
	return j.save()
}

// minimizeFinding minimizes finding in place. If the failure does not reproduce, it only sets finding.Error and
// finding.Replays. After any other error, it only sets finding.InputsAfter to the size of the saved case, if there is one.
func (l *Lab) minimizeFinding(ctx context.Context, finding *results.Finding) error {
	original, err := results.OpenTrace(filepath.Join(finding.Dir, results.OriginalFile))
	if err != nil {
		return err
	}
	minimized, err := l.Minimize(ctx, finding.Dir, Failure{Trace: original, Result: finding.Result, Signature: finding.Signature}, 0)
	if errors.Is(err, mcs.ErrNotReproduced) {
		finding.Error = err.Error()
		finding.Replays = minimized.Replays
		return nil
	}
	if err != nil {
		if saved, _ := results.ReadStats(finding.Dir); saved != nil {
			finding.InputsAfter = saved.InputsAfter
		}
		return err
	}
	*finding = *minimized
	finding.Passes = nil // only its stats.json lists them
	return nil
}
