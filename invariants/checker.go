// Package invariants evaluates a tracer's answers against the true network and the reports that had arrived. A tracer
// fails only for what those reports show to be wrong. docs/model.md states the rules.
package invariants

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// DefaultMaxAge is the maximum age of an observation that confirms a path, unless Rules.MaxAge is set.
const DefaultMaxAge = 300 * events.Second

var defaultFailOn = []events.Verdict{events.FalsePath, events.FalseNegative, events.Crash, events.Timeout}

// IsFailingVerdict reports whether verdict fails a run under rules.
func IsFailingVerdict(rules events.Rules, verdict events.Verdict) bool {
	if len(rules.FailOn) == 0 {
		return slices.Contains(defaultFailOn, verdict)
	}
	return slices.Contains(rules.FailOn, verdict)
}

// Checker evaluates the answers of one history.
type Checker struct {
	rules         events.Rules
	maxAge        events.Time
	checks        []Check
	index         *ReportIndex
	names         events.NameResolver // see SetAliases
	declaredNames []string            // of switches, hosts and edge devices
}

// New returns a Checker that has observed no events. It fails if rules names an unknown check.
func New(rules events.Rules) (*Checker, error) {
	checks, err := selectChecks(rules.Checks)
	if err != nil {
		return nil, err
	}
	return &Checker{rules: rules, maxAge: cmp.Or(events.Time(rules.MaxAge), DefaultMaxAge), checks: checks, index: NewReportIndex()}, nil
}

// ObserveEvent records e, the next event of the history.
func (c *Checker) ObserveEvent(e events.Event) {
	switch in := e.Input; {
	case e.Arrival != nil:
		c.index.Add(c.resolveArrival(e.Arrival))
	case in == nil:
	case in.Kind == events.Poll || in.Kind == events.Subscribe:
		c.index.addSwitch(in.Switch)
	case in.Kind == events.Switch:
		c.declaredNames = append(c.declaredNames, in.Switch)
	case in.Kind == events.Host:
		c.declaredNames = append(c.declaredNames, in.Host)
	case in.Kind == events.Endpoint:
		c.declaredNames = append(c.declaredNames, in.Endpoint)
		c.index.addEdgeDevice(in.Endpoint)
	}
}

// CountUpdatedRows returns the number of distinct rows, for each source, that incomplete reports have contained.
func (c *Checker) CountUpdatedRows() int { return c.index.updatedKeyCount }

// isBlindHop reports whether the switch of hop has never been polled or subscribed, and has sent no report.
func (c *Checker) isBlindHop(hop events.Hop) bool { return c.index.switches[hop.Switch] == nil }

// EvaluateAnswer evaluates answer, the reply to question q of query, against the events recorded so far. oracle is
// not used if query states its own truth. It fails only if oracle cannot list the true paths.
func (c *Checker) EvaluateAnswer(query *events.Input, q events.Question, answer events.Answer, oracle Oracle) (*events.Result, error) {
	r := &events.Result{
		ID: events.ID{Input: query.ID.Input, Class: events.ResultClass}, Time: query.Time, Parents: []events.ID{query.ID},
		Question: q, Answer: answer,
	}
	r.Answer.Hops = c.names.ResolvePath(answer.Hops)
	e := &evaluation{checker: c, result: r, imported: query.ImportedQuery, oracle: oracle}
	if err := e.loadTruePaths(); err != nil {
		return nil, err
	}
	signature := e.classify()
	r.Verdict = signature.Verdict
	verdictFails := IsFailingVerdict(c.rules, r.Verdict)
	r.Failed = verdictFails
	if query.Expect != "" {
		r.Failed = r.Verdict != query.Expect
	}
	for _, check := range c.checks {
		if !r.Failed && !verdictFails && answer.Fault == "" && !e.hasUnjudgedCause() && check.isViolated(e) {
			r.Failed = true
			signature = events.Signature{Check: check.Name}
		}
	}
	r.Signature = signature.String()
	r.Answer = answer
	return r, nil
}
