package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

type fuzz struct {
	*app
	options                        campaign.Options
	inputs, switches, hosts, vlans int
	shape, topology, config        string
	known, junit, queue            string
	criteria                       campaign.Criteria
	printedFindingCount            int
}

func newFuzzCommand(a *app) *cobra.Command {
	f := &fuzz{app: a}
	command := &cobra.Command{
		Use:   "fuzz",
		Short: "Run a tracer on random histories, and minimize what fails",
		Long: `Run a tracer on random histories, and minimize what fails.

With no flags it stops at the first failing trial, or after 60s. Trial n has the seed --seed + n.
Each trial derives from its seed the settings that the flags and --config do not set. The first trials are
small, and later ones grow; --inputs fixes their size.

With --against it runs both tracers on each history, and exits 1 only if a query fails for --tracer and not for
the other one, or if the loss of successes exceeds --max-success-loss.`,
		Example: `  falsepath fuzz --expect false_path
  falsepath fuzz --tracer guarded --duration 10m --keep-going --out nightly
  falsepath fuzz --tracer ./tracer --against ../main/tracer
  falsepath fuzz --topology lab.clab.yml --known bugs`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command.Context()) },
	}
	flags := command.Flags()
	o := &f.options
	flags.Uint64Var(&o.Seed, "seed", 0, "the first trial's seed (default: random, or that of the run in --out)")
	flags.IntVar(&o.Trials, "trials", 0, "stop after `N` trials")
	flags.DurationVar(&o.Duration, "duration", 0, "stop after this long (default 60s without --trials; 0 is no limit)")
	flags.BoolVar(&o.KeepGoing, "keep-going", false, "continue after a failure, and group failures by signature")
	flags.BoolVar(&o.NoMinimize, "no-minimize", false, "only save the failing trials")
	flags.IntVar(&f.inputs, "inputs", 0, "`N` inputs in each trial, after the fabric is built (default: trials grow to 1000)")
	flags.IntVar(&f.switches, "switches", 0, "`N` switches in each fabric")
	flags.IntVar(&f.hosts, "hosts", 0, "`N` hosts in each fabric")
	flags.IntVar(&f.vlans, "vlans", 0, "`N` VLANs in each fabric")
	flags.StringVar(&f.shape, "shape", "", "the fabric's `SHAPE`: random, mesh, ring, leaf-spine or fat-tree")
	flags.StringVar(&f.topology, "topology", "", "use the network in this .scenario, containerlab or GraphML `FILE`")
	flags.StringVar(&f.config, "config", "", "read the generator's settings from this TOML `FILE`")
	flags.StringVar(&f.known, "known", "", "replay the cases in `DIR` first, and mute the failures that match them")
	a.addAgainstFlags(flags)
	f.addOutcomeFlags(flags)
	addDistributionFlags(flags, &o.Shard, &f.queue)
	a.addOutputDirectoryFlags(flags)
	a.addRunFlags(flags)
	return command
}

func (f *fuzz) run(ctx context.Context) error {
	if err := f.resolveOptions(); err != nil {
		return err
	}
	o := f.options
	lab, runner, err := f.openRunner(ctx, f.queue)
	if err != nil {
		return err
	}
	identity, err := lab.Identify(ctx)
	if err != nil {
		return err
	}
	o.Tracer, o.Fingerprint = identity.Label, identity.Fingerprint
	reference, err := lab.IdentifyReference(ctx)
	if err != nil {
		return err
	}
	o.Against, o.AgainstFingerprint = reference.Label, reference.Fingerprint
	if err := f.checkCapabilities(ctx, lab, o.Config, f.topology); err != nil {
		return err
	}
	directory, err := f.openOutputDirectory("fuzz-"+strconv.FormatUint(o.Seed, 10), o.Settings)
	if err != nil {
		return err
	}
	fmt.Fprintf(f.stderr, "seed: %d\nresults: %s\n", o.Seed, directory.Dir)
	o.Runner = runner
	o.Replayed = f.printKnownCases
	o.Found = func(finding *results.Finding) error {
		f.printedFindingCount++
		f.printFindingSummary(lab, finding)
		return nil
	}
	report, err := lab.Fuzz(ctx, directory, o)
	if err == nil {
		return f.reportOutcome(report)
	}
	if ctx.Err() != nil {
		_ = f.reportOutcome(report) // the exit code is that of the interruption
		o.Config.Limits = report.Limits
		f.offerConsole(ctx, lab, o.Trace(report.NextTrial()))
	}
	return err
}

// resolveOptions completes the options from the other flags.
func (f *fuzz) resolveOptions() (err error) {
	o := &f.options
	o.Expect = f.expect
	if o.Trials < 0 || o.Duration < 0 {
		return newUsageError("--trials and --duration cannot be negative")
	}
	if f.against.Name != "" && (f.known != "" || f.expect != "") {
		return newUsageError("--against decides which failures count, so leave out --known and --expect")
	}
	o.MinSuccess, o.MaxSuccessLoss = f.criteria.MinSuccess, f.criteria.MaxSuccessLoss
	if err := f.checkOutcomeFlags(f.against.Name != ""); err != nil {
		return err
	}
	if f.flags.Changed("trials") && o.Trials == 0 {
		return newUsageError("--trials 0 would grade no query")
	}
	if o.Trials == 0 && !f.flags.Changed("duration") {
		o.Duration = time.Minute
	}
	if !f.flags.Changed("seed") {
		if f.flags.Changed("shard") {
			return newUsageError("--shard needs --seed, the same for every shard")
		}
		o.Seed = f.getDefaultSeed()
	}
	if o.Rules, err = f.mergeRules(events.Rules{}); err != nil {
		return err
	}
	if f.known != "" {
		if o.Known, err = campaign.ListKnownFiles(f.known); err != nil {
			return err
		}
	}
	o.Config, err = f.buildGeneratorConfig()
	return err
}

// buildGeneratorConfig returns the generator's settings: the defaults, then --config, then the flags.
func (f *fuzz) buildGeneratorConfig() (generate.Config, error) {
	c := generate.GrowingConfig()
	if f.config != "" {
		if err := files.Read(f.config, c.Read); err != nil {
			return c, err
		}
	}
	if f.flags.Changed("inputs") {
		c.Inputs = f.inputs
		c.Grow = false
	}
	f.overrideIfChanged("switches", &c.Fabric.Switches, f.switches)
	f.overrideIfChanged("hosts", &c.Fabric.Hosts, f.hosts)
	f.overrideIfChanged("vlans", &c.Fabric.VLANs, f.vlans)
	f.overrideIfChanged("shape", &c.Fabric.Shape, generate.Shape(f.shape))
	if f.topology != "" {
		if f.flags.Changed("switches") || f.flags.Changed("shape") {
			return c, newUsageError("--topology gives the switches and their links, so leave out --switches and --shape")
		}
		t, err := f.openTopology(f.topology)
		if err != nil {
			return c, err
		}
		c.Topology = t.Inputs
		c.MLAGTopology = t.MLAGInputs
	}
	return c, events.WrapBadInput(c.Validate())
}

func (a *app) overrideIfChanged[T any](flag string, setting **T, value T) {
	if a.flags.Changed(flag) {
		*setting = &value
	}
}
