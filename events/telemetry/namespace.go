package telemetry

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// namespace decides which names of one kind denote the same object: the switches, or the ports of one switch.
type namespace struct {
	rules nameRules
	// isDeclared has every name. It is true for the name of a switch that reports, or of a port with a port row.
	isDeclared map[string]bool
	// useCounts ranks the spellings. For ports it covers all switches, so that MLAG peers tend to agree.
	useCounts map[string]int
	// groups has the sets of two or more names that rules connect, and groupIndexes the index of each such name.
	groups       [][]string
	groupIndexes map[string]int
	isDistinct   map[[2]string]bool // the pairs that the data shows to be two objects, in both orders
}

func newNamespace(rules nameRules, useCounts map[string]int) *namespace {
	return &namespace{rules: rules, useCounts: useCounts, isDeclared: map[string]bool{}}
}

func (n *namespace) addName(name string, isDeclared bool) {
	if name != "" && !n.isDeclared[name] {
		n.isDeclared[name] = isDeclared
	}
}

// maxSpellings bounds the names with one stem that are compared pairwise. More than that are all distinct.
const maxSpellings = 64

// findGroups sets n.groups. Call it after the last addName.
func (n *namespace) findGroups() {
	n.groupIndexes = map[string]int{}
	n.isDistinct = map[[2]string]bool{}
	namesByStem := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(n.isDeclared)) {
		stem := n.rules.parse(name).stem
		namesByStem[stem] = append(namesByStem[stem], name)
	}
	for _, stem := range slices.Sorted(maps.Keys(namesByStem)) {
		for remaining := namesByStem[stem]; len(remaining) > 1 && len(remaining) <= maxSpellings; {
			var group []string
			group, remaining = n.splitConnected(remaining)
			if len(group) < 2 {
				continue
			}
			for _, name := range group {
				n.groupIndexes[name] = len(n.groups)
			}
			n.groups = append(n.groups, group)
		}
	}
}

// splitConnected separates the names that match names[0], directly or through other names, from the rest.
func (n *namespace) splitConnected(names []string) (connected, rest []string) {
	connected = []string{names[0]}
	rest = names[1:]
	for i := 0; i < len(connected); i++ {
		var unmatched []string
		for _, name := range rest {
			if n.rules.mayMatch(connected[i], name) {
				connected = append(connected, name)
			} else {
				unmatched = append(unmatched, name)
			}
		}
		rest = unmatched
	}
	return connected, rest
}

// getGroup returns the group of name, or nil if no other name matches it.
func (n *namespace) getGroup(name string) []string {
	if index, found := n.groupIndexes[name]; found {
		return n.groups[index]
	}
	return nil
}

func (n *namespace) markDistinct(a, b string) {
	if a != b && slices.Contains(n.getGroup(a), b) {
		n.isDistinct[[2]string{a, b}] = true
		n.isDistinct[[2]string{b, a}] = true
	}
}

// decideGroup returns the name to which all of group resolve. That is empty if two of them are distinct or do not
// match. The group is then ambiguous, unless the data shows every matching pair to be distinct.
func (n *namespace) decideGroup(group []string) (resolved string, isAmbiguous bool) {
	hasConflict := false
	for i, a := range group {
		for _, b := range group[:i] {
			mayBeSame := n.rules.mayMatch(a, b) && !n.isDistinct[[2]string{a, b}]
			hasConflict = hasConflict || !mayBeSame
			isAmbiguous = isAmbiguous || mayBeSame
		}
	}
	if hasConflict {
		return "", isAmbiguous
	}
	return slices.MaxFunc(group, n.comparePreference), false
}

// comparePreference orders the spellings of one name by ascending preference: declared, without ".0", most used, longest.
func (n *namespace) comparePreference(a, b string) int {
	getRank := func(name string) (rank int) {
		if n.isDeclared[name] {
			rank += 2
		}
		if !strings.HasSuffix(name, ".0") {
			rank++
		}
		return rank
	}
	return cmp.Or(cmp.Compare(getRank(a), getRank(b)), cmp.Compare(n.useCounts[a], n.useCounts[b]), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
