// Package console is the debugger. It holds one history and a position in it. Commands move the position, and show the
// network, the telemetry and the tracer's state there. A scenario line that is typed becomes the next input.
//
// The true network and the tracer are advanced to the position lazily, when a command needs them, and the tracer's
// answers are cached.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/trace/catalog"
)

// Options is the dependencies of a console.
type Options struct {
	Tracer catalog.Spec // prepared
	Out    io.Writer
	// Minimize minimizes failure into dir, or into a new directory if dir is "", and prints the result.
	Minimize func(ctx context.Context, failure campaign.Failure, dir string) (*results.Finding, error)
}

// Console is one session.
type Console struct {
	Options
	*history
	undoStack  []history // the states that undo restores, the latest last
	simulation simulation
	tracer     tracerState
	snapshot   *rowSnapshot // nil until the sql command runs

	savedFiles            map[string]bool // the files that this session wrote
	hasUnsavedInputs      bool
	unmetExpectationCount int // typed queries that did not get the verdict that they expect
}

// Open loads t and starts the tracer. The position is before the first event.
func Open(ctx context.Context, options Options, t events.Trace) (*Console, error) {
	loaded, err := loadHistory(t)
	if err != nil {
		return nil, err
	}
	c := &Console{Options: options, history: loaded, savedFiles: map[string]bool{}}
	c.tracer = tracerState{spec: options.Tracer, consoleContext: ctx}
	_, err = c.tracer.getPlayer()
	return c, err
}

// Close stops the tracer, and drops the database of the sql command.
func (c *Console) Close() {
	c.tracer.close()
	c.dropSnapshot()
}

// HasUnmetExpectation reports whether a typed query got another verdict than the one that it expects.
func (c *Console) HasUnmetExpectation() bool { return c.unmetExpectationCount > 0 }

// errQuit ends the session.
var errQuit = errors.New("quit")

// ExecuteLine runs line as a command, or else adds it to the history as an input.
func (c *Console) ExecuteLine(ctx context.Context, line string) error {
	name, rest := cutToken(line)
	command := findCommand(name)
	if command == nil {
		return c.addInput(ctx, line)
	}
	args := []string{rest}
	if !command.verbatim {
		var err error
		if args, err = splitArguments(rest); err != nil {
			return err
		}
		if len(args) < command.countMinArguments() || len(args) > command.countMaxArguments() {
			return newUsageError("write %s", command.formatUsage())
		}
	}
	return command.run(c, ctx, args)
}

func cutToken(line string) (token, rest string) {
	line = strings.TrimSpace(line)
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		return line[:end], strings.TrimSpace(line[end:])
	}
	return line, ""
}

// splitArguments splits text into tokens. Quotes and comments are as in a scenario.
func splitArguments(text string) (tokens []string, err error) {
	for text != "" && text[0] != '#' {
		token, rest := cutToken(text)
		if text[0] == '"' {
			quoted, err := strconv.QuotedPrefix(text)
			if err != nil {
				return nil, newUsageError("a quoted name has no closing quote")
			}
			token, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			rest = strings.TrimSpace(text[len(quoted):])
		}
		tokens = append(tokens, token)
		text = rest
	}
	return tokens, nil
}

// newUsageError returns an error about a typed line. It matches events.ErrBadInput.
func newUsageError(format string, values ...any) error {
	return events.WrapBadInput(fmt.Errorf(format, values...))
}

func (c *Console) printLine(format string, values ...any) { fmt.Fprintf(c.Out, format+"\n", values...) }

func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// printTable writes rows in aligned columns.
func (c *Console) printTable(rows [][]string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // writing to a Builder cannot fail
	for line := range strings.Lines(text.String()) {
		c.printLine("%s", strings.TrimRight(line, " \n"))
	}
}
