package main

import (
	"bufio"
	"context"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/cmd/internal/diff"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

type traceDiffReport struct {
	A string `json:"a"`
	B string `json:"b"`
	diff.Stats
	Changes []diff.Change `json:"changes"`
}

func newDiffCommand(a *app) *cobra.Command {
	var showAll bool
	var tracers []string
	command := &cobra.Command{
		Use:   "diff A B | diff --tracer X --tracer Y FILE|DIR...",
		Short: "Compare two traces, or two tracers on the same traces",
		Long: `Compare two traces, or two tracers on the same traces. It exits 1 if they differ.

Traces are aligned input by input: - is only in A, + is only in B, and < and > are A's and B's forms of one input.
With two tracers, it lists each query on which their answers differ. To give each its own --setup, --no-db or
--timeout, put those after its --tracer. If none is between the two --tracer flags, they apply to both.`,
		Example: `  falsepath diff original.trace mcs.trace
  falsepath diff --tracer baseline --tracer guarded original.trace
  falsepath diff --tracer old --setup 'make old' --tracer new --setup 'make new' original.trace`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			switch {
			case len(tracers) == 2:
				return a.diffTracers(command.Context(), [2]string(tracers), paths)
			case len(tracers) == 0 && len(paths) == 2:
				return a.diffTraces(command.Context(), paths[0], paths[1], showAll)
			}
			return newUsageError("give two traces, or --tracer twice and at least one trace")
		},
	}
	command.Flags().BoolVar(&showAll, "all", false, "list every input of the two traces, and collapse none")
	command.Flags().StringArrayVar(&tracers, "tracer", nil, "a `TRACER` to compare: give two")
	a.addRunFlags(command.Flags(), "tracer", "expect", "workers")
	return command
}

func (a *app) diffTraces(ctx context.Context, pathA, pathB string, showAll bool) error {
	report := traceDiffReport{A: pathA, B: pathB, Changes: []diff.Change{}}
	pairs, err := a.alignFiles(ctx, pathA, pathB)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(a.getTextOutput(), 64<<10)
	defer w.Flush()
	printer := diff.Printer{W: w, All: showAll}
	fmt.Fprintf(w, "A: %s\nB: %s\n", events.SanitizeText(pathA), events.SanitizeText(pathB))
	for pair, err := range pairs {
		if err != nil {
			return err
		}
		report.Add(pair)
		if !a.json {
			printer.Print(pair)
		} else if !pair.IsSame() {
			report.Changes = append(report.Changes, pair.Change())
		}
	}
	printer.Flush()
	fmt.Fprintln(w, &report.Stats)
	if err := w.Flush(); err != nil {
		return err
	}
	if err := a.printJSON(report); err != nil {
		return err
	}
	return a.getVerdictExit(nil, report.First != nil)
}

// alignFiles pairs the inputs of the files at paths by ID if both are recordings, and otherwise by their text.
func (a *app) alignFiles(ctx context.Context, paths ...string) (iter.Seq2[diff.Pair, error], error) {
	var histories []events.Stream
	haveIDs := true
	for _, path := range paths {
		path, err := resolveTracePath(path, results.CaseFile)
		if err != nil {
			return nil, err
		}
		t, err := a.openSource(path)
		if err != nil {
			return nil, err
		}
		histories = append(histories, t.WithCancellation(ctx).Events)
		haveIDs = haveIDs && files.IsRecording(path)
	}
	if haveIDs {
		return diff.AlignByID(histories[0], histories[1]), nil
	}
	return diff.AlignByText(histories[0], histories[1])
}
