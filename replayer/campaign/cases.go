package campaign

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// Case is a failing trial. Its seed determines the history, but a flaky tracer might not repeat Results.
type Case struct {
	Seed     uint64                    `json:"seed"`
	Inputs   int                       `json:"inputs"`
	Failures map[string]*events.Result `json:"failures"` // those for which it is to be saved, by their group's signature
	Results  []*events.Result          `json:"results"`
}

// newCase returns the Case of trial, without failures.
func newCase(trial Trial) Case {
	c := Case{Seed: trial.Trace.Seed, Results: trial.Results, Failures: map[string]*events.Result{}}
	for _, count := range trial.Kinds {
		c.Inputs += count
	}
	return c
}

// save writes history, with the results of c, to a new finding's directory below dir, as a case of signature.
func (c Case) save(ctx context.Context, dir string, history events.Trace, signature string) (*results.Finding, error) {
	finding := &results.Finding{
		Signature: signature, Seed: c.Seed, Dir: results.FindingDir(dir, signature, c.Seed),
		InputsBefore: c.Inputs, InputsAfter: c.Inputs, Result: c.Failures[signature], Rate: 1,
	}
	if err := os.MkdirAll(finding.Dir, 0o777); err != nil {
		return nil, err
	}
	history = replayer.WithResults(history, c.Results).WithCancellation(ctx)
	if err := files.Write(filepath.Join(finding.Dir, results.OriginalFile), history); err != nil {
		_ = os.Remove(finding.Dir) // only if it is empty
		return nil, err
	}
	return finding, nil
}

// addFailures counts the failures of batch in findings, and saves below dir the cases for which their groups have
// free slots or that known selects. After an error no trial is counted, so the batch can be run again.
func addFailures(ctx context.Context, findings *results.Findings, dir string, settings *Settings, known *knownSet, batch *Batch) (hasNewCase bool, err error) {
	var saved []*results.Finding
	savedCounts, caseCounts := map[string]int{}, map[string]int{}
	for _, c := range batch.Cases {
		for _, signature := range slices.Sorted(maps.Keys(c.Failures)) {
			caseCounts[signature]++
			group := findings.FindGroup(signature)
			isSelected := savedCounts[signature] < group.CountFreeSlots() || known.selectsFailure(signature, group.Count+caseCounts[signature])
			if !isSelected || slices.Contains(group.Seeds, c.Seed) { // a regression of a known trial may have its seed
				continue
			}
			finding, err := c.save(ctx, dir, settings.generateTrace(c.Seed), signature)
			if err != nil {
				return false, err
			}
			saved = append(saved, finding)
			savedCounts[signature]++
		}
	}
	for signature, trialCount := range batch.Failures {
		findings.EnsureGroup(signature).Count += trialCount
	}
	for _, finding := range saved {
		findings.Add(finding)
	}
	return len(saved) > 0, nil
}

// addMissingCases saves trial, a replay of an already counted trial, for each of its signatures that is not known and
// has no saved case.
func addMissingCases(ctx context.Context, findings *results.Findings, dir string, settings *Settings, trial Trial) error {
	c := newCase(trial)
	c.Failures = trial.listFailures(settings.Expect)
	for _, signature := range sortByQuery(c.Failures) {
		group := findings.EnsureGroup(signature)
		if group.Known || len(group.Seeds) > 0 {
			continue
		}
		finding, err := c.save(ctx, dir, trial.Trace, signature)
		if err != nil {
			return err
		}
		group.Count = max(1, group.Count)
		findings.Add(finding)
	}
	return nil
}
