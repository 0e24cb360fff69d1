package invariants

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// Check is an optional invariant, which applies only if Rules.Checks contains its Name. Name is also the signature of
// its failures. Like a verdict, a check never fails a tracer for a change that no report has shown.
type Check struct {
	Name       string
	Help       string
	isViolated func(*evaluation) bool
}

// Checks lists every check, in order of evaluation.
var Checks = []Check{
	{"exact_ports", "a path along the right switches names no wrong port that the reports refute", (*evaluation).hasRefutedPort},
	{"no_blind_hop", "a reached path crosses no switch that was never polled or subscribed", (*evaluation).crossesBlindSwitch},
	{"consistent_stop", "newer reports contradict neither the hops nor the termination of a stop", (*evaluation).isStopContradicted},
}

// hasRefutedPort reports whether a success has a violated claim, and adds the evidence to the result.
func (e *evaluation) hasRefutedPort() bool {
	r := e.result
	if r.Verdict != events.Success {
		return false
	}
	found := e.findPathViolation()
	if found == nil {
		return false
	}
	e.recordViolation(found, listPathClaims(r.Question, r.Answer.Hops))
	return true
}

func (e *evaluation) crossesBlindSwitch() bool {
	answer := e.result.Answer
	return answer.Termination == events.Reached && slices.ContainsFunc(answer.Hops, e.checker.isBlindHop)
}

// selectChecks returns the checks with the given names, in the order of Checks.
func selectChecks(names []string) (selected []Check, err error) {
	var knownNames []string
	for _, check := range Checks {
		knownNames = append(knownNames, check.Name)
		if slices.Contains(names, check.Name) {
			selected = append(selected, check)
		}
	}
	for _, name := range names {
		if !slices.Contains(knownNames, name) {
			return nil, fmt.Errorf("unknown check %.40q: use one of %s", name, strings.Join(knownNames, ", "))
		}
	}
	return selected, nil
}
