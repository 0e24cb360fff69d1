package generate_test

import (
	"math"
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

// generateInputs returns the concatenated inputs of the first seedCount seeds.
func generateInputs(t *testing.T, config generate.Config, seedCount uint64) (inputs []events.Input) {
	for seed := range seedCount {
		inputs = append(inputs, fabrictest.ReadInputs(t, generate.Trace(&config, seed))...)
	}
	return inputs
}

func countKind(inputs []events.Input, kind events.Kind) int {
	return len(slices.DeleteFunc(slices.Clone(inputs), func(in events.Input) bool { return in.Kind != kind }))
}

func TestHistoryIsDeterministicAndValid(t *testing.T) {
	config := generate.Config{Inputs: 200, Swarm: true, Limits: fabrictest.AllCapabilities}
	scenarios := map[string]bool{}
	for seed := range uint64(50) {
		trace := generate.Trace(&config, seed)
		history, err := trace.ReadEvents()
		inputs := fabrictest.ReadInputs(t, generate.Trace(&config, seed))
		if err != nil || !reflect.DeepEqual(history, fabrictest.Simulate(t, inputs)) {
			t.Fatalf("seed %d: its inputs, generated and simulated again, give another history (%v)", seed, err)
		}
		var order dag.OrderValidator
		for _, e := range history {
			if validationErr, orderErr := e.Validate(), order.Add(e.Meta()); validationErr != nil || orderErr != nil {
				t.Fatalf("seed %d: %v, %v", seed, validationErr, orderErr)
			}
		}
		if declared := events.ListSwitches(inputs); !slices.Equal(declared, trace.Switches[:len(declared)]) {
			t.Fatalf("seed %d: the header lists %v, and the inputs declare %v", seed, trace.Switches, declared)
		}
		if last := inputs[len(inputs)-1]; last.Kind != events.Query || len(inputs) <= config.Inputs {
			t.Fatalf("seed %d: %d inputs, ending with %v", seed, len(inputs), last)
		}
		scenarios[fabric.FormatScenario(inputs)] = true
	}
	if len(scenarios) != 50 {
		t.Errorf("50 seeds gave %d different histories", len(scenarios))
	}
}

// collectObservables returns what a tracer or the checker can observe of inputs: the reports and the true paths.
func collectObservables(t *testing.T, inputs []events.Input) (reports []events.Report, paths []events.Path) {
	network := fabric.New()
	for _, e := range fabrictest.Simulate(t, collector.Prune(inputs)) {
		if e.Arrival != nil {
			reports = append(reports, e.Arrival.Report)
		} else if _, err := network.Apply(e.Input); err == nil && e.Input.Kind == events.Query {
			paths = append(paths, network.PathBetween(e.Input.Host, e.Input.Dst))
		}
	}
	return reports, paths
}

func TestEveryKindIsGeneratedAndHasAnEffect(t *testing.T) {
	config := generate.Config{Inputs: 500, Swarm: true, Limits: fabrictest.AllCapabilities}
	config.Limits.WireFaults = true
	for _, verb := range events.Grammar {
		isGenerated, hasEffect := false, false
		for seed := uint64(0); seed < 50 && !hasEffect; seed++ {
			inputs := fabrictest.ReadInputs(t, generate.Trace(&config, seed))
			isGenerated = isGenerated || countKind(inputs, verb.Kind) > 0
			reports, paths := collectObservables(t, inputs)
			otherReports, otherPaths := collectObservables(t, slices.DeleteFunc(slices.Clone(inputs), func(in events.Input) bool { return in.Kind == verb.Kind }))
			hasEffect = !reflect.DeepEqual(reports, otherReports) || !reflect.DeepEqual(paths, otherPaths)
			if verb.Kind == events.Reboot { // it acts on the tracer alone
				hasEffect = countKind(collector.Prune(inputs), verb.Kind) > 0
			}
		}
		if !isGenerated || !hasEffect {
			t.Errorf("%s: generated %v, has an effect %v", verb.Kind, isGenerated, hasEffect)
		}
	}
}

func TestEveryOptionIsGenerated(t *testing.T) {
	seen := map[events.Option]bool{}
	for _, in := range generateInputs(t, generate.Config{Inputs: 500, Swarm: true}, 20) {
		seen[in.Option] = true
	}
	for _, option := range []events.Option{events.Truncate, events.Reversed, events.Twice, events.Coalesced, events.Deletes, events.At} {
		if !seen[option] {
			t.Errorf("%s is never generated", option)
		}
	}
}

func TestSwarmDisablesEachFaultInSomeTrials(t *testing.T) {
	config := generate.Config{Inputs: 1000, Swarm: true}
	trialCounts := map[events.Kind]int{}
	faults := []events.Kind{events.Down, events.CrashKind, events.Detach, events.Disconnect, events.Hold, events.Lose, events.Skew}
	for seed := range uint64(40) {
		inputs := fabrictest.ReadInputs(t, generate.Trace(&config, seed))
		for _, kind := range faults {
			trialCounts[kind] += min(1, countKind(inputs, kind))
		}
	}
	for _, kind := range faults {
		if n := trialCounts[kind]; n < 5 || n > 35 {
			t.Errorf("%s is in %d trials of 40", kind, n)
		}
	}
}

func TestProbabilitiesAreRelativeFrequencies(t *testing.T) {
	config := generate.Config{Inputs: 4000, Swarm: true, Probability: map[events.Kind]float64{}}
	for _, kind := range events.Kinds() {
		config.Probability[kind] = 0
	}
	config.Probability[events.Query], config.Probability[events.Move], config.Probability[events.Skew] = 0.3, 0.15, 0.05
	inputs := generateInputs(t, config, 1)
	inputs = inputs[len(inputs)-config.Inputs:]
	for kind, p := range config.Probability {
		if fraction := float64(countKind(inputs, kind)) / float64(len(inputs)); math.Abs(fraction-2*p) > 0.3*p {
			t.Errorf("%s is %.3f of the inputs, expected %.3f", kind, fraction, 2*p)
		}
	}
}

func TestKindWithProbabilityZeroIsNeverGenerated(t *testing.T) {
	for _, kind := range events.Kinds() {
		config := generate.Config{Inputs: 300, Swarm: true, Limits: fabrictest.AllCapabilities, Probability: map[events.Kind]float64{kind: 0}}
		for seed := range uint64(5) {
			for _, in := range fabrictest.ReadInputs(t, generate.Trace(&config, seed)) {
				if in.Kind == kind && in.Time > events.Second { // the fabric and its first reports come before that
					t.Fatalf("seed %d has %v", seed, in)
				}
			}
		}
	}
}

func TestProfileProbabilityAppliesToEachSwitch(t *testing.T) {
	for probability, expectedCount := range map[float64]int{0: 0, 1: 40} {
		config := generate.Config{Limits: events.Limits{WireFaults: true}, Probability: map[events.Kind]float64{events.Profile: probability}}
		config.Fabric.Switches = new(40)
		if count := countKind(generateInputs(t, config, 1), events.Profile); count != expectedCount {
			t.Errorf("a probability of %v gives %d profiles, expected %d", probability, count, expectedCount)
		}
	}
}

func TestLimitsExcludeUnsupportedInputs(t *testing.T) {
	unrestricted := generateInputs(t, generate.Config{Inputs: 300, Swarm: true, Limits: fabrictest.AllCapabilities}, 20)
	for _, c := range []struct {
		limits     events.Limits
		isExcluded func(events.Input) bool
	}{
		{events.Limits{NoStream: true}, func(in events.Input) bool { return in.Kind == events.Subscribe || in.Source == events.Streamed }},
		{events.Limits{NoPoll: true}, func(in events.Input) bool { return in.Kind == events.Poll || in.Source == events.Polled }},
		{events.Limits{WallClock: true, Heartbeats: true}, func(in events.Input) bool { return in.NeedsVirtualTime() }},
		{events.Limits{NoPast: true}, func(in events.Input) bool { return in.Option == events.At }},
		{events.Limits{}, func(in events.Input) bool { return in.Kind == events.Reboot }},
		{events.Limits{OneWay: true}, func(in events.Input) bool { return in.LAG != "" }},
		{events.Limits{Heartbeats: true}, func(in events.Input) bool { return in.Kind == events.Mute || in.Kind == events.Unmute }},
		{events.Limits{LAG: true}, func(in events.Input) bool { return in.Kind == events.Heartbeat || in.Kind == events.Backdate }},
	} {
		limited := generateInputs(t, generate.Config{Inputs: 300, Swarm: true, Limits: c.limits}, 20)
		if !slices.ContainsFunc(unrestricted, c.isExcluded) || slices.ContainsFunc(limited, c.isExcluded) {
			t.Errorf("%+v: the excluded input must occur without these limits, and never with them", c.limits)
		}
		if reports := countKind(limited, events.Poll) + countKind(limited, events.Subscribe); reports < 20*20 {
			t.Errorf("%+v: only %d polls and subscriptions in 20 histories", c.limits, reports)
		}
	}
}

func TestIterationCanStopAtAnyEvent(t *testing.T) {
	for _, topology := range [][]events.Input{nil, readCampus(t)} {
		config := generate.Config{Inputs: 200, Swarm: true, Limits: fabrictest.AllCapabilities, Topology: topology}
		for limit := 1; limit < 150; limit++ {
			eventCount := 0
			generate.Trace(&config, uint64(limit)).Events(func(events.Event, error) bool {
				eventCount++
				return eventCount < limit
			})
			if eventCount != limit {
				t.Fatalf("%d events were yielded, expected %d", eventCount, limit)
			}
		}
	}
}
