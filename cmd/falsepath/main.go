// Command falsepath fuzzes a layer-2 path tracer, replays recorded traces, and minimizes failures.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/trace/catalog"
)

// The exit codes.
const (
	exitFailed        = 1 // an invariant failed
	exitBadInput      = 2
	exitInternalError = 3 // falsepath or its database failed
	exitInterrupted   = 130
	exitPipeClosed    = 141 // 128 + SIGPIPE
)

// exitCode is the error of a command that has already printed its result, and only sets the exit code.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	tuneGC()
	campaign.Serve(catalog.Open)
	os.Exit(run())
}

func run() int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	cancelOnSignals(cancel)
	a := newApp()
	a.stdout = cancelOnErrorWriter{a.stdout, cancel}
	command, err := a.newRootCommand().ExecuteContextC(ctx)
	a.close()
	if code, isReported := errors.AsType[exitCode](err); (err == nil || isReported) && !errors.Is(context.Cause(ctx), errStdout) {
		return int(code)
	}
	var code exitCode
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, syscall.EPIPE):
		if command.Flag("out") == nil { // `falsepath show x | head` is not an error
			return exitPipeClosed
		}
		err = cause
		code = exitPipeClosed
	case errors.Is(cause, errStdout):
		err = cause
		code = exitInternalError
	case cause != nil:
		err = errors.New("interrupted")
		code = exitInterrupted
	case !a.started:
		err = fmt.Errorf("%w (see %s --help)", err, command.CommandPath())
		code = exitBadInput
	case errors.As(err, new(replayer.TrailingFaultError)):
		code = exitFailed
	case errors.Is(err, events.ErrBadInput) && !errors.Is(err, syscall.ENOSPC):
		code = exitBadInput
	default:
		code = exitInternalError
	}
	if code == exitBadInput && slices.Contains(os.Args, "--bisect") { // git would treat exitBadInput as a bad commit
		code = exitSkip
	}
	printError(err)
	return int(code)
}

// printError prints err to stderr as one line.
func printError(err error) {
	fmt.Fprintln(os.Stderr, "falsepath:", formatOneLine(addSalvageHint(err).Error()))
}

func formatOneLine(text string) string {
	return strings.Join(strings.Fields(events.SanitizeText(text)), " ")
}

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "falsepath",
		Short: "Fuzz a layer-2 path tracer, replay a trace, and minimize a failure",
		Long: `falsepath tests a layer-2 path tracer against networks that change and telemetry that is late or lost.

Exit codes: 0 nothing failed, 1 an invariant failed, 2 bad usage or input,
3 falsepath or its database failed, 130 interrupted, 141 stdout was closed.`,
		Example:           "  falsepath fuzz --expect false_path",
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.validateCommandLine,
	}
	root.AddCommand(
		newCheckTracerCommand(a),
		newConsoleCommand(a),
		newConvertCommand(a),
		newDiffCommand(a),
		newExportCommand(a),
		newFuzzCommand(a),
		newImportCommand(a),
		newInitCommand(a),
		newMergeCommand(a),
		newMinimizeCommand(a),
		newPinCommand(a),
		newReplayCommand(a),
		newReportCommand(a),
		newServeCommand(a),
		newShowCommand(a),
		newSweepCommand(a),
		newVersionCommand(a),
		newWorkCommand(a),
	)
	addCompletions(root)
	hideBoolFlagValues(root)
	return root
}

// validateCommandLine runs before every command, and makes the checks that apply to all of them.
func (a *app) validateCommandLine(command *cobra.Command, arguments []string) (err error) {
	a.started = true
	a.flags = command.Flags()
	if command.DisableFlagParsing { // shell completion
		return nil
	}
	a.occurrences, err = listFlagOccurrences(a.flags, os.Args[1:])
	if err != nil {
		return events.WrapBadInput(err)
	}
	occurrences := a.occurrences
	if a.comparesTracers() { // buildTracerSpecs checks these for each tracer
		occurrences = slices.DeleteFunc(slices.Clone(occurrences), isPerTracerFlag)
	}
	if err := checkRepeatedFlags(occurrences); err != nil {
		return err
	}
	if err := a.checkIgnoredFlags(); err != nil {
		return err
	}
	return a.checkOutputCollisions(command, arguments)
}

// hideBoolFlagValues keeps pflag from printing each boolean flag in the help as --json[=true|false].
func hideBoolFlagValues(root *cobra.Command) {
	const values = "[=true|false]"
	cobra.AddTemplateFunc("hideBoolValues", strings.NewReplacer(values, strings.Repeat(" ", len(values))).Replace)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | hideBoolValues"))
}
