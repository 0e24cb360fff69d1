package replayer

import (
	"errors"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/invariants"
	"github.com/falsepath/falsepath/trace"
)

// run is the replay of one trace. Each segment is processed twice: add builds the tracer's script, and after that
// has been played, grade applies the same events to the true network and the checker.
type run struct {
	index    int
	limits   events.Limits
	rules    events.Rules
	imported bool
	omission error          // describes the first report or reboot that limits excluded, if any
	fault    *events.Result // the crash or timeout that ended the history, if any
	// trailingFault is a fault that fails the run, and that no query has followed yet.
	trailingFault *events.Answer

	hosts         fabric.HostRegistry
	maxReportSize map[string]int // the size of each switch's largest report
	rowCount      int            // the sum of maxReportSize: an estimate of the number of rows that the tracer stores
	script        trace.Script
	segment       []events.Event

	truth   *fabric.History
	checker *invariants.Checker
}

func newRun(index int, header events.Header, limits events.Limits) (*run, error) {
	checker, err := invariants.New(header.Rules)
	if err != nil {
		return nil, events.WrapBadInput(err)
	}
	checker.SetAliases(header.Aliases)
	return &run{
		index: index, limits: limits, imported: header.Imported, rules: header.Rules, maxReportSize: map[string]int{},
		script: trace.Script{Switches: header.Switches}, truth: fabric.NewHistory(), checker: checker,
	}, nil
}

// add appends e to the current segment, unless r.limits exclude it, and returns its weight.
func (r *run) add(e events.Event) (weight int) {
	switch in := e.Input; {
	case e.Arrival != nil:
		report := &e.Arrival.Report
		if !r.limits.SupportsSource(report.Source) {
			return 0
		}
		if r.imported { // a simulated report needs only the capabilities of its inputs, which checkInput has verified
			report = &restrictArrival(*e.Arrival, r.limits).Report
		}
		r.script.Steps = append(r.script.Steps, trace.Step{Report: report})
		weight = len(report.Facts)
		if growth := weight - r.maxReportSize[report.Switch]; growth > 0 {
			r.maxReportSize[report.Switch] = weight
			r.rowCount += growth
		}
	case in == nil:
	case !r.limits.SupportsInput(in):
		return 0
	case in.Kind == events.Host:
		r.hosts.ObserveInput(in)
	case in.Kind == events.Reboot:
		r.script.Steps = append(r.script.Steps, trace.Step{Reboot: true})
	case in.Kind == events.Query:
		r.script.Steps = append(r.script.Steps, trace.Step{Question: new(r.newQuestion(in))})
		weight = queryWeight
	}
	r.segment = append(r.segment, e)
	return weight + 1
}

func (r *run) newQuestion(query *events.Input) events.Question {
	if s := query.ImportedQuery; s != nil {
		return events.Question{Now: query.Time, AsOf: query.AsOf(), Src: s.Src, Dst: s.Dst, VLAN: s.VLAN}
	}
	// An undeclared host is reported when grade applies query to the true network.
	src, _ := r.hosts.LookupAddress(query.Host)
	dst, _ := r.hosts.LookupAddress(query.Dst)
	return events.Question{Now: query.Time, AsOf: query.AsOf(), Src: src.MAC, Dst: dst.MAC, VLAN: src.VLAN}
}

// grade evaluates answers, the replies to the current segment, calls visit for each, and starts the next segment.
func (r *run) grade(answers []events.Answer, visit func(Outcome) error) error {
	for i, e := range r.segment {
		r.observeEvent(e)
		if e.Input == nil {
			continue
		}
		if err := r.truth.Apply(e.Input); err != nil {
			return newInputError(e.Input, err)
		}
		if e.Input.Kind != events.Query {
			continue
		}
		if len(answers) == 0 {
			return errors.New("the tracer returned fewer answers than the script has questions")
		}
		q := r.newQuestion(e.Input)
		result, err := r.checker.EvaluateAnswer(e.Input, q, answers[0], r.truth.At(q.AsOf))
		if err != nil {
			return newInputError(e.Input, err)
		}
		r.checker.AddNotes(e.Input, result)
		o := Outcome{Trace: r.index, Query: e.Input, Result: result}
		if i+1 < len(r.segment) && r.segment[i+1].Meta().ID == o.Result.ID {
			o.Recorded = r.segment[i+1].Result.UpgradeSignature(o.Result)
		}
		answers = answers[1:]
		if err := visit(o); err != nil {
			return err
		}
		if o.Result.Answer.Fault != "" {
			r.fault = o.Result
			r.trailingFault = nil
			return r.checkSkippedEvents(events.NewStream(r.segment[i+1:]))
		}
	}
	if len(answers) > 0 && answers[0].Fault != "" && invariants.IsFailingVerdict(r.rules, answers[0].Fault) {
		r.trailingFault = &answers[0]
	}
	r.script = trace.Script{Continues: true}
	r.segment = nil
	return nil
}

// observeEvent passes e to the checker, which sees an imported report as the tracer received it.
func (r *run) observeEvent(e events.Event) {
	if r.imported && e.Arrival != nil {
		if !r.limits.MLAG {
			r.checker.ObserveWithheldMLAGRows(*e.Arrival)
		}
		e.Arrival = restrictArrival(*e.Arrival, r.limits)
	}
	r.checker.ObserveEvent(e)
}

// checkSkippedEvents applies checkSkippedEvent to the events of history.
func (r *run) checkSkippedEvents(history events.Stream) error {
	for e, err := range history {
		if err != nil {
			return err
		}
		if err := r.checkSkippedEvent(e); err != nil {
			return err
		}
	}
	return nil
}
