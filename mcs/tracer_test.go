package mcs

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/invariants"
)

// memoryTracer is a naive in-memory tracer: the rows of each switch, by switch name. The last report to arrive wins, and
// the walk checks neither port state nor the far end of a link, so generated histories make it fail in many ways.
type memoryTracer map[string]map[events.Key]events.Fact

func (tracer memoryTracer) ingestReport(report *events.Report) {
	if tracer[report.Switch] == nil {
		tracer[report.Switch] = map[events.Key]events.Fact{}
	}
	rows := tracer[report.Switch]
	maps.DeleteFunc(rows, func(key events.Key, _ events.Fact) bool { return report.IsCompleteFor(key.Table) })
	for _, fact := range report.Facts {
		if fact.Deleted {
			delete(rows, fact.Key())
		} else {
			rows[fact.Key()] = fact
		}
	}
}

// getPortRow returns the row of port in a table that is keyed by port, or the zero value.
func (tracer memoryTracer) getPortRow(switchName string, table events.Table, port string) events.Fact {
	return tracer[switchName][events.Key{Table: table, Port: port}]
}

// lookUpMAC returns the port on which switchName has learned mac, or "", and whether it is an access port.
func (tracer memoryTracer) lookUpMAC(switchName string, vlan events.VLAN, mac events.MAC) (port string, isAccess bool) {
	port = tracer[switchName][events.Key{Table: events.MACTable, VLAN: vlan, MAC: mac}].Port
	return port, tracer.getPortRow(switchName, events.PortTable, port).Access
}

// findNeighbor returns the first lldp row of port, or the zero value.
func (tracer memoryTracer) findNeighbor(switchName, port string) events.Fact {
	for _, key := range slices.SortedFunc(maps.Keys(tracer[switchName]), events.Key.Compare) {
		if key.Table == events.LLDPTable && key.Port == port {
			return tracer[switchName][key]
		}
	}
	return events.Fact{}
}

// answerQuestion follows the destination's MAC rows from the first switch that has the source on an access port.
func (tracer memoryTracer) answerQuestion(question events.Question) events.Answer {
	for _, switchName := range slices.Sorted(maps.Keys(tracer)) {
		if port, isAccess := tracer.lookUpMAC(switchName, question.VLAN, question.Src); isAccess {
			return tracer.walkFrom(events.Hop{Switch: switchName, In: port}, question)
		}
	}
	return events.Answer{Termination: events.NoSource}
}

func (tracer memoryTracer) walkFrom(hop events.Hop, question events.Question) events.Answer {
	var hops events.Path
	for !slices.Contains(hops.Switches(), hop.Switch) {
		port, isAccess := tracer.lookUpMAC(hop.Switch, question.VLAN, question.Dst)
		hop.Out = port
		hops = append(hops, hop)
		lldp := tracer.findNeighbor(hop.Switch, port)
		switch {
		case port == "":
			return events.Answer{Termination: events.Flood, Hops: hops}
		case isAccess:
			return events.Answer{Termination: events.Reached, Hops: hops}
		case lldp.Neighbor == "":
			return events.Answer{Termination: events.DeadEnd, Hops: hops}
		}
		hop = events.Hop{Switch: lldp.Neighbor, In: lldp.NeighborPort}
	}
	return events.Answer{Termination: events.Loop, Hops: hops}
}

// bugTrigger reports whether an injected bug replaces answer, which tracer computed, with max_hops.
type bugTrigger func(tracer memoryTracer, answer events.Answer) bool

// newMemoryReplay returns a Replay that runs a new memoryTracer against the real checker. trigger may be nil.
func newMemoryReplay(trigger bugTrigger) ReplayFunc {
	return func(_ context.Context, t events.Trace) ([]*events.Result, error) {
		history, err := t.ReadEvents()
		if err != nil {
			return nil, err
		}
		checker, err := invariants.New(t.Rules)
		if err != nil {
			return nil, err
		}
		tracer := memoryTracer{}
		oracle := fabric.NewHistory()
		var hosts []*events.Input
		var results []*events.Result
		for _, event := range history {
			checker.ObserveEvent(event)
			if event.Arrival != nil {
				tracer.ingestReport(&event.Arrival.Report)
				continue
			}
			if err := oracle.Apply(event.Input); err != nil {
				return nil, err
			}
			switch event.Input.Kind {
			case events.Host:
				hosts = append(hosts, event.Input)
			case events.Query:
				question := newQuestion(event.Input, hosts)
				answer := tracer.answerQuestion(question)
				if trigger != nil && trigger(tracer, answer) {
					answer = events.Answer{Termination: events.MaxHops}
				}
				result, err := checker.EvaluateAnswer(event.Input, question, answer, oracle.At(question.AsOf))
				if err != nil {
					return nil, err
				}
				results = append(results, result)
			}
		}
		return results, nil
	}
}

// newQuestion resolves the host names of query. hosts is the host declarations, in order.
func newQuestion(query *events.Input, hosts []*events.Input) events.Question {
	source := slices.IndexFunc(hosts, func(host *events.Input) bool { return host.Host == query.Host })
	destination := slices.IndexFunc(hosts, func(host *events.Input) bool { return host.Host == query.Dst })
	return events.Question{
		Now: query.Time, AsOf: query.AsOf(), VLAN: cmp.Or(hosts[source].VLAN, 1),
		Src: events.HostMAC(source + 1), Dst: events.HostMAC(destination + 1),
	}
}
