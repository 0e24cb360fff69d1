package results

import (
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/replayer/files"
)

// The reasons why a directory cannot be used for output.
var (
	ErrLocked   = errors.New("another run is using this directory: wait for it, or use another output directory")
	ErrNotEmpty = errors.New("this directory is not empty, and contains no run to resume: use a new or empty output directory")
)

// The reasons why recorded results do not apply to the current run.
var (
	ErrSettingsChanged  = errors.New("it holds a run with other input or settings")
	ErrTracerChanged    = errors.New("the tracer has changed")
	ErrGeneratorChanged = errors.New("this version of falsepath generates other inputs from the same seeds")
	ErrCheckerChanged   = errors.New("this version of falsepath grades the same answers differently")
	ErrUnverifiable     = errors.New("it has no trial digests, and a replay cannot confirm its counts")
)

// ResumeError means that the results in an output directory do not apply to the current run. They are unmodified.
type ResumeError struct{ Cause error }

// NewResumeError returns a [*ResumeError] that is wrapped with the path dir.
func NewResumeError(dir string, cause error) error {
	return files.WrapPathError(dir, &ResumeError{cause})
}

func (e *ResumeError) Error() string {
	return fmt.Sprintf("cannot resume: %v; its results are intact, so use another output directory", e.Cause)
}

func (e *ResumeError) Unwrap() error { return e.Cause }
