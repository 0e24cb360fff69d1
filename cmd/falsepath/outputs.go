package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/campaign/sweep"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/catalog"
)

// outputFlags names every flag whose value is a file that the command writes.
var outputFlags = []string{"output", "junit", "plot"}

// resultFileNames names the files that a run writes in its output directory and in those of its findings.
var resultFileNames = []string{
	results.SettingsFile, campaign.ReportFile, sweep.RecordFile, consoleLogFile, results.LockFile,
	results.OriginalFile, results.CaseFile, results.ScenarioFile, results.ReproFile, results.StatsFile,
	results.MarkdownFile, results.SQLFile, results.RequestsFile,
}

// checkOutputCollisions rejects, before command runs, an output that would replace an input, another output, or a
// result file in the command's output directory.
func (a *app) checkOutputCollisions(command *cobra.Command, arguments []string) error {
	var guard files.Guard
	switch {
	case command.Name() == "convert":
		a.protectInputs(&guard, arguments[:1])
		return guard.AddOutput("the output", arguments[1])
	case !slices.ContainsFunc(outputFlags, func(name string) bool { return a.getFlagValue(name) != "" }):
		return nil
	case command.Name() == "import" && len(arguments) == 1 && files.HasSupportedExtension(arguments[0]):
		arguments = nil // a query can be added to a trace in place; incident.Import rejects every update that loses data
	}
	a.protectInputs(&guard, arguments)
	for _, name := range outputFlags {
		if path := a.getFlagValue(name); path != "" {
			a.protectRunFiles(&guard, path)
			if err := guard.AddOutput("--"+name, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// getFlagValue returns the value of the flag name, or "" if the command has no such flag.
func (a *app) getFlagValue(name string) string {
	if flag := a.flags.Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// protectInputs adds to guard the files that the command reads, given its positional input arguments. It ignores
// unreadable paths, which the command reports when it opens them.
func (a *app) protectInputs(guard *files.Guard, arguments []string) {
	for _, name := range []string{"config", "topology"} {
		if path := a.getFlagValue(name); path != "" {
			guard.Protect("--"+name, path)
		}
	}
	for _, argument := range arguments {
		guard.Protect("the input", argument)
		guard.Protect("a file of the input", files.FindMatching(argument, isResultFile)...)
		if path, err := files.FindTrace(argument); err == nil {
			guard.Protect("the input", path)
		} else if a.getFlagValue("junit") != "" { // replay reads every trace below a directory
			guard.Protect("a file of the input", files.FindMatching(argument, files.HasSupportedExtension)...)
		}
	}
	if directory := a.getFlagValue("known"); directory != "" {
		isKnownFile := func(path string) bool { return files.HasSupportedExtension(path) || isResultFile(path) }
		guard.Protect("a file of --known", files.FindMatching(directory, isKnownFile)...)
	}
	protectTracerFiles(guard, a.tracer, "--tracer", "--setup")
	protectTracerFiles(guard, a.against, "--against", "--against-setup")
}

// protectTracerFiles adds to guard the files of spec, whose name and setup command are the values of the given flags.
func protectTracerFiles(guard *files.Guard, spec catalog.Spec, nameFlag, setupFlag string) {
	if command, isProgram := strings.CutPrefix(spec.Name, "exec:"); isProgram {
		guard.Protect("a file of "+nameFlag, files.FindInCommand(command)...)
	} else if !spec.IsBuiltIn() {
		guard.Protect("a file of "+nameFlag, files.FindMatching(spec.Name, catalog.IsTracerFile)...)
	}
	guard.Protect("a file of "+setupFlag, files.FindInCommand(spec.Setup)...)
}

// protectRunFiles adds to guard the command's output directory and the result files in it: those that exist, and
// outputPath if the run may create it. A directory that neither --out nor --name gives is new, so no output is in it.
func (a *app) protectRunFiles(guard *files.Guard, outputPath string) {
	if a.out == "" && a.name == "" {
		return
	}
	directory, _ := a.resolveOutputDirectory("") // it fails only when it creates a default directory
	paths := files.FindMatching(directory, isResultFile)
	resolved := files.ResolvePath(outputPath)
	if strings.HasPrefix(resolved, files.ResolvePath(directory)+"/") && isResultFile(resolved) {
		paths = append(paths, resolved)
	}
	guard.Protect("the run's output directory", directory)
	guard.Protect("a file of the run", paths...)
}

func isResultFile(path string) bool {
	isOtherCase := filepath.Base(filepath.Dir(path)) == results.OthersDir && files.HasSupportedExtension(path)
	return isOtherCase || slices.Contains(resultFileNames, filepath.Base(path))
}
