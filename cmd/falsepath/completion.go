package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/fabric/topology"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/trace/catalog"
)

var (
	traceExtensions     = []string{"trace", "jsonl", "scenario"}
	completeDirectories = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

// addCompletions registers the completions for the arguments and flag values of each subcommand. cobra generates the
// shell scripts.
func addCompletions(command *cobra.Command) {
	for _, subcommand := range command.Commands() {
		if subcommand.ValidArgsFunction == nil && subcommand.ValidArgs == nil {
			subcommand.ValidArgsFunction = getArgumentCompletion(subcommand)
		}
		subcommand.Flags().VisitAll(func(flag *pflag.Flag) {
			if complete := getFlagCompletion(flag); complete != nil {
				_ = subcommand.RegisterFlagCompletionFunc(flag.Name, complete) // it fails if the command has its own
			}
		})
	}
}

func getArgumentCompletion(command *cobra.Command) cobra.CompletionFunc {
	switch command.Name() {
	case "replay", "minimize", "pin", "show", "diff", "report", "console":
		return completeFiles(traceExtensions...)
	case "convert":
		return completeFiles(slices.Concat(traceExtensions, listTopologyExtensions())...)
	case "merge":
		return completeDirectories
	case "fuzz", "sweep", "work", "version":
		return cobra.NoFileCompletions
	}
	return nil
}

func getFlagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "tracer", "against":
		return completeTracer
	case "expect":
		return completeChoices(events.Verdicts...)
	case "fail-on":
		return completeList(events.Verdicts...)
	case "check":
		var names []string
		for _, check := range invariants.Checks {
			names = append(names, check.Name)
		}
		return completeList(names...)
	case "shape":
		return completeChoices(generate.Random, generate.Mesh, generate.Ring, generate.LeafSpine, generate.FatTree)
	case "stp":
		return completeList(generate.PVST, generate.CST)
	case "topology":
		return completeFiles(listTopologyExtensions()...)
	case "config":
		return completeFiles("toml")
	case "junit":
		return completeFiles("xml")
	case "plot":
		return completeFiles("svg")
	}
	switch value, _ := pflag.UnquoteUsage(flag); {
	case value == "DIR":
		return completeDirectories
	case value == "" || strings.Contains(value, "FILE"):
		return nil
	}
	return cobra.NoFileCompletions
}

func listTopologyExtensions() (extensions []string) {
	for _, match := range regexp.MustCompile(`\.(\w+)`).FindAllStringSubmatch(topology.FormatExtensions(), -1) {
		extensions = append(extensions, match[1])
	}
	return extensions
}

func completeFiles(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

func completeChoices[Choice ~string](choices ...Choice) cobra.CompletionFunc {
	return cobra.FixedCompletions(strings.Fields(events.Join(choices, " ")), cobra.ShellCompDirectiveNoFileComp)
}

// completeList completes the item after the last comma with the choices that the list lacks.
func completeList[Choice ~string](choices ...Choice) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, partial string) (candidates []string, _ cobra.ShellCompDirective) {
		prefix := partial[:strings.LastIndex(partial, ",")+1]
		for _, choice := range choices {
			if !slices.Contains(strings.Split(prefix, ","), string(choice)) {
				candidates = append(candidates, prefix+string(choice))
			}
		}
		return candidates, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeTracer offers the built-in tracers that begin with partial, or directories if there is none.
func completeTracer(_ *cobra.Command, _ []string, partial string) ([]string, cobra.ShellCompDirective) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(catalog.BuiltIn)), func(name string) bool { return !strings.HasPrefix(name, partial) })
	if len(names) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
