package campaign

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Stats counts the inputs and the results of trials.
type Stats struct {
	Trials       int                        `json:"trials"`
	Queries      int                        `json:"graded"`
	Verdicts     map[events.Verdict]int     `json:"verdicts"`
	Terminations map[events.Termination]int `json:"terminations"`
	Kinds        map[events.Kind]int        `json:"kinds"`
	Samples      []Sample                   `json:"samples,omitempty"`
	Comparison
}

// NewStats returns the Stats of no trial.
func NewStats() Stats {
	return Stats{Verdicts: NewVerdictCounts(), Terminations: map[events.Termination]int{}, Kinds: map[events.Kind]int{}}
}

// NewVerdictCounts returns a count of 0 for every verdict.
func NewVerdictCounts() map[events.Verdict]int {
	counts := map[events.Verdict]int{}
	for _, verdict := range events.Verdicts {
		counts[verdict] = 0
	}
	return counts
}

// Stats returns the counts of t, without a sample.
func (t Trial) Stats() Stats {
	stats := Stats{
		Trials: 1, Kinds: t.Kinds,
		Verdicts: map[events.Verdict]int{}, Terminations: map[events.Termination]int{},
	}
	for _, r := range t.Results {
		stats.countResult(r)
	}
	if t.omitted != nil {
		stats.Merge(*t.omitted)
	}
	if t.comparison != nil {
		stats.Comparison = t.comparison.getCounts()
	}
	return stats
}

func (t *Stats) countResult(r *events.Result) {
	t.Queries++
	t.Verdicts[r.Verdict]++
	if r.Answer.Termination != "" {
		t.Terminations[r.Answer.Termination]++
	}
}

// computeTrialStats returns trial.Stats with the trial's sample, if it has one.
func (s *Settings) computeTrialStats(trial Trial) Stats {
	stats := trial.Stats()
	stats.Samples = s.sampleTrial(trial)
	return stats
}

// Merge adds the counts and the samples of other.
func (t *Stats) Merge(other Stats) {
	t.Trials += other.Trials
	t.Queries += other.Queries
	AddCounts(t.Verdicts, other.Verdicts)
	AddCounts(t.Terminations, other.Terminations)
	AddCounts(t.Kinds, other.Kinds)
	t.addComparison(other.Comparison)
	t.Samples = MergeSamples(t.Samples, other.Samples)
}

// AddCounts adds each of counts to the entry of totals with the same key.
func AddCounts[Key comparable](totals, counts map[Key]int) {
	for key, n := range counts {
		totals[key] += n
	}
}

// SuccessRate returns the fraction of successes among the queries that are not degenerate.
func (t *Stats) SuccessRate() float64 {
	return float64(t.Verdicts[events.Success]) / float64(max(1, t.Queries-t.Verdicts[events.Degenerate]))
}

// Unreached returns the kinds of input that limits supports and that never occurred, and the terminations that
// never occurred.
func (t *Stats) Unreached(limits events.Limits) ([]events.Kind, []events.Termination) {
	kinds := slices.DeleteFunc(listUncounted(events.Kinds(), t.Kinds), func(kind events.Kind) bool {
		return !limits.SupportsInput(&events.Input{Kind: kind})
	})
	return kinds, listUncounted(events.Terminations, t.Terminations)
}

func listUncounted[T comparable](all []T, counts map[T]int) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return counts[item] > 0 })
}
