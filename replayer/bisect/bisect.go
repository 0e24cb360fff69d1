// Package bisect decides whether one commit of a tracer is good, bad or untestable, from a replay of some traces.
//
// A commit is bad only if it shows the failure that is sought. A different failure can mask that one, so it makes the
// commit untestable.
package bisect

import (
	"errors"
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
)

// Classifier accumulates the outcomes of one replay. The first of these rules that applies selects what it seeks:
//
//  1. If any trace records a failure: the first such failure of each trace, at the same query with the same signature.
//  2. If an expected verdict is given: that verdict, at any query.
//  3. If any query has an `expect`: a failure of such a query.
//  4. A failure of any query.
//
// Under rules 3 and 4, a crash or timeout is sought only if the trace's Rules.FailOn holds no other verdict.
type Classifier struct {
	expected        events.Verdict
	targets         []target // one for each trace
	hasRecorded     bool
	hasExpectations bool

	gradedCount int
	found       bool
	maskedErr   error // why the absence of the sought failure proves nothing
}

// target is what is sought in one trace.
type target struct {
	recorded    *events.Result // nil if the trace records no failure
	isGraded    bool           // the query of recorded was replayed
	seeksFaults bool
}

// NewClassifier scans traces for what to seek. If expected is not empty, only failures with that verdict are
// considered, and the classification is inverted: a commit that shows the verdict is good.
func NewClassifier(traces []events.Trace, expected events.Verdict) (*Classifier, error) {
	c := &Classifier{expected: expected, targets: make([]target, len(traces))}
	for index, trace := range traces {
		if err := c.scanTrace(trace, &c.targets[index]); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Classifier) scanTrace(trace events.Trace, t *target) error {
	failOn := trace.FailOn
	t.seeksFaults = len(failOn) > 0 && !slices.ContainsFunc(failOn, func(v events.Verdict) bool { return !isFault(v) })
	for event, err := range trace.Events {
		if err != nil {
			return err
		}
		if event.Input != nil && event.Input.Expect != "" {
			c.hasExpectations = true
		}
		if result := event.Result; result != nil && result.Failed && (c.expected == "" || c.expected == result.Verdict) {
			t.recorded = result
			c.hasRecorded = true
			return nil
		}
	}
	return nil
}

// ObserveOutcome adds one graded query. outcome.Trace indexes the traces given to NewClassifier.
func (c *Classifier) ObserveOutcome(outcome replayer.Outcome) {
	c.gradedCount++
	t := &c.targets[outcome.Trace]
	if c.hasRecorded {
		c.compareWithRecorded(t, outcome.Result)
		return
	}
	result := outcome.Result
	switch {
	case c.isSought(t, outcome):
		c.found = true
	case isFault(result.Verdict): // it also ends the trace, so later queries are not graded
		c.maskedErr = fmt.Errorf("query %d ended in a %s, which is not the failure that is sought", result.ID.Input, result.Verdict)
	}
}

// isSought applies rules 2 to 4.
func (c *Classifier) isSought(t *target, outcome replayer.Outcome) bool {
	result := outcome.Result
	switch {
	case c.expected != "":
		return result.Verdict == c.expected
	case isFault(result.Verdict):
		return result.Failed && t.seeksFaults
	}
	return result.Failed && (outcome.Query.Expect != "" || !c.hasExpectations)
}

// compareWithRecorded applies rule 1.
func (c *Classifier) compareWithRecorded(t *target, result *events.Result) {
	if t.recorded == nil || t.recorded.ID != result.ID {
		return
	}
	t.isGraded = true
	switch {
	case isSameFailure(t.recorded, result):
		c.found = true
	case result.Failed || isFault(result.Verdict):
		c.maskedErr = fmt.Errorf("query %d fails as %s, but the trace recorded %s", result.ID.Input, result.Signature, t.recorded.Signature)
	}
}

// IsGood classifies the commit after the replay. An error means that the commit is untestable, and gives the reason.
func (c *Classifier) IsGood() (bool, error) {
	switch {
	case c.found:
		return c.expected != "", nil
	case c.gradedCount == 0:
		return false, errors.New("no query was graded")
	case c.maskedErr != nil:
		return false, c.maskedErr
	}
	for _, t := range c.targets {
		if t.recorded != nil && !t.isGraded {
			return false, fmt.Errorf("the replay ended before query %d, which recorded %s", t.recorded.ID.Input, t.recorded.Signature)
		}
	}
	return c.expected == "", nil
}

// isSameFailure compares signatures. A recorded fault whose signature is the bare verdict matches only a result with
// the request and the error that its answer describes.
func isSameFailure(recorded, result *events.Result) bool {
	return recorded.UpgradeSignature(result).Signature == result.Signature
}

func isFault(verdict events.Verdict) bool {
	return verdict == events.Crash || verdict == events.Timeout
}
