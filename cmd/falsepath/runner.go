package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/queue"
	"github.com/falsepath/falsepath/trace/catalog"
)

// addDistributionFlags adds the flags that distribute a run over several machines.
func addDistributionFlags(flags *pflag.FlagSet, shard *campaign.Shard, queueDSN *string) {
	flags.Var(shard, "shard", "run every Nth trial, from the Ith; falsepath merge joins the N output directories")
	flags.StringVar(queueDSN, "queue", "", "have falsepath work run the trials, through the Postgres at this `URL`")
}

// openRunner starts the lab that minimizes, and returns the runner of the trials: the queue if there is one, or the lab.
func (a *app) openRunner(ctx context.Context, queueDSN string) (*campaign.Lab, campaign.Runner, error) {
	if !a.flags.Changed("queue") {
		lab, err := a.openLab(ctx, cmp.Or(a.tracer.Name, catalog.Default))
		return lab, lab, err
	}
	lab, q, err := a.openLabAndQueue(ctx, queueDSN)
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(lab.ListSpecs(), func(spec catalog.Spec) bool { return spec.HasCommand() }) { // the fingerprint does not cover the code that a command loads
		return lab, lab.WithReferenceSamples(q), nil
	}
	return lab, q, nil
}

// openLabAndQueue starts the tracer, and connects to the queue of the workers whose tracer has the same identity.
func (a *app) openLabAndQueue(ctx context.Context, dsn string) (*campaign.Lab, *queue.Queue, error) {
	if dsn == "" {
		return nil, nil, newUsageError("--queue needs the URL of the Postgres that holds the jobs")
	}
	environment := os.Environ() // openLab unsets PGPASSWORD and related variables, which the queue's DSN may need
	lab, err := a.openLab(ctx, cmp.Or(a.tracer.Name, catalog.Default))
	if err != nil {
		return nil, nil, err
	}
	identity, err := lab.Identify(ctx)
	if err != nil {
		return nil, nil, err
	}
	reference, err := lab.IdentifyReference(ctx)
	if err != nil {
		return nil, nil, err
	}
	group := queue.WorkerGroup{Tracer: identity.Label + "@" + identity.Fingerprint, Version: getBuildID()}
	if reference.Label != "" {
		group.Tracer += " against " + reference.Label + "@" + reference.Fingerprint
	}
	unsetVariables := restoreVariables(environment)
	defer unsetVariables()
	q, err := queue.Open(ctx, dsn, group)
	if err != nil {
		return nil, nil, fmt.Errorf("--queue: %w", err)
	}
	q.Log = func(message string) { fmt.Fprintln(a.stderr, formatOneLine(message)) }
	a.cleanups = append(a.cleanups, q.Close)
	return lab, q, nil
}

// restoreVariables sets each variable of environment that is unset, and returns a function that unsets them again.
func restoreVariables(environment []string) (unsetVariables func()) {
	var restored []string
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		if _, isSet := os.LookupEnv(name); !isSet && os.Setenv(name, value) == nil {
			restored = append(restored, name)
		}
	}
	return func() {
		for _, name := range restored {
			_ = os.Unsetenv(name) // it cannot fail for a name that was set
		}
	}
}
