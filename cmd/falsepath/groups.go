package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// printGroups prints the groups, the largest first, each with its smallest case, and then the findings by cause.
func (a *app) printGroups(findings results.Findings) {
	w := a.getTextOutput()
	groups := slices.SortedStableFunc(slices.Values(findings.Groups), func(x, y *results.Group) int { return y.Count - x.Count })
	groups = slices.DeleteFunc(groups, func(g *results.Group) bool { return g.Known && g.Count == 0 })
	cases := slices.SortedStableFunc(slices.Values(findings.Findings), func(x, y *results.Finding) int { return x.InputsAfter - y.InputsAfter })
	if len(groups) > 0 {
		fmt.Fprintf(w, "\n%7s  %-38s %s\n", "trials", "signature", "smallest case")
	}
	for _, g := range groups {
		note := "none saved"
		if i := slices.IndexFunc(cases, func(f *results.Finding) bool { return f.Signature == g.Signature && (g.Known || !f.Muted) }); i >= 0 {
			note = describeCase(cases[i])
		}
		if g.Known {
			note = "known; " + note
		}
		fmt.Fprintf(w, "%7d  %-38s %s\n", g.Count, g.Signature, note)
		if g.Reason != "" {
			fmt.Fprintf(w, "%7s    %s\n", "", events.SanitizeText(g.Reason))
		}
	}
	if len(findings.ListNewGroups()) > 1 {
		printCauses(w, findings.GroupByCause())
	}
}

func printCauses(w io.Writer, causes []*results.CauseGroup) {
	if len(causes) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%7s  %-26s %10s  %s\n", "cases", "cause", "signatures", "smallest case")
	for _, cause := range causes {
		fmt.Fprintf(w, "%7d  %-26s %10d  %s\n", len(cause.Findings), cause.Condition, len(cause.Signatures), describeCase(cause.Findings[0]))
	}
}

func describeCase(finding *results.Finding) string {
	return fmt.Sprintf("%d inputs: %s", finding.InputsAfter, events.SanitizeText(finding.Dir))
}
