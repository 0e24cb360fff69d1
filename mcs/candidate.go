package mcs

import (
	"cmp"
	"context"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/invariants"
)

// Case is a failing history.
type Case struct {
	Header   events.Header
	Inputs   []events.Input
	Result   *events.Result // the result of the last input, which is a query
	scenario string         // the cache of getScenario
}

// getScenario returns c.Inputs as scenario text.
func (c *Case) getScenario() string {
	if c.scenario == "" {
		c.scenario = fabric.FormatScenario(c.Inputs)
	}
	return c.scenario
}

// compare orders cases from the simplest: by input count, then by scenario length, then by scenario text. The order is
// well-founded, so minimization terminates.
func (c *Case) compare(other *Case) int {
	if len(c.Inputs) != len(other.Inputs) {
		return cmp.Compare(len(c.Inputs), len(other.Inputs))
	}
	a, b := c.getScenario(), other.getScenario()
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// candidate is a proposal that has been pruned to a valid history and simulated. Its Result is nil until an oracle has
// found that it fails.
type candidate struct {
	Case
	step    step
	index   int             // the position of the proposal among those of one call of acceptFirstFailing
	history []events.Event  // the inputs, and the arrivals that the tracer receives
	network *fabric.Network // the true network after the inputs
}

// simulateInputs returns the candidate for inputs, without those that collector.Prune omits. It returns nil if that
// omits the last input, which is the query, or if ctx is done.
func simulateInputs(ctx context.Context, header events.Header, limits events.Limits, inputs []events.Input) *candidate {
	simulator := collector.New()
	c := &candidate{Header: header, Inputs: make([]events.Input, 0, len(inputs)), network: simulator.Network()}
	for i := range inputs {
		if ctx.Err() != nil {
			return nil
		}
		c.Inputs = append(c.Inputs, inputs[i]) // never reallocates, so history may point into it
		input := &c.Inputs[len(c.Inputs)-1]
		arrivals, isIdle, err := simulator.Apply(input)
		if err != nil || isIdle {
			if i == len(inputs)-1 {
				return nil
			}
			c.Inputs = c.Inputs[:len(c.Inputs)-1]
			continue
		}
		c.history = append(c.history, events.Event{Input: input})
		for j := range arrivals {
			if limits.SupportsSource(arrivals[j].Report.Source) {
				c.history = append(c.history, events.Event{Arrival: &arrivals[j]})
			}
		}
	}
	return c
}

// queryState is what the checker needs to evaluate any answer to the last query of a history.
type queryState struct {
	query    *events.Input
	question events.Question
	truth    *fabric.Network // as of question.AsOf
	checker  *invariants.Checker
}

// newQueryState returns the state of the last query of c.
func (c *candidate) newQueryState() (*queryState, error) {
	query := &c.Inputs[len(c.Inputs)-1]
	var hosts fabric.HostRegistry
	for i := range c.Inputs {
		hosts.ObserveInput(&c.Inputs[i])
	}
	src, _ := hosts.LookupAddress(query.Host) // simulateInputs has resolved both names
	dst, _ := hosts.LookupAddress(query.Dst)
	state := queryState{
		query: query, truth: c.network,
		question: events.Question{Now: query.Time, AsOf: query.AsOf(), Src: src.MAC, Dst: dst.MAC, VLAN: src.VLAN},
	}
	if query.AsOf() < query.Time {
		state.truth = buildNetwork(c.Inputs, query.AsOf())
	}
	return state.withHistory(c.Header.Rules, c.history)
}

// withHistory returns s with a checker that has observed history.
func (s queryState) withHistory(rules events.Rules, history []events.Event) (*queryState, error) {
	checker, err := invariants.New(rules)
	if err != nil {
		return nil, err
	}
	for _, event := range history {
		checker.ObserveEvent(event)
	}
	s.checker = checker
	return &s, nil
}

// buildNetwork returns the true network after those of inputs whose time is at most asOf.
func buildNetwork(inputs []events.Input, asOf events.Time) *fabric.Network {
	network := fabric.New()
	for i := 0; i < len(inputs) && inputs[i].Time <= asOf; i++ {
		input := inputs[i]
		_, _ = network.Apply(&input) // pruned inputs always apply
	}
	return network
}

// evaluateAnswer returns the result of answer, or nil if its signature is not signature.
func (s *queryState) evaluateAnswer(answer events.Answer, signature string) *events.Result {
	result, err := s.checker.EvaluateAnswer(s.query, s.question, answer, s.truth)
	if err != nil || result.Signature != signature { // a query with too many true paths has no result
		return nil
	}
	return result
}

// admitsSignature returns false only if no tracer can fail the query with signature.
func (s *queryState) admitsSignature(signature string) bool {
	return s.checker.AdmitsSignature(s.query, s.question, events.ParseSignature(signature), s.truth)
}
