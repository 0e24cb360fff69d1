package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/cmd/internal/starter"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
)

func newInitCommand(a *app) *cobra.Command {
	var language string
	command := &cobra.Command{
		Use:   "init DIR",
		Short: "Write a small working tracer to start from, in SQL or Python, or for a collector",
		Example: `  falsepath init mine
  falsepath init mine --lang python`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.writeStarter(command.Context(), args[0], strings.ToLower(language))
		},
	}
	command.Flags().StringVar(&language, "lang", "sql", "the tracer's `LANGUAGE`, or a collector: "+events.Join(starter.Languages, ", "))
	return command
}

func (a *app) writeStarter(ctx context.Context, dir, language string) error {
	paths, err := starter.Write(dir, language)
	if err != nil {
		return events.WrapBadInput(err)
	}
	for _, path := range paths {
		fmt.Fprintln(a.stdout, "wrote", events.SanitizeText(path))
	}
	dir = filepath.Clean(dir)
	if filepath.IsLocal(dir) {
		dir = "./" + dir // so that it is not parsed as a flag or a built-in tracer
	}
	tracer := dir
	if language == "python" {
		tracer = "exec:" + bugreport.FormatCommand([]string{a.findPython(ctx), dir + "/" + starter.PythonFile})
	}
	fmt.Fprintf(a.stdout, "\nCheck that it is wired up, then look for a failure:\n    %s\n    %s\n",
		bugreport.FormatCommand([]string{"falsepath", "check-tracer", "--tracer", tracer}),
		bugreport.FormatCommand([]string{"falsepath", "fuzz", "--tracer", tracer, "--config", filepath.Join(dir, starter.ConfigFile)}))
	return nil
}

// findPython returns a Python interpreter that can import psycopg. A distribution's package is visible only to
// /usr/bin/python3.
func (a *app) findPython(ctx context.Context) string {
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if exec.CommandContext(ctx, python, "-c", "import psycopg").Run() == nil {
			return python
		}
	}
	fmt.Fprintln(a.stdout, "\nIt needs psycopg 3: apt install python3-psycopg, or pip install 'psycopg[binary]'")
	return "python3"
}
