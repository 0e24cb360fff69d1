package campaign

import (
	"context"
	"iter"

	"github.com/falsepath/falsepath/events"
)

// Trial is one generated history, replayed.
type Trial struct {
	Trace   events.Trace
	Results []*events.Result    // all of them, up to maxPassingResults
	Kinds   map[events.Kind]int // the number of inputs of each kind

	digest *historyDigest // nil unless the trial is among the first maxSamples of its sequence
	// omitted counts the results that are not in Results. It is nil in a shorter trial.
	omitted *Stats
	// keptOutcomes has the outcomes of the results after the first maxPassingResults.
	keptOutcomes map[resultOutcome]bool
	comparison   *trialComparison // nil unless the lab compares
}

// newTrial returns the Trial of history before its replay.
func newTrial(history events.Trace, hasDigest bool) Trial {
	trial := Trial{Trace: history, Kinds: map[events.Kind]int{}}
	if hasDigest {
		trial.digest = newHistoryDigest()
	}
	return trial
}

// maxPassingResults bounds the memory of a long trial. After this many results, it keeps only those that fail and the first
// with each outcome, which are all that a finding can refer to.
const maxPassingResults = 20_000

type resultOutcome struct {
	verdict   events.Verdict
	signature string
}

// addResult adds r, the next result of t.Trace, to t.Results or to t.omitted.
func (t *Trial) addResult(r *events.Result) {
	if len(t.Results) < maxPassingResults || r.Failed {
		t.Results = append(t.Results, r)
		return
	}
	if t.omitted == nil {
		t.omitted = new(NewStats())
		t.keptOutcomes = map[resultOutcome]bool{}
	}
	outcome := resultOutcome{r.Verdict, r.Signature}
	if t.keptOutcomes[outcome] {
		t.omitted.countResult(r)
		return
	}
	t.keptOutcomes[outcome] = true
	t.Results = append(t.Results, r)
}

// listFailures returns the first result of each group to which t belongs, by the group's signature. Those are the results
// with the verdict expected or, if that is empty, the failed ones. In a comparison, they are the changes for the worse.
func (t *Trial) listFailures(expected events.Verdict) map[string]*events.Result {
	if t.comparison != nil {
		return t.comparison.changes
	}
	failures := map[string]*events.Result{}
	isFailure := NewFailurePredicate(expected)
	for _, r := range t.Results {
		if isFailure(r) && failures[r.Signature] == nil {
			failures[r.Signature] = r
		}
	}
	return failures
}

// observeEvent adds e, the next event of t.Trace, to the counts and the digest of t.
func (t *Trial) observeEvent(e events.Event) {
	if e.Input != nil {
		t.Kinds[e.Input.Kind]++
	}
	if t.digest != nil {
		t.digest.addEvent(e)
	}
}

// Trials replays generateTrace(n) for from <= n < to on all workers, and yields the trials in order of n, so the
// sequence does not depend on the number of workers. An error ends the sequence. The loop body must not replay on the
// lab's player, which is one of the workers.
func (l *Lab) Trials(ctx context.Context, from, to int, generateTrace func(n int) events.Trace) iter.Seq2[Trial, error] {
	return l.runTrialsUntil(ctx, from, to, generateTrace, func(Trial) bool { return false })
}

// runTrialsUntil is [Lab.Trials] for a sequence that ends with the first trial for which isLast returns true. The workers
// have stopped when that trial is yielded, so they do not compete with its minimization. isLast is called concurrently.
func (l *Lab) runTrialsUntil(ctx context.Context, from, to int, generateTrace func(n int) events.Trace, isLast func(Trial) bool) iter.Seq2[Trial, error] {
	runRange := func(ctx context.Context, running *instance, from, to int, emit func(Trial) error) error {
		trials := make([]Trial, to-from)
		for i := range trials {
			trials[i] = newTrial(generateTrace(from+i), from+i < maxSamples)
		}
		err := running.runTrials(ctx, trials)
		for i := 0; err == nil && i < len(trials); i++ {
			err = emit(trials[i])
		}
		return err
	}
	return func(yield func(Trial, error) bool) {
		d := &dispatcher[Trial]{from: from, to: to, runRange: runRange, isLast: isLast, maxBufferedItems: maxChunkSize}
		d.run(ctx, l)(yield)
	}
}
