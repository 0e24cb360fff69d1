package invariants_test

import (
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/invariants"
)

// checkerFixture is the state of a checker at one query of a history.
type checkerFixture struct {
	t        testing.TB
	checker  *invariants.Checker
	history  *fabric.History
	arrivals []*events.Arrival
	query    *events.Input
	question events.Question
}

// forEachQuery simulates inputs, passes each event to a checker, and calls visit at each query.
func forEachQuery(t testing.TB, rules events.Rules, inputs []events.Input, visit func(*checkerFixture)) {
	t.Helper()
	checker, err := invariants.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	f := &checkerFixture{t: t, checker: checker, history: fabric.NewHistory()}
	for _, event := range fabrictest.Simulate(t, inputs) {
		checker.ObserveEvent(event)
		if event.Arrival != nil {
			f.arrivals = append(f.arrivals, event.Arrival)
			continue
		}
		if err := f.history.Apply(event.Input); err != nil {
			t.Fatal(err)
		}
		if event.Input.Kind == events.Query {
			f.query = event.Input
			f.question = newQuestion(f.history.Current(), event.Input)
			visit(f)
		}
	}
}

func newQuestion(network *fabric.Network, query *events.Input) events.Question {
	src, dst := getHost(network, query.Host), getHost(network, query.Dst)
	return events.Question{Now: query.Time, AsOf: query.AsOf(), Src: src.MAC, Dst: dst.MAC, VLAN: src.VLAN}
}

func getHost(network *fabric.Network, name string) fabric.Host {
	hostIndex, _ := network.HostIndex(name)
	return network.Host(hostIndex)
}

// evaluateAnswer evaluates answer to the current query against the true network.
func (f *checkerFixture) evaluateAnswer(answer events.Answer) *events.Result {
	result, err := f.checker.EvaluateAnswer(f.query, f.question, answer, f.history.At(f.question.AsOf))
	if err != nil {
		f.t.Fatal(err)
	}
	f.checker.AddNotes(f.query, result)
	return result
}

// evaluateImportedAnswer evaluates answer as if the current query were imported, and stated chain as its truth.
func (f *checkerFixture) evaluateImportedAnswer(chain []string, answer events.Answer) *events.Result {
	query := &events.Input{Meta: f.query.Meta, Kind: events.Query, ImportedQuery: &events.ImportedQuery{HasTruth: true, Chain: chain}}
	result, err := f.checker.EvaluateAnswer(query, f.question, answer, nil)
	if err != nil {
		f.t.Fatal(err)
	}
	f.checker.AddNotes(query, result)
	return result
}

// listTruePaths returns the true paths of the current question's hosts at asOf.
func (f *checkerFixture) listTruePaths(asOf events.Time) []events.Path {
	paths, err := f.history.At(asOf).TruePaths(f.question.VLAN, f.question.Src, f.question.Dst)
	if err != nil {
		f.t.Fatal(err)
	}
	return paths
}

// parseAnswer reads a fault, a termination, or hops such as "2>a>1 1>b>2" with an optional prefix such as "flood:".
func parseAnswer(text string) events.Answer {
	if fault, err := events.ParseVerdict(text); err == nil {
		return events.Answer{Fault: fault, Error: "it\nfailed"}
	}
	if termination, err := events.ParseTermination(text); err == nil {
		return events.Answer{Termination: termination}
	}
	answer := events.Answer{Termination: events.Reached}
	if termination, hops, found := strings.Cut(text, ":"); found {
		answer.Termination = events.Termination(termination)
		text = hops
	}
	for hop := range strings.FieldsSeq(text) {
		parts := strings.Split(hop, ">")
		answer.Hops = append(answer.Hops, events.Hop{In: parts[0], Switch: parts[1], Out: parts[2]})
	}
	return answer
}
