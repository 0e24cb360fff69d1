package main

import (
	"fmt"

	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/trace/catalog"
)

// formatReplayCommand returns the command that replays the file at path with tracer.
func (a *app) formatReplayCommand(path, tracer string) string {
	spec := a.tracer
	spec.Name = tracer
	return bugreport.FormatReplayCommand(path, spec)
}

// printCommand prints a command line that starts the tracer of spec. It bypasses console.log if spec contains a
// shell command.
func (a *app) printCommand(spec catalog.Spec, title, command string) {
	w := a.getTextOutput()
	if spec.HasCommand() {
		w = a.getTerminalOutput()
	}
	fmt.Fprintln(w, title, command)
}
