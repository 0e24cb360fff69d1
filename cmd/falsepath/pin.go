package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/cmd/internal/listing"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/replayer/regression"
	"github.com/falsepath/falsepath/trace"
)

type pinCommand struct {
	*app
	outputDirectory string
	report          struct {
		Pinned   []pinnedCase `json:"pinned"`
		NotFixed []string     `json:"not_fixed"`
	}
}

type pinnedCase struct {
	Source string           `json:"source"`
	File   string           `json:"file"`
	Expect []events.Verdict `json:"expect"`
}

func newPinCommand(a *app) *cobra.Command {
	p := &pinCommand{app: a}
	p.report.Pinned, p.report.NotFixed = []pinnedCase{}, []string{}
	command := &cobra.Command{
		Use:   "pin FILE|DIR... --tracer TRACER --output DIR",
		Short: "Turn fixed findings into regression cases",
		Long: `Replay each finding on the fixed tracer, and save it as a case whose queries expect the verdicts that they got.

A finding that still fails is not saved, and the exit code is 1. No file is ever replaced.`,
		Example: `  falsepath pin bug --tracer mine --output regressions
  falsepath replay regressions --tracer mine`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error { return p.run(command.Context(), arguments) },
	}
	command.Flags().StringVarP(&p.outputDirectory, "output", "o", "", "write the cases to `DIR`")
	a.addRunFlags(command.Flags(), "workers", "expect")
	return command
}

func (p *pinCommand) run(ctx context.Context, arguments []string) error {
	if p.outputDirectory == "" || p.tracer.Name == "" {
		return newUsageError("pin needs --tracer, the fixed tracer, and --output, the directory for the cases")
	}
	paths, traces, err := p.openTraces(selectMinimalCases(arguments), "")
	if err != nil {
		return err
	}
	lab, err := p.openLab(ctx, p.tracer.Name)
	if err != nil {
		return err
	}
	player, err := lab.Player(ctx)
	if err != nil {
		return err
	}
	for i, path := range paths {
		traces[i].Tracer = lab.Spec.Label(player.Info())
		if err := p.pinFile(ctx, player, path, traces[i]); err != nil {
			return err
		}
	}
	if err := p.printJSON(p.report); err != nil {
		return err
	}
	if len(p.report.NotFixed) > 0 {
		return exitCode(exitFailed)
	}
	return nil
}

// pinFile saves t, the trace at path, as a regression case, or else prints why it is not fixed.
func (p *pinCommand) pinFile(ctx context.Context, player trace.Player, path string, t events.Trace) error {
	finding, name, err := describeFinding(path, t)
	if err != nil {
		return err
	}
	c, err := regression.Pin(ctx, player, finding)
	if notFixed, ok := errors.AsType[*regression.NotFixedError](err); ok {
		p.reportNotFixed(path, notFixed.Error(), notFixed.Outcome)
		return nil
	}
	if errors.Is(err, events.ErrBadInput) || errors.As(err, new(replayer.TrailingFaultError)) {
		return files.WrapPathError(path, err)
	}
	if err != nil {
		return err
	}
	casePath := filepath.Join(p.outputDirectory, name+c.Extension)
	isNew, err := c.Save(casePath)
	if errors.Is(err, regression.ErrExists) {
		return fmt.Errorf("%w: remove or rename it, or give another --output", err)
	}
	if err != nil {
		return err
	}
	action := "unchanged"
	if isNew {
		action = "wrote"
	}
	fmt.Fprintf(p.getTextOutput(), "%s %s: expect %s\n", action, events.SanitizeText(casePath), events.Join(c.Expectations, ", "))
	p.report.Pinned = append(p.report.Pinned, pinnedCase{path, casePath, c.Expectations})
	return nil
}

func (p *pinCommand) reportNotFixed(path, reason string, o replayer.Outcome) {
	fmt.Fprintf(p.getTextOutput(), "not pinned: %s: %s\n%s\n", events.SanitizeText(path), reason, listing.ExplainOutcome(o))
	p.report.NotFixed = append(p.report.NotFixed, path)
}

// describeFinding returns the finding of t, the trace at path, and the name of its case: that of the finding's
// directory if path is one of its files, and otherwise that of the file.
func describeFinding(path string, t events.Trace) (finding regression.Finding, name string, err error) {
	finding.Trace = t
	fileName := filepath.Base(path)
	if !isResultFile(fileName) {
		return finding, strings.TrimSuffix(fileName, filepath.Ext(fileName)), nil
	}
	directory := files.ResolvePath(filepath.Dir(path))
	stats, err := results.ReadStats(directory)
	if stats != nil && fileName != results.OriginalFile { // the original has other queries too
		finding.Signature, finding.IsFlaky = stats.Signature, stats.IsFlaky()
		if results.IsLostSuccess(stats.Signature) {
			finding.LostSuccess = stats.Result
		}
	}
	return finding, filepath.Base(directory), err
}
