package console

import (
	"context"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// command is one row of the table that drives dispatch, help and completion.
type command struct {
	names    string // separated by spaces: the primary name, then its aliases
	args     string // those in brackets are optional
	help     string
	run      func(c *Console, ctx context.Context, args []string) error
	verbatim bool // its one argument is the rest of the line
}

var commands []command

func init() { // an initializer would be a cycle, because showHelp is in the table and reads it
	commands = []command{
		{"next n step", "[N]", "go forward by an input, with its arrivals and its result", (*Console).stepForward, false},
		{"back b", "[N]", "go back by an input", (*Console).stepBack, false},
		{"goto g", "EVENT|TIME|start|end", "go to just after an event, such as 7 or 7.0, or a time, such as 90s", (*Console).goToPoint, false},
		{"fail f continue c", "", "run to the next query that fails", (*Console).runToFailure, false},
		{"list l", "[N]", "list the events before and after the current position", (*Console).listEvents, false},
		{"net", "", "show the true network", (*Console).showNetwork, false},
		{"tables", "SWITCH", "show a switch's true tables", (*Console).showTables, false},
		{"held", "", "show the reports that are held back, and the active delivery faults", (*Console).showHeld, false},
		{"believes", "[SWITCH|HOST]", "show the tracer's rows beside the true ones; by itself, only the wrong ones", (*Console).showStoredRows, false},
		{"paths", "[HOST] [HOST]", "show the tracer's paths beside the true ones, and record no query", (*Console).showPaths, false},
		{"why", "[EVENT]", "explain the verdict of the last query, or of this one", (*Console).explainQuery, false},
		{"sql", "[STATEMENT]", "run SQL on a copy of the tracer's rows; by itself, list the tables", (*Console).runSQL, true},
		{"undo", "", "revert the last typed input or minimize, and restore what it replaced", (*Console).undoEdit, false},
		{"minimize", "[DIR]", "minimize the failure here, or else the first, and go to the result", (*Console).minimizeFailure, false},
		{"save", "FILE", "write the whole history as a .trace, .jsonl or .scenario", (*Console).saveNewFile, false},
		{"save!", "FILE", "save, even over a file that exists", (*Console).saveFile, false},
		{"help ?", "[WORD]", "list the commands and the inputs", (*Console).showHelp, false},
		{"quit q exit", "", "exit the console", func(*Console, context.Context, []string) error { return errQuit }, false},
	}
}

func findCommand(name string) *command {
	for i := range commands {
		if slices.Contains(strings.Fields(commands[i].names), strings.ToLower(name)) {
			return &commands[i]
		}
	}
	return nil
}

func (c *command) name() string           { return strings.Fields(c.names)[0] }
func (c *command) formatUsage() string    { return strings.TrimSpace(c.name() + " " + c.args) }
func (c *command) countMaxArguments() int { return len(strings.Fields(c.args)) }
func (c *command) countMinArguments() int { return c.countMaxArguments() - strings.Count(c.args, "[") }

// findVerb returns the grammar's row for name, in any letter case, or nil.
func findVerb(name string) *events.Verb { return events.Kind(strings.ToLower(name)).Verb() }

func (c *Console) showHelp(_ context.Context, args []string) error {
	if len(args) > 0 {
		return c.showTopicHelp(args[0])
	}
	var rows [][]string
	for _, command := range commands {
		rows = append(rows, []string{"  " + command.formatUsage(), command.help})
	}
	c.printLine("Commands (n, b, g, f, l and q are short for some):")
	c.printTable(rows)
	c.printLine("\nInputs. Each comes 1s after the last, or at a time such as @90s. One typed before the end replaces what followed.")
	rows = nil
	for _, verb := range events.Grammar {
		rows = append(rows, []string{"  " + verb.Usage(), verb.Help})
	}
	c.printTable(rows)
	return nil
}

func (c *Console) showTopicHelp(name string) error {
	if command := findCommand(name); command != nil {
		c.printLine("%s: %s", command.formatUsage(), command.help)
	} else if verb := findVerb(name); verb != nil {
		c.printLine("%s: %s", verb.Usage(), verb.Help)
	} else {
		return newUnknownNameError(name)
	}
	return nil
}

func newUnknownNameError(name string) error {
	return newUsageError("%.40q is neither a command nor an input: help lists them", name)
}
