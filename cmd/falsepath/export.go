package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/replayer/incident"
)

type exportReport struct {
	Output string   `json:"output"`
	Rows   int      `json:"rows"`
	Import []string `json:"import"` // the arguments of the command that imports the rows
}

func newExportCommand(a *app) *cobra.Command {
	var outputPath, upto string
	command := &cobra.Command{
		Use:   "export FILE --output ROWS",
		Short: "Write the reports of a trace as the rows that import reads",
		Long: `Write the reports of a trace as the rows that import reads, one for each fact.

Rows contain no queries, so it prints the import command that restates the first failure that the trace records,
or with --upto the last one until then.`,
		Example: "  falsepath export original.trace --upto 412 --output rows.csv",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.runExport(command.Context(), args[0], outputPath, upto)
		},
	}
	command.Flags().StringVarP(&outputPath, "output", "o", "", "write the rows to `FILE`, a .csv or .jsonl")
	command.Flags().StringVar(&upto, "upto", "", "stop after this `EVENT|TIME`")
	a.addJSONFlag(command.Flags())
	return command
}

func (a *app) runExport(ctx context.Context, inputPath, outputPath, upto string) error {
	inputPath, err := resolveTracePath(inputPath, results.OriginalFile)
	if err != nil {
		return err
	}
	t, err := files.Open(inputPath)
	if err != nil {
		return err
	}
	t, err = applyUpto(inputPath, t, upto)
	if err != nil {
		return err
	}
	result, err := incident.Export(t.WithCancellation(ctx), incident.ExportOptions{OutputPath: outputPath, UseLastFailure: upto != ""})
	if errors.Is(err, incident.ErrUnknownRowFormat) {
		return newUsageError("--output must name a .csv or .jsonl file, as in --output rows.csv")
	}
	if err != nil {
		return err
	}
	report := exportReport{Output: outputPath, Rows: result.RowCount, Import: buildImportArguments(outputPath, result)}
	fmt.Fprintf(a.getTextOutput(), "%s: %s\nImport them: %s\n", events.SanitizeText(outputPath), formatCount(report.Rows, "row", "rows"), bugreport.FormatCommand(report.Import))
	return a.printJSON(report)
}

// buildImportArguments returns the command that imports the rows at rowsPath and restates result.Failure.
func buildImportArguments(rowsPath string, result incident.ExportResult) []string {
	arguments := []string{"falsepath", "import", rowsPath, "--output", "imported.trace"}
	if result.Verbatim {
		arguments = append(arguments, "--verbatim")
	}
	if result.OriginalNames {
		arguments = append(arguments, "--original-names")
	}
	if result.Failure == nil {
		return arguments
	}
	question := result.Failure.Question
	arguments = append(arguments, "--src", question.Src.String(), "--dst", question.Dst.String(),
		"--vlan", strconv.Itoa(int(question.VLAN)), "--at", telemetry.FormatTime(question.AsOf))
	if question.Now != question.AsOf {
		arguments = append(arguments, "--asked", telemetry.FormatTime(question.Now))
	}
	for _, name := range result.SilentSwitches {
		arguments = append(arguments, "--switch", name)
	}
	return append(arguments, "--truth", formatChain(result.Failure.Truth.Switches()))
}
