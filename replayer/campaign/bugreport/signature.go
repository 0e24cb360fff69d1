package bugreport

import (
	"cmp"
	"fmt"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// DescribeSignature returns a one-line explanation of signature, which is the title of a finding.
func DescribeSignature(signature string) string {
	s := events.ParseSignature(signature)
	switch {
	case results.IsLostSuccess(signature):
		return "Lost success: the tracer gives up where the reference tracer names the right switches"
	case claimDescriptions[s.Claim] != "":
		return contextDescriptions[s.Context] + ": the tracer trusts " + claimDescriptions[s.Claim] + " " + reasonDescriptions[s.Reason]
	case s.Termination != "":
		return "Missed path: the tracer ends in " + string(s.Termination) + ", though fresh reports confirm every hop"
	case s.Request != "":
		return verdictDescriptions[s.Verdict] + " during " + string(s.Request)
	default:
		return cmp.Or(verdictDescriptions[s.Verdict], "The check "+signature+" fails")
	}
}

// ExplainFinding is invariants.Explain for a minimized finding, with the reference's half if it is one of a comparison.
func ExplainFinding(finding *results.Finding) []string {
	lines := invariants.Explain(finding.Query, finding.Result)
	if finding.Against != nil {
		lines = append(lines, "against: "+DescribeReference(finding.Against))
	}
	if results.IsLostSuccess(finding.Signature) {
		lines = append(lines, "loss:    this answer passes a replay, but each such query counts toward the loss of successes")
	}
	return lines
}

// DescribeReference returns the answer and the verdict of the reference tracer of a comparison, in one line.
func DescribeReference(reference *results.Reference) string {
	return fmt.Sprintf("%s answers %s, which is graded %s", events.SanitizeText(reference.Tracer), invariants.DescribeAnswer(reference.Result.Answer), reference.Result.Verdict)
}

var contextDescriptions = map[events.PathContext]string{
	events.PathExists:   "Wrong path",
	events.NoPathExists: "A path where there is none",
	events.PartialPath:  "A wrong hop before a stop",
}

var claimDescriptions = map[string]string{
	"src":  "the source's location",
	"dst":  "the destination's location",
	"mac":  "a MAC table entry",
	"lldp": "an LLDP link",
	"port": "a port's state",
	"lag":  "a LAG's membership",
	"stp":  "an STP forwarding state",
}

var reasonDescriptions = map[string]string{
	"unsupported": "that no report ever gave",
	"superseded":  "that a newer report has replaced",
	"elsewhere":   "after another switch has reported the host",
}

var verdictDescriptions = map[events.Verdict]string{
	events.Success:         "The tracer names the right switches",
	events.FalsePath:       "Wrong path: the tracer makes a claim that its reports do not support",
	events.StalePath:       "Stale path: the tracer follows its latest reports, which are out of date",
	events.FalseNegative:   "Missed path: the tracer gives up, though fresh reports confirm every hop",
	events.BlindTruncation: "The tracer stops where its reports are missing, stale or conflicting",
	events.Degenerate:      "There is no path, and the tracer claims none",
	events.Unjudged:        "The query states no true path to compare the answer with",
	events.Crash:           "The tracer crashes",
	events.Timeout:         "The tracer does not reply in time",
}
