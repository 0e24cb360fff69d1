package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/conformance"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

type checkReport struct {
	Tracer string                `json:"tracer"`
	Limits events.Limits         `json:"limits"`
	Passed bool                  `json:"passed"`
	Steps  []conformance.Outcome `json:"steps"`
}

func newCheckTracerCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "check-tracer --tracer TRACER",
		Short: "Check that your own tracer is integrated correctly, on simple histories",
		Long: `Check that your own tracer is integrated correctly, on simple histories.

Every report in them is accurate and on time. It stops at the first step that fails, and prints the likely cause.
A step for a capability that the tracer has not asked for is skipped, with the key that enables it.`,
		Example: `  falsepath check-tracer --tracer ./mine
  falsepath check-tracer --tracer 'exec:python3 tracer.py' --setup 'alembic upgrade head'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.checkTracer(command.Context()) },
	}
	a.addTracerFlags(command.Flags())
	a.addJSONFlag(command.Flags())
	return command
}

func (a *app) checkTracer(ctx context.Context) error {
	if a.tracer.Name == "" {
		return newUsageError("name the tracer to check: --tracer DIR or --tracer exec:COMMAND (`falsepath init DIR` writes one)")
	}
	lab, err := a.openLab(ctx, a.tracer.Name)
	if err != nil {
		return err
	}
	player, err := lab.Player(ctx)
	if err != nil {
		return err
	}
	report := checkReport{Tracer: lab.Spec.Label(player.Info()), Limits: player.Info().Limits}
	open := func(ctx context.Context) (trace.Player, error) { return catalog.Open(ctx, lab.Spec) }
	err = conformance.RunChecks(ctx, player, open, func(o conformance.Outcome) {
		report.Steps = append(report.Steps, o)
		report.Passed = o.Status != conformance.Failed
		a.printStep(o)
	})
	if err != nil {
		return err
	}
	if err := a.printJSON(report); err != nil {
		return err
	}
	if !report.Passed {
		return exitCode(exitFailed)
	}
	fmt.Fprintln(a.getTextOutput(), "\nIt is wired up. Next:", bugreport.FormatCommand(append([]string{"falsepath", "fuzz"}, bugreport.FormatTracerFlags(lab.Spec)...)))
	return nil
}

func (a *app) printStep(o conformance.Outcome) {
	w := a.getTextOutput()
	if o.Status == conformance.Skipped {
		fmt.Fprintf(w, "%-4s %s: %s\n", o.Status, o.CheckName, o.SkipReason)
		return
	}
	fmt.Fprintf(w, "%-4s %s\n", o.Status, o.CheckName)
	if o.Status != conformance.Failed {
		return
	}
	truth := "no path"
	if o.Result.Truth != nil {
		truth = o.Result.Truth.String()
	}
	printIndented(w, fmt.Sprintf("\n%s\ntracer:  %s\ntruth:   %s\n", o.Scenario, invariants.DescribeAnswer(o.Result.Answer), truth))
	for line := range strings.Lines(events.SanitizeText(o.Result.Answer.Stderr)) {
		printIndented(w, "stderr:  "+line)
	}
	fmt.Fprintf(w, "\nHint: %s.\n", o.Cause)
}
