package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/mcs"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// MinimizeInto is [Lab.Minimize] for a directory that was opened for [MinimizeSettings]. It also writes the bug report.
func (l *Lab) MinimizeInto(ctx context.Context, directory *results.Directory, failure Failure, budget time.Duration) (*results.Finding, error) {
	finding, err := l.Minimize(ctx, directory.Dir, failure, budget)
	if err != nil {
		return nil, err
	}
	if err := directory.UpgradeSettings(); err != nil {
		return nil, err
	}
	return finding, l.writeBugReport(ctx, finding)
}

// Minimize minimizes failure into dir, which always contains the smallest case so far, and resumes from the case that
// dir already contains. A budget of 0 is no limit. The case is verified even if the budget expires.
func (l *Lab) Minimize(ctx context.Context, dir string, failure Failure, budget time.Duration) (*results.Finding, error) {
	m := &minimization{lab: l, dir: dir, Finding: &results.Finding{}, lastUpdate: time.Now(), otherCaseSizes: map[string]int{}}
	return m.Finding, m.run(ctx, failure, budget)
}

// minimization is the state of one call of [Lab.Minimize].
type minimization struct {
	passRecorder
	lab         *Lab
	dir         string
	replayCount atomic.Int64

	otherCaseSizes map[string]int // the number of inputs of each case in results.OthersDir, by signature
}

func (m *minimization) path(name string) string { return filepath.Join(m.dir, name) }

func (m *minimization) run(ctx context.Context, failure Failure, budget time.Duration) error {
	source, err := m.load(failure)
	if err != nil {
		return err
	}
	if err := m.upgradeResult(ctx, source); err != nil {
		return err
	}
	if m.Verified {
		if err := m.verifySavedCase(ctx, source, failure.Result.Signature); err != nil {
			return err
		}
		if m.Minimal && m.Reduced {
			return nil
		}
	}
	m.Verified = false
	m.Reduced = false
	m.ReproFacts = 0
	if err := os.RemoveAll(m.path(results.ReproFile)); err != nil { // it belongs to a case that may be replaced
		return err
	}
	budgetCtx, cancel := withOptionalTimeout(ctx, budget)
	defer cancel()
	if source.Imported {
		return m.minimizeRows(ctx, budgetCtx, source)
	}
	return m.minimizeInputs(ctx, budgetCtx, source)
}

// minimizeInputs minimizes a simulated history. budgetCtx is ctx with the budget as its deadline.
func (m *minimization) minimizeInputs(ctx, budgetCtx context.Context, source events.Trace) error {
	inputs, err := source.ReadInputs()
	if err != nil {
		return err
	}
	limits, err := m.lab.GetLimits(ctx)
	if err != nil {
		return err
	}
	m.InputsAfter = len(inputs)
	o, err := mcs.Minimize(budgetCtx, mcs.Problem{
		Header: source.Header, Inputs: inputs, Result: m.Result, Limits: limits, Replay: m.wrapReplay(m.lab.pool.Replay),
		WorkerCount: m.lab.Workers, OnImprovement: m.saveImprovement, OnPassStart: m.startPass,
	})
	err = ignoreBudgetExpiry(ctx, budgetCtx, err)
	if err == nil {
		return m.finish(ctx, budgetCtx, o)
	}
	if o.Reproduced {
		return errors.Join(err, m.save(o))
	}
	return err
}

// ignoreBudgetExpiry returns nil if only the budget has expired, and otherwise err.
func ignoreBudgetExpiry(ctx, budgetCtx context.Context, err error) error {
	if budgetCtx.Err() != nil && ctx.Err() == nil {
		return nil
	}
	return err
}

// wrapReplay returns replay, counted. In a comparison, a candidate must also keep the reference's better result.
func (m *minimization) wrapReplay(replay mcs.ReplayFunc) mcs.ReplayFunc {
	if m.lab.against == nil {
		return m.countReplays(replay)
	}
	return m.lab.against.requireChange(m.countReplays(replay), m.Signature, m.Result.Signature)
}

func (m *minimization) countReplays(replay mcs.ReplayFunc) mcs.ReplayFunc {
	return func(ctx context.Context, t events.Trace) ([]*events.Result, error) {
		m.replayCount.Add(1)
		return replay(ctx, t)
	}
}

func (m *minimization) startPass(name string) {
	m.updateTotals(int(m.replayCount.Load()))
	m.appendPass(name)
	m.reportProgress()
}

func (m *minimization) reportProgress() {
	m.lab.reportProgress(func() string {
		return fmt.Sprintf("minimizing %s: %d of %d %s left, %d replays", m.Signature, m.InputsAfter, m.InputsBefore, m.Unit(), m.Replays)
	})
}

func (m *minimization) saveImprovement(o mcs.Outcome) error {
	err := m.save(o)
	m.reportProgress()
	return err
}

// save writes the case, then its statistics. If it is interrupted at any point, the directory can still be resumed.
func (m *minimization) save(o mcs.Outcome) error {
	m.InputsAfter = len(o.Inputs)
	m.Minimal = o.Minimal
	m.Rate = cmp.Or(o.FailureRate, m.Rate)
	m.Result = o.Result
	m.Scenario = fabric.FormatScenario(o.Inputs)
	m.Cause = results.ClassifyCause(o.Inputs)
	m.Query = &o.Inputs[len(o.Inputs)-1]
	t := replayer.WithResults(collector.Trace(o.Header, o.Inputs), []*events.Result{o.Result})
	if err := files.Write(m.path(results.CaseFile), t); err != nil {
		return err
	}
	t.Seed = 0
	if o.Minimal {
		t.Generated = false
	}
	if err := files.Write(m.path(results.ScenarioFile), t); err != nil {
		return err
	}
	if err := m.saveOthers(o.OtherFailures); err != nil {
		return err
	}
	return m.saveStats()
}

func (m *minimization) saveStats() error {
	m.updateTotals(int(m.replayCount.Load()))
	return files.WriteJSON(m.path(results.StatsFile), m.Finding)
}

func (m *minimization) finish(ctx, budgetCtx context.Context, o mcs.Outcome) error {
	if err := m.save(o); err != nil {
		return err
	}
	m.startPass("verify")
	if err := m.verifyFile(ctx, results.ScenarioFile, o.RepeatCount); err != nil {
		return err
	}
	if err := m.recordReference(ctx, o); err != nil {
		return err
	}
	m.startPass("reduce reports")
	if err := m.reduce(ctx, budgetCtx, o); err != nil {
		return err
	}
	m.Verified = true
	return m.saveStats()
}

// recordReference sets m.Against to the reference's result on o, if the lab compares.
func (m *minimization) recordReference(ctx context.Context, o mcs.Outcome) error {
	if m.lab.against == nil {
		return nil
	}
	identity, err := m.lab.IdentifyReference(ctx)
	if err != nil {
		return err
	}
	result, err := m.lab.against.replayQuery(ctx, collector.Trace(o.Header, o.Inputs), o.Result)
	if result != nil {
		m.Against = &results.Reference{Tracer: identity.Label, Result: result}
	}
	return err
}

// verifyFile checks that file, in m.dir, fails with the signature in a child process that has replayed nothing else.
func (m *minimization) verifyFile(ctx context.Context, file string, repeatCount int) error {
	t, err := files.Open(m.path(file))
	if err != nil {
		return err
	}
	attemptCount := 5 * max(1, repeatCount)
	for range attemptCount {
		replayed, err := m.wrapReplay(m.lab.pool.ReplayFresh)(ctx, t)
		if err != nil {
			return err
		}
		if n := len(replayed); n > 0 && replayed[n-1].Signature == m.Result.Signature {
			return nil
		}
	}
	return fmt.Errorf("%w: %s passed %d times in a fresh process, so the tracer may carry state across a reset",
		mcs.ErrNotReproduced, m.path(file), attemptCount)
}

func (m *minimization) saveOthers(others map[string]mcs.Case) error {
	for _, signature := range slices.Sorted(maps.Keys(others)) {
		c := others[signature]
		if m.otherCaseSizes[signature] == len(c.Inputs) {
			continue
		}
		m.otherCaseSizes[signature] = len(c.Inputs)
		if err := os.Mkdir(m.path(results.OthersDir), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		c.Header.Seed = 0
		if err := files.Write(filepath.Join(m.dir, results.OthersDir, results.SignatureFileName(signature)+".scenario"), collector.Trace(c.Header, c.Inputs)); err != nil {
			return err
		}
		if !slices.Contains(m.Others, signature) {
			m.Others = append(m.Others, signature)
		}
	}
	return nil
}
