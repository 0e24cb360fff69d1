package main

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/falsepath/falsepath/cmd/internal/diff"
	"github.com/falsepath/falsepath/cmd/internal/listing"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/trace"
)

type tracerDiffReport struct {
	Tracers       [2]string           `json:"tracers"` // labels, because a command line may contain a password
	Queries       int                 `json:"queries"`
	Disagreed     int                 `json:"disagreed"`
	Unanswered    int                 `json:"unanswered,omitzero"` // queries at which both crashed or timed out, which ends a trace
	Transitions   results.Transitions `json:"transitions"`         // from the first tracer to the second
	Disagreements [][2]*replayedQuery `json:"disagreements"`       // null for a tracer that was not asked
}

func (a *app) diffTracers(ctx context.Context, tracers [2]string, paths []string) error {
	specs, err := a.buildTracerSpecs(tracers)
	if err != nil {
		return err
	}
	a.tracer.Name = tracers[0] // so that a trace of a user's tracer opens
	paths, traces, err := a.openTraces(paths, "")
	if err != nil {
		return err
	}
	var players [2]trace.Player
	for i, spec := range specs {
		spec.DSN = a.tracer.DSN // the second tracer uses the server that was started for the first
		a.tracer = spec
		players[i], err = a.openPlayer(ctx, spec.Name)
		if err != nil {
			return err
		}
	}
	report := tracerDiffReport{Tracers: [2]string{redact.TracerLabel(tracers[0]), redact.TracerLabel(tracers[1])}, Transitions: results.Transitions{}, Disagreements: [][2]*replayedQuery{}}
	w := bufio.NewWriter(a.getTextOutput())
	defer w.Flush()
	headings := fileHeadingPrinter{w: w, paths: paths}
	pairs := replayer.PairOutcomes(replayer.IterateOutcomes(ctx, players[0], traces), replayer.IterateOutcomes(ctx, players[1], traces))
	for outcomes, err := range pairs {
		if err != nil {
			return err
		}
		report.Queries++
		report.Transitions.AddResults(outcomes.GetResults())
		if diff.IsAgreement(outcomes) {
			if outcomes.GetAny().Result.Answer.Fault != "" {
				report.Unanswered++
			}
			continue
		}
		report.Disagreed++
		if a.json {
			report.addDisagreement(paths[outcomes.GetAny().Trace], outcomes)
		} else {
			headings.printHeading(outcomes.GetAny().Trace)
			printDisagreement(w, tracers, outcomes)
		}
	}
	printTransitions(w, report.Tracers, report.Transitions)
	fmt.Fprintf(w, "they disagree on %d of %s\n", report.Disagreed, formatCount(report.Queries, "query", "queries"))
	if report.Queries == 0 {
		fmt.Fprintln(w, campaign.ErrNoQuery)
	}
	if report.Unanswered > 0 {
		fmt.Fprintf(w, "both crashed or timed out in %s, so the comparison is incomplete\n", formatCount(report.Unanswered, "trace", "traces"))
	}
	if err := w.Flush(); err != nil {
		return err
	}
	if err := a.printJSON(report); err != nil {
		return err
	}
	return a.getVerdictExit(nil, report.Disagreed > 0 || report.Unanswered > 0 || report.Queries == 0)
}

func (d *tracerDiffReport) addDisagreement(path string, outcomes replayer.OutcomePair) {
	var queries [2]*replayedQuery
	for i, o := range outcomes {
		if o != nil {
			queries[i] = new(newReplayedQuery(path, *o))
		}
	}
	d.Disagreements = append(d.Disagreements, queries)
}

func printDisagreement(w io.Writer, tracers [2]string, outcomes replayer.OutcomePair) {
	asked := outcomes.GetAny()
	width := 1 + max(len(tracers[0]), len(tracers[1]), len("truth"))
	fmt.Fprintf(w, "%v @%v %v\n", asked.Query.ID, asked.Query.Time.FormatInstant(), asked.Query)
	fmt.Fprintf(w, "    %-*s %s\n", width, "truth:", listing.FormatTruePaths(asked.Result))
	for i, o := range outcomes {
		answer := "not asked"
		if o != nil {
			answer = invariants.DescribeAnswer(o.Result.Answer) + ", " + o.Result.Signature
		}
		fmt.Fprintf(w, "    %-*s %s\n", width, events.SanitizeText(tracers[i])+":", answer)
	}
}
