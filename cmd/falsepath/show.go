package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/cmd/internal/dot"
	"github.com/falsepath/falsepath/cmd/internal/listing"
	"github.com/falsepath/falsepath/events"
)

type showCommand struct {
	*app
	filter              listing.Filter
	facts, summary, dot bool
}

// maxDOTEvents exceeds the number of events that Graphviz can lay out.
const maxDOTEvents = 20_000

func newShowCommand(a *app) *cobra.Command {
	s := &showCommand{app: a}
	command := &cobra.Command{
		Use:   "show FILE",
		Short: "List, filter, summarize or draw the events of a trace",
		Long: `List, filter, summarize or draw the events of a trace. It runs no tracer: results are as they were recorded.

An event must match every filter. Repeat a filter to allow more values.`,
		Example: `  falsepath show original.trace --summary
  falsepath show original.trace --host h2 --from 30s --to 1m
  falsepath show mcs.trace --switch b --kind arrival --facts
  falsepath show original.trace --causes 412 --dot | dot -Tsvg > causes.svg`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return s.run(command.Context(), args[0]) },
	}
	flags := command.Flags()
	f := &s.filter
	flags.SortFlags = false
	flags.StringArrayVar(&f.Switches, "switch", nil, "only what names, comes from or crosses this `SWITCH`")
	flags.StringArrayVar(&f.Hosts, "host", nil, "only what names this `HOST`, or has a row for it; a MAC address is accepted too")
	flags.StringSliceVar(&f.Kinds, "kind", nil, "only these `KINDS`: input, arrival, result, failed, a verb or a verdict")
	flags.Func("from", "only from this `TIME` on, such as 90s", newTimeFlagParser(&f.From))
	flags.Func("to", "only up to and including this `TIME`", newTimeFlagParser(&f.To))
	flags.Func("causes", "only this `EVENT` and its causal ancestors", func(text string) error {
		f.Causes = new(events.ID)
		return f.Causes.UnmarshalText([]byte(text))
	})
	flags.BoolVar(&s.facts, "facts", false, "list the facts of each report")
	flags.BoolVar(&s.summary, "summary", false, "print counts, not the events")
	flags.BoolVar(&s.dot, "dot", false, "write the events and their causal order for Graphviz")
	a.addJSONFlag(flags)
	return command
}

// newTimeFlagParser returns a function that parses a virtual time or a calendar time into target.
func newTimeFlagParser(target **events.Time) func(string) error {
	return func(text string) error {
		t, err := events.ParseTime(text)
		*target = &t
		if err != nil && t.UnmarshalText([]byte(text)) != nil {
			return err
		}
		return nil
	}
}

func (s *showCommand) run(ctx context.Context, path string) error {
	if s.dot && (s.summary || s.json) {
		return newUsageError("--dot cannot be combined with --summary or --json")
	}
	t, err := s.openSource(path)
	if err != nil {
		return err
	}
	for i, kind := range s.filter.Kinds {
		s.filter.Kinds[i] = strings.ToLower(strings.TrimSpace(kind))
	}
	selection, err := s.filter.Select(t.WithCancellation(ctx))
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(s.stdout, 64<<10)
	switch {
	case s.summary:
		err = s.writeSummary(w, t.Header, selection.Events)
	case s.dot:
		err = writeDOT(w, selection.Events)
	case s.json:
		err = writeEventsJSON(w, t.Header, selection.Events)
	default:
		err = s.writeList(w, t.Header, selection)
	}
	flushErr := w.Flush() // the events before an error are printed too
	if err != nil {
		return err
	}
	return flushErr
}

func (s *showCommand) writeList(w io.Writer, header events.Header, selection *listing.Selection) error {
	fmt.Fprint(w, header.FormatComments())
	for e, err := range selection.Events {
		if err != nil {
			return err
		}
		fmt.Fprintln(w, listing.FormatEvent(e))
		if s.facts && e.Arrival != nil {
			selection.WriteFacts(w, &e.Arrival.Report)
		}
	}
	return nil
}

func (s *showCommand) writeSummary(w io.Writer, header events.Header, history events.Stream) error {
	summary, err := listing.Summarize(history)
	if err != nil {
		return err
	}
	if !s.json {
		fmt.Fprint(w, header.FormatComments())
		summary.Write(w)
	}
	return s.printJSON(summary)
}

func writeDOT(w io.Writer, history events.Stream) error {
	var nodes []events.Event
	for e, err := range history {
		if err != nil {
			return err
		}
		nodes = append(nodes, e)
		if len(nodes) > maxDOTEvents {
			return newUsageError(fmt.Sprintf("--dot draws at most %d events: select fewer with --causes or a filter", maxDOTEvents))
		}
	}
	return dot.WriteCausalGraph(w, nodes, func(e events.Event) string {
		return fmt.Sprintf("%v at %v\n%s", e.Meta().ID, e.Meta().Time.FormatInstant(), listing.DescribeEvent(e))
	})
}

// writeEventsJSON streams one object with the header and the events, each encoded as in a .jsonl file.
func writeEventsJSON(w io.Writer, header events.Header, history events.Stream) error {
	encoder := json.NewEncoder(controlEscapingWriter{w})
	encoder.SetEscapeHTML(false)
	fmt.Fprint(w, `{"header":`)
	if err := encoder.Encode(header); err != nil {
		return err
	}
	fmt.Fprint(w, `,"events":[`)
	separator := "\n"
	for e, err := range history {
		if err != nil {
			return err
		}
		fmt.Fprint(w, separator)
		if err := encoder.Encode(e); err != nil {
			return err
		}
		separator = ","
	}
	_, err := fmt.Fprintln(w, "]}")
	return err
}
