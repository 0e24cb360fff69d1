package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/falsepath/falsepath/cmd/internal/console"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

func newConsoleCommand(a *app) *cobra.Command {
	var upto string
	command := &cobra.Command{
		Use:   "console [FILE]",
		Short: "Step through a trace, or build a network by hand, and inspect the tracer's rows",
		Long: `Step through a trace, or build a network by hand, and inspect the tracer's rows.

Type help in it for the commands. From a pipe it runs a script, and stops at the first invalid line.
A script exits 1 only if one of its queries does not get the verdict that it expects.`,
		Example: `  falsepath console
  falsepath console original.trace
  printf 'fail\nwhy\nbelieves\n' | falsepath console mcs.trace`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			t, err := a.openConsoleTrace(args, upto)
			if err != nil {
				return err
			}
			lab, err := a.openLab(command.Context(), t.Tracer)
			if err != nil {
				return err
			}
			return a.runConsole(command.Context(), lab, t, upto != "")
		},
	}
	command.Flags().StringVar(&upto, "upto", "", "open the trace only up to this `EVENT|TIME`, and begin there")
	a.addRunFlags(command.Flags(), "json", "expect")
	return command
}

// openConsoleTrace opens the file in args, or returns an empty history if args is empty.
func (a *app) openConsoleTrace(args []string, upto string) (t events.Trace, err error) {
	if len(args) > 0 {
		path, err := resolveTracePath(args[0], results.CaseFile)
		if err != nil {
			return t, err
		}
		t, err = a.openTrace(path, upto)
		t.Model = 0 // the session may add inputs of the current model
		return t, err
	}
	if upto != "" {
		return t, newUsageError("--upto needs a FILE")
	}
	t.Events = events.NewStream(nil)
	t.Switches = []string{}
	return a.applyFlags("", t)
}

func (a *app) runConsole(ctx context.Context, lab *campaign.Lab, t events.Trace, startAtEnd bool) error {
	if lab.Spec.IsProgram() { // a saved trace is labeled with the name in the program's hello reply
		identity, err := lab.Identify(ctx)
		if err != nil {
			return err
		}
		t.Tracer = identity.Label
	}
	minimize := func(ctx context.Context, failure campaign.Failure, outputDirectory string) (*results.Finding, error) {
		return a.minimizeInto(ctx, lab, failure, outputDirectory)
	}
	c, err := console.Open(context.WithoutCancel(ctx), console.Options{Tracer: lab.Spec, Out: a.stdout, Minimize: minimize}, t.WithCancellation(ctx))
	if err != nil {
		return err
	}
	defer c.Close()
	if startAtEnd {
		if err := c.ExecuteLine(ctx, "goto end"); err != nil {
			return err
		}
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		err := c.RunTerminal(ctx)
		if errors.Is(err, console.ErrInterrupted) {
			return exitCode(exitInterrupted)
		}
		return err
	}
	if err := c.RunScript(ctx, os.Stdin); err != nil {
		return fmt.Errorf("stdin: %w", err)
	}
	return a.getVerdictExit(nil, c.HasUnmetExpectation())
}

// minimizeInto is the minimize command for a history in memory. It also writes that history to outputDirectory.
func (a *app) minimizeInto(ctx context.Context, lab *campaign.Lab, failure campaign.Failure, outputDirectory string) (*results.Finding, error) {
	run := *a // a copy, whose output directory, log and lock are released on return
	run.cleanups = nil
	run.out = outputDirectory
	run.name = ""
	run.timestamp = false
	defer run.close()
	settings, err := lab.NewMinimizeSettings(ctx, failure.Trace, "", failure.Result.Parents[0].String())
	if err != nil {
		return nil, err
	}
	directory, err := run.openOutputDirectory("console", settings)
	if err != nil {
		return nil, err
	}
	originalPath := directory.Path(results.OriginalFile)
	if _, err := os.Stat(originalPath); err != nil { // a resume may still be refused, so an existing file stays
		if err := files.Write(originalPath, failure.Trace); err != nil {
			return nil, err
		}
	}
	finding, err := lab.MinimizeInto(ctx, directory, failure, 0)
	if err != nil {
		return nil, err
	}
	run.printFindingSummary(lab, finding)
	return finding, nil
}
