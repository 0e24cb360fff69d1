package campaign

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// KnownCase is a case from an earlier run, and its current outcome.
type KnownCase struct {
	File       string   `json:"file"`
	Signatures []string `json:"signatures"` // with which it still fails
	// Changed has the signatures that differ from the recorded ones. They do not count as known, or a new
	// bug that affects a known case would not be reported.
	Changed []string `json:"changed,omitempty"`
	// Regressed has the signatures with which the case fails although it was fixed: it is a regression case, it breaks its
	// `expect`, or an earlier run saw it pass. They fail the run.
	Regressed []string `json:"regressed,omitempty"`
}

// Fixed reports whether the case no longer fails.
func (k KnownCase) Fixed() bool { return len(k.Signatures)+len(k.Changed)+len(k.Regressed) == 0 }

// FixedMarkerSuffix is added to the path of a known case to name the file that records its fix. That file contains the
// label of the tracer that passed the case. An empty one applies to every tracer.
const FixedMarkerSuffix = ".fixed"

// fixConfirmationCount is the number of further replays that a case must pass before its fix is recorded.
const fixConfirmationCount = 8

// ListKnownFiles returns the paths of the cases below dir. Of a finding's directory, it returns only the minimal case.
func ListKnownFiles(dir string) ([]string, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, files.WrapPathError(dir, err)
	}
	paths, err := files.ExpandPaths(dir)
	if errors.Is(err, files.ErrNoTraces) {
		return nil, nil
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		findingDir := filepath.Dir(path)
		if filepath.Base(findingDir) == results.OthersDir {
			findingDir = filepath.Dir(findingDir)
		}
		_, err := os.Stat(filepath.Join(findingDir, results.CaseFile))
		return err == nil && path != filepath.Join(findingDir, results.CaseFile)
	}), err
}

// replayCases replays the cases at paths, and sets k.cases and k.examples.
func (k *knownSet) replayCases(ctx context.Context, paths []string) error {
	for _, path := range paths {
		t, err := results.OpenTrace(path)
		if err != nil {
			return err
		}
		if err := replayer.CheckSupported(t, k.settings.Config.Limits); err != nil {
			return files.WrapPathError(path, err)
		}
		known, err := k.replayUntilFailure(ctx, path, t)
		if err != nil {
			return err
		}
		k.cases = append(k.cases, known)
	}
	return nil
}

// replayUntilFailure calls replayCase once or, if the case at path belongs to a flaky finding, until it fails or the
// lab's replay limit is reached.
func (k *knownSet) replayUntilFailure(ctx context.Context, path string, t events.Trace) (KnownCase, error) {
	stats, err := results.ReadStats(filepath.Dir(path))
	if err != nil {
		return KnownCase{}, err
	}
	isFlaky := stats != nil && stats.IsFlaky()
	for replayCount := 1; ; replayCount++ {
		known, err := k.replayCase(ctx, path, t)
		if err != nil || !known.Fixed() || !isFlaky || replayCount >= k.lab.getMaxReplays() {
			return known, err
		}
		delete(k.newlyFixed, path)
	}
}

// matchesTracer reports whether label is empty or names the tracer of the run. A directory has several equivalent paths.
func (k *knownSet) matchesTracer(label string) bool {
	return label == "" || filepath.Clean(label) == filepath.Clean(redact.TracerLabel(k.settings.Tracer))
}

// replayCase replays t, the case at path, with the rules of the run.
func (k *knownSet) replayCase(ctx context.Context, path string, t events.Trace) (KnownCase, error) {
	known := KnownCase{File: path, Signatures: []string{}}
	marker, markerErr := os.ReadFile(path + FixedMarkerSuffix) // most cases have none
	wasFixed := t.Regression || markerErr == nil && k.matchesTracer(strings.TrimSpace(string(marker)))
	canRecordFix := !wasFixed && k.hasSameCriteria(t.Rules) && k.matchesTracer(t.Tracer)
	t.Rules = k.settings.Rules
	err := k.lab.ReplayTraces(ctx, []events.Trace{t}, func(o replayer.Outcome) error {
		signature := o.Result.Signature
		expectsPass := o.Query.Expect != "" && !invariants.IsFailingVerdict(t.Rules, o.Query.Expect)
		canRecordFix = canRecordFix && !expectsPass
		switch {
		case expectsPass && o.Result.Failed && signature != string(events.Success), wasFixed && k.isFailure(o):
			known.Regressed = appendDistinct(known.Regressed, signature)
		case !k.isFailure(o):
		case o.Recorded != nil && o.Recorded.Signature != signature:
			known.Changed = appendDistinct(known.Changed, signature)
		case !slices.Contains(known.Signatures, signature):
			known.Signatures = append(known.Signatures, signature)
			k.examples[signature] = append(k.examples[signature], &knownExample{path: path, Trace: t, Result: o.Result})
		}
		return nil
	})
	if known.Fixed() && canRecordFix {
		k.newlyFixed[path] = t
	}
	return known, err
}

// isFailure reports whether o is a failure that the run seeks, even if its query expects that.
func (k *knownSet) isFailure(o replayer.Outcome) bool {
	result := *o.Result
	if o.Query.Expect != "" {
		result.Failed = invariants.IsFailingVerdict(k.settings.Rules, result.Verdict)
	}
	return NewFailurePredicate(k.settings.Expect)(&result)
}

// recordFixes writes the marker of each case in k.newlyFixed, unless the tracer is flaky and fails it in a further replay.
// Call it only after a run without a new failure: a tracer that is broken enough passes every known case.
func (k *knownSet) recordFixes(ctx context.Context) error {
	for path, t := range k.newlyFixed {
		hasFailed := false
		repeated := slices.Repeat([]events.Trace{t}, min(fixConfirmationCount, k.lab.getMaxReplays()))
		err := k.lab.ReplayTraces(ctx, repeated, func(o replayer.Outcome) error {
			hasFailed = hasFailed || k.isFailure(o)
			return nil
		})
		if err != nil {
			return err
		}
		if hasFailed {
			continue
		}
		if err := writeFixedMarker(path, redact.TracerLabel(k.settings.Tracer)); err != nil {
			return err
		}
	}
	return nil
}

// writeFixedMarker records that the tracer with label passes the case at casePath, unless its directory is read-only.
func writeFixedMarker(casePath, label string) error {
	err := files.WriteText(casePath+FixedMarkerSuffix, label+"\n")
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return nil
	}
	return err
}

func appendDistinct(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
