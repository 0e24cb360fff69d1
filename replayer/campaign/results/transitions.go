package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// NotAsked takes the place of a verdict in a [Transition] if the tracer had already crashed or timed out.
const NotAsked events.Verdict = "not_asked"

// Transition is the verdicts of the reference tracer and of the tested one on the same query. Its text is FROM->TO.
type Transition struct{ From, To events.Verdict }

const transitionSeparator = "->"

// MarshalText implements encoding.TextMarshaler.
func (t Transition) MarshalText() ([]byte, error) {
	return []byte(t.From + transitionSeparator + t.To), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Transition) UnmarshalText(text []byte) error {
	from, to, found := strings.Cut(string(text), transitionSeparator)
	if !found {
		return fmt.Errorf("the transition %q is not of the form FROM%sTO", text, transitionSeparator)
	}
	*t = Transition{From: events.Verdict(from), To: events.Verdict(to)}
	return nil
}

// Transitions counts the queries with each transition.
type Transitions map[Transition]int

// AddResults counts one query. The result of a tracer that was not asked is nil.
func (t Transitions) AddResults(reference, tested *events.Result) {
	t[Transition{From: getVerdict(reference), To: getVerdict(tested)}]++
}

func getVerdict(result *events.Result) events.Verdict {
	if result == nil {
		return NotAsked
	}
	return result.Verdict
}

// ListChanges returns the transitions between different verdicts, the most frequent first.
func (t Transitions) ListChanges() []Transition {
	changes := slices.DeleteFunc(slices.Collect(maps.Keys(t)), func(transition Transition) bool { return transition.From == transition.To })
	slices.SortFunc(changes, func(x, y Transition) int {
		return cmp.Or(t[y]-t[x], cmp.Compare(x.From, y.From), cmp.Compare(x.To, y.To))
	})
	return changes
}

// CountSuccesses returns the successes of each tracer on the queries that the reference was asked.
func (t Transitions) CountSuccesses() (reference, tested int) {
	for transition, count := range t {
		if transition.From == events.Success {
			reference += count
		}
		if transition.To == events.Success && transition.From != NotAsked {
			tested += count
		}
	}
	return reference, tested
}

// SuccessLoss returns the tested tracer's net loss of successes, as a fraction of the reference's. A gain is negative.
func (t Transitions) SuccessLoss() float64 {
	reference, tested := t.CountSuccesses()
	return float64(reference-tested) / float64(max(1, reference))
}

// FormatSuccessChange returns the net change of successes, as a signed percentage of the reference's.
func (t Transitions) FormatSuccessChange() string {
	return fmt.Sprintf("%+.2f%%", 0-100*t.SuccessLoss()) // a negation would print no change as -0.00
}

// CountUncompared returns the number of queries that only the tested tracer was asked.
func (t Transitions) CountUncompared() (count int) {
	for transition, n := range t {
		if transition.From == NotAsked {
			count += n
		}
	}
	return count
}

// lostSuccessPrefix begins the signature of a group of lost successes.
const lostSuccessPrefix = "lost_success/"

// ClassifyChange returns the signature of the group to which a query with these results belongs, or "" if tested is no
// worse than reference. A regression has the signature of tested, and a lost success has lost_success/TERMINATION.
func ClassifyChange(reference, tested *events.Result) (signature string) {
	switch {
	case reference == nil || tested == nil || reference.Failed:
		return ""
	case tested.Failed:
		return tested.Signature
	case reference.Verdict == events.Success && tested.Verdict != events.Success:
		return lostSuccessPrefix + string(tested.Answer.Termination) + string(tested.Answer.Fault)
	}
	return ""
}

// IsLostSuccess reports whether signature is that of a group of lost successes, which does not by itself fail a run.
func IsLostSuccess(signature string) bool { return strings.HasPrefix(signature, lostSuccessPrefix) }
