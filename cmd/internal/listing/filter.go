package listing

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
)

// Filter selects events. An event must match every field that is set, and any one value of each.
type Filter struct {
	Switches []string
	Hosts    []string // names, or MAC addresses
	Kinds    []string // from [ListKinds]
	From, To *events.Time
	Causes   *events.ID // only this event and its ancestors
}

// The kinds that are neither a verb nor a verdict.
const (
	anyInput     = "input"
	anyArrival   = "arrival"
	anyResult    = "result"
	failedResult = "failed"
)

// ListKinds returns the valid values of Filter.Kinds: a class of event, "failed", a verb or a verdict.
func ListKinds() []string {
	kinds := []string{anyInput, anyArrival, anyResult, failedResult}
	for name := range strings.FieldsSeq(events.Join(events.Kinds(), " ") + " " + events.Join(events.Verdicts, " ")) {
		if !slices.Contains(kinds, name) {
			kinds = append(kinds, name)
		}
	}
	return kinds
}

// Selection is the events of one trace that match a filter.
type Selection struct {
	Filter
	history events.Stream
	causes  []bool // by position in history; nil unless Filter.Causes is set

	hosts      HostLabeler // this and the following fields are filled in while Events iterates
	undeclared []string
	names      map[string]bool
	macs       map[events.MAC]bool
}

// Select validates f against t, and returns the events of t that match it.
func (f Filter) Select(t events.Trace) (s *Selection, err error) {
	for _, name := range f.Switches {
		if !slices.Contains(t.Switches, name) && !declaresSwitch(t.Events, name) {
			return nil, events.WrapBadInput(fmt.Errorf("there is no switch %s: --kind switch lists them", events.Quote(name)))
		}
	}
	for _, kind := range f.Kinds {
		if !slices.Contains(ListKinds(), kind) {
			return nil, events.WrapBadInput(fmt.Errorf("unknown kind %q: use one of %s", kind, strings.Join(ListKinds(), ", ")))
		}
	}
	s = &Selection{Filter: f, history: t.Events}
	if f.Causes != nil {
		s.history = dag.Prefix(s.history, dag.NewEventPoint(*f.Causes))
		s.causes, err = markCauses(s.history, *f.Causes)
	}
	return s, err
}

// Events iterates over the selection. A host may be declared at any point, so the error for an unknown host comes last.
func (s *Selection) Events(yield func(events.Event, error) bool) {
	s.reset()
	position := 0
	for e, err := range s.history {
		if err != nil {
			yield(e, err)
			return
		}
		s.observeEvent(e)
		if (s.Causes == nil || position < len(s.causes) && s.causes[position]) && s.matches(e) && !yield(e, nil) {
			return
		}
		position++
	}
	if len(s.undeclared) > 0 {
		yield(events.Event{}, events.WrapBadInput(fmt.Errorf("there is no host %s: --kind host lists them", events.Quote(s.undeclared[0]))))
	}
}

// WriteFacts writes the facts of report, which Events has just yielded: all of them, or the rows of Filter.Hosts.
func (s *Selection) WriteFacts(w io.Writer, report *events.Report) {
	facts := report.Facts
	if s.Hosts != nil {
		facts = slices.DeleteFunc(slices.Clone(facts), func(f events.Fact) bool { return !s.isHostRow(f) })
	}
	s.hosts.WriteFacts(w, facts)
}

func (s *Selection) reset() {
	s.hosts = HostLabeler{}
	s.undeclared = nil
	s.names = map[string]bool{}
	s.macs = map[events.MAC]bool{}
	for _, host := range s.Hosts {
		if mac := new(events.MAC); mac.UnmarshalText([]byte(host)) == nil {
			s.macs[*mac] = true
		} else {
			s.undeclared = append(s.undeclared, host)
		}
	}
}

func (s *Selection) observeEvent(e events.Event) {
	if mac, declared := s.hosts.ObserveEvent(e); declared && (s.macs[mac] || slices.Contains(s.Hosts, e.Input.Host)) {
		s.macs[mac] = true
		s.names[e.Input.Host] = true
		s.undeclared = slices.DeleteFunc(s.undeclared, func(name string) bool { return name == e.Input.Host })
	}
}

func (s *Selection) matches(e events.Event) bool {
	at := e.Meta().Time
	return (s.From == nil || at >= *s.From) && (s.To == nil || at <= *s.To) &&
		(s.Kinds == nil || slices.ContainsFunc(s.Kinds, func(kind string) bool { return isKind(e, kind) })) &&
		(s.Switches == nil || slices.ContainsFunc(s.Switches, func(switchName string) bool { return involvesSwitch(e, switchName) })) &&
		(s.Hosts == nil || s.namesHost(e))
}

func (s *Selection) namesHost(e events.Event) bool {
	switch {
	case e.Input != nil && e.Input.ImportedQuery != nil:
		return s.macs[e.Input.ImportedQuery.Src] || s.macs[e.Input.ImportedQuery.Dst]
	case e.Input != nil:
		return s.names[e.Input.Host] || s.names[e.Input.Dst]
	case e.Arrival != nil:
		return slices.ContainsFunc(e.Arrival.Report.Facts, s.isHostRow)
	}
	return s.macs[e.Result.Question.Src] || s.macs[e.Result.Question.Dst]
}

func (s *Selection) isHostRow(f events.Fact) bool { return f.Table == events.MACTable && s.macs[f.MAC] }

func isKind(e events.Event, kind string) bool {
	switch {
	case e.Input != nil:
		return kind == anyInput || kind == string(e.Input.Kind)
	case e.Arrival != nil:
		return kind == anyArrival
	}
	return kind == anyResult || kind == string(e.Result.Verdict) || kind == failedResult && e.Result.Failed
}

// declaresSwitch reports whether an input of history declares switchName. The inventory lacks unmanaged switches.
// If history cannot be read it returns true, so that the caller gets that error from Selection.Events.
func declaresSwitch(history events.Stream, switchName string) bool {
	for e, err := range history {
		if err != nil || e.Input != nil && e.Input.Kind == events.Switch && e.Input.Switch == switchName {
			return true
		}
	}
	return false
}

// involvesSwitch reports whether e names switchName. A result does if the tracer's path or any true path crosses it.
func involvesSwitch(e events.Event, switchName string) bool {
	switch {
	case e.Input != nil:
		return e.Input.Switch == switchName || e.Input.Peer == switchName
	case e.Arrival != nil:
		return e.Arrival.Report.Switch == switchName
	}
	crossesSwitch := func(path events.Path) bool { return slices.Contains(path.Switches(), switchName) }
	return crossesSwitch(e.Result.Answer.Hops) || slices.ContainsFunc(e.Result.ListTruePaths(), crossesSwitch)
}
