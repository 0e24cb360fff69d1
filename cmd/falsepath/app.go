package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/falsepath/falsepath/cmd/internal/status"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

// app is the state that all subcommands share: flags, output streams and cleanup functions.
type app struct {
	sharedFlags
	flags   *pflag.FlagSet
	started bool // the command line was parsed

	stdout, stderr io.Writer
	status         *status.Line
	cleanups       []func()
}

func newApp() *app {
	line := status.New()
	return &app{status: line, stdout: line.WrapWriter(os.Stdout), stderr: line.WrapWriter(os.Stderr)}
}

func (a *app) close() {
	a.status.Clear()
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
}

// getTextOutput returns the writer for human-readable results: stdout, or stderr with --json.
func (a *app) getTextOutput() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

// printJSON writes value, the command's only JSON object, to stdout if --json is set.
func (a *app) printJSON[T any](value T) error {
	if !a.json {
		return nil
	}
	return files.EncodeJSON(controlEscapingWriter{a.stdout}, value)
}

// getTerminalOutput is getTextOutput without the copy to console.log, for output that contains a command line.
func (a *app) getTerminalOutput() io.Writer {
	if a.json {
		return a.status.WrapWriter(os.Stderr)
	}
	return a.status.WrapWriter(os.Stdout)
}

func newUsageError(message string) error { return events.WrapBadInput(errors.New(message)) }

// openLab prepares the named tracer and prints its name. It starts a private Postgres unless a DSN was given or one is
// already running.
func (a *app) openLab(ctx context.Context, tracer string) (*campaign.Lab, error) {
	if a.workers < 0 || a.workers > maxWorkers {
		return nil, newUsageError(fmt.Sprintf("--workers must be from 1 to %d", maxWorkers))
	}
	if a.flags.Changed("timeout") && a.tracer.Timeout < time.Millisecond {
		return nil, newUsageError("--timeout must be at least 1ms")
	}
	if tracer == redact.TracerLabel(a.tracer.Name) { // a trace's header has the label of --tracer
		tracer = a.tracer.Name
	}
	spec := a.tracer
	spec.Name = tracer
	if a.comparesTracers() { // each tracer ignores the flags that do not apply to its kind
		spec = spec.DropInapplicableFields()
	}
	if err := a.prepareTracer(ctx, &spec); err != nil {
		return nil, addTracerFlagHint(err)
	}
	fmt.Fprintln(a.status.WrapWriter(os.Stderr), "tracer:", events.SanitizeText(tracer))
	reference, err := a.prepareReference(ctx)
	if err != nil {
		return nil, err
	}
	lab := campaign.NewLab(spec, catalog.Open, a.workers)
	lab.Progress = a.status.Set
	if reference != nil {
		lab.CompareWith(*reference)
	}
	a.cleanups = append(a.cleanups, lab.Close)
	return lab, nil
}

// prepareTracer prepares spec on the server of --dsn or FALSEPATH_DSN, or on the one that an earlier call started.
func (a *app) prepareTracer(ctx context.Context, spec *catalog.Spec) error {
	spec.DSN = cmp.Or(a.tracer.DSN, os.Getenv("FALSEPATH_DSN"))
	cleanup, err := spec.Prepare(ctx)
	if err != nil {
		return err
	}
	a.tracer.DSN = spec.DSN
	a.cleanups = append(a.cleanups, cleanup)
	return nil
}

// openPlayer is openLab for a command that needs a single instance of the tracer.
func (a *app) openPlayer(ctx context.Context, tracer string) (trace.Player, error) {
	lab, err := a.openLab(ctx, tracer)
	if err != nil {
		return nil, err
	}
	return lab.Player(ctx)
}

// getVerdictExit returns the exit of a run. With --expect, the run fails if verdicts lacks that verdict. Otherwise it
// fails if failed is set.
func (a *app) getVerdictExit(verdicts map[events.Verdict]int, failed bool) error {
	return a.toExitCode(campaign.Criteria{Expect: a.expect}.CheckVerdicts(verdicts, failed))
}
