package timeline

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
)

const (
	maxVLANs     = 16         // the number of bits in Port.BlockedVLANMask
	maxTotalCost = 20_000_000 // limits the cost of listing the elements, summed over all steps
	minStepLimit = 50         // maxTotalCost never limits a timeline to fewer steps than this
)

// traceScan is the result of the first pass over a trace, from which the steps and the switches are chosen.
type traceScan struct {
	entryCount       int
	focus            int            // the index of the entry that the timeline is about
	focusResult      *events.Result // of that entry
	focusPriority    int
	declarationTimes []events.Time // of the declarations that the trace begins with
	maxCost          int           // the largest estimateCost of the fabric
	vlans            []events.VLAN
	queriedMACs      map[events.MAC]bool
	neighbors        map[string][]string // has a key for each of switches
	isAdjacent       map[[2]string]bool
	switches         []string // the inventory, then the unmanaged switches and the neighbors that it lacks
}

func scanTrace(t events.Trace, options Options) (*traceScan, error) {
	s := &traceScan{queriedMACs: map[events.MAC]bool{}, neighbors: map[string][]string{}, isAdjacent: map[[2]string]bool{}}
	for _, name := range t.Switches {
		s.addSwitch(name)
	}
	entries, source := openTrace(t)
	for e, err := range entries {
		if err != nil {
			return nil, err
		}
		source.observeEntry(e)
		if e.Input != nil {
			s.observeInput(e, options)
		} else if telemetry, isImported := source.(*telemetrySource); isImported {
			s.observeReport(&e.Arrival.Report, telemetry)
		}
		if options.AtEnd || s.focusPriority == 0 {
			s.focus = s.entryCount
			s.focusResult = e.Result
		}
		s.entryCount++
		s.maxCost = max(s.maxCost, source.estimateCost())
	}
	return s, nil
}

// isDeclaration reports whether kind builds or configures the fabric: it is neither a fault nor the end of one.
func isDeclaration(kind events.Kind) bool {
	verb := kind.Verb()
	return kind == events.Host || verb.Category == events.TopologyCategory && verb.RevertedBy == "" && kind.Reverts() == ""
}

func (s *traceScan) observeInput(e entry, options Options) {
	in := e.Input
	switch in.Kind {
	case events.Switch:
		s.addSwitch(in.Switch)
	case events.Link, events.MLAG:
		s.addAdjacency(in.Switch, in.Peer)
	case events.Query:
		s.observeQuery(e, options)
	}
	if len(s.declarationTimes) == s.entryCount && isDeclaration(in.Kind) {
		s.declarationTimes = append(s.declarationTimes, in.Time)
	}
}

// observeReport adds the neighbors that report, of an imported trace, names.
func (s *traceScan) observeReport(report *events.Report, telemetry *telemetrySource) {
	for _, fact := range report.Facts {
		if fact.Neighbor != "" && !telemetry.isEndpoint(report.Switch, fact) {
			s.addAdjacency(report.Switch, fact.Neighbor)
		}
	}
}

func (s *traceScan) addSwitch(name string) {
	if _, known := s.neighbors[name]; !known {
		s.neighbors[name] = nil
		s.switches = append(s.switches, name)
	}
}

func (s *traceScan) addAdjacency(name, peer string) {
	s.addSwitch(name)
	s.addSwitch(peer)
	if pair := [2]string{min(name, peer), max(name, peer)}; !s.isAdjacent[pair] {
		s.isAdjacent[pair] = true
		s.neighbors[name] = append(s.neighbors[name], peer)
		s.neighbors[peer] = append(s.neighbors[peer], name)
	}
}

// The priorities of a result as the focus of a timeline.
const (
	passingPriority      = iota + 1
	contradictedPriority // it passes, but has a Violation
	failingPriority
	preferredPriority
)

func (s *traceScan) observeQuery(e entry, options Options) {
	// A declaration after the time that the query asks about needs a step of its own.
	for len(s.declarationTimes) > 0 && s.declarationTimes[len(s.declarationTimes)-1] > e.Input.AsOf() {
		s.declarationTimes = s.declarationTimes[:len(s.declarationTimes)-1]
	}
	result := e.Result
	priority := passingPriority
	switch {
	case result == nil:
		return
	case options.Prefer != nil && options.Prefer(result):
		priority = preferredPriority
	case result.Failed:
		priority = failingPriority
	case result.Violation != nil:
		priority = contradictedPriority
	}
	if priority > s.focusPriority || s.focusPriority == passingPriority {
		s.focus = s.entryCount
		s.focusResult = result
		s.focusPriority = priority
	}
	if len(s.vlans) < maxVLANs-1 && !slices.Contains(s.vlans, result.Question.VLAN) {
		s.vlans = append(s.vlans, result.Question.VLAN)
	}
	s.queriedMACs[result.Question.Src] = true
	s.queriedMACs[result.Question.Dst] = true
}

// selectVLANs returns the VLANs that queries use, or else VLAN 1.
func (s *traceScan) selectVLANs() []events.VLAN {
	vlans := slices.Clone(s.vlans)
	if s.focusResult != nil {
		vlans = append(vlans, s.focusResult.Question.VLAN)
	} else if len(vlans) == 0 {
		vlans = append(vlans, 1)
	}
	slices.Sort(vlans)
	return slices.Compact(vlans)
}

// selectEntries returns the range of up to maxSteps entries that get a step each. It starts after the initial
// declarations if it then includes the focus, and otherwise ends at the focus.
func (s *traceScan) selectEntries(maxSteps int) (from, to int) {
	maxSteps = min(maxSteps, max(minStepLimit, maxTotalCost/max(1, s.maxCost*len(s.selectVLANs()))))
	from = max(len(s.declarationTimes), s.focus+1-maxSteps)
	return from, min(s.entryCount, from+maxSteps)
}

// selectSwitches returns up to maxSwitches switches, by a breadth-first search from the paths of the focus. They are
// in the order of s.switches.
func (s *traceScan) selectSwitches(maxSwitches int) []string {
	queue := s.listFocusSwitches()
	isSelected := map[string]bool{}
	unvisited := s.switches
	for len(isSelected) < min(maxSwitches, len(s.switches)) {
		if len(queue) == 0 {
			queue = []string{unvisited[0]}
			unvisited = unvisited[1:]
		}
		if neighbors, known := s.neighbors[queue[0]]; known && !isSelected[queue[0]] {
			isSelected[queue[0]] = true
			queue = append(queue, neighbors...)
		}
		queue = queue[1:]
	}
	return slices.DeleteFunc(slices.Clone(s.switches), func(name string) bool { return !isSelected[name] })
}

// listFocusSwitches returns the switches that the result of the focus names, the most relevant first.
func (s *traceScan) listFocusSwitches() (names []string) {
	result := s.focusResult
	if result == nil {
		return nil
	}
	if result.Violation != nil {
		names = append(names, cmp.Or(result.Violation.Witness, &result.Violation.Claim).Switch)
	}
	for _, path := range append([]events.Path{result.Truth, result.Answer.Hops}, result.TruePaths...) {
		names = append(names, path.Switches()...)
	}
	return names
}
