package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/mcs"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

type minimize struct {
	*app
	budget time.Duration
	query  string
}

func newMinimizeCommand(a *app) *cobra.Command {
	m := &minimize{app: a}
	command := &cobra.Command{
		Use:   "minimize FILE",
		Short: "Reduce a failing trace to the few inputs that cause the failure",
		Long: `Reduce a failing trace to the few inputs that cause the failure.

It keeps the signature of the first failing query. The output directory always has the smallest case so far,
so after --budget, Ctrl-C or a kill, the same command resumes from there.`,
		Example: `  falsepath minimize original.trace --out bug
  falsepath minimize original.trace --query 412 --budget 30s`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return m.run(command.Context(), args[0]) },
	}
	command.Flags().DurationVar(&m.budget, "budget", 0, "stop after this long, with the smallest case so far")
	command.Flags().StringVar(&m.query, "query", "", "keep the query with this `ID`, as replay lists it, and not the first that fails")
	a.addOutputDirectoryFlags(command.Flags())
	a.addRunFlags(command.Flags())
	return command
}

func (m *minimize) run(ctx context.Context, path string) error {
	t, err := m.open(path)
	if err != nil {
		return err
	}
	lab, err := m.openLab(ctx, t.Tracer)
	if err != nil {
		return err
	}
	settings, err := lab.NewMinimizeSettings(ctx, t, m.expect, m.query)
	if err != nil {
		return err
	}
	t.Tracer = settings.Tracer
	failure, err := lab.FindFailure(ctx, t, settings.SelectsResult)
	if err != nil {
		return m.explainError(path, err)
	}
	directory, err := m.openOutputDirectory("minimize-"+strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), settings)
	if err != nil {
		return err
	}
	fmt.Fprintln(m.stderr, "results:", directory.Dir)
	finding, err := lab.MinimizeInto(ctx, directory, failure, m.budget)
	if err != nil {
		return m.explainError(path, err)
	}
	m.printFindingSummary(lab, finding)
	return m.printJSON(finding)
}

// open opens the trace at path. If path is a directory, it opens its only trace, or the original trace of a finding.
func (m *minimize) open(path string) (events.Trace, error) {
	path, err := resolveTracePath(path, results.OriginalFile)
	if err != nil {
		return events.Trace{}, err
	}
	return m.openTrace(path, "")
}

// explainError adds path, and the flags to use, to an error that is about the input.
func (m *minimize) explainError(path string, err error) error {
	switch {
	case errors.Is(err, campaign.ErrNoFailure) && (m.query != "" || m.expect != ""):
		return files.WrapPathError(path, errors.New("no query fails in the way that --query and --expect ask for: `falsepath replay` lists the verdicts"))
	case errors.Is(err, campaign.ErrNoFailure):
		return files.WrapPathError(path, errors.New("no query fails, so there is nothing to minimize: --expect picks any other verdict"))
	case errors.Is(err, mcs.ErrNotReproduced):
		return files.WrapPathError(path, err)
	}
	return err
}
