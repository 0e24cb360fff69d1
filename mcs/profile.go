package mcs

import (
	"math/bits"

	"github.com/falsepath/falsepath/events"
)

// answerPart is the relation of a row to a failure.
type answerPart uint8

const (
	mainPath    answerPart = iota // a row of the answer of a false path, or of a true path of a false negative
	violatedRow                   // the claim or the witness of a false path
	falseBranch                   // a row of the answer of a false negative, from where it leaves the true paths
)

// feature states that some row of a role has an observation with a state and a trait. It names no switch, port or time,
// so it is comparable across renames and merges.
type feature struct {
	role  rowRole
	part  answerPart
	state valueState
	trait trait
}

// preventsWalk reports whether f is a defect with which few tracers would follow the path.
func (f feature) preventsWalk() bool {
	return f.role <= nearLLDPRole && (f.trait == neverAgreed || f.trait == noSourceAgrees)
}

type featureSet map[feature]bool

func (s featureSet) containsAll(other featureSet) bool {
	for f := range other {
		if !s[f] {
			return false
		}
	}
	return true
}

func (s featureSet) isDisjointFrom(other featureSet) bool {
	for f := range other {
		if s[f] {
			return false
		}
	}
	return true
}

// addTraits adds a copy of template for each of traits.
func (s featureSet) addTraits(template feature, traits traitSet) {
	for ; traits != 0; traits &= traits - 1 {
		template.trait = trait(bits.TrailingZeros64(uint64(traits)))
		s[template] = true
	}
}

// strictness selects the features of the current case that a predictor requires. Each level includes the one before.
type strictness int

const (
	basicLevel        strictness = iota // the current values of the focus rows
	focusHistoryLevel                   // their history, and the length of the path
	pathHistoryLevel                    // the values and the history of all rows
)

// profile describes the rows on which a failure may depend.
type profile struct {
	byLevel         [pathHistoryLevel + 1]featureSet
	switchesByLevel [pathHistoryLevel + 1]map[string]bool // the switches whose rows have those features
	features        featureSet                            // byLevel[pathHistoryLevel]
	defects         featureSet
}

// failureRow is a row of the path that a failure is about.
type failureRow struct {
	pathRow
	part    answerPart
	isFocus bool // the tracer is wrong about this row, or stops near it
}

// listFailureRows returns the rows of the answer of a false path, or those of the true paths of a false negative.
func listFailureRows(log *reportLog, result *events.Result) (rows []failureRow) {
	if violation := result.Violation; violation != nil {
		for _, row := range log.listPathRows(result.Answer.Hops) {
			if isRowOf(row, &violation.Claim) || isRowOf(row, violation.Witness) {
				rows = append(rows, failureRow{row, violatedRow, true})
			} else {
				rows = append(rows, failureRow{row, mainPath, false})
			}
		}
		return rows
	}
	paths := result.ListTruePaths()
	stopIndex := findStopIndex(result)
	for _, path := range paths[:min(len(paths), maxWalkCount)] {
		for _, row := range log.listPathRows(path) {
			rows = append(rows, failureRow{pathRow: row, isFocus: row.hopIndex == stopIndex})
		}
	}
	if leavesTruePaths(result) {
		for _, row := range log.listPathRows(result.Answer.Hops) {
			if row.hopIndex >= stopIndex {
				rows = append(rows, failureRow{pathRow: row, part: falseBranch})
			}
		}
	}
	return rows
}

func isRowOf(row pathRow, o *events.Observation) bool {
	return o != nil && o.Switch == row.switchName && o.Fact.Key() == row.key
}

// findStopIndex returns the index of the last hop up to which the answer of result follows a true path, or -1.
func findStopIndex(result *events.Result) int {
	hops := result.Answer.Hops
	maxLength := 0
	for _, path := range result.ListTruePaths() {
		length := 0
		for length < min(len(hops), len(path)) && hops[length].Switch == path[length].Switch {
			length++
		}
		maxLength = max(maxLength, length)
	}
	return maxLength - 1
}

// leavesTruePaths reports whether result is a false negative whose hops are not the start of a true path.
func leavesTruePaths(result *events.Result) bool {
	return result.Verdict == events.FalseNegative && findStopIndex(result) < len(result.Answer.Hops)-1
}

func newProfile(log *reportLog, result *events.Result) profile {
	p := profile{defects: featureSet{}}
	for level := range p.byLevel {
		p.byLevel[level] = featureSet{}
		p.switchesByLevel[level] = map[string]bool{}
	}
	p.features = p.byLevel[pathHistoryLevel]
	var location observation // of the host whose other locations follow in the rows
	for _, row := range listFailureRows(log, result) {
		traits := log.describeRow(row.pathRow)
		switch row.role {
		case srcRole, dstRole:
			location = traits.newest
		case otherSrcRole, otherDstRole:
			traits.defects.addIf(traits.newest.contradicts() && selectNewer(location, traits.newest).Report == traits.newest.Report, isNewestLocation)
		case nearLLDPRole:
			traits.defects |= log.describeNeighborOrder(row.pathRow)
		default:
		}
		p.addRow(row, traits)
	}
	hops := result.Answer.Hops
	if result.Violation == nil {
		hops = result.Truth
	}
	for hopCount := range min(len(hops), maxWalkCount) {
		for _, features := range p.byLevel[focusHistoryLevel:] {
			features[feature{role: pathRole, trait: hasHopCount + trait(hopCount)}] = true
		}
	}
	return p
}

func (p *profile) addRow(row failureRow, traits rowTraits) {
	template := feature{role: row.role, part: row.part}
	p.defects.addTraits(template, traits.defects)
	currentLevel, historyLevel := pathHistoryLevel, pathHistoryLevel
	if row.isFocus {
		currentLevel, historyLevel = basicLevel, focusHistoryLevel
	}
	if isOtherLocation := row.role == otherSrcRole || row.role == otherDstRole; isOtherLocation && row.isFocus && !traits.newest.contradicts() {
		currentLevel = focusHistoryLevel // most hosts have left many switches
	}
	for _, switchNames := range p.switchesByLevel[currentLevel:] {
		switchNames[row.switchName] = true
	}
	for template.state = range stateCount {
		for _, features := range p.byLevel[currentLevel:] {
			features.addTraits(template, traits.current[template.state])
		}
		for _, features := range p.byLevel[historyLevel:] {
			features.addTraits(template, traits.history[template.state])
		}
	}
}
