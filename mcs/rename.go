package mcs

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// portName identifies a port or a LAG.
type portName struct{ switchName, port string }

// portScopes maps ports to the scope in which their name must stay consistent.
type portScopes struct {
	primaries map[string]string // by secondary
	shared    map[portName]bool // by primary: the LAGs and the dual ports, whose name both peers use
	lags      map[portName]bool // by primary, or by switch outside a pair
}

func newPortScopes(inputs []events.Input) portScopes {
	scopes := portScopes{map[string]string{}, map[portName]bool{}, map[portName]bool{}}
	for _, input := range inputs {
		if input.Kind == events.MLAG {
			scopes.primaries[input.Peer] = input.Switch
		}
	}
	for _, input := range inputs {
		if input.Dual {
			scopes.shared[scopes.onPrimary(input.Switch, input.Port)] = true
		}
		if input.LAG != "" {
			scopes.lags[scopes.onPrimary(input.Switch, input.LAG)] = true
			scopes.lags[scopes.onPrimary(input.Peer, input.PeerLAG)] = true
		}
	}
	return scopes
}

func (s portScopes) onPrimary(switchName, port string) portName {
	return portName{cmp.Or(s.primaries[switchName], switchName), port}
}

// listSwitches returns the switches on which a rename of port applies: both peers for a dual port, else switchName.
func (s portScopes) listSwitches(switchName, port string) []string {
	name := s.onPrimary(switchName, port)
	if !s.shared[name] {
		return []string{switchName}
	}
	switchNames := []string{name.switchName}
	for secondary, primary := range s.primaries {
		if primary == name.switchName {
			switchNames = append(switchNames, secondary)
		}
	}
	return switchNames
}

// isRenamablePort reports whether the minimizer may rename port: it is a number, or the generator chose it.
func isRenamablePort(header events.Header, port string) bool {
	_, err := strconv.Atoi(port)
	return err == nil || header.Generated && port != ""
}

// renumberPorts gives each port for which predicate holds the lowest number that is free on its switch, in order of
// first use. LAGs keep their names.
func renumberPorts(inputs []events.Input, predicate func(portName) bool) []events.Input {
	scopes := newPortScopes(inputs)
	isUsed := map[portName]bool{}
	for i := range inputs {
		for switchName, port := range iterateEndpoints(&inputs[i]) {
			for _, name := range scopes.listSwitches(*switchName, *port) {
				isUsed[portName{name, *port}] = !predicate(portName{*switchName, *port})
			}
		}
	}
	newNames := map[portName]string{}
	for i := range inputs {
		for switchName, port := range iterateEndpoints(&inputs[i]) {
			oldName := portName{*switchName, *port}
			if newNames[oldName] == "" && predicate(oldName) && !scopes.lags[scopes.onPrimary(*switchName, *port)] {
				switchNames := scopes.listSwitches(*switchName, *port)
				number := findFreeNumber(isUsed, switchNames)
				for _, name := range switchNames {
					newNames[portName{name, *port}] = number
					isUsed[portName{name, number}] = true
				}
			}
			*port = cmp.Or(newNames[oldName], *port)
		}
	}
	return inputs
}

// findFreeNumber returns the lowest number from 1 that is a port of none of switchNames.
func findFreeNumber(isUsed map[portName]bool, switchNames []string) string {
	for number := 1; ; number++ {
		port := strconv.Itoa(number)
		if !slices.ContainsFunc(switchNames, func(name string) bool { return isUsed[portName{name, port}] }) {
			return port
		}
	}
}

// normalizePorts renumbers each switch's ports in order of first use, so that the scenario text omits them. A name
// that the user chose is unchanged, unless it is a number.
func normalizePorts(c Case) []events.Input {
	return renumberPorts(c.Inputs, func(name portName) bool { return isRenamablePort(c.Header, name.port) })
}

// normalizeOnePort renumbers a port of c.Inputs[index] that the generator named, for a failure that depends on the
// name of another port.
func normalizeOnePort(c Case, index int) (proposed [][]events.Input) {
	if kind := c.Inputs[index].Kind; !c.Header.Generated || kind != events.Link && kind != events.Host && kind != events.Move {
		return nil
	}
	for switchName, port := range iterateEndpoints(&c.Inputs[index]) {
		target := portName{*switchName, *port}
		if _, err := strconv.Atoi(target.port); err != nil {
			proposed = append(proposed, renumberPorts(slices.Clone(c.Inputs), func(name portName) bool { return name == target }))
		}
	}
	return proposed
}

// unsharePort attaches the host of c.Inputs[index] to a port of its own, if an earlier input names the same port.
func unsharePort(c Case, index int) [][]events.Input {
	input := &c.Inputs[index]
	namesSamePort := func(earlier events.Input) bool { return earlier.Switch == input.Switch && earlier.Port == input.Port }
	if input.Kind != events.Host && input.Kind != events.Move || !slices.ContainsFunc(c.Inputs[:index], namesSamePort) {
		return nil
	}
	input.Port = ""
	return [][]events.Input{c.Inputs}
}

// normalizeLAGNames renames the LAGs of a generated history to po1, po2 at both ends.
func normalizeLAGNames(c Case) []events.Input {
	if !c.Header.Generated {
		return c.Inputs
	}
	scopes := newPortScopes(c.Inputs)
	newNames := map[portName]string{}
	lagCount := 0
	for i := range c.Inputs {
		input := &c.Inputs[i]
		input.Port = cmp.Or(newNames[scopes.onPrimary(input.Switch, input.Port)], input.Port)
		if input.LAG == "" {
			continue
		}
		near, far := scopes.onPrimary(input.Switch, input.LAG), scopes.onPrimary(input.Peer, input.PeerLAG)
		name := cmp.Or(newNames[near], newNames[far])
		if name == "" {
			lagCount++
			name = "po" + strconv.Itoa(lagCount)
		}
		newNames[near], newNames[far] = name, name
		input.LAG, input.PeerLAG = name, name
	}
	return c.Inputs
}

// normalizeNames renames the switches of a generated history to a, b, c, and its hosts to h1, h2. Names that the user
// chose are unchanged.
func normalizeNames(c Case) []events.Input {
	const letterCount = 26
	if !c.Header.Generated {
		return c.Inputs
	}
	renameSwitch := newRenamer(func(index int) string {
		if index >= letterCount {
			return "s" + strconv.Itoa(index+1)
		}
		return string(rune('a' + index))
	})
	renameHost := newRenamer(func(index int) string { return "h" + strconv.Itoa(index+1) })
	for i := range c.Inputs {
		input := &c.Inputs[i]
		input.Switch = renameSwitch(input.Switch)
		input.Peer = renameSwitch(input.Peer)
		input.Host = renameHost(input.Host)
		input.Dst = renameHost(input.Dst)
	}
	return c.Inputs
}

// newRenamer returns a function that maps the distinct names passed to it, in order of first use, to formatName(0),
// formatName(1) and so on. The empty name maps to itself.
func newRenamer(formatName func(index int) string) func(oldName string) string {
	newNames := map[string]string{"": ""}
	return func(oldName string) string {
		if _, found := newNames[oldName]; !found {
			newNames[oldName] = formatName(len(newNames) - 1)
		}
		return newNames[oldName]
	}
}
