package mcs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

// passCase is a failing scenario, and the scenario that one pass turns it into.
type passCase struct {
	name         string
	trigger      bugTrigger  // nil if memoryTracer fails without an injected bug
	generated    bool        // the value of Header.Generated
	minQueryTime events.Time // no earlier query fails
	scenario     string
	expected     string // "" if the pass must leave the scenario unchanged
}

func triggerAlways(memoryTracer, events.Answer) bool { return true }

func triggerOnMultipleHops(_ memoryTracer, answer events.Answer) bool { return len(answer.Hops) > 1 }

func triggerOnEgressPort(port string) bugTrigger {
	return func(_ memoryTracer, answer events.Answer) bool {
		return slices.ContainsFunc(answer.Hops, func(hop events.Hop) bool { return hop.Out == port })
	}
}

// triggerOnRowCount triggers if exactly count rows, over all switches, satisfy predicate.
func triggerOnRowCount(predicate func(events.Fact) bool, count int) bugTrigger {
	return func(tracer memoryTracer, _ events.Answer) bool {
		rowCount := 0
		for _, rows := range tracer {
			for _, fact := range rows {
				if predicate(fact) {
					rowCount++
				}
			}
		}
		return rowCount == count
	}
}

func isAccessPort(fact events.Fact) bool { return fact.Access }

func isLLDPRow(fact events.Fact) bool { return fact.Table == events.LLDPTable }

// triggerOnBlockingPortOf triggers if switchName has a port that blocks.
func triggerOnBlockingPortOf(switchName string) bugTrigger {
	return func(tracer memoryTracer, _ events.Answer) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(tracer[switchName])), func(fact events.Fact) bool { return fact.Blocking })
	}
}

// triggerOnUniformParallelLinks triggers if ports 1 and 2 of switch a are links that are in the same LAG or in none.
func triggerOnUniformParallelLinks(tracer memoryTracer, _ events.Answer) bool {
	isLink := func(port string) bool { return tracer.getPortRow("a", events.LLDPTable, port).Neighbor != "" }
	getLAG := func(port string) string { return tracer.getPortRow("a", events.LAGTable, port).Bundle }
	return isLink("1") && isLink("2") && getLAG("1") == getLAG("2")
}

func triggerOnEvenAccessPortCount(tracer memoryTracer, answer events.Answer) bool {
	return triggerOnRowCount(isAccessPort, 2)(tracer, answer) || triggerOnRowCount(isAccessPort, 4)(tracer, answer)
}

// triggerUnlessPairLacksDualHost triggers on a path of several hops, if there are three access ports and an MLAG pair, or
// two and none.
func triggerUnlessPairLacksDualHost(tracer memoryTracer, answer events.Answer) bool {
	accessPortCount := 3
	if tracer.getPortRow("a", events.MLAGTable, "1").Neighbor == "" {
		accessPortCount = 2
	}
	return triggerOnMultipleHops(tracer, answer) && triggerOnRowCount(isAccessPort, accessPortCount)(tracer, answer)
}

// passCases maps each pass name to its cases. The first case of a pass is one that no other pass can simplify as far.
var passCases = map[string][]passCase{
	"fold a move": {{
		name: "declares the host at the destination", trigger: triggerOnEgressPort("eth0"),
		scenario: "switch a; host h1 a; host h2 a; move h2 a:eth0; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a:eth0; @4s poll a; query h1 h2",
	}, {
		name: "declares the host at the time of the move", trigger: triggerAlways,
		scenario: "switch a; host h1 a; switch b; link a b; host h2 a; switch c; link a c; move h2 c; poll a; poll c; query h1 h2",
		expected: "switch a; host h1 a; switch b; link a b; @5s switch c; link a:4 c; host h2 c; poll a; poll c; query h1 h2",
	}},
	"fold an outage": {{
		name: "adds the link at the time of its recovery", trigger: triggerOnRowCount(isLLDPRow, 1),
		scenario: "switch a; switch b; host h1 a; host h2 a; link a b; down a b; poll b; up a b; poll a; query h1 h2",
		expected: "switch a; switch b; host h1 a; host h2 a; @6s poll b; link a b; poll a; query h1 h2",
	}},
	"fold a root": {{
		name: "declares the root first", trigger: triggerOnBlockingPortOf("a"),
		scenario: "switch a; switch b; link a b; link a b; root b; host h1 a; host h2 a; poll a; query h1 h2",
		expected: "switch b; switch a; link a b; link a b; @5s host h1 a; host h2 a; poll a; query h1 h2",
	}},
	"contract a link": {{
		name: "shortens a chain", trigger: triggerOnMultipleHops,
		scenario: "switch a; switch b; switch c; link a b; link b c; host h1 a; host h2 c; poll a; poll b; poll c; query h1 h2",
		expected: "switch a; switch b; @3s link a b; @5s host h1 a; host h2 b:4; poll a; poll b; poll b; query h1 h2",
	}, {
		name: "replaces a segment with a link", trigger: triggerOnMultipleHops,
		scenario: "switch hub unmanaged; switch a; switch b; link a hub; link hub b; host h1 a; host h2 b; poll a; poll b; query h1 h2",
		expected: "switch b; switch a; @3s link a b:3; @5s host h1 a; host h2 b:2; poll a; poll b; query h1 h2",
	}},
	"merge unlinked switches": {{
		name: "moves a host", trigger: triggerOnRowCount(isAccessPort, 3),
		scenario: "switch a; switch b; host h1 a; host h2 a; host h3 b; poll a; poll b; query h1 h2",
		expected: "switch a; @2s host h1 a; host h2 a; host h3 a; poll a; @7s query h1 h2",
	}, {
		name: "skips linked switches", trigger: triggerAlways,
		scenario: "switch a; switch b; link a b; host h1 a; host h2 b; poll a; poll b; query h1 h2",
	}},
	"remove an MLAG pair": {{
		name: "keeps a dual host on one peer", trigger: triggerUnlessPairLacksDualHost,
		scenario: "switch a; switch b; mlag a b; link a b; host h1 b:5 dual; host h2 b; poll a; poll b; query h1 h2",
		expected: "switch a; switch b; @3s link a b; host h1 a:5; host h2 b; poll a; poll b; query h1 h2",
	}},
	"delete one input": {{
		name: "deletes a host", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; host h3 a; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; @4s poll a; query h1 h2",
	}, {
		name: "deletes a fault together with its recovery", trigger: triggerAlways,
		scenario: "switch a; crash a; restart a; host h1 a; host h2 a; poll a; query h1 h2",
		expected: "switch a; @3s host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "deletes several inputs", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; host h3 a; poll a; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; @4s poll a; @6s query h1 h2",
	}},
	"remove VLANs": {{
		name: "changes both hosts at once", trigger: triggerAlways,
		scenario: "switch a; host h1 a vlan 10; host h2 a vlan 10; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "keeps whether a trunk allows the query's VLAN", trigger: triggerAlways,
		scenario: "switch a; switch b; link a b; allow a:1 1,20; host h1 a vlan 10; host h2 a vlan 10; poll a; query h1 h2",
		expected: "switch a; switch b; link a b; allow a:1 none; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "keeps a VLAN that the failure needs", trigger: triggerOnRowCount(func(fact events.Fact) bool { return fact.MAC != 0 && fact.VLAN == 10 }, 2),
		scenario: "switch a; host h1 a vlan 10; host h2 a vlan 10; poll a; query h1 h2",
	}},
	"remove LAGs": {{
		name: "changes all members at once", trigger: triggerOnUniformParallelLinks,
		scenario: "switch a; switch b; link a b lag po1; link a b lag po1; host h1 a; host h2 a; poll a; query h1 h2",
		expected: "switch a; switch b; link a b; link a b; host h1 a; host h2 a; poll a; query h1 h2",
	}},
	"simplify a verb": {{
		name: "subscribe to poll", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; subscribe a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "subscribe to a poll before the query", trigger: triggerAlways,
		scenario: "switch a; subscribe a; host h1 a; host h2 a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "lose to disconnect", trigger: triggerOnRowCount(isAccessPort, 2),
		scenario: "switch a; subscribe a; host h1 a; host h2 a; lose a stream; host h3 a; query h1 h2",
		expected: "switch a; subscribe a; host h1 a; host h2 a; disconnect a; host h3 a; query h1 h2",
	}, {
		name: "hold to lose", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; poll a; hold a poll; poll a; release a poll; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; poll a; lose a poll; poll a; @7s query h1 h2",
	}, {
		name: "heartbeat to subscribe", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; subscribe a; heartbeat a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; @4s poll a; query h1 h2",
	}, {
		name: "a link that unplugs another to its failure", trigger: triggerAlways,
		scenario: "switch a; switch b; switch c; link a b; link a:1 c; host h1 a; host h2 a; poll a; query h1 h2",
		expected: "switch a; switch b; switch c; link a b; down a b; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "move to detach", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; host h3 a; move h3 a:eth0; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; host h3 a; detach h3; poll a; query h1 h2",
	}},
	"remove an option": {{
		name: "truncate", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; poll a truncate 99; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "one deviation of a profile", trigger: triggerAlways,
		scenario: "switch a; profile a ifindex,domain; host h1 a; host h2 a; poll a; query h1 h2",
		expected: "switch a; profile a domain; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "tables", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; poll a tables port,mac; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "tagged and silent", trigger: triggerAlways,
		scenario: "switch a; host h1 a tagged; host h2 a silent; send h2 h1; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; @4s poll a; query h1 h2",
	}, {
		name: "lag", trigger: triggerAlways,
		scenario: "switch a; switch b; link a b lag po1; host h1 a; host h2 a; poll a; query h1 h2",
		expected: "switch a; switch b; link a b; host h1 a; host h2 a; poll a; query h1 h2",
	}},
	"normalize times": {{
		name: "resets all delays", trigger: triggerAlways,
		scenario: "switch a; @7s host h1 a; @20s host h2 a; @45s poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "keeps an as-of time between the same inputs", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; @20s poll a; @40s detach h2; query h1 h2 at 30s",
		expected: "switch a; host h1 a; host h2 a; poll a; detach h2; query h1 h2 at 3s",
	}},
	"round times": {{
		name: "rounds all delays at once", trigger: triggerAlways, minQueryTime: 150 * events.Second,
		scenario: "switch a; @50.25s host h1 a; @100s host h2 a; @150s poll a; query h1 h2",
		expected: "switch a; @51s host h1 a; @101s host h2 a; @151s poll a; query h1 h2",
	}},
	"unshare a port": {{
		name: "gives a host the next free port", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a:1; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; poll a; query h1 h2",
	}},
	"delete two inputs": {{
		name: "deletes inputs that are only dispensable together", trigger: triggerOnEvenAccessPortCount,
		scenario: "switch a; host h1 a; host h2 a; host h3 a; host h4 a; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; @5s poll a; query h1 h2",
	}},
	"normalize one time": {{
		name: "rounds a delay that the failure needs", trigger: triggerAlways, minQueryTime: 100 * events.Second,
		scenario: "switch a; host h1 a; @2.5s host h2 a; @100.75s poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; @101s poll a; query h1 h2",
	}, {
		name: "rounds a clock offset", trigger: triggerAlways,
		scenario: "switch a; host h1 a; host h2 a; skew a -10.5s; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; skew a -11s; poll a; query h1 h2",
	}},
	"normalize ports": {{
		name: "renumbers in order of first use", trigger: triggerAlways,
		scenario: "switch a; host h1 a:7; host h2 a:4; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "renumbers generated names, and a dual port on both peers", trigger: triggerAlways, generated: true,
		scenario: "switch a; switch b; mlag a b; link a:Gi1/0/9 b:Gi1/0/9; host h3 b:xe-0; host h1 a:Eth7 dual; host h2 b:Eth7 dual; poll a; poll b; query h1 h2",
		expected: "switch a; switch b; mlag a b; link a b; host h3 b; host h1 a dual; host h2 b:3 dual; poll a; poll b; query h1 h2",
	}, {
		name: "keeps a named port", trigger: triggerAlways,
		scenario: "switch a; host h1 a:eth0; host h2 a:4; poll a; query h1 h2",
		expected: "switch a; host h1 a:eth0; host h2 a; poll a; query h1 h2",
	}},
	"normalize one port": {{
		name: "keeps the name that the failure needs", trigger: triggerOnEgressPort("Gi1/0/2"), generated: true,
		scenario: "switch a; host h1 a:Gi1/0/1; host h2 a:Gi1/0/2; poll a; query h1 h2",
		expected: "switch a; host h1 a; host h2 a:Gi1/0/2; poll a; query h1 h2",
	}},
	"normalize VLANs": {{
		name: "numbers them from 1", trigger: triggerOnRowCount(func(fact events.Fact) bool { return fact.MAC != 0 && fact.VLAN > 1 }, 2), generated: true,
		scenario: "switch a; switch b; link a b; allow a:1 100-200; host h1 a vlan 120; host h2 a vlan 120; poll a; query h1 h2",
		expected: "switch a; switch b; link a b; allow a:1 2; host h1 a vlan 2; host h2 a vlan 2; poll a; query h1 h2",
	}},
	"normalize LAG names": {{
		name: "renames both ends and the allowed list", trigger: triggerOnRowCount(func(fact events.Fact) bool { return fact.Bundle != "" }, 1), generated: true,
		scenario: "switch a; switch b; link a b lag ae70:ae9; allow b:ae9 none; host h1 a; host h2 a; poll a; query h1 h2",
		expected: "switch a; switch b; link a b lag po1; allow b:po1 none; host h1 a; host h2 a; poll a; query h1 h2",
	}},
	"normalize names": {{
		name: "renames switches and hosts", trigger: triggerAlways, generated: true,
		scenario: "switch s17; host h40 s17; host h9 s17; poll s17; query h40 h9",
		expected: "switch a; host h1 a; host h2 a; poll a; query h1 h2",
	}, {
		name: "keeps the user's names", trigger: triggerAlways,
		scenario: "switch leaf1; host web leaf1; host db leaf1; poll leaf1; query web db",
	}},
}

// newProblem replays c.scenario, which must fail, to find its signature.
func (c passCase) newProblem(t *testing.T) Problem {
	t.Helper()
	problem := Problem{
		Header: events.Header{Generated: c.generated},
		Inputs: collector.Prune(fabrictest.ParseScenario(t, c.scenario)),
		Replay: func(ctx context.Context, candidate events.Trace) ([]*events.Result, error) {
			results, err := newMemoryReplay(c.trigger)(ctx, candidate)
			return slices.DeleteFunc(results, func(result *events.Result) bool { return result.Time < c.minQueryTime }), err
		},
	}
	result := mustReplay(t, problem.Replay, collector.Trace(problem.Header, problem.Inputs))[0]
	if !result.Failed {
		t.Fatalf("the scenario gives %s, expected a failure", result.Signature)
	}
	problem.Result = result
	return problem
}

func formatOnOneLine(scenario string) string {
	return strings.ReplaceAll(strings.TrimSpace(scenario), "\n", "; ")
}

var allPasses = slices.Concat(rewritePasses, []*pass{pairDeletionPass}, normalizationPasses)

func TestPassRewritesScenario(t *testing.T) {
	for passName, cases := range passCases {
		index := slices.IndexFunc(allPasses, func(p *pass) bool { return p.name == passName })
		if index < 0 {
			t.Fatalf("no pass is named %q", passName)
		}
		for _, c := range cases {
			t.Run(passName+"/"+c.name, func(t *testing.T) {
				m := newMinimizer(t.Context(), c.newProblem(t))
				if err := m.runPass(allPasses[index]); err != nil {
					t.Fatal(err)
				}
				if actual, expected := formatOnOneLine(m.getScenario()), cmp.Or(c.expected, c.scenario); actual != expected {
					t.Errorf("\nactual:   %s\nexpected: %s", actual, expected)
				}
			})
		}
	}
}

// With each pass, the passes must reach a simpler case than without it, or the same case in fewer replays. So a pass that
// is missing or redundant fails.
func TestEachPassImprovesMinimization(t *testing.T) {
	for index, p := range allPasses {
		t.Run(p.name, func(t *testing.T) {
			if len(passCases[p.name]) == 0 {
				t.Fatal("passCases has no case for this pass")
			}
			runPasses := func(passes []*pass) *minimizer {
				m := newMinimizer(t.Context(), passCases[p.name][0].newProblem(t))
				if err := m.runPassesUntilStable(passes); err != nil {
					t.Fatal(err)
				}
				return m
			}
			with, without := runPasses(allPasses), runPasses(slices.Delete(slices.Clone(allPasses), index, index+1))
			if cmp.Or(with.compare(&without.Case), with.runner.replayedCount-without.runner.replayedCount) >= 0 {
				t.Errorf("with the pass, %d replays give:\n%s\nand without it, %d replays give:\n%s",
					with.runner.replayedCount, with.getScenario(), without.runner.replayedCount, without.getScenario())
			}
		})
	}
}
