package collector_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
)

// generateHistories returns valid histories, from unconstrained random inputs and from the generator.
func generateHistories(t *testing.T) (all [][]events.Input) {
	config := generate.Config{Inputs: 200, Swarm: true, Limits: fabrictest.AllCapabilities}
	for seed := range uint64(30) {
		all = append(all, fabrictest.FilterApplicable(fabrictest.GenerateRandomInputs(t, seed, 400), config.Limits), fabrictest.ReadInputs(t, generate.Trace(&config, seed)))
	}
	return all
}

// referenceSimulator is a naive implementation of the collectors. It finds changes by comparing whole tables before
// and after each input.
type referenceSimulator struct {
	network    *fabric.Network
	declared   []events.Input
	subscribed map[string]bool
	backdated  map[string]bool
	skew       map[string]events.Time
	changedAt  map[string]events.Time
	loss       map[channelKey]events.Option // has an entry while reports are dropped
	queues     map[channelKey][]sentReport  // has an entry while reports are held
	arrived    []sentReport
}

type channelKey struct {
	sw     string
	source events.Source
}

type sentReport struct {
	Report events.Report
	Made   events.Time
}

func simulateReference(inputs []events.Input) []sentReport {
	n := referenceSimulator{
		network: fabric.New(), subscribed: map[string]bool{}, backdated: map[string]bool{},
		skew: map[string]events.Time{}, changedAt: map[string]events.Time{},
		loss: map[channelKey]events.Option{}, queues: map[channelKey][]sentReport{},
	}
	for _, in := range inputs {
		before := fabrictest.CollectTables(n.network)
		_, _ = n.network.Apply(&in) // the history is valid
		after := fabrictest.CollectTables(n.network)
		n.applyInput(in, after[in.Switch])
		for _, d := range n.declared {
			facts := diffTables(before[d.Switch], after[d.Switch])
			if len(facts) > 0 {
				n.changedAt[d.Switch] = in.Time + n.skew[d.Switch]
			}
			if n.subscribed[d.Switch] {
				n.sendReport(in, channelKey{d.Switch, events.Streamed}, facts, false)
			}
		}
	}
	return n.arrived
}

func (n *referenceSimulator) applyInput(in events.Input, rows []events.Fact) {
	sw, _ := n.network.SwitchIndex(in.Switch)
	isRunning := !n.network.Switch(sw).Crashed
	f := channelKey{in.Switch, in.Source}
	switch in.Kind {
	case events.Switch:
		n.declared = append(n.declared, in)
	case events.Poll:
		rows = slices.DeleteFunc(slices.Clone(rows), func(f events.Fact) bool { return !in.Tables.Contains(f.Table) })
		if in.Option == events.Truncate {
			rows = rows[:min(len(rows), int(in.Operand))]
		}
		n.sendReport(in, channelKey{in.Switch, events.Polled}, rows, isRunning && in.Option == "")
	case events.Subscribe:
		n.subscribed[in.Switch] = isRunning
		n.sendReport(in, channelKey{in.Switch, events.Streamed}, rows, isRunning)
	case events.Heartbeat:
		if n.subscribed[in.Switch] {
			n.sendReport(in, channelKey{in.Switch, events.Streamed}, rows, false)
		}
	case events.Backdate:
		if !n.backdated[in.Switch] {
			n.backdated[in.Switch] = true
			n.changedAt[in.Switch] = in.Time + n.skew[in.Switch]
		}
	case events.Disconnect, events.CrashKind:
		n.subscribed[in.Switch] = false
	case events.Skew:
		n.skew[in.Switch] = events.Time(in.Operand)
	case events.Lose:
		n.loss[f] = in.Option
	case events.Restore:
		delete(n.loss, f)
	case events.Hold:
		n.queues[f] = slices.Clone(n.queues[f])
	case events.Release:
		n.deliverReports(in, applyReleaseOption(n.queues[f], in.Option)...)
		delete(n.queues, f)
	}
}

func containsKey(facts []events.Fact, row events.Fact) bool {
	return slices.ContainsFunc(facts, func(f events.Fact) bool { return f.Key() == row.Key() })
}

func diffTables(before, after []events.Fact) []events.Fact {
	facts := slices.DeleteFunc(slices.Clone(after), func(f events.Fact) bool { return slices.Contains(before, f) })
	for _, f := range before {
		if !containsKey(after, f) {
			facts = append(facts, f.Key().Delete())
		}
	}
	slices.SortFunc(facts, func(a, b events.Fact) int { return a.Key().Compare(b.Key()) })
	return facts
}

func (n *referenceSimulator) sendReport(in events.Input, f channelKey, facts []events.Fact, complete bool) {
	loss, losing := n.loss[f]
	if loss == events.Deletes {
		facts = slices.DeleteFunc(facts, func(f events.Fact) bool { return f.Deleted })
		losing = false
	}
	if losing || len(facts) == 0 && !complete {
		return
	}
	declared := n.declared[slices.IndexFunc(n.declared, func(d events.Input) bool { return d.Switch == f.sw })]
	s := sentReport{Made: in.Time, Report: events.Report{
		ID:     events.ID{Input: in.ID.Input, Switch: declared.ID.Input, Class: events.ArrivalClass},
		Switch: f.sw, Source: f.source, Complete: complete, Tables: in.Tables, Time: in.Time + n.skew[f.sw], Facts: facts,
	}}
	s.Report.Heartbeat = in.Kind == events.Heartbeat
	if n.backdated[f.sw] && (s.Report.Heartbeat || in.Kind == events.Subscribe) {
		s.Report.Backdated = true
		s.Report.Time = n.changedAt[f.sw]
	}
	if queue, held := n.queues[f]; held {
		n.queues[f] = append(queue, s)
	} else {
		n.deliverReports(in, s)
	}
}

func (n *referenceSimulator) deliverReports(in events.Input, reports ...sentReport) {
	for _, s := range reports {
		s.Report.Received = in.Time
		n.arrived = append(n.arrived, s)
	}
}

func applyReleaseOption(queue []sentReport, option events.Option) []sentReport {
	switch option {
	case events.Reversed:
		slices.Reverse(queue)
	case events.Twice:
		return slices.Concat(queue, queue)
	case events.Coalesced:
		return coalesceQueue(queue)
	}
	return queue
}

func coalesceQueue(queue []sentReport) (kept []sentReport) {
	for i, s := range queue {
		later := queue[i+1:]
		s.Report.Facts = slices.DeleteFunc(slices.Clone(s.Report.Facts), func(f events.Fact) bool {
			return !s.Report.Complete && slices.ContainsFunc(later, func(l sentReport) bool { return containsKey(l.Report.Facts, f) })
		})
		isSuperseded := slices.ContainsFunc(later, func(l sentReport) bool { return l.Report.Complete && l.Report.Tables == events.AllTables })
		if !isSuperseded && (s.Report.Complete || len(s.Report.Facts) > 0) {
			kept = append(kept, s)
		}
	}
	return kept
}

func simulateActual(t *testing.T, inputs []events.Input) (arrived []sentReport) {
	for _, e := range fabrictest.Simulate(t, inputs) {
		if a := e.Arrival; a != nil {
			a.Report.Facts = append([]events.Fact{}, a.Report.Facts...)
			arrived = append(arrived, sentReport{a.Report, a.GeneratedAt})
		}
	}
	return arrived
}

func TestSimulatorMatchesReference(t *testing.T) {
	for _, inputs := range generateHistories(t) {
		actual, expected := simulateActual(t, inputs), simulateReference(inputs)
		for i := range min(len(actual), len(expected)) {
			if !reflect.DeepEqual(actual[i], expected[i]) {
				t.Fatalf("arrival %d:\n     got %+v\nexpected %+v\n%s", i, actual[i], expected[i], fabric.FormatScenario(inputs))
			}
		}
		if len(actual) != len(expected) {
			t.Fatalf("%d reports arrive, expected %d:\n%s", len(actual), len(expected), fabric.FormatScenario(inputs))
		}
	}
}

func TestPruneChangesNoArrival(t *testing.T) {
	for _, inputs := range generateHistories(t) {
		if !reflect.DeepEqual(simulateActual(t, collector.Prune(inputs)), simulateActual(t, inputs)) {
			t.Fatalf("Prune removed an input that affects the arrivals:\n%s", fabric.FormatScenario(inputs))
		}
	}
}

func TestAnySubsequencePrunesToAHistoryInCausalOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, inputs := range generateHistories(t) {
		pruned := collector.Prune(slices.DeleteFunc(collector.Prune(inputs), func(events.Input) bool { return r.IntN(6) == 0 }))
		var order dag.OrderValidator
		for _, e := range fabrictest.Simulate(t, pruned) {
			if err := order.Add(e.Meta()); err != nil {
				t.Fatalf("%v\n%s", err, fabric.FormatScenario(pruned))
			}
		}
		if !reflect.DeepEqual(collector.Prune(pruned), pruned) {
			t.Fatalf("Prune is not idempotent:\n%s", fabric.FormatScenario(pruned))
		}
	}
}
