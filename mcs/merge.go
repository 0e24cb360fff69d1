package mcs

import (
	"iter"
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// contractLink merges the two switches of the link inputs[index]. The merged switch keeps the polls and faults of both, of
// the first, or of the second. Merging an unmanaged switch into a neighbor turns its segment into direct links.
func contractLink(inputs []events.Input, index int) [][]events.Input {
	link := inputs[index]
	if link.Kind != events.Link {
		return nil
	}
	return [][]events.Input{
		mergeSwitches(inputs, link.Switch, link.Peer, true),
		mergeSwitches(inputs, link.Switch, link.Peer, false),
		mergeSwitches(inputs, link.Peer, link.Switch, false),
	}
}

// mergeUnlinkedSwitch merges the switch that inputs[index] declares, if it has a host, into each switch that it has no
// link to. contractLink covers the linked switches.
func mergeUnlinkedSwitch(inputs []events.Input, index int) (proposed [][]events.Input) {
	removed := inputs[index].Switch
	attachesHost := func(input events.Input) bool { return input.Host != "" && input.Switch == removed }
	if inputs[index].Kind != events.Switch || !slices.ContainsFunc(inputs, attachesHost) {
		return nil
	}
	for _, target := range events.ListSwitches(inputs) {
		linksBoth := func(input events.Input) bool {
			return input.Switch == removed && input.Peer == target || input.Switch == target && input.Peer == removed
		}
		if target != removed && !slices.ContainsFunc(inputs, linksBoth) {
			proposed = append(proposed, mergeSwitches(inputs, target, removed, false))
		}
	}
	return proposed
}

// mergeSwitches moves the links and hosts of removed to target. The inputs of removed that name no port and no peer, such as polls,
// are moved if keepPortlessInputs is set, and deleted otherwise. Pruning later deletes the links between the two
// switches and the second declaration, which no longer apply.
func mergeSwitches(inputs []events.Input, target, removed string, keepPortlessInputs bool) (merged []events.Input) {
	allocatePort := newPortAllocator(inputs, target)
	scopes := newPortScopes(inputs)
	mergesPair := scopes.onPrimary(target, "") == scopes.onPrimary(removed, "")
	declaration := inputs[slices.IndexFunc(inputs, func(input events.Input) bool { return input.Kind == events.Switch && input.Switch == target })]
	for _, input := range inputs {
		if input.Kind == events.Switch && input.Switch == removed { // whichever is first declares the merged switch
			input.Option = declaration.Option
		}
		if input.Switch == removed && input.Peer == "" && input.Port == "" && input.Kind != events.Switch && !keepPortlessInputs {
			continue
		}
		for switchName, port := range iterateEndpoints(&input) {
			if *switchName != removed {
				continue
			}
			if !scopes.lags[scopes.onPrimary(removed, *port)] {
				*port = allocatePort(*port)
			}
			*switchName = target
		}
		if mergesPair && input.Switch == target {
			input.Dual = false
		}
		merged = append(merged, input)
	}
	return merged
}

// newPortAllocator returns a function that maps each port of another switch to an unused port of target: the same name
// if that is unused, else the lowest unused number.
func newPortAllocator(inputs []events.Input, target string) func(port string) string {
	used := map[string]bool{}
	for _, input := range inputs {
		for switchName, port := range iterateEndpoints(&input) {
			if *switchName == target {
				used[*port] = true
			}
		}
	}
	allocated := map[string]string{"": ""}
	return func(port string) string {
		if name, found := allocated[port]; found {
			return name
		}
		name := port
		for number := 1; used[name]; number++ {
			name = strconv.Itoa(number)
		}
		allocated[port] = name
		used[name] = true
		return name
	}
}

// iterateEndpoints yields pointers to the switch and port fields of each endpoint that input names.
func iterateEndpoints(input *events.Input) iter.Seq2[*string, *string] {
	return func(yield func(switchName, port *string) bool) {
		if input.Switch == "" || !yield(&input.Switch, &input.Port) {
			return
		}
		if input.Peer != "" {
			yield(&input.Peer, &input.PeerPort)
		}
	}
}
