package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// verifier checks by replay that recorded results are those of the lab's tracer and of this version of falsepath. It
// compares the samples of each job, or its counts if it has no samples, and then the saved case of each finding.
type verifier struct {
	lab     *Lab
	isFlaky bool // the tracer has given different answers to the same trace
	// divergent has the replays whose answers differ from the recorded ones. They may contain new failures.
	divergent []divergentReplay
}

type divergentReplay struct {
	settings Settings
	trial    Trial
}

// verifyPlan returns a [*results.ResumeError] if plan.Record does not apply to the current run. Otherwise it adds to
// the record any samples that it lacks, and any failure with a new signature that a flaky tracer showed in a replay.
func (l *Lab) verifyPlan(ctx context.Context, plan Plan) error {
	findings := plan.Record.GetFindings()
	v := &verifier{lab: l, isFlaky: slices.ContainsFunc(findings.Findings, (*results.Finding).IsFlaky)}
	err := v.verifyRecord(ctx, plan.Record, plan.Jobs)
	if ctx.Err() != nil { // an interrupted replay says nothing about the tracer
		return ctx.Err()
	}
	if isMismatch(err) {
		return results.NewResumeError(plan.Directory.Dir, err)
	}
	if err != nil {
		return err
	}
	for _, replay := range v.divergent {
		if err := addMissingCases(ctx, findings, plan.Directory.Dir, &replay.settings, replay.trial); err != nil {
			return err
		}
	}
	return plan.Directory.UpgradeSettings()
}

// isMismatch reports whether err is the outcome of a comparison, and not a failure to make one.
func isMismatch(err error) bool {
	causes := []error{results.ErrTracerChanged, results.ErrGeneratorChanged, results.ErrCheckerChanged, results.ErrUnverifiable}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

func (v *verifier) verifyRecord(ctx context.Context, record Record, jobs []Job) error {
	findings := record.GetFindings().Findings
	for jobIndex, total := range record.ListTotals() {
		if total.Trials == 0 {
			continue
		}
		if len(total.Samples) > 0 {
			if err := v.verifySamples(ctx, jobs[jobIndex].Settings, total.Samples); err != nil {
				return err
			}
			continue
		}
		samples, err := v.verifyCounts(ctx, jobs[jobIndex], total.Stats, findings)
		if err != nil {
			return err
		}
		record.AddBatch(jobIndex, &Batch{Samples: samples})
	}
	for _, finding := range findings {
		if err := v.verifyCase(ctx, finding); err != nil {
			return err
		}
	}
	return nil
}

// verifySamples checks the inputs of all samples first, so that a changed generator is never reported as a changed
// tracer.
func (v *verifier) verifySamples(ctx context.Context, settings Settings, samples []Sample) error {
	generateTrace := func(i int) events.Trace { return settings.generateTrace(settings.Seed + uint64(samples[i].Trial)) }
	for i, sample := range samples {
		if t := generateTrace(i); digestInputs(ctx, t) != sample.Inputs {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fmt.Errorf("%w (seed %d)", results.ErrGeneratorChanged, t.Seed)
		}
	}
	var trials []Trial // collected first, because verifySample needs the lab's player
	for trial, err := range v.lab.Trials(ctx, 0, len(samples), generateTrace) {
		if err != nil {
			return err
		}
		trials = append(trials, trial)
		v.reportProgress(len(trials), len(samples))
	}
	for i, trial := range trials {
		if err := v.verifySample(ctx, settings, samples[i], trial); err != nil {
			return err
		}
	}
	return nil
}

// verifySample replays trial until its answers match sample. A flaky tracer may never repeat a whole trial, so it is
// compared by query, and a tenth of the recorded answers may be ones that no replay repeats.
func (v *verifier) verifySample(ctx context.Context, settings Settings, sample Sample, trial Trial) error {
	var replays []Sample
	for {
		replay := trial.digestAllResults()
		replays = append(replays, replay)
		v.isFlaky = v.isFlaky || replay.Answers != replays[0].Answers
		if replay.Answers == sample.Answers {
			if replay.Verdicts != sample.Verdicts {
				return fmt.Errorf("%w (seed %d)", results.ErrCheckerChanged, trial.Trace.Seed)
			}
			return nil
		}
		v.divergent = append(v.divergent, divergentReplay{settings, trial})
		if v.isFlaky && sample.countChangedQueries(replays) <= max(1, len(sample.Queries)/10) {
			return nil
		}
		if len(replays) >= v.lab.getMaxReplays() {
			return fmt.Errorf("%w: its answers to the trial with seed %d are not the recorded ones", results.ErrTracerChanged, trial.Trace.Seed)
		}
		repeated, err := v.lab.repeatTrial(ctx, trial)
		if err != nil {
			return err
		}
		trial = repeated
	}
}

// verifyCounts verifies a job that was recorded without samples. It replays every trial before job.From, compares the
// counts with recorded, and returns the samples.
func (v *verifier) verifyCounts(ctx context.Context, job Job, recorded Stats, findings []*results.Finding) ([]Sample, error) {
	if recorded.Trials != job.From {
		return nil, fmt.Errorf("%w: it was merged from shards of different lengths", results.ErrUnverifiable)
	}
	if err := verifyOriginalInputs(ctx, job, findings); err != nil {
		return nil, err
	}
	replayed := NewStats()
	for trial, err := range v.lab.Trials(ctx, 0, job.From, job.Trace) {
		if err != nil {
			return nil, err
		}
		replayed.Merge(job.computeTrialStats(trial))
		v.reportProgress(replayed.Trials, job.From)
	}
	// A crash ends a history early, so the kinds of input indicate the generator only if the query counts are equal.
	if recorded.Queries == replayed.Queries && !matchesCounts(recorded.Kinds, replayed.Kinds) {
		return nil, results.ErrGeneratorChanged
	}
	if !matchesCounts(recorded.Verdicts, replayed.Verdicts) || !matchesCounts(recorded.Terminations, replayed.Terminations) {
		return nil, fmt.Errorf("%w: its %d trials give other verdicts with this tracer and this version of falsepath", results.ErrUnverifiable, job.From)
	}
	return replayed.Samples, nil
}

// matchesCounts reports whether recorded is nil, which means not stored, or equal to replayed. A missing key counts 0.
func matchesCounts[Key comparable](recorded, replayed map[Key]int) bool {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(recorded)), maps.Keys(replayed))
	return recorded == nil || !slices.ContainsFunc(keys, func(key Key) bool { return recorded[key] != replayed[key] })
}

// verifyOriginalInputs checks that the seeds of job's saved trials still generate the saved inputs.
func verifyOriginalInputs(ctx context.Context, job Job, findings []*results.Finding) error {
	for _, finding := range findings {
		if finding.Seed-job.Seed > uint64(job.Shard.toGlobalIndex(job.From-1)) {
			continue // a trial of another job
		}
		original, err := results.OpenTrace(filepath.Join(finding.Dir, results.OriginalFile))
		if err != nil {
			return err
		}
		if _, err := original.ReadInputs(); err != nil { // so that a corrupt file is not reported as a changed generator
			return err
		}
		if digestInputs(ctx, original) != digestInputs(ctx, job.generateTrace(finding.Seed)) {
			return fmt.Errorf("%w (seed %d)", results.ErrGeneratorChanged, finding.Seed)
		}
	}
	return nil
}

// verifyCase checks that the saved case of finding still fails with its signature, unless the tracer is flaky.
func (v *verifier) verifyCase(ctx context.Context, finding *results.Finding) error {
	if finding.IsFlaky() {
		return nil
	}
	path := filepath.Join(finding.Dir, finding.RecordingFile())
	t, err := results.OpenTrace(path)
	if err != nil {
		return err
	}
	distinctAnswers := map[string]bool{}
	for range v.lab.getMaxReplays() {
		replayed, err := v.lab.replay(ctx, t)
		if err != nil || repeatsFailure(finding, replayed) {
			return err
		}
		distinctAnswers[digestResults(replayed).Answers] = true
		v.isFlaky = v.isFlaky || len(distinctAnswers) > 1
		if v.isFlaky {
			return nil
		}
		if err := checkGrading(finding, replayed); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: %s no longer gives the recorded %s", results.ErrTracerChanged, path, finding.Signature)
}

func (v *verifier) reportProgress(verifiedCount, totalCount int) {
	v.lab.reportProgress(func() string { return fmt.Sprintf("verifying recorded trials: %d of %d", verifiedCount, totalCount) })
}

// repeatsFailure reports whether one of replayed has the signature of finding and, unless finding is flaky, its answer.
func repeatsFailure(finding *results.Finding, replayed []*events.Result) bool {
	return slices.ContainsFunc(replayed, func(result *events.Result) bool {
		return result.Signature == finding.Result.UpgradeSignature(result).Signature &&
			(finding.IsFlaky() || digestAnswer(result.Answer) == digestAnswer(finding.Result.Answer))
	})
}

// checkGrading returns results.ErrCheckerChanged if replayed, which does not repeat the failure of finding, has the same
// answer to its query, with the same error text.
func checkGrading(finding *results.Finding, replayed []*events.Result) error {
	recorded := finding.Result
	for _, result := range replayed {
		if result.ID == recorded.ID && result.Answer.Error == recorded.Answer.Error && digestAnswer(result.Answer) == digestAnswer(recorded.Answer) {
			return fmt.Errorf("%w: the recorded %s is graded %s", results.ErrCheckerChanged, finding.Signature, result.Signature)
		}
	}
	return nil
}
