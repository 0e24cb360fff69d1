package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/replayer/incident"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

type importCommand struct {
	*app
	importFlags
	report importReport
}

type importReport struct {
	Output string `json:"output"`
	telemetry.Summary
	Switches   int      `json:"switches"`
	Reports    int      `json:"reports"`
	Facts      int      `json:"facts"`
	Queries    int      `json:"queries"`
	Warnings   []string `json:"warnings,omitempty"`
	Signatures []string `json:"signatures,omitempty"` // of each query, before and after anonymizing
}

func newImportCommand(a *app) *cobra.Command {
	c := &importCommand{app: a, report: importReport{Summary: telemetry.Summary{Notes: []*telemetry.Note{}}}}
	command := &cobra.Command{
		Use:   "import FILE... --output FILE",
		Short: "Make a trace of a real network's telemetry, add a query to it, or anonymize it",
		Long: `Make a trace of a real network's telemetry, add a query to it, or anonymize it.

A FILE holds rows as CSV or JSON lines, or SuzieQ's macs, lldp or interfaces as JSON. It may instead be
one trace that was imported earlier, minimized or not. Rows have the columns time, switch, source, table
and deleted, and those of their table; docs/incidents.md lists them.
A FILE may also be snmpwalk -On output, a .snmprec, or gNMI JSON from gnmic or Telegraf: see docs/incidents.md.
Spellings of one switch or port are joined, and MLAG pairs, edge trunks and shared segments are inferred.`,
		Example: `  falsepath import rows.csv --complete poll --output incident.trace \
      --src 3c:fd:fe:00:00:01 --dst 3c:fd:fe:00:00:02 --at "2025-03-14 09:30:00Z" --truth leaf1,leaf2
  falsepath import macs.json lldp.json interfaces.json --output site.trace
  falsepath import bug/mcs.trace --anonymize --output shareable.trace`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			return addFlagHints(c.run(command.Context(), paths))
		},
	}
	c.addImportFlags(command.Flags())
	a.addRunFlags(command.Flags(), "expect", "workers")
	return command
}

func (c *importCommand) run(ctx context.Context, paths []string) error {
	options, err := c.buildOptions(paths)
	if err != nil {
		return err
	}
	result, err := incident.Import(ctx, options)
	c.printDiagnostics(result)
	if err != nil {
		return err
	}
	c.printResult(result)
	return c.printJSON(c.report)
}

func (c *importCommand) buildOptions(paths []string) (options incident.ImportOptions, err error) {
	if !files.IsRecording(c.output) {
		return options, newUsageError("--output must name a .trace or .jsonl file, as in --output incident.trace")
	}
	query, err := c.parseQuery()
	if err != nil {
		return options, events.WrapBadInput(err)
	}
	if len(paths) == 1 {
		paths[0], err = resolveTracePath(paths[0], results.CaseFile)
		if err != nil {
			return options, err
		}
	}
	openPlayer := func(ctx context.Context, header events.Header) (trace.Player, error) {
		tracer, err := c.selectTracer(paths[0], header)
		if err != nil {
			return nil, err
		}
		return c.openPlayer(ctx, tracer)
	}
	return incident.ImportOptions{
		InputPaths: paths, OutputPath: c.output, Rows: c.options, Switches: c.switches, Query: query, HasEndpoints: c.src != "",
		Tracer: c.tracer.Name, Anonymize: c.anonymize, MergeRules: c.mergeRules, OpenPlayer: openPlayer,
	}, nil
}

// printDiagnostics prints the summary of the rows and the warnings, and adds them to c.report.
func (c *importCommand) printDiagnostics(result incident.ImportResult) {
	if result.Summary != nil {
		addFlagHintsToNotes(result.Summary.Notes)
		c.report.Summary = *result.Summary
		c.printRowSummary(result.Summary)
	}
	for _, warning := range result.Warnings {
		text := warning.Text + formatFlagHints(warning.Hints)
		c.report.Warnings = append(c.report.Warnings, text)
		fmt.Fprintln(c.stderr, "warning:", text)
	}
}

func (c *importCommand) printRowSummary(summary *telemetry.Summary) {
	w := c.getTextOutput()
	fmt.Fprintf(w, "%s read, %d skipped\n", formatCount(summary.Rows, "row", "rows"), summary.Skipped)
	for _, table := range summary.SuzieQ {
		fmt.Fprintf(w, "  SuzieQ %s: %s of %s, %d kept\n", table.Table, formatCount(table.Rows, "row", "rows"), formatCount(table.Devices, "device", "devices"), table.Kept)
	}
	for _, note := range summary.Notes {
		prefix := "note:"
		if note.Skipped {
			prefix = "skipped"
		}
		fmt.Fprintf(w, "  %s %d %s (first: %s)\n", prefix, note.Count, note.Text, events.SanitizeText(note.First))
	}
	var joined []string
	for _, alias := range summary.Aliases {
		text := events.Quote(alias.Name) + " is " + events.Quote(alias.Resolved)
		if alias.Switch != "" {
			text += " on " + events.Quote(alias.Switch)
		}
		joined = append(joined, text)
	}
	c.printSummaryList("joined", joined)
	c.printSummaryList("inferred", summary.Inferred)
}

// maxSummaryListLines is how many joined names, or inferences, the text output lists.
const maxSummaryListLines = 20

func (c *importCommand) printSummaryList(label string, lines []string) {
	w := c.getTextOutput()
	for _, line := range lines[:min(len(lines), maxSummaryListLines)] {
		fmt.Fprintf(w, "  %s: %s\n", label, line)
	}
	if len(lines) > maxSummaryListLines {
		fmt.Fprintf(w, "  %s: %d more, which --json lists\n", label, len(lines)-maxSummaryListLines)
	}
}

// printResult prints the contents of the written trace and the next command to run, and adds the counts to c.report.
func (c *importCommand) printResult(result incident.ImportResult) {
	w := c.getTextOutput()
	report := &c.report
	for _, verified := range result.Verified {
		report.Signatures = append(report.Signatures, verified.Signature)
		fmt.Fprintf(w, "anonymized: query %d is still %s, by the same path\n", verified.ID.Input, verified.Signature)
	}
	inc := result.Incident
	report.Output = c.output
	report.Switches = len(inc.Switches)
	report.Reports = len(inc.Reports)
	report.Facts = inc.CountFacts()
	report.Queries = len(inc.Queries)
	first, last := inc.TimeRange()
	fmt.Fprintf(w, "%s: %s in %s, %s, from %s to %s\n", events.SanitizeText(c.output), formatCount(report.Facts, "fact", "facts"),
		formatCount(report.Reports, "report", "reports"), formatCount(report.Switches, "switch", "switches"), telemetry.FormatTime(first), telemetry.FormatTime(last))
	for _, query := range inc.Queries {
		fmt.Fprintf(w, "  %s %v\n", telemetry.FormatTime(query.Time), query)
	}
	if report.Queries == 0 {
		fmt.Fprintf(w, "Add a query: falsepath import %s --output %[1]s --src MAC --dst MAC [--at TIME] [--truth SWITCH,...]\n", bugreport.FormatCommand([]string{c.output}))
	} else {
		fmt.Fprintf(w, "Replay it: %s\n", c.formatReplayCommand(c.output, cmp.Or(c.tracer.Name, catalog.Default)))
	}
}
