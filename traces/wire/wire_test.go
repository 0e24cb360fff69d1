package wire

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	simulator "github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/conformance"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

var (
	queryCount = flag.Int("queries", 100_000, "how many queries BenchmarkCorrectCollector asks over each protocol")
	queryShare = flag.Float64("query-share", 0, "the fraction of its inputs that are queries, instead of the generator's choice")
)

// The replies to hello, without their braces.
const (
	commonCapabilities = `"protocol":1,"lag":true,"shared_segments":true,"edge_devices":true,"learning":true,"member_stp":true,`
	snmpHello          = commonCapabilities + `"snmp":{},"wall_clock":false,"one_way_lldp":true,"table_polls":true`
	gnmiHello          = commonCapabilities + `"gnmi":{},"wall_clock":false,"allowed_vlans":true`
	wallClockHello     = commonCapabilities + `"snmp":{},"gnmi":{},"wall_clock":true`
)

var configurations = []struct{ name, hello string }{{"snmp", snmpHello}, {"gnmi", gnmiHello}, {"both with wall clock", wallClockHello}}

// openCollector starts this executable as a collector with the bug b, and with additional environment variables.
func openCollector(t testing.TB, hello string, b bug, variables ...string) trace.Player {
	t.Helper()
	variables = append(variables, helloVariable+"={"+hello+"}", bugVariable+"="+string(b))
	command := "exec env " + bugreport.FormatCommand(append(variables, os.Args[0]))
	spec := catalog.Spec{Name: "exec:" + command, DSN: pgtest.DSN(t), Timeout: time.Minute}
	player, err := catalog.Open(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = player.Close() })
	return player
}

// trialSummary counts the results of one or more trials.
type trialSummary struct {
	queryCount, successCount int
	firstFailure             *events.Result
}

// runTrial adds the results of a trial of `falsepath fuzz --seed 1 --inputs inputCount`.
func (s *trialSummary) runTrial(t testing.TB, player trace.Player, trialIndex, inputCount int) {
	t.Helper()
	settings := campaign.Settings{Seed: 1, Config: generate.Config{Inputs: inputCount, Swarm: true, Limits: player.Info().Limits}}
	if *queryShare > 0 {
		settings.Config.Probability = map[events.Kind]float64{events.Query: *queryShare}
	}
	results, err := replayer.CollectResults(t.Context(), player, settings.Trace(trialIndex))
	if err != nil {
		t.Fatalf("trial %d: %v", trialIndex, err)
	}
	for _, result := range results {
		s.queryCount++
		if result.Verdict == events.Success {
			s.successCount++
		}
		if result.Failed && s.firstFailure == nil {
			s.firstFailure = result
		}
	}
}

// requireNoFailure runs trials until it has asked minQueryCount queries.
func requireNoFailure(t testing.TB, player trace.Player, minQueryCount, inputCount int) (summary trialSummary) {
	t.Helper()
	for trialIndex := 0; summary.queryCount < minQueryCount; trialIndex++ {
		summary.runTrial(t, player, trialIndex, inputCount)
		if summary.firstFailure != nil {
			t.Fatalf("trial %d: %+v", trialIndex, summary.firstFailure)
		}
	}
	if summary.successCount < summary.queryCount/10 {
		t.Fatalf("only %d of %d queries succeeded", summary.successCount, summary.queryCount)
	}
	return summary
}

const shortInputCount = 100

func TestCorrectCollectorHasNoFailure(t *testing.T) {
	for _, c := range configurations {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			player := openCollector(t, c.hello, "")
			open := func(context.Context) (trace.Player, error) { return openCollector(t, c.hello, ""), nil }
			err := conformance.RunChecks(t.Context(), player, open, func(o conformance.Outcome) {
				if o.Status == conformance.Failed {
					t.Errorf("%s: %+v", o.CheckName, o.Result)
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			requireNoFailure(t, player, 100, shortInputCount)
		})
	}
}

func BenchmarkCorrectCollector(b *testing.B) {
	for _, c := range configurations {
		b.Run(c.name, func(b *testing.B) {
			player := openBatchingCollector(b, c.hello)
			for b.Loop() {
				summary := requireNoFailure(b, player, *queryCount, generate.DefaultConfig().Inputs)
				b.ReportMetric(float64(summary.queryCount), "queries")
				b.ReportMetric(float64(summary.successCount), "successes")
			}
		})
	}
}

// plantedBugs has a scenario for each bug, whose last query the correct collector answers and the bug fails.
var plantedBugs = []struct {
	bug      bug
	hello    string
	scenario string // after network
}{
	{ifIndexAsBridgePort, snmpHello, "profile a ifindex; poll a; poll b"},
	{lldpPortAsIfIndex, snmpHello, "profile a lldpport; poll a; poll b"},
	{fdbIDAsVLAN, snmpHello, "profile a fdbid; poll a; poll b"},
	{shortNameKept, snmpHello, "profile a shortnames; poll a; poll b"},
	{domainKept, snmpHello, "profile a domain; poll a; poll b"},
	{errorEndsWalk, snmpHello, "poll a; poll b; poll a truncate 3"},
	{timeoutEndsWalk, snmpHello, "poll a; poll b; poll a timeout 3"},
	{ifIndexCached, snmpHello, "profile a renumber; poll a; crash a; restart a; poll a; poll b"},
	{deletesDropped, gnmiHello, "subscribe a; subscribe b; detach h2"},
	{deletesAfterUpdates, gnmiHello, "profile b replace; subscribe a; subscribe b; move h2 b:Ethernet3"},
	{noCleanupAtSync, gnmiHello, "subscribe a; subscribe b; disconnect a; disconnect b; detach h2; subscribe a; subscribe b"},
}

const network = "switch a; switch b; link a:Ethernet1 b:Ethernet1; host h1 a:Ethernet2; host h2 b:Ethernet2; host h3 b:Ethernet2"

func replayScenario(t *testing.T, player trace.Player, scenario string) *events.Result {
	t.Helper()
	var inputs []events.Input
	text := strings.ReplaceAll(fmt.Sprintf("%s; %s; query h1 h2", network, scenario), "; ", "\n")
	for input, err := range events.NewScenarioReader(strings.NewReader(text)).Inputs() {
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, *input)
	}
	results, err := replayer.CollectResults(t.Context(), player, simulator.Trace(events.Header{}, inputs))
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

func TestPlantedBugsAreCaught(t *testing.T) {
	t.Parallel()
	correctPlayers := map[string]trace.Player{snmpHello: openCollector(t, snmpHello, ""), gnmiHello: openCollector(t, gnmiHello, "")}
	for _, planted := range plantedBugs {
		t.Run(string(planted.bug), func(t *testing.T) {
			if result := replayScenario(t, correctPlayers[planted.hello], planted.scenario); result.Failed {
				t.Errorf("the correct collector failed: %+v", result)
			}
			result := replayScenario(t, openCollector(t, planted.hello, planted.bug), planted.scenario)
			if !result.Failed || result.Answer.Fault != "" {
				t.Errorf("expected a wrong answer, got %+v", result)
			}
		})
	}
}

// BenchmarkPlantedBug measures how long the fuzzer takes to find each bug, with no scenario.
func BenchmarkPlantedBug(b *testing.B) {
	const maxTrialCount = 300
	for _, planted := range plantedBugs {
		b.Run(string(planted.bug), func(b *testing.B) {
			player := openCollector(b, planted.hello, planted.bug)
			for b.Loop() {
				var summary trialSummary
				trialCount := 0
				for ; summary.firstFailure == nil && trialCount < maxTrialCount; trialCount++ {
					summary.runTrial(b, player, trialCount, 3*shortInputCount)
				}
				if summary.firstFailure == nil || summary.firstFailure.Answer.Fault != "" {
					b.Fatalf("expected a wrong answer within %d trials, got %+v", trialCount, summary.firstFailure)
				}
				b.ReportMetric(float64(trialCount), "trials")
			}
		})
	}
}
