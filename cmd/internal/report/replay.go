package report

import (
	"cmp"
	"strings"

	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/trace/catalog"
)

// Replay is how a reader reproduces the results of a Case.
type Replay struct {
	Command string `json:"command"` // quoted for a POSIX shell
	Note    string `json:"note"`    // where to run Command, and what to add to it
}

// newReplay returns the Replay of source. tracerLabel is never a command line, so a program gets a placeholder.
func newReplay(source Source, tracerLabel string) *Replay {
	spec := catalog.Spec{Name: cmp.Or(tracerLabel, catalog.Default)}
	note := "Run it in the directory in which falsepath report was run."
	if strings.HasPrefix(tracerLabel, redact.ProgramPrefix) {
		spec.Name = bugreport.ProgramPlaceholder
		note += " Replace COMMAND with your program's command line, which a page omits because it may contain passwords."
	}
	if !spec.IsBuiltIn() {
		note += " Add --setup, --no-db or --timeout if your tracer needs them."
	}
	path := source.Path
	if strings.HasPrefix(path, "-") { // it would be parsed as a flag
		path = "./" + path
	}
	args := append([]string{"falsepath", "replay", path}, bugreport.FormatTracerFlags(spec)...)
	args = append(args, source.RuleArgs...)
	if source.Upto != "" {
		args = append(args, "--upto", source.Upto)
	}
	return &Replay{bugreport.FormatCommand(args), note}
}
