package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// flagOccurrence is one appearance of a flag on the command line.
type flagOccurrence struct {
	flag  *pflag.Flag
	value string
}

// listFlagOccurrences returns the flags of arguments in command-line order. It sets none of them.
func listFlagOccurrences(flags *pflag.FlagSet, arguments []string) (occurrences []flagOccurrence, err error) {
	parser := pflag.NewFlagSet("", pflag.ContinueOnError)
	parser.AddFlagSet(flags)
	err = parser.ParseAll(arguments, func(flag *pflag.Flag, value string) error {
		occurrences = append(occurrences, flagOccurrence{flag, value})
		return nil
	})
	return occurrences, err
}

// accumulatingFlags names the flags that keep every value although they are not a pflag.SliceValue.
var accumulatingFlags = []string{"complete"}

// checkRepeatedFlags refuses a flag, or a key of a KEY=VALUE flag, that has two different values in occurrences,
// because pflag keeps only the last. The error omits the values, which may hold a password.
func checkRepeatedFlags(occurrences []flagOccurrence) error {
	values := map[string]string{}
	for _, occurrence := range occurrences {
		for _, assignment := range occurrence.listAssignments() {
			if previous, found := values[assignment.name]; found && previous != assignment.value {
				return newUsageError(fmt.Sprintf("--%s is given twice with different values, but takes only one", assignment.name))
			}
			values[assignment.name] = assignment.value
		}
	}
	return nil
}

// flagAssignment is a value that replaces any earlier one with the same name.
type flagAssignment struct{ name, value string }

func (o flagOccurrence) listAssignments() (assignments []flagAssignment) {
	if _, isSlice := o.flag.Value.(pflag.SliceValue); isSlice || slices.Contains(accumulatingFlags, o.flag.Name) {
		return nil
	}
	if o.flag.Value.Type() != "stringToString" {
		return []flagAssignment{{o.flag.Name, o.value}}
	}
	for pair := range strings.SplitSeq(o.value, ",") {
		if key, value, isPair := strings.Cut(pair, "="); isPair {
			assignments = append(assignments, flagAssignment{o.flag.Name + " " + key, value})
		}
	}
	return assignments
}
