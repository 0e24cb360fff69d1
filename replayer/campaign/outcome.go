package campaign

import (
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// Criteria is what a run must meet to pass, besides grading at least one query.
type Criteria struct {
	// Expect, if set, is a verdict that must occur. Failures then do not fail the run.
	Expect events.Verdict
	// MinSuccess is the minimum of [Stats.SuccessRate].
	MinSuccess float64
	// MaxSuccessLoss is the maximum of results.Transitions.SuccessLoss in a comparison.
	MaxSuccessLoss float64
}

// The reasons why a run does not pass, besides the error types below.
var (
	ErrNoQuery              = errors.New("no query was graded, so nothing was tested")
	ErrFailures             = errors.New("a query failed")
	ErrIncompleteComparison = errors.New("the reference tracer crashed or timed out before most queries, so failures went uncompared")
)

// SuccessRateError means that a run's success rate is below Criteria.MinSuccess.
type SuccessRateError struct{ Rate, Minimum float64 }

func (e *SuccessRateError) Error() string {
	return fmt.Sprintf("the success rate is %.3f, below the minimum of %v", e.Rate, e.Minimum)
}

// SuccessLossError means that a comparison's loss of successes is above Criteria.MaxSuccessLoss.
type SuccessLossError struct{ Loss, Maximum float64 }

func (e *SuccessLossError) Error() string {
	return fmt.Sprintf("the loss of successes is %.3g%%, above the maximum of %.3g%%", 100*e.Loss, 100*e.Maximum)
}

// MissingVerdictError means that no query got the verdict Criteria.Expect.
type MissingVerdictError struct{ Expected events.Verdict }

func (e *MissingVerdictError) Error() string {
	return fmt.Sprintf("expected %s, and did not see it", e.Expected)
}

// Check returns nil if a run with stats and findings passes, and otherwise the reason. Known groups do not fail a run.
func (c Criteria) Check(stats *Stats, findings *results.Findings) error {
	if stats.Queries == 0 && len(findings.ListNewGroups()) == 0 { // a known case may regress before the first trial
		return ErrNoQuery
	}
	if rate := stats.SuccessRate(); rate < c.MinSuccess {
		return &SuccessRateError{Rate: rate, Minimum: c.MinSuccess}
	}
	if err := c.CheckVerdicts(stats.Verdicts, len(findings.ListNewGroups()) > 0); err != nil {
		return err
	}
	if loss := stats.Transitions.SuccessLoss(); loss > c.MaxSuccessLoss {
		return &SuccessLossError{Loss: loss, Maximum: c.MaxSuccessLoss}
	}
	if stats.UncomparedFailures > 0 && 2*stats.Transitions.CountUncompared() > stats.Queries {
		return ErrIncompleteComparison
	}
	return nil
}

// CheckVerdicts is the part of Check that also applies to a replay: c.Expect must be among verdicts or, if it is not
// set, hasFailures must be false.
func (c Criteria) CheckVerdicts(verdicts map[events.Verdict]int, hasFailures bool) error {
	if c.Expect != "" && verdicts[c.Expect] == 0 {
		return &MissingVerdictError{c.Expect}
	}
	if hasFailures && !c.IgnoresFailures() {
		return ErrFailures
	}
	return nil
}

// IgnoresFailures reports whether a run can pass although it has new groups.
func (c Criteria) IgnoresFailures() bool { return c.Expect != "" }

// Check returns nil if the campaign meets criteria, and otherwise the reason.
func (r *Report) Check(criteria Criteria) error { return criteria.Check(&r.Stats, &r.Findings) }
