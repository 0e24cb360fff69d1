package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/cmd/internal/listing"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/bisect"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/junit"
)

type replayCommand struct {
	*app
	persistFlags
	bisect      bool
	classifier  *bisect.Classifier // nil without --bisect
	files       []junit.File       // the outcome of each trace
	upto, junit string
	labs        map[string]*campaign.Lab
	report      replayReport
}

type replayReport struct {
	Tracer   string                 `json:"tracer"`
	Verdicts map[events.Verdict]int `json:"verdicts"`
	Failed   int                    `json:"failed"`
	Changed  int                    `json:"changed"`      // queries whose verdict is not the recorded one
	DSN      string                 `json:"dsn,omitzero"` // the database with the rows, without its password
	Queries  *compressedArray       `json:"queries"`      // of replayedQuery
}

type replayedQuery struct {
	File        string             `json:"file"`
	ID          events.ID          `json:"id"`
	Query       string             `json:"query"`
	Verdict     events.Verdict     `json:"verdict"`
	Signature   string             `json:"signature"`
	Failed      bool               `json:"failed"`
	Recorded    events.Verdict     `json:"recorded,omitzero"`
	Termination events.Termination `json:"termination"`
	Path        []string           `json:"path"`
	Truth       []string           `json:"truth"`
	TruePaths   [][]string         `json:"true_paths"` // every true chain of switches, of which Truth is one
	Violation   *events.Violation  `json:"broken,omitzero"`
	Error       string             `json:"error,omitzero"`
	Explanation []string           `json:"explanation,omitempty"` // the lines that the terminal has below the query
}

func newReplayCommand(a *app) *cobra.Command {
	r := &replayCommand{app: a, labs: map[string]*campaign.Lab{}, report: replayReport{Verdicts: campaign.NewVerdictCounts(), Queries: newCompressedArray()}}
	command := &cobra.Command{
		Use:   "replay FILE|DIR...",
		Short: "Run a tracer on recorded traces, and grade each query",
		Example: `  falsepath replay mcs.scenario
  falsepath replay original.trace --upto 90s --tracer guarded
  falsepath replay original.trace --upto 412 --keep-db
  git bisect run falsepath replay --bisect mcs.trace --tracer ./tracer`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			if r.bisect {
				return r.runBisect(command.Context(), paths)
			}
			return r.run(command.Context(), paths)
		},
	}
	flags := command.Flags()
	flags.StringVar(&r.upto, "upto", "", "stop after this `EVENT|TIME`, such as 7, 7.0 or 12.5s")
	flags.BoolVar(&r.keepDB, "keep-db", false, "then commit the tracer's rows to a temporary database, print its DSN, and wait for Ctrl-C")
	flags.StringVar(&r.into, "into", "", "then commit the tracer's rows to your empty database at this `DSN`")
	flags.BoolVar(&r.bisect, "bisect", false, "for git bisect run: exit 1 if the recorded failure recurs, 0 if it does not, 125 if that cannot be tested")
	flags.StringVar(&r.junit, "junit", "", "write a JUnit report to `FILE`, with a test for each file")
	a.addRunFlags(flags)
	return command
}

func (r *replayCommand) run(ctx context.Context, arguments []string) error {
	paths, traces, err := r.openArguments(ctx, arguments)
	if err != nil {
		return err
	}
	if err := r.replayAndReport(ctx, paths, traces); err != nil {
		return err
	}
	if err := r.checkQueriesGraded(); err != nil {
		return err
	}
	return r.getVerdictExit(r.report.Verdicts, r.report.Failed > 0)
}

// checkQueriesGraded fails a replay that graded no query in a file that needs one.
func (r *replayCommand) checkQueriesGraded() (err error) {
	for _, file := range r.files {
		if file.QueryCount == 0 && file.NeedsQuery {
			fmt.Fprintf(r.getTextOutput(), "%s: %s\n", events.SanitizeText(file.Path), campaign.ErrNoQuery)
			err = exitCode(exitFailed)
		}
	}
	return err
}

func (r *replayCommand) openArguments(ctx context.Context, arguments []string) ([]string, []events.Trace, error) {
	if err := r.checkOutput(r.junit); err != nil {
		return nil, nil, err
	}
	arguments, err := r.validatePersistFlags(ctx, arguments)
	if err != nil {
		return nil, nil, err
	}
	paths, traces, err := r.openTraces(arguments, r.upto)
	for _, path := range paths { // a scenario below a directory may be only a topology
		r.files = append(r.files, junit.File{Path: path, NeedsQuery: slices.Contains(arguments, path)})
	}
	return paths, traces, err
}

// resolveQueryRequirements makes every file need a query if none had one. With --into, whose purpose is the rows, no
// file needs one.
func (r *replayCommand) resolveQueryRequirements() {
	hasQuery := slices.ContainsFunc(r.files, func(file junit.File) bool { return file.QueryCount > 0 })
	for i := range r.files {
		r.files[i].NeedsQuery = r.into == "" && (r.files[i].NeedsQuery || !hasQuery)
	}
}

// writeJUnit writes the report that --junit asks for, if it is set.
func (r *replayCommand) writeJUnit(isUnfinished bool) error {
	if r.junit == "" {
		return nil
	}
	criteria := campaign.Criteria{Expect: r.expect}
	reason := criteria.CheckVerdicts(r.report.Verdicts, r.report.Failed > 0)
	return junit.WriteReplay(r.junit, junit.Replay{Tracer: r.report.Tracer, Files: r.files, IsUnfinished: isUnfinished, Reason: reason}, criteria)
}

// replayAndReport replays traces, whose files are paths, prints the summary, and commits the rows if a flag asks for it.
func (r *replayCommand) replayAndReport(ctx context.Context, paths []string, traces []events.Trace) error {
	replayErr := r.replayAll(ctx, paths, traces)
	r.resolveQueryRequirements()
	if err := errors.Join(replayErr, r.writeJUnit(replayErr != nil)); err != nil {
		return err
	}
	report := &r.report
	fmt.Fprintf(r.getTextOutput(), "%s; %d failed", formatVerdictCounts(report.Verdicts), report.Failed)
	if report.Changed > 0 {
		fmt.Fprintf(r.getTextOutput(), ", %d changed since recorded", report.Changed)
	}
	fmt.Fprintln(r.getTextOutput())
	if err := r.persistRows(ctx, traces[0]); err != nil {
		return err
	}
	if err := r.printJSON(report); err != nil {
		return err
	}
	if r.keepDB {
		<-ctx.Done()
		return exitCode(exitInterrupted)
	}
	return nil
}

// replayAll passes consecutive traces with the same tracer to the replayer in one call, so that short ones share a
// batch. With --junit each has its own call, which gives its duration and any fault after its last query.
func (r *replayCommand) replayAll(ctx context.Context, paths []string, traces []events.Trace) error {
	w := bufio.NewWriter(r.stdout)
	headings := fileHeadingPrinter{w: w, paths: paths}
	for start, end := 0, 0; start < len(traces); start = end {
		r.report.Tracer = traces[start].Tracer
		for end < len(traces) && traces[end].Tracer == r.report.Tracer && (r.junit == "" || end == start) {
			end++
		}
		lab, err := r.getLab(ctx, r.report.Tracer)
		if err != nil {
			return err
		}
		startTime := time.Now()
		err = lab.ReplayTraces(ctx, traces[start:end], func(o replayer.Outcome) error {
			o.Trace += start
			r.recordOutcome(o)
			if r.json {
				return r.report.Queries.appendElement(newReplayedQuery(paths[o.Trace], o))
			}
			headings.printHeading(o.Trace)
			_, err := fmt.Fprintln(w, listing.FormatOutcome(o))
			return err
		})
		r.files[start].Seconds = time.Since(startTime).Seconds()
		if trailing, ok := errors.AsType[replayer.TrailingFaultError](err); ok {
			r.report.Failed++
			r.files[start+trailing.Trace].AddFailure(string(trailing.Fault.Fault), err.Error())
			printError(fmt.Errorf("%s: %w", paths[start+trailing.Trace], err))
			err = nil
		}
		flushErr := w.Flush()
		if err != nil {
			return err
		}
		if flushErr != nil {
			return flushErr
		}
	}
	return nil
}

// getLab returns the lab of the named tracer, which is opened on first use.
func (r *replayCommand) getLab(ctx context.Context, tracer string) (_ *campaign.Lab, err error) {
	if r.labs[tracer] == nil {
		r.labs[tracer], err = r.openLab(ctx, tracer)
	}
	return r.labs[tracer], err
}

func (r *replayCommand) recordOutcome(o replayer.Outcome) {
	file := &r.files[o.Trace]
	file.QueryCount++
	report := &r.report
	report.Verdicts[o.Result.Verdict]++
	if o.Result.Failed {
		report.Failed++
	}
	if o.Result.Failed && r.junit != "" {
		file.AddFailure(o.Result.Signature, listing.ExplainOutcome(o))
	}
	if o.Recorded != nil && o.Recorded.Verdict != o.Result.Verdict {
		report.Changed++
	}
	if r.classifier != nil {
		r.classifier.ObserveOutcome(o)
	}
}

func newReplayedQuery(path string, o replayer.Outcome) replayedQuery {
	result := o.Result
	q := replayedQuery{
		File: path, ID: o.Query.ID, Query: o.Query.String(), Verdict: result.Verdict, Signature: result.Signature,
		Failed: result.Failed, Termination: result.Answer.Termination, Path: result.Answer.Hops.Switches(),
		Truth: result.Truth.Switches(), TruePaths: [][]string{}, Violation: result.Violation, Error: result.Answer.Error,
	}
	for _, truePath := range result.ListTruePaths() {
		q.TruePaths = append(q.TruePaths, truePath.Switches())
	}
	if listing.NeedsExplanation(result) {
		q.Explanation = invariants.Explain(o.Query, result)
	}
	if o.Recorded != nil {
		q.Recorded = o.Recorded.Verdict
	}
	return q
}

// fileHeadingPrinter prints the path of each file once, above its lines, if there are several files.
type fileHeadingPrinter struct {
	w         io.Writer
	paths     []string
	nextIndex int
}

func (t *fileHeadingPrinter) printHeading(fileIndex int) {
	if len(t.paths) > 1 && fileIndex >= t.nextIndex {
		fmt.Fprintln(t.w, events.SanitizeText(t.paths[fileIndex])+":")
		t.nextIndex = fileIndex + 1
	}
}
