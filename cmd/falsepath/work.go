package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/queue"
)

type work struct {
	*app
	dsn string
}

func newWorkCommand(a *app) *cobra.Command {
	w := &work{app: a}
	command := &cobra.Command{
		Use:   "work --queue URL",
		Short: "Run the trials that fuzz --queue and sweep --queue enqueue",
		Long: `Run the trials that fuzz --queue and sweep --queue enqueue, until stopped.

Start one on each machine, at any time. It takes only the jobs for its own --tracer and --against, and
its own version of falsepath. If it dies, the others run its jobs again.`,
		Example: "  falsepath work --queue postgres://fuzz@queue.example.com/fuzz --tracer guarded",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return w.run(command.Context()) },
	}
	command.Flags().StringVar(&w.dsn, "queue", "", "take jobs from the Postgres at this `URL`")
	a.addTracerFlags(command.Flags())
	a.addAgainstFlags(command.Flags())
	a.addWorkersFlag(command.Flags())
	return command
}

func (w *work) run(ctx context.Context) error {
	lab, q, err := w.openLabAndQueue(ctx, w.dsn)
	if err != nil {
		return err
	}
	jobCount, trialCount := 0, 0
	return q.Work(ctx, queue.NewLabJobFunc(lab, func(batch *campaign.Batch) {
		jobCount++
		trialCount += batch.Trials
		w.status.Set(fmt.Sprintf("%s and %s done", formatCount(jobCount, "job", "jobs"), formatCount(trialCount, "trial", "trials")))
	}))
}
