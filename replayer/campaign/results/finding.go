package results

import (
	"path/filepath"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/replayer/files"
)

// Finding is a failure and the state of its minimization. StatsFile contains it.
type Finding struct {
	Signature    string  `json:"signature"`
	Seed         uint64  `json:"seed,omitzero"`
	Dir          string  `json:"dir,omitzero"`
	Imported     bool    `json:"imported,omitzero"` // the trace is imported, so InputsBefore and InputsAfter count rows
	InputsBefore int     `json:"inputs_before"`
	InputsAfter  int     `json:"inputs_after"`
	Replays      int     `json:"replays"`
	Seconds      float64 `json:"seconds"`
	Minimal      bool    `json:"minimal"`  // no single input can be deleted; false if the budget expired first
	Verified     bool    `json:"verified"` // ScenarioFile was parsed, and failed in a fresh child process
	Reduced      bool    `json:"reduced"`  // ReproFile is final; false if the budget expired first
	Rate         float64 `json:"rate"`     // the fraction of replays that fail; below 1, the tracer is flaky
	ReproFacts   int     `json:"repro_facts"`
	Error        string  `json:"error,omitzero"` // why it could not be minimized

	Cause Cause `json:"cause,omitzero"` // of the minimal case
	Muted bool  `json:"muted,omitzero"` // it is a sample of a known failure

	Scenario string         `json:"scenario,omitzero"`
	Query    *events.Input  `json:"query,omitzero"`
	Result   *events.Result `json:"result,omitzero"`
	Against  *Reference     `json:"against,omitzero"` // of a minimized finding of a comparison
	Others   []string       `json:"others,omitempty"` // the signatures of the other failures that minimization encountered
	Passes   []Pass         `json:"passes,omitempty"`
}

// Reference is the reference tracer's half of a finding of a comparison.
type Reference struct {
	Tracer string         `json:"tracer"` // a label, never a command line
	Result *events.Result `json:"result"` // of the finding's query
}

// Pass is one run of one pass of the minimizer.
type Pass struct {
	Name    string  `json:"name"`
	Before  int     `json:"inputs_before"`
	After   int     `json:"inputs_after"`
	Replays int     `json:"replays"`
	Seconds float64 `json:"seconds"`
}

// RecordingFile returns the name of the file in the finding's directory that contains its result.
func (f *Finding) RecordingFile() string {
	if f.Verified {
		return CaseFile
	}
	return OriginalFile
}

// ReplayFile returns the name of the file in the finding's directory that a user should replay.
func (f *Finding) ReplayFile() string {
	if f.Verified && !f.Imported {
		return ScenarioFile
	}
	return f.RecordingFile()
}

// Unit returns what InputsBefore and InputsAfter count.
func (f *Finding) Unit() string {
	if f.Imported {
		return "rows"
	}
	return "inputs"
}

// NeedsMinimization reports whether no minimization of the finding has ended yet.
func (f *Finding) NeedsMinimization() bool { return !f.Verified && f.Error == "" }

// IsFlaky reports whether minimization has shown that the failure does not always reproduce.
func (f *Finding) IsFlaky() bool { return f.Rate < 1 || f.Error != "" }

// ReadStats reads StatsFile in a finding's directory, or returns nil if there is none. If the header of the saved case
// contains the tracer's command line, the finding's answer is redacted.
func ReadStats(dir string) (*Finding, error) {
	var finding Finding
	if found, err := ReadOptionalJSON(filepath.Join(dir, StatsFile), &finding); !found {
		return nil, err
	}
	if finding.Result != nil {
		redact.ForTracer(readTracerWithCommand(dir)).RedactAnswer(&finding.Result.Answer)
	}
	return &finding, nil
}

// readTracerWithCommand returns exec:COMMAND if that is the tracer in the header of a trace in the finding's
// directory dir, and otherwise "".
func readTracerWithCommand(dir string) string {
	for _, name := range []string{CaseFile, ScenarioFile, OriginalFile} {
		if saved, err := files.Open(filepath.Join(dir, name)); err == nil && redact.TracerLabel(saved.Tracer) != saved.Tracer {
			return saved.Tracer
		}
	}
	return ""
}
