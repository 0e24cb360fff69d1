package campaign

import (
	"context"
	"slices"
)

// referenceTrialCount is the number of trials, over all jobs of a run, by which a remote tracer is compared.
const referenceTrialCount = 8

// WithReferenceSamples returns a Runner that gives each job samples of the lab's own tracer, and passes the jobs to
// remote. The lab that runs such a job must call [Lab.VerifyReferenceSamples] first.
func (l *Lab) WithReferenceSamples(remote Runner) Runner { return referenceRunner{l, remote} }

type referenceRunner struct {
	lab    *Lab
	remote Runner
}

func (r referenceRunner) Run(ctx context.Context, jobs []Job, visit func(jobIndex int, batch *Batch) error) error {
	jobs = slices.Clone(jobs)
	for i := range jobs {
		job := &jobs[i]
		if job.From >= job.To {
			continue
		}
		trialCount := min(job.To, max(1, referenceTrialCount/len(jobs)))
		for trial, err := range r.lab.Trials(ctx, 0, trialCount, job.Trace) {
			if err != nil {
				return err
			}
			job.Reference = append(job.Reference, job.sampleTrial(trial)...)
		}
	}
	return r.remote.Run(ctx, jobs, visit)
}

// VerifyReferenceSamples returns results.ErrTracerChanged unless the lab's tracer answers as in job.Reference. Each sample
// is replayed once in the lifetime of the lab.
func (l *Lab) VerifyReferenceSamples(ctx context.Context, job Job) error {
	pending := slices.DeleteFunc(slices.Clone(job.Reference), func(s Sample) bool { return l.verifiedSamples[s.Inputs+s.Answers] })
	if len(pending) == 0 {
		return nil
	}
	v := &verifier{lab: l}
	if err := v.verifySamples(ctx, job.Settings, pending); err != nil {
		return err
	}
	for _, sample := range pending {
		l.verifiedSamples[sample.Inputs+sample.Answers] = true
	}
	return nil
}
