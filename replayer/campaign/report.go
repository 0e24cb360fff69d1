package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// ReportFile contains a campaign's Report, from which the campaign resumes.
const ReportFile = "campaign.json"

// Report is the [Record] of a campaign.
type Report struct {
	Tracer  string        `json:"tracer"`
	Against string        `json:"against,omitzero"` // the reference tracer of a comparison
	Seed    uint64        `json:"seed"`
	Dir     string        `json:"dir"`
	Seconds float64       `json:"seconds"`
	Skipped int           `json:"skipped,omitzero"` // trials that no shard ran, below the last one that a shard ran
	Limits  events.Limits `json:"limits,omitzero"`  // of the histories: see Lab.GetLimits

	// DroppedLimits has the keys by which the tracer supports less than the reference. Those features are not compared.
	DroppedLimits []string `json:"dropped_limits,omitempty"`

	TrialLimit int        `json:"trial_limit,omitzero"` // Options.Trials of the latest run
	StopReason StopReason `json:"stop_reason,omitzero"`

	Stats
	results.Findings
	Known []KnownCase `json:"known,omitempty"`
}

// StopReason says why the latest run of a campaign ended. It is empty in a report of a release that did not record it.
type StopReason string

// The stop reasons.
const (
	StopUnfinished StopReason = "unfinished" // the run is in progress, or was interrupted, killed or ended by an error
	StopTrials     StopReason = "trials"     // it ran its share of Options.Trials
	StopDuration   StopReason = "duration"   // Options.Duration elapsed
	StopFinding    StopReason = "finding"    // it found a failure or a significant loss of successes, and Settings.KeepGoing is false
)

func newReport(settings *Settings) *Report {
	return &Report{Tracer: redact.TracerLabel(settings.Tracer), Against: settings.Against, Seed: settings.Seed, Stats: NewStats(), Findings: results.NewFindings()}
}

// NextTrial returns the index of the trial at which the campaign resumes.
func (r *Report) NextTrial() int { return r.Trials + r.Skipped }

// UnmarshalJSON decodes and validates a report, without the tracer's command line, if the JSON contains one.
func (r *Report) UnmarshalJSON(data []byte) error {
	type plainReport Report
	if err := json.Unmarshal(data, (*plainReport)(r)); err != nil {
		return err
	}
	if r.Verdicts == nil || r.Terminations == nil || r.Kinds == nil {
		return errors.New("verdicts, terminations and kinds must be objects")
	}
	if r.Trials < 0 || r.Skipped < 0 {
		return fmt.Errorf("trials is %d and skipped is %d, but neither can be negative", r.Trials, r.Skipped)
	}
	if err := r.Validate(); err != nil {
		return err
	}
	r.Tracer = r.RemoveCommand(r.Tracer)
	return nil
}

// GetFindings implements [Record].
func (r *Report) GetFindings() *results.Findings { return &r.Findings }

// ListTotals implements [Record].
func (r *Report) ListTotals() []*Batch { return []*Batch{{Stats: r.Stats}} }

// AddBatch implements [Record].
func (r *Report) AddBatch(_ int, batch *Batch) { r.Merge(batch.Stats) }

// Save implements [Record].
func (r *Report) Save(directory *results.Directory, elapsed time.Duration) error {
	r.Seconds += elapsed.Seconds()
	return files.WriteJSON(directory.Path(ReportFile), r)
}

// FormatProgress implements [Record].
func (r *Report) FormatProgress(_ int, elapsed time.Duration) string {
	seconds := r.Seconds + elapsed.Seconds()
	return fmt.Sprintf("%.0fs: %d trials (%.1f a second), %d queries, %.0f%% success, new groups: %d",
		seconds, r.Trials, float64(r.Trials)/seconds, r.Queries, 100*r.SuccessRate(), len(r.ListNewGroups()))
}
