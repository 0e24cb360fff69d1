package main

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/trace/catalog"
)

// perTracerFlags names the flags that each tracer of diff can have its own value of.
var perTracerFlags = []string{"setup", "no-db", "timeout"}

func isPerTracerFlag(occurrence flagOccurrence) bool {
	return slices.Contains(perTracerFlags, occurrence.flag.Name)
}

// buildTracerSpecs assigns the perTracerFlags to the two tracers. If any of them is between the two --tracer flags,
// each belongs to the --tracer before it, and those before the first are shared. Otherwise all are shared, and a
// tracer ignores those that do not apply to its kind.
func (a *app) buildTracerSpecs(names [2]string) (specs [2]catalog.Spec, err error) {
	var segments [3][]flagOccurrence // before, between and after the --tracer flags
	segmentIndex := 0
	for _, occurrence := range a.occurrences {
		if occurrence.flag.Name == "tracer" {
			segmentIndex++
		} else if isPerTracerFlag(occurrence) {
			segments[segmentIndex] = append(segments[segmentIndex], occurrence)
		}
	}
	isShared := len(segments[1]) == 0
	if isShared {
		segments[1] = segments[2]
	}
	for index, name := range names {
		if err := a.setPerTracerFlags(slices.Concat(segments[0], segments[index+1])); err != nil {
			return specs, err
		}
		spec := a.tracer
		spec.Name = name
		specs[index] = spec.DropInapplicableFields()
		if !isShared && (specs[index].Setup != spec.Setup || specs[index].NoDB != spec.NoDB) {
			return specs, newUsageError(fmt.Sprintf("--setup or --no-db does not apply to tracer %d: put each after the --tracer that it is for", index+1))
		}
	}
	return specs, nil
}

// setPerTracerFlags resets the perTracerFlags in a.tracer to their defaults, and then applies occurrences.
func (a *app) setPerTracerFlags(occurrences []flagOccurrence) error {
	if err := checkRepeatedFlags(occurrences); err != nil {
		return fmt.Errorf("%w for each tracer: put each after the --tracer that it is for", err)
	}
	var defaults []flagOccurrence
	for _, name := range perTracerFlags {
		flag := a.flags.Lookup(name)
		defaults = append(defaults, flagOccurrence{flag, flag.DefValue})
	}
	for _, occurrence := range slices.Concat(defaults, occurrences) {
		if err := occurrence.flag.Value.Set(occurrence.value); err != nil {
			return err
		}
	}
	return nil
}
