package invariants_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
)

// compareCheckers evaluates many answers to each query with both implementations, and adds to counts each signature,
// and each VERDICT FEATURE for the features of the true paths.
func compareCheckers(t *testing.T, random *rand.Rand, inputs []events.Input, counts map[string]int) {
	switches := events.ListSwitches(inputs)
	maxAge := pickElement(random, []events.Time{300, 300, 10}) * events.Second
	forEachQuery(t, events.Rules{MaxAge: int64(maxAge), Checks: []string{"exact_ports"}}, inputs, func(f *checkerFixture) {
		naive := newNaiveChecker(f, switches, maxAge)
		features := naive.listPathFeatures()
		for _, answer := range f.generateAnswers(random, switches) {
			result := f.evaluateAnswer(answer)
			expected := naive.classify(answer)
			hasExpectedWitness := len(expected.witnesses) == 0
			if result.Violation != nil && result.Violation.Witness != nil {
				hasExpectedWitness = slices.Contains(expected.witnesses, result.Violation.Witness.Report)
			}
			if result.Signature != expected.signature || !hasExpectedWitness {
				t.Fatalf("query %v, max age %v, %s %v:\ngot %s, %+v\nexpected %+v\n%s", f.query.ID, maxAge,
					answer.Termination, []events.Hop(answer.Hops), result.Signature, result.Violation, expected, fabric.FormatScenario(inputs))
			}
			counts[result.Signature]++
			for _, feature := range features {
				counts[string(result.Verdict)+" "+feature]++
			}
		}
	})
}

// pathFeatures maps the name of a feature to a predicate for a true row, of a port on a true path, that shows it.
var pathFeatures = map[string]func(events.Fact) bool{
	"lag":           func(f events.Fact) bool { return f.Table == events.LAGTable },
	"one_way":       func(f events.Fact) bool { return f.OneWay },
	"segment":       func(f events.Fact) bool { return f.NeighborIndex != 0 },
	"edge":          func(f events.Fact) bool { return f.Edge },
	"allowed_vlans": func(f events.Fact) bool { return f.AllowedVLANs != events.AllVLANs },
	"peer_link":     func(f events.Fact) bool { return f.PeerLink },
	"shared_port":   func(f events.Fact) bool { return f.Table == events.MLAGTable && !f.PeerLink },
}

// listPathFeatures returns the keys of pathFeatures that the true paths have, and "several_paths" if it applies.
func (n *naiveChecker) listPathFeatures() (features []string) {
	var facts []events.Fact
	for _, hop := range slices.Concat(n.truePaths...) {
		ports := []string{hop.In, hop.Out}
		facts = append(facts, filter(n.tables[hop.Switch], func(f events.Fact) bool {
			return slices.Contains(ports, f.Port) || slices.Contains(ports, f.Bundle)
		})...)
	}
	for name, predicate := range pathFeatures {
		if slices.ContainsFunc(facts, predicate) {
			features = append(features, name)
		}
	}
	if len(n.truePaths) > 1 {
		features = append(features, "several_paths")
	}
	return features
}

// insertPolls returns the applicable inputs, with a poll of most switches before some of the queries. Without these,
// random inputs seldom confirm a path.
func insertPolls(random *rand.Rand, inputs []events.Input) []events.Input {
	var extended []events.Input
	for _, in := range inputs {
		if in.Kind == events.Query && random.IntN(3) == 0 {
			for _, name := range filter(events.ListSwitches(extended), func(string) bool { return random.IntN(10) > 0 }) {
				extended = append(extended, events.Input{Meta: in.Meta, Kind: events.Poll, Switch: name})
			}
		}
		extended = append(extended, in)
	}
	return renumberApplicable(extended)
}

func renumberApplicable(inputs []events.Input) []events.Input {
	for i := range inputs {
		inputs[i].ID.Input = int32(i)
	}
	return fabrictest.FilterApplicable(inputs, fabrictest.AllCapabilities)
}

// insertBursts returns the applicable inputs, with many polls or backdated heartbeats of one switch before and after
// some of them, at the same time.
func insertBursts(random *rand.Rand, inputs []events.Input) []events.Input {
	const burstLength = 10
	var extended []events.Input
	for _, in := range inputs {
		switches := events.ListSwitches(extended)
		if len(switches) == 0 || random.IntN(4) > 0 {
			extended = append(extended, in)
			continue
		}
		report := events.Input{Meta: in.Meta, Kind: pickElement(random, []events.Kind{events.Poll, events.Heartbeat}), Switch: pickElement(random, switches)}
		if report.Kind == events.Heartbeat {
			for _, kind := range []events.Kind{events.Subscribe, events.Backdate} {
				extended = append(extended, events.Input{Meta: in.Meta, Kind: kind, Switch: report.Switch})
			}
		}
		burst := slices.Repeat([]events.Input{report}, burstLength)
		extended = slices.Concat(extended, burst, []events.Input{in}, burst)
	}
	return renumberApplicable(extended)
}

// The checker summarizes long runs of ties, and indexes old support.
func TestCheckerMatchesNaiveImplementationOnBursts(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	oldestArrivesLast := "subscribe a; backdate a; hold a stream; " + strings.Repeat("heartbeat a; ", 20) + "@900s heartbeat a; release a stream reversed"
	compareCheckers(t, random, fabrictest.ParseScenario(t, setup+oldestArrivesLast+query), map[string]int{})
	for seed := range uint64(12) {
		inputs := insertPolls(random, fabrictest.GenerateRandomInputs(t, seed, 120))
		compareCheckers(t, random, insertBursts(random, inputs), map[string]int{})
	}
}

func TestCheckerMatchesNaiveImplementation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	counts := map[string]int{}
	for _, scenario := range rareScenarios {
		compareCheckers(t, random, fabrictest.ParseScenario(t, setup+scenario+query), counts)
	}
	for seed := range uint64(seedCount) {
		config := generate.Config{Inputs: 150, Swarm: true, Limits: fabrictest.AllCapabilities}
		if seed%3 == 0 {
			config.Limits = events.Limits{}
		}
		compareCheckers(t, random, fabrictest.ReadInputs(t, generate.Trace(&config, seed)), counts)
		compareCheckers(t, random, insertPolls(random, fabrictest.GenerateRandomInputs(t, seed, 200)), counts)
		compareCheckers(t, random, insertPolls(random, fabrictest.GenerateRandomInputs(t, 2*(seedCount+seed)+1, 100)), counts)
	}
	for _, key := range listExpectedCountKeys() {
		if counts[key]+counts["false_path/path/"+key]+counts["false_path/no_path/"+key] == 0 {
			t.Errorf("no answer had the result %s, so the implementations were not compared on it", key)
		}
	}
}

const seedCount = 45

// rareScenarios continue setup, and reach results that random histories seldom do.
var rareScenarios = []string{
	"switch c; link b c; link a c; move h1 b; move h2 c; root b; poll b; root a",                         // stp/unsupported
	"switch c; link a c; link c b; move h2 b; root c; poll a; poll b; poll c; root a; poll c tables stp", // stp/superseded
	"move h2 b; mute a b; poll a; poll b",                                                                // false_negative one_way
}

// listExpectedCountKeys returns every signature, KIND/REASON and VERDICT FEATURE that the comparison must reach.
func listExpectedCountKeys() []string {
	keys := []string{
		"success", "stale_path", "blind_truncation", "degenerate", "exact_ports", "src/elsewhere", "dst/elsewhere",
		"false_path/stop/src/unsupported", "false_path/stop/mac/unsupported", "false_path/stop/lldp/unsupported",
	}
	for _, termination := range events.Terminations[1:] {
		keys = append(keys, "false_negative/"+string(termination))
	}
	for _, kind := range claimKinds {
		keys = append(keys, kind+"/unsupported")
		if kind != "hairpin" {
			keys = append(keys, kind+"/superseded")
		}
	}
	for _, verdict := range []string{"success", "false_path", "false_negative", "blind_truncation"} {
		keys = append(keys, verdict+" several_paths")
		for feature := range pathFeatures {
			keys = append(keys, verdict+" "+feature)
		}
	}
	return keys
}

// fullPollTime is later than any generated input.
const fullPollTime = 200 * 3600 * events.Second

// appendFullPoll returns inputs followed, at fullPollTime, by a poll of every switch that is not blind, and by queries.
func appendFullPoll(t *testing.T, inputs []events.Input) []events.Input {
	text := fabric.FormatScenario(inputs) + "@100h"
	for _, name := range events.ListSwitches(inputs) {
		text += fmt.Sprintf(" restart %s; skew %[1]s 0s; restore %[1]s poll; release %[1]s poll;", name)
	}
	text += "@200h"
	for _, name := range events.ListSwitches(inputs) {
		text += fmt.Sprintf(" poll %s;", name)
	}
	network := fabrictest.BuildNetwork(t, inputs)
	_, hostCount := network.Size()
	for i := 1; i < hostCount; i++ {
		text += fmt.Sprintf("query %s %s;", network.Host(i-1).Name, network.Host(i).Name)
	}
	return fabrictest.ParseScenario(t, text)
}

// With complete and current reports, and no learned rows that disagree with the network, no doubt remains.
func TestEveryWrongAnswerFailsAfterAFullPoll(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	oldestArrivesLast := "subscribe a; backdate a; hold a stream; " + strings.Repeat("heartbeat a; ", 20) + "@900s heartbeat a; release a stream reversed"
	compareCheckers(t, random, fabrictest.ParseScenario(t, setup+oldestArrivesLast+query), map[string]int{})
	verdictCounts := map[events.Verdict]int{}
	limits := fabrictest.AllCapabilities.With(events.LearningCapability, false)
	limits.NoStream = true // an old observation of a stream would prevent a confirmation permanently
	for seed := range uint64(120) {
		inputs := fabrictest.ReadInputs(t, generate.Trace(&generate.Config{Inputs: 100, Swarm: true, Limits: limits}, seed))
		if seed%2 == 1 {
			inputs = fabrictest.GenerateRandomInputs(t, seed, 100)
		}
		for i := range inputs {
			if inputs[i].Option == events.Blind {
				inputs[i].Option = ""
			}
			inputs[i].Silent = false
		}
		inputs = appendFullPoll(t, fabrictest.FilterApplicable(inputs, limits))
		forEachQuery(t, events.Rules{}, inputs, func(f *checkerFixture) {
			if f.query.Time < fullPollTime {
				return
			}
			for _, answer := range f.generateAnswers(random, events.ListSwitches(inputs)) {
				result := f.evaluateAnswer(answer)
				verdictCounts[result.Verdict]++
				if result.Verdict == events.FalseNegative && len(answer.Hops) == 0 {
					result = f.evaluateImportedAnswer(pickElement(random, result.ListTruePaths()).Switches(), answer)
				}
				if result.Verdict == events.StalePath || result.Verdict == events.BlindTruncation && isConfirmable(f) {
					t.Fatalf("query %v, %s %v: %s of %v\n%s", f.query.ID, answer.Termination, []events.Hop(answer.Hops), result.Verdict,
						[]events.Hop(result.Truth), fabric.FormatScenario(inputs))
				}
			}
		})
	}
	if verdictCounts[events.FalsePath] == 0 || verdictCounts[events.FalseNegative] == 0 {
		t.Errorf("the verdict counts are %v, expected false_path and false_negative among them", verdictCounts)
	}
}

// isConfirmable reports whether each link of each true path has an lldp row at one of its ends, and every neighbor on
// a shared segment has an stp row. A neighbor that does not allow the VLAN has none, so it is not known to block.
func isConfirmable(f *checkerFixture) bool {
	network := f.history.Current()
	tables := fabrictest.CollectTables(network)
	isPartOf := func(member, at location) bool {
		return member == at ||
			member.switchName == at.switchName && network.HasRow(at.switchName, events.Fact{Table: events.LAGTable, Port: member.port, Bundle: at.port})
	}
	hasLLDPRow := func(near, far location) bool {
		return slices.ContainsFunc(tables[near.switchName], func(fact events.Fact) bool {
			return fact.Table == events.LLDPTable &&
				isPartOf(location{near.switchName, fact.Port}, near) && isPartOf(location{fact.Neighbor, fact.NeighborPort}, far)
		})
	}
	hasSTPRow := func(at location) bool {
		key := events.Key{Table: events.STPTable, VLAN: f.question.VLAN, Port: at.port}
		return slices.ContainsFunc(tables[at.switchName], func(fact events.Fact) bool { return fact.Key() == key })
	}
	hasNeighborWithoutSTP := func(out location) bool {
		return slices.ContainsFunc(tables[out.switchName], func(fact events.Fact) bool {
			return fact.NeighborIndex != 0 && fact.Port == out.port && !hasSTPRow(location{fact.Neighbor, fact.NeighborPort})
		})
	}
	for _, path := range f.listTruePaths(f.question.AsOf) {
		for i, hop := range path[1:] {
			out, in := location{path[i].Switch, path[i].Out}, location{hop.Switch, hop.In}
			if !hasLLDPRow(out, in) && !hasLLDPRow(in, out) || hasNeighborWithoutSTP(out) {
				return false
			}
		}
	}
	return true
}
