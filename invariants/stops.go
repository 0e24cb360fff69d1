package invariants

import (
	"iter"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// A stop is an answer whose termination is not reached. Its hops claim where the source is, and which mac and lldp
// rows lead from there to the last hop. They claim no port or STP state, which is often the reason for the stop.

// listStopClaims yields the claims of the hops of a stop, by kind and then from source to destination. A src or lldp
// claim may have an empty port: see hasOmittedPort.
func listStopClaims(q events.Question, hops events.Path) iter.Seq[claim] {
	return func(yield func(claim) bool) {
		if len(hops) == 0 || !yield(claim{srcClaim, newMACRow(getInPort(hops[0]), q.VLAN, q.Src), [2]int{-1, 0}}) {
			return
		}
		for i, hop := range hops {
			if hop.Out != "" && !yield(claim{macClaim, newMACRow(getOutPort(hop), q.VLAN, q.Dst), [2]int{i, i + 1}}) {
				return
			}
		}
		for i, next := range hops[1:] {
			if !yield(claim{lldpClaim, newLLDPRow(getOutPort(hops[i]), getInPort(next), 0), [2]int{i, i + 1}}) {
				return
			}
		}
	}
}

// hasOmittedPort reports whether the tracer left out a port of c. Such a claim is about switches only.
func hasOmittedPort(c claim) bool {
	return c.fact.Port == "" || c.kind == lldpClaim && c.fact.NeighborPort == ""
}

// findUnsupportedHop returns the first claim of the stop that is false and that no report supports, or nil.
func (e *evaluation) findUnsupportedHop() *events.Violation {
	hops := e.result.Answer.Hops
	for c := range listStopClaims(e.result.Question, hops) {
		if !e.isUnverifiable(c) && e.isFalseAndUnsupported(c, hops) {
			return violation{reason: unsupported}.toRecord(c)
		}
	}
	return nil
}

func (e *evaluation) isFalseAndUnsupported(c claim, hops events.Path) bool {
	if hasOmittedPort(c) {
		return !e.hasTrueStep(c, hops) && !e.checker.index.supportsOnAnyPort(c)
	}
	return !e.isTrue(c, hops) && e.holdsUnderEveryClock(func(v view) bool { return v.isUnsupported(c) })
}

// isUnsupported reports whether no observation in v supports c.
func (v view) isUnsupported(c claim) bool {
	if c.kind == lldpClaim {
		return v.findLinkViolation(c.row).reason == unsupported
	}
	_, found := v.findSupport(c.row)
	return !found
}

// supportsOnAnyPort reports whether any report supports the src or lldp claim c if ports are ignored.
func (x *ReportIndex) supportsOnAnyPort(c claim) bool {
	if c.kind == srcClaim {
		return x.hasFact(c.switchName, func(f *events.Fact) bool { return f.Key() == c.fact.Key() })
	}
	hasNeighbor := func(switchName, neighborName string) bool {
		return !x.edgeDevices[neighborName] &&
			x.hasFact(switchName, func(f *events.Fact) bool { return f.Table == events.LLDPTable && f.Neighbor == neighborName })
	}
	return hasNeighbor(c.switchName, c.fact.Neighbor) || hasNeighbor(c.fact.Neighbor, c.switchName)
}

// isStopContradicted reports whether the reports refute a hop of the stop, or confirm every true step that its
// termination declares impossible. It adds the evidence to the result.
func (e *evaluation) isStopContradicted() bool {
	r := e.result
	if r.Answer.Termination == events.Reached || r.Verdict == events.Unjudged {
		return false
	}
	hopClaims := slices.DeleteFunc(slices.Collect(listStopClaims(r.Question, r.Answer.Hops)), hasOmittedPort)
	if found := e.findFirstViolation(r.Answer.Hops, slices.Values(hopClaims)); found != nil {
		e.recordViolation(found, slices.Values(hopClaims))
		return true
	}
	var paths []events.Path
	var stepClaims []claim
	steps := e.findNextSteps()
	// A stated chain names one peer of an MLAG pair, and the step to the other peer is not false for that reason.
	includesUnstatedSteps := e.imported != nil && e.checker.index.hasMLAGRows && slices.ContainsFunc(steps, e.isTrueStep)
	for _, step := range steps {
		if includesUnstatedSteps || e.isTrueStep(step) {
			paths = append(paths, step.path)
			stepClaims = append(stepClaims, step.claims...)
		}
	}
	if len(paths) == 0 || !e.areClaimsConfirmed(slices.Values(stepClaims), newPathSet(paths)) {
		return false
	}
	e.addEvidenceParents(slices.Values(slices.Concat(hopClaims, stepClaims)))
	return true
}

// nextStep is a continuation of a stop.
type nextStep struct {
	path   events.Path // the hops of the stop, extended by the step
	claims []claim
}

func (e *evaluation) isTrueStep(step nextStep) bool {
	return !slices.ContainsFunc(step.claims, func(c claim) bool { return !e.isTrue(c, step.path) })
}

// newNextStep returns the step of path that leaves the hop at fromIndex, which is -1 for the source.
func newNextStep(q events.Question, path events.Path, fromIndex int) nextStep {
	claims := slices.DeleteFunc(slices.Collect(listPathClaims(q, path)), func(c claim) bool { return c.step[0] != fromIndex })
	return nextStep{path, claims}
}

// findNextSteps returns the continuations, from the latest observations, that would contradict the termination.
// Nothing contradicts conflict or max_hops, which describe the tracer and not the network.
func (e *evaluation) findNextSteps() (steps []nextStep) {
	q, answer := e.result.Question, e.result.Answer
	v := e.getView(deviceClock)
	switch {
	case answer.Termination == events.Conflict || answer.Termination == events.MaxHops:
		return nil
	case answer.Termination == events.NoSource:
		for _, s := range v.index.switchList {
			in := v.findMACPort(s.name, q.VLAN, q.Src)
			if in.port != "" && slices.ContainsFunc(v.findLatest(s.name, events.Key{Table: events.PortTable, Port: in.port}), observation.isHostPort) {
				steps = append(steps, newNextStep(q, events.Path{{Switch: s.name, In: in.port}}, -1))
			}
		}
		return steps
	case len(answer.Hops) == 0:
		return nil
	}
	path := slices.Clone(answer.Hops)
	last := len(path) - 1
	newOutPortClaim := func(switchName string) claim {
		return claim{macClaim, newMACRow(v.findMACPort(switchName, q.VLAN, q.Dst), q.VLAN, q.Dst), [2]int{last, last + 1}}
	}
	outPortClaim := newOutPortClaim(path[last].Switch)
	path[last].Out = outPortClaim.fact.Port
	if answer.Termination == events.Flood {
		return []nextStep{{path, []claim{outPortClaim}}}
	}
	if hasSwitch(path[:last], path[last].Switch) {
		return nil
	}
	for _, next := range v.inferNextPorts(q, path) {
		step := newNextStep(q, slices.Concat(path, events.Path{{Switch: next.switchName, In: next.port}}), last)
		if next.isOnSegment { // only its mac row distinguishes next from the other neighbors
			step.claims = append(step.claims, newOutPortClaim(next.switchName))
		}
		steps = append(steps, step)
	}
	if toDestination := newNextStep(q, path, last); e.isTrueStep(toDestination) {
		return []nextStep{toDestination}
	}
	return steps
}
