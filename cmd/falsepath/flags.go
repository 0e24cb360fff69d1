package main

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/trace/catalog"
)

// sharedFlags holds the flags that several commands take.
type sharedFlags struct {
	tracer  catalog.Spec
	against catalog.Spec // only its Name and Setup
	workers int
	json    bool

	expect events.Verdict
	failOn []string
	checks []string
	maxAge time.Duration

	out, name string
	timestamp bool

	occurrences []flagOccurrence // every flag on the command line, in order
}

const maxWorkers = 256

func (s *sharedFlags) addJSONFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&s.json, "json", false, "print the result as one JSON object")
}

// addTracerFlags adds the flags that select and configure the tracer.
func (s *sharedFlags) addTracerFlags(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&s.tracer.Name, "tracer", "", "the `TRACER` to test: baseline (the default), guarded, a directory of SQL, or exec:COMMAND")
	flags.StringVar(&s.tracer.DSN, "dsn", "", "use the Postgres at this `URL` (or FALSEPATH_DSN), not a private one; nothing in it is changed")
	flags.StringVar(&s.tracer.Setup, "setup", "", "run this `COMMAND` once to create your tracer's tables, in the database at $DATABASE_URL")
	flags.BoolVar(&s.tracer.NoDB, "no-db", false, "start no database, because your exec: tracer needs none")
	flags.DurationVar(&s.tracer.Timeout, "timeout", catalog.DefaultTimeout, "the time limit for one request to your own tracer")
}

func (s *sharedFlags) addWorkersFlag(flags *pflag.FlagSet) {
	flags.IntVar(&s.workers, "workers", 0, "run `N` tracers at once (default: one for each CPU)")
}

// addRunFlags adds the flags of a command that runs a tracer and grades its answers, except those named in omitted.
func (s *sharedFlags) addRunFlags(flags *pflag.FlagSet, omitted ...string) {
	runFlags := pflag.NewFlagSet("", pflag.ContinueOnError)
	s.addTracerFlags(runFlags)
	s.addWorkersFlag(runFlags)
	s.addGradingFlags(runFlags)
	s.addJSONFlag(runFlags)
	flags.SortFlags = false
	runFlags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(omitted, flag.Name) {
			flags.AddFlag(flag)
		}
	})
}

func (s *sharedFlags) addGradingFlags(flags *pflag.FlagSet) {
	var checks []string
	for _, check := range invariants.Checks {
		checks = append(checks, check.Name)
	}
	flags.Func("expect", "exit 0 if this `VERDICT` is seen, and 1 if it is not", func(text string) (err error) {
		s.expect, err = events.ParseVerdict(text)
		return err
	})
	flags.StringSliceVar(&s.failOn, "fail-on", nil, "the `VERDICTS` that fail a run (default false_path,false_negative,crash,timeout)")
	flags.StringSliceVar(&s.checks, "check", nil, "enable additional `CHECKS`: "+strings.Join(checks, ", "))
	flags.DurationVar(&s.maxAge, "max-age", time.Duration(invariants.DefaultMaxAge)*time.Millisecond, "how old a report may be and still confirm a path")
}

// addOutputDirectoryFlags adds the flags of a command that writes a directory of results.
func (s *sharedFlags) addOutputDirectoryFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.out, "out", "", "write the results to `DIR`, and resume the run that it contains (default: a new directory in experiments)")
	flags.StringVar(&s.name, "name", "", "write the results to experiments/`NAME`")
	flags.BoolVar(&s.timestamp, "timestamp", false, "add the date and time to the directory's name")
}

// nonEmptyFlags names the flags whose empty value, as from an unset shell variable, would select a default tracer or
// network, or omit an output, and so let a run pass that did not do what was asked.
var nonEmptyFlags = append([]string{"tracer", "against", "config", "topology"}, outputFlags...)

// checkIgnoredFlags refuses a flag that the command would otherwise ignore.
func (a *app) checkIgnoredFlags() error {
	for _, occurrence := range a.occurrences {
		if occurrence.value == "" && slices.Contains(nonEmptyFlags, occurrence.flag.Name) {
			return newUsageError("--" + occurrence.flag.Name + " is empty: give a value, or omit the flag")
		}
	}
	if a.against.Name == "" && a.against.Setup != "" {
		return newUsageError("--against-setup prepares the database of --against: give that too")
	}
	if a.out != "" && a.name != "" {
		return newUsageError("--out and --name both name the output directory: give only one")
	}
	return nil
}

// comparesTracers reports whether this command takes --tracer more than once.
func (a *app) comparesTracers() bool {
	flag := a.flags.Lookup("tracer")
	return flag != nil && flag.Value.Type() == "stringArray"
}

// mergeRules returns rules with each field replaced by its flag, if that flag was given.
func (a *app) mergeRules(rules events.Rules) (_ events.Rules, err error) {
	if a.flags.Changed("fail-on") {
		rules.FailOn, err = events.ParseVerdicts(a.failOn)
		if err != nil {
			return rules, newUsageError("--fail-on: " + err.Error())
		}
	}
	if a.flags.Changed("check") {
		rules.Checks = a.checks
	}
	if a.flags.Changed("max-age") {
		rules.MaxAge = a.maxAge.Milliseconds()
		if rules.MaxAge <= 0 {
			return rules, newUsageError("--max-age must be at least 1ms")
		}
	}
	_, err = invariants.New(rules)
	return rules, events.WrapBadInput(err)
}
