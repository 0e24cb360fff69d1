package invariants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// Explain returns lines that state the tracer's answer to query, the true path, and the evidence for the verdict of r.
func Explain(query *events.Input, r *events.Result) []string {
	lines := []string{"tracer:  " + DescribeAnswer(r.Answer), "truth:   " + describeTruth(query, r)}
	add := func(label, text string) { lines = append(lines, fmt.Sprintf("%-8s %s", label+":", text)) }
	switch {
	case r.Verdict == events.Unjudged && query.ImportedQuery != nil && query.ImportedQuery.UnjudgedCause != "":
		add("why", query.ImportedQuery.UnjudgedCause.Describe())
	case r.Violation == nil:
		add("why", verdictExplanations[r.Verdict])
	default:
		claim, witness := explainViolation(query, r)
		add("claim", claim)
		add("witness", witness)
	}
	signature := events.ParseSignature(r.Signature)
	for _, check := range Checks {
		if check.Name == signature.Check {
			add("check", fmt.Sprintf("%s fails; its rule is that %s", check.Name, check.Help))
		}
	}
	if signature.Check != "" || r.Verdict == events.FalseNegative {
		for _, line := range describePorts(r) {
			add("ports", line)
		}
	}
	for _, note := range r.Notes {
		add(toSingleLine(note.Label), toSingleLine(note.Text))
	}
	for line := range strings.Lines(events.SanitizeText(r.Answer.Stderr)) {
		add("stderr", strings.TrimSuffix(line, "\n"))
	}
	return lines
}

var verdictExplanations = map[events.Verdict]string{
	events.Success:         "the tracer named the right switches",
	events.StalePath:       "the path is wrong, but no report that had arrived refutes it",
	events.FalseNegative:   "fresh reports gave every row of the true path, and none contradicted them",
	events.BlindTruncation: "the reports on the true path were missing, stale or conflicting, so stopping was right",
	events.Degenerate:      "there is no path, and the tracer claimed none",
	events.Crash:           "the tracer failed, in this query or in the ingest before it",
	events.Unjudged:        "the query states no truth, and no report contradicts a path",
	events.Timeout:         "the tracer did not reply in time, to this query or to the ingest before it",
}

// DescribeAnswer formats a on one line.
func DescribeAnswer(a events.Answer) string {
	if a.Fault != "" {
		return string(a.Fault) + ": " + toSingleLine(a.Error)
	}
	return string(a.Termination) + " " + a.Hops.String()
}

func toSingleLine(text string) string {
	return strings.ReplaceAll(events.SanitizeText(text), "\n", " ")
}

// describePorts returns a line with the ports of the answer, if it has hops, and one with those of the true path, if
// it has any.
func describePorts(r *events.Result) (lines []string) {
	if len(r.Truth) > 0 && slices.Equal(r.Answer.Hops, r.Truth) {
		return []string{"answered as expected: " + describeHops(r.Truth)}
	}
	if len(r.Answer.Hops) > 0 {
		lines = append(lines, "answered "+describeHops(r.Answer.Hops))
	}
	if len(r.Truth) > 0 && r.Truth[0].In != "" {
		lines = append(lines, "expected "+describeHops(r.Truth))
	}
	return lines
}

// describeHops formats path as "a (in 2, out 1), b (in 1)".
func describeHops(path events.Path) string {
	hops := make([]string, len(path))
	for i, hop := range path {
		var ports []string
		if hop.In != "" {
			ports = append(ports, "in "+events.Quote(hop.In))
		}
		if hop.Out != "" {
			ports = append(ports, "out "+events.Quote(hop.Out))
		}
		hops[i] = fmt.Sprintf("%s (%s)", events.Quote(hop.Switch), cmp.Or(strings.Join(ports, ", "), "no ports"))
	}
	return strings.Join(hops, ", ")
}

// maxListedPaths is the number of true paths that an explanation lists.
const maxListedPaths = 4

// describeTruth formats the true paths of r, the result of query.
func describeTruth(query *events.Input, r *events.Result) string {
	if query.ImportedQuery != nil && !query.ImportedQuery.HasTruth {
		return "not stated"
	}
	return FormatPaths(r.ListTruePaths())
}

// FormatPaths formats paths as alternatives, such as "[a b] or [a c]". It only counts those after the first few.
func FormatPaths(paths []events.Path) string {
	if len(paths) == 0 {
		return "no path"
	}
	var texts []string
	for _, path := range paths[:min(len(paths), maxListedPaths)] {
		texts = append(texts, path.String())
	}
	if len(paths) > maxListedPaths {
		texts = append(texts, fmt.Sprintf("%d more", len(paths)-maxListedPaths))
	}
	return strings.Join(texts, " or ")
}

// explainViolation describes the claim and the witness of r.Violation.
func explainViolation(query *events.Input, r *events.Result) (claim, witness string) {
	found := r.Violation
	src, host := query.FormatHosts()
	if found.Kind == srcClaim {
		host = src
	}
	if found.Witness == nil {
		return explainUnsupportedClaim(found, host, r.Question)
	}
	claim = describeRow(found.Claim, host) + ", from " + describeReport(found.Claim)
	witness = describeReport(*found.Witness) + " is newer, and says that " + describeRow(*found.Witness, host)
	if found.Reason == elsewhere {
		witness += ", a host port"
	}
	return claim, witness
}

// explainUnsupportedClaim is explainViolation for a violation that has no witness.
func explainUnsupportedClaim(found *events.Violation, host string, q events.Question) (claim, witness string) {
	noSupport := "none is needed: as of " + q.AsOf.FormatInstant() + ", no report ever said so"
	port := events.FormatEndpoint(found.Claim.Switch, found.Claim.Fact.Port)
	switch {
	case found.Claim.Switch == "":
		return "a path with no hops", "none is needed"
	case found.Kind == hairpinClaim:
		return "the frame enters and leaves by " + port, "none is needed: a switch never forwards a frame out of its in port"
	case found.Kind == portClaim && found.Claim.Fact.Access:
		return port + " is up, as a host port", noSupport
	case found.Kind == portClaim:
		return fmt.Sprintf("%s is up, as a trunk to a switch, and allows VLAN %d", port, q.VLAN), noSupport
	case found.Kind == lldpClaim:
		return describeRow(found.Claim, host), noSupport + " of two switches in the inventory"
	}
	return describeRow(found.Claim, host), noSupport
}

func describeReport(o events.Observation) string {
	return fmt.Sprintf("%s's %s dated %s", events.Quote(o.Switch), o.Source, o.Time.FormatInstant())
}

func describeRow(o events.Observation, host string) string {
	f := o.Fact
	port := events.FormatEndpoint(o.Switch, f.Port)
	switch {
	case f.Table == events.MACTable && f.Deleted:
		return fmt.Sprintf("%s has no MAC entry for %s", events.Quote(o.Switch), host)
	case f.Table == events.MLAGTable && !f.Deleted && f.PeerLink:
		return fmt.Sprintf("%s is the peer link to %s", port, events.Quote(f.Neighbor))
	case f.Table == events.MLAGTable && !f.Deleted:
		return fmt.Sprintf("%s is shared with the MLAG peer %s", port, events.Quote(f.Neighbor))
	case f.Deleted && f.NeighborIndex != 0:
		return port + " has no lldp row for that neighbor"
	case f.Deleted:
		return fmt.Sprintf("%s has no %v row", port, f.Table)
	case f.Table == events.MACTable && f.Port == "":
		return fmt.Sprintf("%s is on %s", host, events.Quote(o.Switch))
	case f.Table == events.LLDPTable && (f.Port == "" || f.NeighborPort == ""):
		return fmt.Sprintf("%s leads to %s", events.Quote(o.Switch), events.Quote(f.Neighbor))
	case f.Table == events.MACTable:
		return fmt.Sprintf("%s is on %s", host, port)
	case f.Table == events.LLDPTable:
		return fmt.Sprintf("%s leads to %s", port, events.FormatEndpoint(f.Neighbor, f.NeighborPort))
	case f.Table == events.LAGTable:
		return fmt.Sprintf("%s is a member of %s", port, events.Quote(f.Bundle))
	case f.Table == events.STPTable:
		return fmt.Sprintf("%s is %s in VLAN %d", port, f.State(), f.VLAN)
	case f.Up && f.Edge:
		return port + " is up, as an edge trunk"
	case f.Up && f.AllowedVLANs != events.AllVLANs:
		return fmt.Sprintf("%s is up, as %s, with allowed VLANs %v", port, f.Role(), f.AllowedVLANs)
	case f.Up:
		return fmt.Sprintf("%s is up, as %s", port, f.Role())
	}
	return port + " is down"
}
