package listing

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// Summary is the counts of a history's events.
type Summary struct {
	Events   int                    `json:"events"`
	From     events.Time            `json:"from"`
	To       events.Time            `json:"to"`
	Inputs   map[events.Kind]int    `json:"inputs"`
	Arrivals map[string]int         `json:"arrivals"` // by Report.DescribeKind
	Facts    int                    `json:"facts"`
	Late     int                    `json:"late"`     // arrivals that were held back
	Misdated int                    `json:"misdated"` // arrivals whose timestamp differs from when they were generated
	Verdicts map[events.Verdict]int `json:"verdicts"` // as recorded
	Failures []Failure              `json:"failures"` // in order of first occurrence
}

// Failure is the recorded failures that have one signature.
type Failure struct {
	Signature string    `json:"signature"`
	Count     int       `json:"count"`
	First     events.ID `json:"first"` // the query
}

// Summarize counts a history's events.
func Summarize(history events.Stream) (*Summary, error) {
	s := &Summary{Inputs: map[events.Kind]int{}, Arrivals: map[string]int{}, Verdicts: map[events.Verdict]int{}, Failures: []Failure{}}
	failureIndexes := map[string]int{} // of each signature in Failures
	for e, err := range history {
		if err != nil {
			return nil, err
		}
		s.Events++
		s.To = e.Meta().Time
		if s.Events == 1 {
			s.From = s.To
		}
		switch {
		case e.Input != nil:
			s.Inputs[e.Input.Kind]++
		case e.Arrival != nil:
			s.addArrival(e.Arrival)
		default:
			s.addResult(e.Result, failureIndexes)
		}
	}
	return s, nil
}

func (s *Summary) addArrival(a *events.Arrival) {
	s.Arrivals[a.Report.DescribeKind()]++
	s.Facts += len(a.Report.Facts)
	if a.GeneratedAt != a.Time {
		s.Late++
	}
	if a.GeneratedAt != a.Report.Time {
		s.Misdated++
	}
}

func (s *Summary) addResult(r *events.Result, failureIndexes map[string]int) {
	s.Verdicts[r.Verdict]++
	if !r.Failed {
		return
	}
	if _, known := failureIndexes[r.Signature]; !known {
		failureIndexes[r.Signature] = len(s.Failures)
		s.Failures = append(s.Failures, Failure{Signature: r.Signature, First: events.ID{Input: r.ID.Input}})
	}
	s.Failures[failureIndexes[r.Signature]].Count++
}

// Write prints the summary.
func (s *Summary) Write(w io.Writer) {
	fmt.Fprintf(w, "events:   %d, from %v to %v\n", s.Events, s.From.FormatInstant(), s.To.FormatInstant())
	fmt.Fprintf(w, "inputs:   %s\n", formatCounts(s.Inputs))
	fmt.Fprintf(w, "arrivals: %s\n", formatCounts(s.Arrivals))
	fmt.Fprintf(w, "          facts: %d, late: %d, misdated: %d\n", s.Facts, s.Late, s.Misdated)
	fmt.Fprintf(w, "results:  %s\n", formatCounts(s.Verdicts))
	for _, f := range s.Failures {
		fmt.Fprintf(w, "failed:   %d %s, first in query %v\n", f.Count, events.Quote(f.Signature), f.First)
	}
}

// formatCounts formats the total of counts and then each entry, the largest first, such as "5 (3 poll, 2 query)".
func formatCounts[Name ~string](counts map[Name]int) string {
	if len(counts) == 0 {
		return "none"
	}
	total := 0
	var entries []string
	for _, name := range slices.SortedFunc(maps.Keys(counts), func(a, b Name) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		total += counts[name]
		entries = append(entries, fmt.Sprintf("%d %s", counts[name], name))
	}
	return fmt.Sprintf("%d (%s)", total, strings.Join(entries, ", "))
}
