package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/trace/catalog"
)

// addAgainstFlags adds the flags that select the reference tracer of a comparison.
func (s *sharedFlags) addAgainstFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.against.Name, "against", "", "compare with this reference `TRACER`, such as that of your main branch")
	flags.StringVar(&s.against.Setup, "against-setup", "", "the --setup `COMMAND` of the reference tracer")
}

// prepareReference prepares the tracer of --against, and returns nil if there is none. It shares --dsn and --timeout with
// --tracer, and --no-db if it is a program without a setup command.
func (a *app) prepareReference(ctx context.Context) (*catalog.Spec, error) {
	if a.against.Name == "" {
		return nil, nil
	}
	spec := a.against
	spec.Timeout = a.tracer.Timeout
	spec.NoDB = a.tracer.NoDB && spec.IsProgram() && spec.Setup == ""
	if err := a.prepareTracer(ctx, &spec); err != nil {
		return nil, fmt.Errorf("--against: %w", err)
	}
	fmt.Fprintln(a.status.WrapWriter(os.Stderr), "against:", events.SanitizeText(spec.Name))
	return &spec, nil
}

// printComparison prints the part of the summary of r that is particular to a comparison.
func (a *app) printComparison(r *campaign.Report) {
	w := a.getTextOutput()
	a.printGroups(r.Findings)
	printTransitions(w, [2]string{r.Against, r.Tracer}, r.Transitions)
	if count := r.Transitions.CountUncompared(); count > 0 {
		fmt.Fprintf(w, "%s not compared, because the reference tracer had crashed or timed out; %d of them failed\n",
			formatCount(count, "query was", "queries were"), r.UncomparedFailures)
	}
	if len(r.DroppedLimits) > 0 {
		fmt.Fprintf(w, "the tracer's limits allow less than the reference's, which was not compared: %s\n", strings.Join(r.DroppedLimits, ", "))
	}
	reference, tested := r.Transitions.CountSuccesses()
	fmt.Fprintf(w, "regressions: %s; successes: from %d to %d (%s)\n", formatCount(len(r.ListNewGroups()), "group", "groups"),
		reference, tested, r.Transitions.FormatSuccessChange())
}

// printTransitions prints a table of the verdicts that differ between two tracers, the most frequent change first.
func printTransitions(w io.Writer, tracers [2]string, transitions results.Transitions) {
	changes := transitions.ListChanges()
	if len(changes) == 0 {
		fmt.Fprintln(w, "no verdict changed")
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nqueries\tbefore (%s)\tafter (%s)\n", events.SanitizeText(tracers[0]), events.SanitizeText(tracers[1]))
	for _, change := range changes {
		fmt.Fprintf(table, "%7d\t%s\t%s\n", transitions[change], change.From, change.To)
	}
	fmt.Fprintln(table)
	_ = table.Flush() // as with the other output, an error of w cancels the run
}
