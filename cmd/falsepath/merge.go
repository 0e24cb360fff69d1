package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/campaign/sweep"
	"github.com/falsepath/falsepath/replayer/files"
)

// merge has the outcome flags, the summary and the exit code of the command whose shards it merges.
type merge struct {
	*app
	fuzz  fuzz
	sweep sweeper
}

func newMergeCommand(a *app) *cobra.Command {
	m := &merge{app: a, fuzz: fuzz{app: a}, sweep: sweeper{app: a}}
	command := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Merge the output directories of fuzz --shard or sweep --shard into that of one run",
		Long: `Merge the output directories of fuzz --shard or sweep --shard into that of one run.

It needs every shard to have finished, changes none of them, and runs no tracer. The summary and the exit code are those
of the whole run.`,
		Example: "  falsepath merge shard-1 shard-2 shard-3 --out nightly --junit junit.xml",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(_ *cobra.Command, dirs []string) error { return m.run(dirs) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&a.out, "out", "", "write the whole run to `DIR` (default: a new directory in experiments)")
	m.fuzz.addOutcomeFlags(flags)
	m.sweep.addOutcomeFlags(flags)
	a.addJSONFlag(flags)
	return command
}

func (m *merge) run(dirs []string) error {
	if m.out != "" && (containsFile(m.out, campaign.ReportFile) || containsFile(m.out, sweep.RecordFile)) {
		return files.WrapPathError(m.out, errors.New("this directory already holds a run: give a new or empty --out"))
	}
	if containsFile(dirs[0], sweep.RecordFile) {
		return m.mergeSweeps(dirs)
	}
	return m.mergeCampaigns(dirs)
}

func containsFile(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func (m *merge) mergeCampaigns(dirs []string) error {
	if m.flags.Changed("output") || m.flags.Changed("plot") {
		return newUsageError("--output and --plot are for the shards of a sweep")
	}
	settings, dirs, err := campaign.ReadShards[campaign.Settings](dirs)
	if err != nil {
		return err
	}
	if err := m.fuzz.checkOutcomeFlags(settings.Against != ""); err != nil {
		return err
	}
	shards, err := campaign.ReadShardReports(settings, dirs)
	if err != nil {
		return err
	}
	m.expect = settings.Expect
	directory, err := m.openMergedDirectory(settings)
	if err != nil {
		return err
	}
	merged, err := campaign.MergeShards(directory, settings, shards, dirs)
	if err != nil {
		return err
	}
	m.printCoverage(merged, shards, dirs)
	return m.fuzz.reportOutcome(merged)
}

var stopDescriptions = map[campaign.StopReason]string{
	campaign.StopTrials:   "its share of --trials",
	campaign.StopDuration: "stopped by --duration",
	campaign.StopFinding:  "stopped at its first finding",
	"":                    "by a release that did not record whether it finished",
}

// printCoverage prints how many trials each shard ran, and how many of the whole run's trials no shard ran.
func (m *merge) printCoverage(merged *campaign.Report, shards []*campaign.Report, dirs []string) {
	for index, shard := range shards {
		fmt.Fprintf(m.getTextOutput(), "shard %d/%d (%s) ran %s, %s\n", index+1, len(shards), events.SanitizeText(dirs[index]),
			formatCount(shard.Trials, "trial", "trials"), stopDescriptions[shard.StopReason])
	}
	if merged.Skipped > 0 {
		fmt.Fprintf(m.getTextOutput(), "the shards differ in length: skipped %d of the first %d trials\n", merged.Skipped, merged.NextTrial())
	}
	if merged.Trials < merged.TrialLimit {
		fmt.Fprintf(m.getTextOutput(), "%d of --trials %d did not run\n", merged.TrialLimit-merged.Trials, merged.TrialLimit)
	}
}

func (m *merge) mergeSweeps(dirs []string) error {
	if m.flags.Changed("junit") || m.flags.Changed("min-success") || m.flags.Changed("max-success-loss") {
		return newUsageError("--junit, --min-success and --max-success-loss are for the shards of fuzz")
	}
	if err := m.sweep.checkOutcomeFlags(); err != nil {
		return err
	}
	settings, dirs, err := campaign.ReadShards[sweep.Settings](dirs)
	if err != nil {
		return err
	}
	directory, err := m.openMergedDirectory(settings)
	if err != nil {
		return err
	}
	merged, err := sweep.MergeShards(directory, settings, dirs)
	if err != nil {
		return err
	}
	return m.sweep.reportOutcome(merged)
}

func (m *merge) openMergedDirectory(settings any) (*results.Directory, error) {
	directory, err := m.openOutputDirectory("merge", settings)
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(m.stderr, "results:", directory.Dir)
	return directory, nil
}
