package incident

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// pseudonymMap maps original values to their pseudonyms.
type pseudonymMap[T comparable] map[T]T

// record adds original as a key, and returns it unchanged.
func (m pseudonymMap[T]) record(original T) T {
	m[original] = original
	return original
}

// lookUp returns the pseudonym of original, or the zero value if it has none.
func (m pseudonymMap[T]) lookUp(original T) T { return m[original] }

// newAnonymizer assigns a pseudonym to each switch name, port name and MAC of inc. It collects them with an
// anonymizer that only records its arguments, so that collection and replacement visit the same fields.
func newAnonymizer(inc *Incident) anonymizer {
	switches, ports, macs := pseudonymMap[string]{}, pseudonymMap[string]{}, pseudonymMap[events.MAC]{}
	recorder := anonymizer{mapSwitch: switches.record, mapPort: ports.record, mapMAC: macs.record}
	recorder.mapIncident(inc)
	delete(switches, "") // an empty name stays empty
	delete(ports, "")
	originalNames := slices.AppendSeq(slices.Collect(maps.Keys(switches)), maps.Keys(ports))
	assignNames(switches, findUnusedPrefix("sw", originalNames))
	assignNames(ports, findUnusedPrefix("p", originalNames))
	padPortNames(ports)
	assignMACs(macs)
	start, _ := inc.TimeRange()
	return anonymizer{mapSwitch: switches.lookUp, mapPort: ports.lookUp, mapMAC: macs.lookUp, timeOffset: -start}
}

// findUnusedPrefix extends prefix until none of originalNames has the form of a pseudonym with that prefix.
func findUnusedPrefix(prefix string, originalNames []string) string {
	resemblesPseudonym := func(name string) bool {
		suffix, hasPrefix := strings.CutPrefix(strings.ToLower(name), prefix)
		return hasPrefix && strings.Trim(suffix, "0123456789_") == ""
	}
	for slices.ContainsFunc(originalNames, resemblesPseudonym) {
		prefix += "x"
	}
	return prefix
}

// assignNames sets each pseudonym to prefix and a zero-padded number. It preserves the bytewise order of the names,
// by which tracers break ties.
func assignNames(pseudonyms pseudonymMap[string], prefix string) {
	width := len(strconv.Itoa(len(pseudonyms)))
	for i, name := range slices.Sorted(maps.Keys(pseudonyms)) {
		pseudonyms[name] = fmt.Sprintf("%s%0*d", prefix, width, i+1)
	}
}

// padPortNames appends underscores to the pseudonyms so that they also preserve the order of [events.ComparePorts],
// which compares lengths first: the ports 9 and 10 become p2 and p1_.
func padPortNames(pseudonyms pseudonymMap[string]) {
	var padding, previous string
	for _, name := range slices.SortedFunc(maps.Keys(pseudonyms), events.ComparePorts) {
		if name < previous {
			padding += "_"
		}
		pseudonyms[name] += padding
		previous = name
	}
}

// assignMACs sets the pseudonyms to consecutive addresses in the order of the originals, within a locally
// administered block that contains no original.
func assignMACs(pseudonyms pseudonymMap[events.MAC]) {
	const blockSize = 1 << 24 // exceeds telemetry.MaxRows
	originals := slices.Sorted(maps.Keys(pseudonyms))
	blockStart := events.MAC(0x0a << 40)
	for _, mac := range originals {
		if mac/blockSize == blockStart/blockSize {
			blockStart += blockSize
		}
	}
	for i, mac := range originals {
		pseudonyms[mac] = blockStart + events.MAC(i+1)
	}
}
