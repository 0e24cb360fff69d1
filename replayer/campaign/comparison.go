package campaign

import (
	"context"
	"math"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/mcs"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/worker"
	"github.com/falsepath/falsepath/trace/catalog"
)

// DefaultMaxSuccessLoss is the usual value of Criteria.MaxSuccessLoss.
const DefaultMaxSuccessLoss = 0.01

// referenceTracer is the tracer with which a lab compares its own.
type referenceTracer struct {
	Spec     catalog.Spec
	pool     *worker.Pool
	identity catalog.Identity // empty until IdentifyReference is called
}

// CompareWith makes every trial run on the reference tracer of spec too, whose database must have been prepared. Findings
// are then the queries on which the lab's tracer does worse than the reference. Call it before any tracer starts.
func (l *Lab) CompareWith(spec catalog.Spec) {
	l.against = &referenceTracer{Spec: spec, pool: worker.NewPool(spec, l.Workers)}
}

// IdentifyReference is [Lab.Identify] for the reference tracer. The identity is empty if there is none.
func (l *Lab) IdentifyReference(ctx context.Context) (catalog.Identity, error) {
	if l.against == nil {
		return catalog.Identity{}, nil
	}
	if l.against.identity != (catalog.Identity{}) {
		return l.against.identity, nil
	}
	first, err := l.getInstance(ctx)
	if err != nil {
		return catalog.Identity{}, err
	}
	l.against.identity, err = l.against.Spec.Identify(first.reference.Info())
	return l.against.identity, err
}

// ListSpecs returns the spec of the lab's tracer, and then that of the reference tracer if there is one.
func (l *Lab) ListSpecs() []catalog.Spec {
	if l.against == nil {
		return []catalog.Spec{l.Spec}
	}
	return []catalog.Spec{l.Spec, l.against.Spec}
}

// Comparison counts how the tested tracer's results differ from the reference's. It is zero unless a run compares.
type Comparison struct {
	Transitions results.Transitions `json:"transitions,omitempty"`
	// SquaredLoss is the sum of the square of each trial's net loss of successes.
	SquaredLoss int `json:"squared_success_loss,omitzero"`
	// UncomparedFailures counts the failures on queries that the reference was not asked.
	UncomparedFailures int `json:"uncompared_failures,omitzero"`
}

func (c *Comparison) addComparison(other Comparison) {
	if c.Transitions == nil && other.Transitions != nil {
		c.Transitions = results.Transitions{}
	}
	AddCounts(c.Transitions, other.Transitions)
	c.SquaredLoss += other.SquaredLoss
	c.UncomparedFailures += other.UncomparedFailures
}

// isLossSignificant reports whether the loss of successes is more than two standard errors above maxLoss. The queries of
// a trial are correlated, so the unit is the trial, and it takes at least five trials with a loss.
func (c *Comparison) isLossSignificant(maxLoss float64) bool {
	reference, tested := c.Transitions.CountSuccesses()
	return float64(reference-tested)-maxLoss*float64(reference) > 2*math.Sqrt(float64(c.SquaredLoss))
}

// trialComparison is the part of a [Trial] that only a comparison has.
type trialComparison struct {
	Comparison
	changes          map[string]*events.Result // the first result with each signature of results.ClassifyChange
	referenceResults []*events.Result          // the first maxPassingResults, if the trial has a digest
}

// addComparedResults adds the results of the next query of t. That of a tracer that was not asked is nil.
func (t *Trial) addComparedResults(reference, tested *events.Result) {
	if t.comparison == nil {
		t.comparison = &trialComparison{Transitions: results.Transitions{}, changes: map[string]*events.Result{}}
	}
	c := t.comparison
	c.Transitions.AddResults(reference, tested)
	if reference != nil && t.digest != nil && len(c.referenceResults) < maxPassingResults {
		c.referenceResults = append(c.referenceResults, reference)
	}
	if tested == nil {
		return
	}
	if reference == nil && tested.Failed {
		c.UncomparedFailures++
	}
	if signature := results.ClassifyChange(reference, tested); signature != "" && c.changes[signature] == nil {
		c.changes[signature] = tested
		t.Results = append(t.Results, tested)
		return
	}
	t.addResult(tested)
}

// getCounts returns the Comparison of the trial.
func (c *trialComparison) getCounts() Comparison {
	counts := c.Comparison
	reference, tested := c.Transitions.CountSuccesses()
	counts.SquaredLoss = (reference - tested) * (reference - tested)
	return counts
}

// replayQuery returns the reference's result for the query of tested, the last result of t, or nil if it was not asked.
func (r *referenceTracer) replayQuery(ctx context.Context, t events.Trace, tested *events.Result) (*events.Result, error) {
	replayed, err := r.pool.Replay(ctx, t)
	index := slices.IndexFunc(replayed, func(result *events.Result) bool { return result.ID == tested.ID })
	if index < 0 {
		return nil, err
	}
	return replayed[index], nil
}

// requireChange returns a function that is replay, except that it returns only the last result, and only if that belongs to
// the group of signature. It replays the reference only if that result has testedSignature.
func (r *referenceTracer) requireChange(replay mcs.ReplayFunc, signature, testedSignature string) mcs.ReplayFunc {
	return func(ctx context.Context, t events.Trace) ([]*events.Result, error) {
		replayed, err := replay(ctx, t)
		if len(replayed) == 0 || replayed[len(replayed)-1].Signature != testedSignature {
			return nil, err
		}
		tested := replayed[len(replayed)-1]
		reference, err := r.replayQuery(ctx, t, tested)
		if results.ClassifyChange(reference, tested) != signature {
			return nil, err
		}
		return []*events.Result{tested}, nil
	}
}
