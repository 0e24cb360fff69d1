package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// printFindingSummary prints the case of f, why it fails, and the commands that replay and show it.
func (a *app) printFindingSummary(lab *campaign.Lab, f *results.Finding) {
	w := a.getTextOutput()
	printFinding(w, f)
	fmt.Fprintln(w)
	a.printCommand(lab.Spec, "Replay it:", bugreport.FormatReplayCommand(filepath.Join(f.Dir, f.ReplayFile()), lab.Spec))
	for _, reference := range lab.ListSpecs()[1:] {
		replay := []string{"falsepath", "replay", filepath.Join(f.Dir, f.ReplayFile())}
		a.printCommand(reference, "Compare:  ", bugreport.FormatCommand(append(replay, bugreport.FormatTracerFlags(reference)...)))
	}
	fmt.Fprintf(w, "See it:    %s\n", bugreport.FormatCommand([]string{"falsepath", "report", f.Dir}))
	fmt.Fprintf(w, "File it:   %s\n", events.SanitizeText(filepath.Join(f.Dir, results.MarkdownFile)))
}

func printFinding(w io.Writer, f *results.Finding) {
	fmt.Fprintf(w, "\n%s", f.Signature)
	if f.Seed != 0 {
		fmt.Fprintf(w, " (seed %d)", f.Seed)
	}
	if f.Verified {
		fmt.Fprintf(w, ": %d %s down to %d in %d replays and %.1fs, %s\n\n", f.InputsBefore, f.Unit(), f.InputsAfter, f.Replays, f.Seconds, describeMinimality(f))
		if f.InputsAfter <= bugreport.MaxQuotedInputs {
			printIndented(w, f.Scenario+"\n")
		}
		printIndented(w, strings.Join(bugreport.ExplainFinding(f), "\n")+"\n")
	} else {
		fmt.Fprintf(w, ": query %d of %d %s, not minimized\n", f.Result.ID.Input, f.InputsBefore, f.Unit())
		printIndented(w, f.Error)
	}
	if f.Rate < 1 {
		fmt.Fprintf(w, "\nThe tracer is flaky: the failure showed in %.0f%% of replays.\n", 100*f.Rate)
	}
	if len(f.Others) > 0 {
		fmt.Fprintf(w, "\nOther failures found while minimizing: %d, saved in %s\n", len(f.Others), events.SanitizeText(filepath.Join(f.Dir, results.OthersDir)))
	}
}

func describeMinimality(f *results.Finding) string {
	if f.Minimal {
		return "1-minimal"
	}
	return "when the budget ran out: run again with the same --out to resume"
}

func printIndented(w io.Writer, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(w, strings.TrimRight("    "+line, " \n"))
	}
}

// formatVerdictCounts lists the verdicts that occurred, such as "9 success, 1 false_path".
func formatVerdictCounts(verdicts map[events.Verdict]int) string {
	var parts []string
	for _, verdict := range events.Verdicts {
		if verdicts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", verdicts[verdict], verdict))
		}
	}
	if parts == nil {
		return "no query"
	}
	return strings.Join(parts, ", ")
}

func formatCount(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return fmt.Sprintf("%d %s", n, plural)
}
