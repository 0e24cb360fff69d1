// Package listing filters, summarizes and formats the events of a history for a terminal.
//
// Every function streams its input, and no line of output contains a control character from the trace.
package listing

import (
	"fmt"
	"io"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/replayer"
)

// DescribeEvent formats e without its id and time.
func DescribeEvent(e events.Event) string {
	switch {
	case e.Input != nil:
		return e.Input.String()
	case e.Arrival != nil:
		return e.Arrival.String()
	case e.Result.Answer.Fault != "":
		return invariants.DescribeAnswer(e.Result.Answer)
	}
	return events.Quote(e.Result.Signature) + ", " + invariants.DescribeAnswer(e.Result.Answer)
}

// Indent aligns text with the column in which FormatEvent describes an arrival or a result.
const Indent = "                        "

// FormatEvent formats e as one row of a list. Arrivals and results are indented below their input.
func FormatEvent(e events.Event) string {
	indent := "  "
	if e.Input != nil {
		indent = ""
	}
	return fmt.Sprintf("%-10v %9v  %s%s", e.Meta().ID, e.Meta().Time.FormatInstant(), indent, DescribeEvent(e))
}

// HostLabeler labels mac rows with the names of the hosts that a history has declared so far. The zero value is ready
// to use.
type HostLabeler struct{ registry fabric.HostRegistry }

// ObserveEvent processes the history's next event. If e declares a host, it returns that host's address.
func (h *HostLabeler) ObserveEvent(e events.Event) (mac events.MAC, declared bool) {
	address, declared := h.registry.ObserveInput(e.Input)
	return address.MAC, declared
}

// FormatLabel returns the suffix that names the host of key, such as " (h1)", or "" if key has no declared host.
func (h *HostLabeler) FormatLabel(key events.Key) string {
	if name, known := h.registry.LookupName(key.MAC); known {
		return " (" + events.Quote(name) + ")"
	}
	return ""
}

// WriteFacts writes a report's facts, indented to go below the report's FormatEvent line.
func (h *HostLabeler) WriteFacts(w io.Writer, facts []events.Fact) {
	for _, fact := range facts {
		fmt.Fprintf(w, "%s  %v%s\n", Indent, fact, h.FormatLabel(fact.Key()))
	}
}

// formatVerdict formats o on one line, with the verdict that its trace recorded.
func formatVerdict(o replayer.Outcome) string {
	mark := "ok  "
	if o.Result.Failed {
		mark = "FAIL"
	}
	line := fmt.Sprintf("%s %v @%v %v: %s", mark, o.Query.ID, o.Query.Time.FormatInstant(), o.Query, o.Result.Signature)
	if o.Recorded != nil {
		line += fmt.Sprintf(" (recorded: %s)", o.Recorded.Verdict)
	}
	return line
}

// ExplainOutcome formats o, followed by the evidence for its verdict.
func ExplainOutcome(o replayer.Outcome) string {
	return strings.Join(append([]string{formatVerdict(o)}, invariants.Explain(o.Query, o.Result)...), "\n    ")
}

// NeedsExplanation reports whether r failed or has a violation.
func NeedsExplanation(r *events.Result) bool { return r.Failed || r.Violation != nil }

// FormatOutcome formats o with ExplainOutcome if it needs an explanation, and otherwise on one line.
func FormatOutcome(o replayer.Outcome) string {
	if NeedsExplanation(o.Result) {
		return ExplainOutcome(o)
	}
	return formatVerdict(o) + ", " + invariants.DescribeAnswer(o.Result.Answer)
}

// FormatTruePaths formats the true paths of r, such as "[a b] or [a c]".
func FormatTruePaths(r *events.Result) string {
	if r.Verdict == events.Unjudged && r.Truth == nil {
		return "not stated"
	}
	return invariants.FormatPaths(r.ListTruePaths())
}
