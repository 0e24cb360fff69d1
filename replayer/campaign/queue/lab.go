package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// NewLabJobFunc returns the JobFunc that runs jobs on lab, and calls onBatch with each completed batch. Its errors
// omit the tracers' command lines, because the queue stores their text.
func NewLabJobFunc(lab *campaign.Lab, onBatch func(*campaign.Batch)) JobFunc {
	return func(ctx context.Context, job campaign.Job) (*campaign.Batch, error) {
		batch, err := runOnLab(ctx, lab, job)
		if err != nil {
			message := err.Error()
			for _, spec := range lab.ListSpecs() {
				message = spec.NewRedactor().Redact(message)
			}
			return nil, redactedError{err, message}
		}
		onBatch(batch)
		return batch, nil
	}
}

// runOnLab runs job. It returns ErrWorkerFatal if the lab's tracer is not that of job, or cannot restart after an error.
func runOnLab(ctx context.Context, lab *campaign.Lab, job campaign.Job) (*campaign.Batch, error) {
	err := lab.VerifyReferenceSamples(ctx, job)
	if errors.Is(err, results.ErrTracerChanged) {
		return nil, fmt.Errorf("%w: compared with the run that created the job, %w", ErrWorkerFatal, err)
	}
	var batch *campaign.Batch
	if err == nil {
		batch, err = lab.Batch(ctx, job)
	}
	if err == nil {
		return batch, nil
	}
	if _, restartErr := lab.Player(ctx); restartErr != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w: %w", ErrWorkerFatal, restartErr)
	}
	return nil, err
}

// redactedError is an error whose message omits the tracer's command line.
type redactedError struct {
	cause   error
	message string
}

func (e redactedError) Error() string { return e.message }
func (e redactedError) Unwrap() error { return e.cause }
