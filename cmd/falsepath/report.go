package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/cmd/internal/report"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/campaign/sweep"
	"github.com/falsepath/falsepath/replayer/files"
)

type reportCommand struct {
	*app
	output, upto string
}

func newReportCommand(a *app) *cobra.Command {
	r := &reportCommand{app: a}
	command := &cobra.Command{
		Use:   "report [FILE|DIR] --output FILE.html",
		Short: "Draw a finding, a trace, a fuzz run or a sweep as one HTML page",
		Long: `Draw a finding, a trace, a fuzz run or a sweep as one HTML page, which works offline.

The page has a topology editor that saves a .scenario. With no input, it has only the editor.
A trace is shown with the answers that it recorded. The tracer is run only if there are none,
or if --tracer or a flag that changes the grading is given.`,
		Example: `  falsepath report experiments/fuzz-1 --output run.html
  falsepath report original.trace --upto 90s --tracer guarded --output trace.html
  falsepath report --output editor.html`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return r.run(command.Context(), args) },
	}
	flags := command.Flags()
	flags.StringVarP(&r.output, "output", "o", "report.html", "write the page to `FILE.html`")
	flags.StringVar(&r.upto, "upto", "", "end a trace at this `EVENT|TIME`, and open the page there")
	a.addRunFlags(flags, "expect", "workers")
	return command
}

func (r *reportCommand) run(ctx context.Context, args []string) (err error) {
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(r.output))) {
		return newUsageError("--output is a web page, so its name ends in .html")
	}
	page := report.EditorPage()
	if len(args) > 0 {
		page, err = r.buildPage(ctx, args[0])
		if err != nil {
			return err
		}
	}
	page.Version = getVersion()
	if err := files.Create(r.output, page.WriteHTML); err != nil {
		return err
	}
	fmt.Fprintf(r.getTextOutput(), "wrote %s: %s\n", events.SanitizeText(r.output), page.Title)
	return r.printJSON(struct {
		Output string `json:"output"`
		Title  string `json:"title"`
	}{r.output, page.Title})
}

func (r *reportCommand) buildPage(ctx context.Context, path string) (*report.Page, error) {
	path = resolveReportInput(path)
	if strings.EqualFold(filepath.Ext(path), ".json") {
		if r.hasGradingFlags() || r.upto != "" {
			return nil, files.WrapPathError(path, errors.New("a run is shown as it was recorded: for --upto, --tracer and the like, name one trace or finding"))
		}
		return report.RunPage(path)
	}
	t, err := r.openSource(path)
	if err != nil {
		return nil, err
	}
	t, err = applyUpto(path, t.WithCancellation(ctx), r.upto)
	if err != nil {
		return nil, err
	}
	t, err = r.ensureResults(ctx, path, t)
	if err != nil {
		return nil, err
	}
	return report.TracePage(report.Source{Path: path, Upto: r.upto, Regraded: r.hasGradingFlags(), RuleArgs: r.listRuleArgs()}, t)
}

// listRuleArgs returns each flag that replaces a rule of the trace, with its value.
func (r *reportCommand) listRuleArgs() (args []string) {
	for _, flag := range [][]string{
		{"--check", strings.Join(r.checks, ",")}, {"--fail-on", strings.Join(r.failOn, ",")}, {"--max-age", r.maxAge.String()},
	} {
		if r.flags.Changed(strings.TrimPrefix(flag[0], "--")) {
			args = append(args, flag...)
		}
	}
	return args
}

// resolveReportInput maps the directory of a run or a finding to its main file. A finding's stats.json is treated as
// its directory. Any other path is returned unchanged.
func resolveReportInput(path string) string {
	if filepath.Base(path) == results.StatsFile {
		path = filepath.Dir(path)
	}
	for _, name := range []string{campaign.ReportFile, sweep.RecordFile, results.CaseFile, results.OriginalFile} {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name)
		}
	}
	return path
}

func (r *reportCommand) hasGradingFlags() bool {
	return r.flags.Changed("tracer") || len(r.listRuleArgs()) > 0
}

// ensureResults returns t with results: the recorded ones, or those of a replay if it has none or a flag changes the
// grading.
func (r *reportCommand) ensureResults(ctx context.Context, path string, t events.Trace) (_ events.Trace, err error) {
	hasQueries, hasResults, err := scanForResults(t)
	if err != nil || !hasQueries || hasResults && !r.hasGradingFlags() {
		return t, err
	}
	t, err = r.applyFlags(path, t)
	if err != nil {
		return t, err
	}
	player, err := r.openPlayer(ctx, t.Tracer)
	if err != nil {
		return t, err
	}
	results, err := replayer.CollectResults(ctx, player, t)
	return replayer.WithResults(t, results), err
}

// scanForResults reads t up to its first result.
func scanForResults(t events.Trace) (hasQueries, hasResults bool, err error) {
	for e, err := range t.Events {
		if err != nil || e.Result != nil {
			return true, true, err
		}
		hasQueries = hasQueries || e.Input != nil && e.Input.Kind == events.Query
	}
	return hasQueries, false, nil
}
