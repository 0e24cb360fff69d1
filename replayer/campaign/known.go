package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/mcs"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// knownSet decides which failures of a run are muted. The zero value mutes none.
//
// A failure is muted if a known case still fails with its signature, and its results.Cause covers that of the failure. A known
// campaign has no case for most of the failures that it counted, so such a group is matched by its rate instead. No group
// with a regression or a jump in its rate is muted.
type knownSet struct {
	lab      *Lab
	settings Settings // of the run, with the tracer's limits

	cases       []KnownCase
	examples    map[string][]*knownExample // by signature
	newlyFixed  map[string]events.Trace    // by path: the cases that pass and have no marker
	regressions []regression               // the first of each signature
	counts      knownCounts
}

// knownExample is a failure of a known case.
type knownExample struct {
	Failure
	path  string
	cause results.Cause // empty until computeCause is called
}

// loadKnown replays the cases at paths and the recordings beside them, and reads the counts of their campaigns.
func (l *Lab) loadKnown(ctx context.Context, paths []string, settings Settings) (knownSet, error) {
	k := knownSet{lab: l, settings: settings, examples: map[string][]*knownExample{}, newlyFixed: map[string]events.Trace{}}
	if err := k.replayCases(ctx, paths); err != nil {
		return k, err
	}
	if err := k.findRegressions(ctx, paths); err != nil {
		return k, err
	}
	err := k.readCounts(ctx, paths)
	return k, err
}

// hasSameCriteria reports whether a query fails this run exactly if it fails under rules.
func (k *knownSet) hasSameCriteria(rules events.Rules) bool {
	own := k.settings.Rules
	return k.settings.Expect == "" && slices.Equal(own.FailOn, rules.FailOn) && slices.Equal(own.Checks, rules.Checks) && own.MaxAge == rules.MaxAge
}

// listSignatures returns the signatures with which a known case still fails.
func (k *knownSet) listSignatures() []string { return slices.Sorted(maps.Keys(k.examples)) }

// isMatchedByCause reports whether a failure with signature must be minimized to decide whether it is muted. The
// signature of a crash or a timeout already identifies its cause.
func (k *knownSet) isMatchedByCause(signature string) bool {
	verdict := events.ParseSignature(signature).Verdict
	return len(k.examples[signature]) > 0 && !k.counts.isCountedOnly[signature] && verdict != events.Crash && verdict != events.Timeout
}

// fullyMatchedCount is the number of a group's first failures that are all matched by cause. Of the later ones, only those
// whose ordinal is a square are, so that a frequent known bug does not use up a long run.
const fullyMatchedCount = 32

// selectsFailure reports whether the failure with the 1-based ordinal in the group of signature is to be saved.
func (k *knownSet) selectsFailure(signature string, ordinal int) bool {
	if !k.isMatchedByCause(signature) {
		return false
	}
	root := int(math.Sqrt(float64(ordinal)))
	return ordinal <= fullyMatchedCount || root*root == ordinal
}

// computeCause returns the cause of example, and minimizes it in memory unless it is a finding's minimal case. The cause
// is empty if example has no inputs to minimize or does not reproduce.
func (k *knownSet) computeCause(ctx context.Context, example *knownExample) (results.Cause, error) {
	if example.cause != "" || example.Trace.Imported {
		return example.cause, nil
	}
	inputs, err := example.Trace.ReadInputs()
	if err != nil {
		return "", err
	}
	inputs = slices.DeleteFunc(inputs, func(in events.Input) bool { return in.ID.Input > example.Result.ID.Input })
	if filepath.Base(example.path) != results.CaseFile {
		outcome, err := mcs.Minimize(ctx, mcs.Problem{
			Header: example.Trace.Header, Inputs: inputs, Result: example.Result, Limits: k.settings.Config.Limits,
			Replay: k.lab.pool.Replay, WorkerCount: k.lab.Workers,
		})
		if errors.Is(err, mcs.ErrNotReproduced) {
			return "", nil
		}
		if err != nil {
			return "", err
		}
		inputs = outcome.Inputs
	}
	example.cause = results.ClassifyCause(inputs)
	return example.cause, nil
}

// matchesFinding reports whether finding is of a known kind. If that depends on its cause, it is true until finding has
// been minimized.
func (k *knownSet) matchesFinding(ctx context.Context, finding *results.Finding) (bool, error) {
	examples := k.examples[finding.Signature]
	if !k.isMatchedByCause(finding.Signature) || finding.NeedsMinimization() {
		return len(examples) > 0, nil
	}
	for _, example := range examples {
		cause, err := k.computeCause(ctx, example)
		if err != nil || cause.Covers(finding.Cause) {
			return err == nil, err
		}
	}
	return false, nil
}

// listRegressionReasons returns, by signature, a description of the first regression.
func (k *knownSet) listRegressionReasons() map[string]string {
	reasons := map[string]string{}
	for _, r := range slices.Backward(k.regressions) {
		reasons[r.result.Signature] = fmt.Sprintf("regression: query %d of %s passed when it was recorded", r.result.ID.Input, r.path)
	}
	for _, known := range slices.Backward(k.cases) {
		for _, signature := range known.Regressed {
			reasons[signature] = fmt.Sprintf("regression: %s was fixed, and fails again", known.File)
		}
	}
	return reasons
}

// describeRateJump returns "" unless group, in a run of trialCount trials, is more frequent than in the known campaigns.
func (k *knownSet) describeRateJump(group *results.Group, trialCount int) string {
	rate := failureRate{group.Count, trialCount}
	knownRate := failureRate{k.counts.failureCounts[group.Signature], k.counts.trialCount}
	if len(k.examples[group.Signature]) == 0 || !rate.exceeds(knownRate) {
		return ""
	}
	return fmt.Sprintf("rate jump: from %.2g%% of trials to %.3g%%", 100*knownRate.getFraction(), 100*rate.getFraction())
}

// classifyFindings sets Known and Reason of each group of findings, and Muted of each finding, for a run of trialCount
// trials. The outcome does not depend on their previous values, so a resumed run may have other known cases.
func (k *knownSet) classifyFindings(ctx context.Context, findings *results.Findings, trialCount int) error {
	regressionReasons := k.listRegressionReasons()
	for _, signature := range k.listSignatures() {
		findings.EnsureGroup(signature)
	}
	for signature := range regressionReasons {
		findings.EnsureGroup(signature)
	}
	for _, group := range findings.Groups {
		group.Reason = regressionReasons[group.Signature]
		if group.Reason == "" {
			group.Reason = k.describeRateJump(group, trialCount)
		}
		group.Known = group.Reason == "" && len(k.examples[group.Signature]) > 0
	}
	var unmatched []*results.Finding
	for _, finding := range findings.Findings {
		isMatched, err := k.matchesFinding(ctx, finding)
		if err != nil {
			return err
		}
		isGroupKnown := findings.EnsureGroup(finding.Signature).Known
		finding.Muted = isGroupKnown && isMatched
		if isGroupKnown && !isMatched {
			unmatched = append(unmatched, finding)
		}
	}
	for _, finding := range slices.Backward(unmatched) {
		group := findings.EnsureGroup(finding.Signature)
		group.Known = false
		group.Reason = "new cause: " + cmp.Or(string(finding.Cause), "unknown, because the failure does not reproduce")
	}
	findings.Groups = slices.DeleteFunc(findings.Groups, func(g *results.Group) bool { return !g.Known && g.Reason == "" && g.Count == 0 && len(g.Seeds) == 0 })
	return nil
}
