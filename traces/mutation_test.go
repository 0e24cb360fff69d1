package traces

import (
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/store"
)

// bug is a small change that makes a correct tracer incorrect.
type bug struct {
	name   string
	inject mutation
}

// mutation returns a modified copy of a tracer's algorithm.
type mutation func(testing.TB, store.Algorithm) store.Algorithm

// replaceSQL replaces fragment, which must occur exactly once in the walk, with replacement.
func replaceSQL(fragment, replacement string) mutation {
	return func(t testing.TB, algorithm store.Algorithm) store.Algorithm {
		t.Helper()
		if count := strings.Count(algorithm.WalkSQL, fragment); count != 1 {
			t.Fatalf("%q occurs %d times in %s's walk, expected once: update the bug's fragment", fragment, count, algorithm.Name)
		}
		algorithm.WalkSQL = strings.Replace(algorithm.WalkSQL, fragment, replacement, 1)
		return algorithm
	}
}

// composeMutations applies first and then second.
func composeMutations(first, second mutation) mutation {
	return func(t testing.TB, algorithm store.Algorithm) store.Algorithm { return second(t, first(t, algorithm)) }
}

// reportFilter may modify a report, and returns false to drop it.
type reportFilter func(*events.Report) bool

// wrapIngest passes a shallow copy of each report through a filter. It calls newFilter once for each history.
func wrapIngest(newFilter func() reportFilter) mutation {
	return func(_ testing.TB, algorithm store.Algorithm) store.Algorithm {
		newIngest := algorithm.NewIngest
		algorithm.NewIngest = func(rows *store.Rows) func(*events.Report) {
			ingest := newIngest(rows)
			filter := newFilter()
			return func(report *events.Report) {
				if clone := *report; filter(&clone) {
					ingest(&clone)
				}
			}
		}
		return algorithm
	}
}

// deduplicateReports drops each report for which getKey returns the key of an earlier one.
func deduplicateReports(getKey func(*events.Report) string) mutation {
	return wrapIngest(func() reportFilter {
		counts := map[string]int{}
		return func(report *events.Report) bool {
			key := getKey(report)
			counts[key]++
			return counts[key] == 1
		}
	})
}

// filterReports applies a stateless filter to each report.
func filterReports(filter reportFilter) mutation {
	return wrapIngest(func() reportFilter { return filter })
}

// modifyReports applies modify to each report.
func modifyReports(modify func(*events.Report)) mutation {
	return filterReports(func(report *events.Report) bool {
		modify(report)
		return true
	})
}

// factFilter may modify a fact of a report, and returns false to drop it.
type factFilter func(*events.Report, *events.Fact) bool

// newFactFilter returns a reportFilter that calls filter with a copy of each fact, since the checker shares the originals.
func newFactFilter(filter factFilter) reportFilter {
	return func(report *events.Report) bool {
		facts := make([]events.Fact, 0, len(report.Facts))
		for _, fact := range report.Facts {
			if filter(report, &fact) {
				facts = append(facts, fact)
			}
		}
		slices.SortFunc(facts, func(a, b events.Fact) int { return a.Key().Compare(b.Key()) })
		report.Facts = facts
		return true
	}
}

// filterFacts applies a stateless filter to each fact.
func filterFacts(filter factFilter) mutation { return filterReports(newFactFilter(filter)) }

// modifyFacts applies modify to each fact.
func modifyFacts(modify func(*events.Fact)) mutation {
	return filterFacts(func(_ *events.Report, fact *events.Fact) bool {
		modify(fact)
		return true
	})
}

func hasTable(report *events.Report, table events.Table) bool {
	return slices.ContainsFunc(report.Facts, func(fact events.Fact) bool { return fact.Table == table })
}

// findFact returns the first fact of report that satisfies predicate. It panics if there is none.
func findFact(report *events.Report, predicate func(events.Fact) bool) events.Fact {
	return report.Facts[slices.IndexFunc(report.Facts, predicate)]
}

func truncateText(text string, maxLength int) string { return text[:min(len(text), maxLength)] }
