package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/cmd/internal/dot"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/replayer/files"
)

type convertCommand struct {
	*app
	salvage bool
	report  struct {
		Output   string `json:"output"`
		Inputs   int    `json:"inputs"`
		Arrivals int    `json:"arrivals"`
		Results  int    `json:"results"`
		Lost     string `json:"lost,omitzero"` // the error at which --salvage stopped
	}
}

func newConvertCommand(a *app) *cobra.Command {
	c := &convertCommand{app: a}
	command := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Convert between .trace, .jsonl and .scenario, from a topology file, or to DOT",
		Long: `Convert a file to the format that OUT's extension names.

IN is a .trace, .jsonl or .scenario, or a topology: containerlab (.yml, .yaml) or .graphml.
OUT is a .trace, .jsonl or .scenario, or a .dot drawing of the network at the end of IN.
A .scenario holds inputs only. A topology becomes the inputs that build it.`,
		Example: `  falsepath convert original.trace original.jsonl
  falsepath convert lab.clab.yml lab.scenario
  falsepath convert Abilene.graphml abilene.dot && dot -Tsvg -O abilene.dot
  falsepath convert --salvage truncated.trace recovered.trace`,
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error { return c.run(command.Context(), args[0], args[1]) },
	}
	command.Flags().BoolVar(&c.salvage, "salvage", false, "keep the events before the first error of a truncated or corrupt recording")
	a.addJSONFlag(command.Flags())
	return command
}

func (c *convertCommand) run(ctx context.Context, inputPath, outputPath string) error {
	write := files.Write
	switch {
	case strings.EqualFold(filepath.Ext(outputPath), ".dot"):
		write = writeNetworkDOT
	case !files.HasSupportedExtension(outputPath):
		return files.WrapPathError(outputPath, errors.New("the output's name ends in .trace, .jsonl, .scenario or .dot"))
	}
	t, err := c.openSource(inputPath)
	if err != nil {
		return err
	}
	if c.salvage {
		t = files.Salvage(t, func(err error) { c.report.Lost = err.Error() })
	}
	t = t.WithCancellation(ctx).WithObserver(c.countEvent)
	if err := write(outputPath, t); err != nil {
		return err
	}
	report := &c.report
	report.Output = outputPath
	if report.Lost != "" {
		fmt.Fprintf(c.stderr, "%s\n%s has only what came before that (events: %d)\n", events.SanitizeText(report.Lost), outputPath, report.Inputs+report.Arrivals+report.Results)
	}
	return c.printJSON(report)
}

func (c *convertCommand) countEvent(e events.Event) {
	switch {
	case e.Input != nil:
		c.report.Inputs++
	case e.Arrival != nil:
		c.report.Arrivals++
	default:
		c.report.Results++
	}
}

// writeNetworkDOT writes the true network at the end of t to path, as DOT.
func writeNetworkDOT(path string, t events.Trace) error {
	if t.Imported {
		return files.WrapPathError(path, errors.New("an imported trace has no true network to draw"))
	}
	network := fabric.New()
	for e, err := range t.Events {
		if err == nil && e.Input != nil {
			_, err = network.Apply(e.Input)
		}
		if err != nil {
			return err
		}
	}
	return files.Create(path, func(w io.Writer) error { return dot.WriteNetwork(w, network) })
}
