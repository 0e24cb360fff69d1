package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/campaign/sweep"
	"github.com/falsepath/falsepath/replayer/files"
)

type sweeper struct {
	*app
	settings            sweep.Settings
	output, plot, queue string
	noMinimize          bool
}

func newSweepCommand(a *app) *cobra.Command {
	s := &sweeper{app: a}
	command := &cobra.Command{
		Use:   "sweep",
		Short: "Measure the rate of each verdict over a grid of random fabrics",
		Long: `Measure the rate of each verdict over a grid of random fabrics.

Each parameter takes a list, and each combination is a cell. A trial is a fresh fabric and 10 queries.
The first failing trials of each signature are saved and minimized.`,
		Example: `  falsepath sweep --switches 4,8,16 --gnmi-fraction 0.0,0.1,0.3 --trials 2000 --output results.json
  falsepath sweep --gnmi-fraction 0,0.1,0.2,0.3 --churn 0,50 --plot rates.svg`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return s.run(command.Context()) },
	}
	flags := command.Flags()
	g := &s.settings.Grid
	defaults := sweep.DefaultGrid()
	flags.IntSliceVar(&g.Switches, "switches", defaults.Switches, "a `LIST` of switch counts")
	flags.IntSliceVar(&g.Hosts, "hosts", defaults.Hosts, "a `LIST` of host counts")
	flags.IntSliceVar(&g.VLANs, "vlans", defaults.VLANs, "a `LIST` of VLAN counts")
	flags.Float64SliceVar(&g.ExtraLinks, "extra-links", defaults.ExtraLinks, "a `LIST` of probabilities that two switches have a redundant link")
	flags.Float64SliceVar(&g.MultiHostPorts, "multi-host-ports", defaults.MultiHostPorts, "a `LIST` of probabilities that a host shares a port")
	flags.Float64SliceVar(&g.Blind, "gnmi-fraction", defaults.Blind, "a `LIST` of fractions of switches that are blind")
	flags.StringSliceVar(&g.STP, "stp", defaults.STP, "a `LIST` of pvst and cst")
	flags.IntSliceVar(&g.Churn, "churn", defaults.Churn, "a `LIST` of counts of changes, faults and reports before the queries")
	flags.IntVar(&s.settings.Trials, "trials", 2000, "`N` trials in each cell")
	flags.Uint64Var(&s.settings.Seed, "seed", 1, "the first trial's seed")
	s.addOutcomeFlags(flags)
	flags.BoolVar(&s.noMinimize, "no-minimize", false, "only save the failing trials")
	addDistributionFlags(flags, &s.settings.Shard, &s.queue)
	a.addOutputDirectoryFlags(flags)
	a.addRunFlags(flags)
	return command
}

// addOutcomeFlags adds the flags for a sweep's output files.
func (s *sweeper) addOutcomeFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.output, "output", "", "write the sweep's JSON record to `FILE`")
	flags.StringVar(&s.plot, "plot", "", "plot the rates in `FILE.svg`")
}

func (s *sweeper) checkOutcomeFlags() error {
	if s.plot != "" && !strings.EqualFold(filepath.Ext(s.plot), ".svg") {
		return newUsageError("--plot writes SVG, so its file's name ends in .svg")
	}
	if err := s.checkOutput(s.output); err != nil {
		return err
	}
	return s.checkOutput(s.plot)
}

func (s *sweeper) run(ctx context.Context) error {
	if err := s.resolveSettings(); err != nil {
		return err
	}
	lab, runner, err := s.openRunner(ctx, s.queue)
	if err != nil {
		return err
	}
	identity, err := lab.Identify(ctx)
	if err != nil {
		return err
	}
	s.settings.Tracer, s.settings.Fingerprint = identity.Label, identity.Fingerprint
	directory, err := s.openOutputDirectory("sweep", s.settings)
	if err != nil {
		return err
	}
	fmt.Fprintln(s.stderr, "results:", directory.Dir)
	options := campaign.RunOptions{Runner: runner, NoMinimize: s.noMinimize}
	options.Found = func(finding *results.Finding) error { return s.printFindingWithTrial(lab, finding) }
	record, err := sweep.Run(ctx, lab, directory, s.settings, options)
	if err != nil {
		return err
	}
	return s.reportOutcome(record)
}

// resolveSettings completes the settings from the other flags, and validates them before the run.
func (s *sweeper) resolveSettings() (err error) {
	s.settings.Expect = s.expect
	if s.settings.Shard.CountTrials(s.settings.Trials) < 1 {
		return newUsageError("--trials must be at least 1 for each shard, or no query would be graded")
	}
	if err := s.checkOutcomeFlags(); err != nil {
		return err
	}
	if _, err := s.settings.Grid.Cells(); err != nil {
		return events.WrapBadInput(err)
	}
	s.settings.Rules, err = s.mergeRules(events.Rules{})
	return err
}

// printFindingWithTrial prints finding, and the command that reruns its trial.
func (s *sweeper) printFindingWithTrial(lab *campaign.Lab, finding *results.Finding) error {
	command, err := s.settings.FormatTrialCommand(finding.Seed, lab.Spec)
	if err != nil {
		return err
	}
	s.printFindingSummary(lab, finding)
	s.printCommand(lab.Spec, "Rebuild its trial:", command)
	return nil
}

// reportOutcome prints the table, writes the requested files, and returns the exit code as an error.
func (s *sweeper) reportOutcome(r *sweep.Record) error {
	w := s.getTextOutput()
	fmt.Fprintln(w, "\nShare of the queries, with 95% intervals:")
	if err := r.WriteTable(w); err != nil {
		return err
	}
	fmt.Fprintf(w, "\n%s in %.1fs (%.0f a second): %s\n", formatCount(r.Trials, "trial", "trials"), r.Seconds, float64(r.Trials)/r.Seconds, formatVerdictCounts(r.Verdicts))
	s.printGroups(r.Findings)
	if s.output != "" {
		if err := files.WriteJSON(s.output, r); err != nil {
			return err
		}
	}
	if s.plot != "" {
		if err := files.Create(s.plot, r.WriteSVG); err != nil {
			return err
		}
	}
	if err := s.printJSON(r); err != nil {
		return err
	}
	return s.toExitCode(r.Check())
}
