package results

import (
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// Cause is the conditions that a minimal case needs, the most specific first, such as "clock, stream, host move".
// It names no switch, port or time, so it is equal for most minimal cases of one bug.
type Cause string

// StaticCause is the cause of a case that needs no condition: only a fixed network, complete polls and a query.
const StaticCause Cause = "static network"

const conditionSeparator = ", "

// condition is a circumstance that a history has if isPresent holds for any of its inputs.
type condition struct {
	name      string
	isPresent func(*events.Input) bool
}

// faultConditions are the ways in which reports or queries are irregular.
var faultConditions = []condition{
	{"clock", hasKind(events.Skew, events.Backdate)},
	{"late reports", hasKind(events.Hold)},
	{"lost reports", hasKind(events.Lose, events.Disconnect)},
	{"partial poll", func(in *events.Input) bool {
		return in.Kind == events.BeginPoll || in.Option == events.Truncate || in.Option == events.TimesOut || in.Tables != events.AllTables
	}},
	{"device profile", hasKind(events.Profile)},
	{"reboot", hasKind(events.Reboot)},
	{"heartbeat", hasKind(events.Heartbeat)},
	{"past query", func(in *events.Input) bool { return in.AsOf() != in.Time }},
}

// networkConditions are features and changes of the network, and end with those that most cases have.
var networkConditions = []condition{
	{"MLAG", needsCapability(events.MLAGCapability)},
	{"shared segment", needsCapability(events.SharedSegmentsCapability)},
	{"one-way LLDP", needsCapability(events.OneWayLLDPCapability)},
	{"edge device", needsCapability(events.EdgeDevicesCapability)},
	{"MAC learning", needsCapability(events.LearningCapability)},
	{"LAG", needsCapability(events.LAGCapability)},
	{"VLANs", func(in *events.Input) bool { return in.Kind == events.Allow || in.VLAN > 1 }},
	{"stream", hasKind(events.Subscribe)},
	{"topology change", hasKind(events.Down, events.CrashKind, events.Root)},
	{"host move", hasKind(events.Move, events.Detach)},
}

func hasKind(kinds ...events.Kind) func(*events.Input) bool {
	return func(in *events.Input) bool { return slices.Contains(kinds, in.Kind) }
}

func needsCapability(capability events.Capability) func(*events.Input) bool {
	limits := events.NewModelLimits(events.ModelVersion).With(capability, false)
	return func(in *events.Input) bool { return limits.MissingCapability(in) == capability }
}

// ClassifyCause returns the cause of the minimal case with inputs.
func ClassifyCause(inputs []events.Input) Cause {
	var names []string
	for _, c := range slices.Concat(faultConditions, networkConditions) {
		if slices.ContainsFunc(inputs, func(in events.Input) bool { return c.isPresent(&in) }) {
			names = append(names, c.name)
		}
	}
	if len(names) == 0 {
		return StaticCause
	}
	return Cause(strings.Join(names, conditionSeparator))
}

// Covers reports whether a bug with cause c explains a case with cause other: both need the same faultConditions, and other
// has each of the networkConditions of c. A bug often shows in a richer network too, but seldom under another fault.
func (c Cause) Covers(other Cause) bool {
	hasOtherFault := slices.ContainsFunc(faultConditions, func(fault condition) bool { return c.has(fault) != other.has(fault) })
	lacksFeature := slices.ContainsFunc(networkConditions, func(feature condition) bool { return c.has(feature) && !other.has(feature) })
	return c != "" && other != "" && !hasOtherFault && !lacksFeature
}

func (c Cause) has(needed condition) bool {
	return slices.Contains(strings.Split(string(c), conditionSeparator), needed.name)
}

// GetMainCondition returns the most specific condition of c.
func (c Cause) GetMainCondition() string {
	first, _, _ := strings.Cut(string(c), conditionSeparator)
	return first
}

// CauseGroup is the minimized findings whose causes have the same main condition. One bug often has several signatures,
// and they meet here.
type CauseGroup struct {
	Condition  string
	Signatures []string   // sorted
	Findings   []*Finding // the smallest first
}

// GroupByCause returns the groups of the findings that have a cause and are not muted, the largest first.
func (f *Findings) GroupByCause() (groups []*CauseGroup) {
	bySize := func(a, b *Finding) int { return a.InputsAfter - b.InputsAfter }
	for _, finding := range slices.SortedStableFunc(slices.Values(f.Findings), bySize) {
		if finding.Cause == "" || finding.Muted {
			continue
		}
		condition := finding.Cause.GetMainCondition()
		index := slices.IndexFunc(groups, func(g *CauseGroup) bool { return g.Condition == condition })
		if index < 0 {
			index = len(groups)
			groups = append(groups, &CauseGroup{Condition: condition})
		}
		group := groups[index]
		group.Findings = append(group.Findings, finding)
		group.Signatures = slices.Compact(slices.Sorted(slices.Values(append(group.Signatures, finding.Signature))))
	}
	slices.SortStableFunc(groups, func(a, b *CauseGroup) int { return len(b.Findings) - len(a.Findings) })
	return groups
}
