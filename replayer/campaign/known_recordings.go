package campaign

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// recording is a whole trial that a known finding keeps, with the results of the tracer at that time. A query that passed
// then and fails now is a regression, whatever its signature and its cause.
type recording struct {
	path     string
	trace    events.Trace
	replayed []*events.Result
}

// regression is a query of a recording that fails now, and passed in every recording of its history.
type regression struct {
	*recording
	result *events.Result
}

// queryKey is equal for the same query in two recordings of one history.
type queryKey struct {
	seed     uint64
	id       events.ID
	question events.Question
}

func (r *recording) newQueryKey(result *events.Result) queryKey {
	return queryKey{r.trace.Seed, result.ID, result.Question}
}

// findRegressions replays the recordings beside the cases at casePaths, and sets k.regressions.
func (k *knownSet) findRegressions(ctx context.Context, casePaths []string) error {
	recordings, err := k.openRecordings(casePaths)
	if err != nil {
		return err
	}
	traces := make([]events.Trace, len(recordings))
	for i, r := range recordings {
		traces[i] = r.trace
	}
	var candidates []regression
	hasFailedBefore := map[queryKey]bool{}
	err = k.lab.ReplayTraces(ctx, traces, func(o replayer.Outcome) error {
		k.lab.reportProgress(func() string { return fmt.Sprintf("replaying known trials: %d of %d", o.Trace+1, len(traces)) })
		r := recordings[o.Trace]
		r.replayed = append(r.replayed, o.Result)
		switch {
		case o.Recorded == nil:
		case o.Recorded.Failed:
			hasFailedBefore[r.newQueryKey(o.Result)] = true
		case o.Result.Failed && digestAnswer(o.Result.Answer) != digestAnswer(o.Recorded.Answer): // else the checker has changed
			candidates = append(candidates, regression{r, o.Result})
		}
		return nil
	})
	for _, candidate := range candidates {
		signature := candidate.result.Signature
		isFirst := !slices.ContainsFunc(k.regressions, func(r regression) bool { return r.result.Signature == signature })
		if isFirst && !hasFailedBefore[candidate.newQueryKey(candidate.result)] {
			k.regressions = append(k.regressions, candidate)
		}
	}
	return err
}

// openRecordings returns the distinct recordings beside the cases at casePaths that the run can be compared with. It returns
// none if a known finding is flaky, because a pass of such a tracer does not predict the next.
func (k *knownSet) openRecordings(casePaths []string) (recordings []*recording, err error) {
	isOpened := map[[sha256.Size]byte]bool{}
	for _, casePath := range casePaths {
		dir := filepath.Dir(casePath)
		stats, err := results.ReadStats(dir)
		if err != nil || stats != nil && stats.IsFlaky() {
			return nil, err
		}
		path := filepath.Join(dir, results.OriginalFile)
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, files.WrapPathError(path, err)
		}
		digest := sha256.Sum256(content)
		if isOpened[digest] {
			continue
		}
		isOpened[digest] = true
		t, err := results.OpenTrace(path)
		if err != nil {
			return nil, err
		}
		err = replayer.CheckSupported(t, k.settings.Config.Limits)
		if err != nil && !replayer.IsUntestable(err) {
			return nil, err
		}
		if err == nil && k.hasSameCriteria(t.Rules) {
			t.Tracer = k.settings.Tracer
			recordings = append(recordings, &recording{path: path, trace: t})
		}
	}
	return recordings, nil
}

// saveRegressions adds a finding below dir for each of k.regressions that findings lacks. A run that stops at its first
// failure gets only the first.
func (k *knownSet) saveRegressions(ctx context.Context, findings *results.Findings, dir string) error {
	for index, r := range k.regressions {
		signature := r.result.Signature
		if index > 0 && !k.settings.KeepGoing || slices.Contains(findings.EnsureGroup(signature).Seeds, r.trace.Seed) {
			continue
		}
		inputCount, err := measureTrace(r.trace)
		if err != nil {
			return err
		}
		c := Case{Seed: r.trace.Seed, Inputs: inputCount, Results: r.replayed, Failures: map[string]*events.Result{signature: r.result}}
		finding, err := c.save(ctx, dir, r.trace, signature)
		if err != nil {
			return err
		}
		findings.Add(finding)
	}
	return nil
}
