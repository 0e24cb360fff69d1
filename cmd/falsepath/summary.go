package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/junit"
)

// addOutcomeFlags adds the flags for a campaign's pass criteria and JUnit report.
func (f *fuzz) addOutcomeFlags(flags *pflag.FlagSet) {
	flags.Float64Var(&f.criteria.MinSuccess, "min-success", 0, "fail unless this `RATE` of the queries that are not degenerate succeed")
	flags.Float64Var(&f.criteria.MaxSuccessLoss, "max-success-loss", campaign.DefaultMaxSuccessLoss, "fail if the tracer has this `RATE` fewer successes than that of --against")
	flags.StringVar(&f.junit, "junit", "", "write a JUnit report to `FILE`")
}

func (f *fuzz) checkOutcomeFlags(isComparison bool) error {
	if !(f.criteria.MinSuccess >= 0 && f.criteria.MinSuccess <= 1) {
		return newUsageError("--min-success is a rate from 0 to 1, such as 0.5")
	}
	if !(f.criteria.MaxSuccessLoss >= 0 && f.criteria.MaxSuccessLoss <= 1) {
		return newUsageError("--max-success-loss is a rate from 0 to 1, such as 0.05")
	}
	if f.flags.Changed("max-success-loss") && !isComparison {
		return newUsageError("--max-success-loss applies only to a run with --against")
	}
	return f.checkOutput(f.junit)
}

func (f *fuzz) printKnownCases(known []campaign.KnownCase) {
	w := f.getTextOutput()
	fixedCount, regressedCount := 0, 0
	for _, k := range known {
		path := events.SanitizeText(k.File)
		switch {
		case k.Fixed():
			fixedCount++
			fmt.Fprintln(w, "fixed:", path)
		case len(k.Regressed) > 0:
			regressedCount++
			fmt.Fprintf(w, "regressed: %s was fixed, and now fails as %s\n", path, events.Join(k.Regressed, ", "))
		case len(k.Changed) > 0:
			fmt.Fprintf(w, "changed: %s now fails as %s\n", path, events.Join(k.Changed, ", "))
		}
	}
	fmt.Fprintf(w, "known cases: %d still failing, %d fixed", len(known)-fixedCount-regressedCount, fixedCount)
	if regressedCount > 0 {
		fmt.Fprintf(w, ", %d regressed", regressedCount)
	}
	fmt.Fprintln(w)
}

// reportOutcome prints the summary, writes the requested reports, and returns the exit code as an error.
func (f *fuzz) reportOutcome(r *campaign.Report) error {
	f.printSummary(r)
	criteria := f.criteria
	criteria.Expect = f.expect
	if f.junit != "" {
		if err := junit.Write(f.junit, r, criteria); err != nil {
			return err
		}
	}
	if err := f.printJSON(r); err != nil {
		return err
	}
	return f.toExitCode(r.Check(criteria))
}

// toExitCode returns nil if reason, the result of a campaign.Criteria check, is nil, and otherwise exitFailed. It prints
// reason unless that is the failures, which have been printed.
func (a *app) toExitCode(reason error) error {
	if reason == nil {
		return nil
	}
	if !errors.Is(reason, campaign.ErrFailures) {
		fmt.Fprintln(a.getTextOutput(), reason)
	}
	return exitCode(exitFailed)
}

func (f *fuzz) printSummary(r *campaign.Report) {
	w := f.getTextOutput()
	fmt.Fprintf(w, "\n%s and %s in %.1fs: %s\n", formatCount(r.Trials, "trial", "trials"), formatCount(r.Queries, "query", "queries"), r.Seconds, formatVerdictCounts(r.Verdicts))
	if r.Against != "" {
		f.printComparison(r)
		return
	}
	if !f.options.KeepGoing && f.printedFindingCount > 0 && len(r.Groups) == 1 && r.Groups[0].Reason == "" { // the only finding has just been printed
		return
	}
	f.printGroups(r.Findings)
	if groupCount, failureCount := r.CountMuted(); len(r.Known) > 0 {
		fmt.Fprintf(w, "muted: %s in %s\n", formatCount(failureCount, "failure", "failures"), formatCount(groupCount, "known group", "known groups"))
	}
	if kinds, terminations := r.Unreached(r.Limits); r.Trials > 0 && len(kinds)+len(terminations) > 0 {
		fmt.Fprintf(w, "never reached: inputs [%s], terminations [%s]\n", events.Join(kinds, " "), events.Join(terminations, " "))
	}
}
