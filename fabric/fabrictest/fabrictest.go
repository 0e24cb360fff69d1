// Package fabrictest provides test helpers that parse, generate and simulate histories.
package fabrictest

import (
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
)

// AllCapabilities is the limits of a tracer that supports every kind of input.
var AllCapabilities = events.NewModelLimits(events.ModelVersion)

// ParseScenario returns the inputs of scenario, in which a semicolon also ends a line.
func ParseScenario(t testing.TB, scenario string) (inputs []events.Input) {
	t.Helper()
	var previous *events.Input
	for line := range strings.Lines(strings.ReplaceAll(scenario, ";", "\n")) {
		in, err := events.ParseLine(line, previous)
		if err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		if in != nil {
			inputs = append(inputs, *in)
			previous = in
		}
	}
	return inputs
}

// BuildNetwork returns the network after inputs. It fails t if one is inapplicable.
func BuildNetwork(t testing.TB, inputs []events.Input) *fabric.Network {
	t.Helper()
	network := fabric.New()
	for _, in := range inputs {
		if _, err := network.Apply(&in); err != nil {
			t.Fatalf("%v: %v", in, err)
		}
	}
	return network
}

// Simulate returns each of inputs, followed by the arrivals that it causes.
func Simulate(t testing.TB, inputs []events.Input) []events.Event {
	t.Helper()
	history, err := collector.Trace(events.Header{}, inputs).ReadEvents()
	if err != nil {
		t.Fatal(err)
	}
	return history
}

// ReadInputs returns the inputs of trace. It fails t if they cannot be read.
func ReadInputs(t testing.TB, trace events.Trace) []events.Input {
	t.Helper()
	inputs, err := trace.ReadInputs()
	if err != nil {
		t.Fatal(err)
	}
	return inputs
}

// CollectTables returns the rows of each switch of network, by switch name.
func CollectTables(network *fabric.Network) map[string][]events.Fact {
	tables := map[string][]events.Fact{}
	switchCount, _ := network.Size()
	for switchIndex := range switchCount {
		tables[network.Switch(switchIndex).Name] = append([]events.Fact{}, network.Tables(switchIndex)...)
	}
	return tables
}

// FormatFacts formats facts on one line, without the five-byte prefix that all host MACs share.
func FormatFacts(facts []events.Fact) string {
	texts := make([]string, len(facts))
	for i, fact := range facts {
		texts[i] = strings.ReplaceAll(fact.String(), "02:00:00:00:00:", "")
	}
	return strings.Join(texts, ", ")
}
