package bugreport

import (
	"regexp"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/catalog"
)

// FormatReplayCommand returns the shell command that replays the file at path with the tracer of spec.
func FormatReplayCommand(path string, spec catalog.Spec) string {
	args := []string{"falsepath", "replay", path}
	if !spec.IsBuiltIn() {
		args = append(args, FormatTracerFlags(spec)...)
	}
	return FormatCommand(args)
}

// formatPinCommand returns the shell command that makes a regression case of a finding.
func formatPinCommand(spec catalog.Spec) string {
	return FormatCommand(slices.Concat([]string{"falsepath", "pin", "FINDING_DIR"}, FormatTracerFlags(spec), []string{"--output", "regressions"}))
}

// FormatTracerFlags returns the arguments that select the tracer of spec. It omits the DSN, which may contain a password.
func FormatTracerFlags(spec catalog.Spec) []string {
	args := []string{"--tracer", spec.Name}
	if spec.Setup != "" {
		args = append(args, "--setup", spec.Setup)
	}
	if spec.NoDB {
		args = append(args, "--no-db")
	}
	if spec.Timeout != 0 && spec.Timeout != catalog.DefaultTimeout {
		args = append(args, "--timeout", spec.Timeout.String())
	}
	return args
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// FormatCommand joins args into a command line, quoted for a POSIX shell.
func FormatCommand(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		if !shellSafe.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		quoted[i] = arg
	}
	return events.SanitizeText(strings.Join(quoted, " "))
}

// isCommandLineTracer reports whether the falsepath command can open spec. It cannot open a user's Go tracer.
func isCommandLineTracer(spec catalog.Spec) bool {
	return spec.IsBuiltIn() || spec.IsProgram() || spec.IsCollector() || spec.SQL.Query.Path != ""
}

// The placeholders for a tracer's shell commands.
const (
	commandPlaceholder = "COMMAND"
	setupPlaceholder   = "SETUP_COMMAND"
)

// ProgramPlaceholder takes the place of a program's command line in a file that may be shared.
const ProgramPlaceholder = "exec:" + commandPlaceholder

// withPlaceholders returns spec with a placeholder for each shell command, for files that may be shared.
func withPlaceholders(spec catalog.Spec) catalog.Spec {
	if spec.IsProgram() {
		spec.Name = ProgramPlaceholder
	}
	if spec.Setup != "" {
		spec.Setup = setupPlaceholder
	}
	return spec
}
