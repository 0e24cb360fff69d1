package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/codec"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// MinimizeSettings identifies a minimization. Its output directory resumes only with the same settings.
type MinimizeSettings struct {
	Input       string         `json:"input_sha256"`
	Tracer      string         `json:"tracer"`
	Fingerprint string         `json:"tracer_fingerprint"`
	Rules       events.Rules   `json:"rules"`
	Expect      events.Verdict `json:"expect,omitzero"`
	Query       string         `json:"query,omitzero"` // the ID of the query to keep; if empty, the first that fails
}

// NewMinimizeSettings returns the settings for minimizing t with the lab's tracer.
func (l *Lab) NewMinimizeSettings(ctx context.Context, t events.Trace, expect events.Verdict, queryID string) (MinimizeSettings, error) {
	identity, err := l.Identify(ctx)
	if err != nil {
		return MinimizeSettings{}, err
	}
	t.Tracer = identity.Label
	digest, err := codec.DigestTrace(t)
	if err != nil {
		return MinimizeSettings{}, err
	}
	return MinimizeSettings{
		Input: digest, Tracer: identity.Label, Fingerprint: identity.Fingerprint,
		Rules: t.Rules, Expect: expect, Query: queryID,
	}, nil
}

// ListIncomparableKeys implements results.LegacySettings. Such a directory has a digest of trace format 1, with the
// tracer's command line in the header; Lab.Minimize compares the input's size, seed and failure instead.
func (MinimizeSettings) ListIncomparableKeys() []string { return []string{"input_sha256"} }

// SelectsResult reports whether result is a failure that the settings ask to minimize.
func (s MinimizeSettings) SelectsResult(result *events.Result) bool {
	return NewFailurePredicate(s.Expect)(result) && (s.Query == "" || s.Query == result.Parents[0].String())
}

// load returns the history to minimize, which ends with the failing query: the case in m.dir if there is one, and
// otherwise a prefix of failure.Trace.
func (m *minimization) load(failure Failure) (events.Trace, error) {
	source := failure.Trace
	m.Imported = source.Imported
	size, err := measureTrace(source)
	if err != nil {
		return source, err
	}
	isResumed, err := results.ReadOptionalJSON(m.path(results.StatsFile), m.Finding)
	if err != nil {
		return source, err
	}
	m.Dir = m.dir
	m.Replays += failure.Replays
	if isResumed && (m.InputsBefore != size || m.Seed != source.Seed) {
		return source, results.NewResumeError(m.dir, fmt.Errorf("it holds a case of another input, with %d %s and seed %d", m.InputsBefore, m.Unit(), m.Seed))
	}
	if isResumed {
		return m.openSavedCase(source.Tracer)
	}
	m.Signature = cmp.Or(failure.Signature, failure.Result.Signature)
	m.Result = failure.Result
	m.Seed = source.Seed
	m.Rate = 1
	m.InputsBefore = size
	m.InputsAfter = size
	source.Events = dag.Prefix(source.Events, dag.NewEventPoint(failure.Result.ID))
	return source, nil
}

// measureTrace returns the number of inputs of t or, if t is imported, the number of its facts.
func measureTrace(t events.Trace) (size int, err error) {
	for event, err := range t.Events {
		switch {
		case err != nil:
			return 0, err
		case t.Imported:
			size += countFacts(event)
		case event.Input != nil:
			size++
		}
	}
	return size, nil
}

// openSavedCase opens the directory's smallest case under the label of the current tracer.
func (m *minimization) openSavedCase(tracerLabel string) (events.Trace, error) {
	if m.Result == nil {
		return events.Trace{}, files.WrapPathError(m.path(results.StatsFile), errors.New(`the key "result" is missing`))
	}
	m.lab.Spec.NewRedactor().RedactAnswer(&m.Result.Answer)
	saved, err := results.OpenTrace(m.path(results.CaseFile))
	saved.Tracer = tracerLabel
	return saved, err
}

// verifySavedCase checks that the current tracer repeats the failure that an earlier run verified on saved, and that
// it is the failure with signature.
func (m *minimization) verifySavedCase(ctx context.Context, saved events.Trace, signature string) error {
	const minRate = 0.05 // bounds the number of replays of a flaky failure
	for range int(float64(m.lab.getMaxReplays()) / max(m.Rate, minRate)) {
		replayed, err := m.countReplays(m.lab.pool.Replay)(ctx, saved)
		if err != nil {
			return err
		}
		if repeatsFailure(m.Finding, replayed) {
			return m.checkSignature(signature)
		}
		if err := checkGrading(m.Finding, replayed); err != nil {
			return results.NewResumeError(m.dir, err)
		}
	}
	return results.NewResumeError(m.dir, fmt.Errorf("%w: %s no longer gives the recorded %s", results.ErrTracerChanged, results.CaseFile, m.Signature))
}

func (m *minimization) checkSignature(signature string) error {
	if signature == m.Signature || signature == m.Result.Signature || m.IsFlaky() {
		return nil
	}
	return results.NewResumeError(m.dir, fmt.Errorf("it holds a case of %s, but the input fails as %s", m.Signature, signature))
}

// upgradeResult replaces a bare fault signature in m.Result, as format 1 recorded it, with the signature that a replay
// of source gives the same fault. m.Signature is unchanged, because it names the finding's directory and group.
func (m *minimization) upgradeResult(ctx context.Context, source events.Trace) error {
	if !events.ParseSignature(m.Result.Signature).IsBareFault() {
		return nil
	}
	replayed, err := m.countReplays(m.lab.pool.Replay)(ctx, source)
	if err != nil || len(replayed) == 0 {
		return err
	}
	m.Result = m.Result.UpgradeSignature(replayed[len(replayed)-1])
	return nil
}
