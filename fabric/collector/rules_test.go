package collector_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

// setup holds inputs 0 to 4. In a scenario that follows it, input n has the time n seconds.
const setup = "switch a; switch b; link a b; host h1 a; host h2 b;"

// formatArrivals simulates setup and scenario, and joins the result of format for each arrival.
func formatArrivals(t *testing.T, scenario string, format func(*events.Arrival) string) string {
	var texts []string
	for _, e := range fabrictest.Simulate(t, fabrictest.ParseScenario(t, setup+scenario)) {
		if e.Arrival != nil {
			texts = append(texts, format(e.Arrival))
		}
	}
	return strings.Join(texts, "; ")
}

// formatContent returns the ID and the facts of a report, or the fact count for a complete dump.
func formatContent(a *events.Arrival) string {
	if a.Report.Complete {
		return fmt.Sprintf("%v %s of %d", a.Report.ID, a.Report.Source, len(a.Report.Facts))
	}
	return fmt.Sprintf("%v %s", a.Report.ID, fabrictest.FormatFacts(a.Report.Facts))
}

func TestArrivals(t *testing.T) {
	const deletedRow, restoredRow = "mac 02 vlan 1 = gone", "mac 02 vlan 1 = port 1"
	for _, c := range []struct{ rule, scenario, expected string }{
		{"a switch without a poll or subscription sends nothing", "move h1 b", ""},
		{"a poll is a complete dump", "poll b", "5.1 poll of 6"},
		{"an empty dump still arrives", "switch c; poll c", "6.5 poll of 0"},
		{"truncate keeps the first rows", "poll a truncate 3", "5.0 port 1 = trunk up, port 2 = access up, lldp 1 = b:1"},
		{"a truncated poll is never complete", "switch c; host h3 c; poll c truncate 99", "7.5 port 1 = access up, mac 03 vlan 1 = port 1"},
		{"a partial report with no facts is dropped", "poll a truncate 0", ""},
		{"a crashed switch answers no poll", "crash a; poll a; restart a; poll a", "8.0 poll of 6"},
		{"subscribe dumps every time", "subscribe a; subscribe a; detach h2", "5.0 stream of 6; 6.0 stream of 6; 7.0 " + deletedRow},
		{"an input that changes no row makes no report", "subscribe a; move h2 b; up a b; root b; restart a", "5.0 stream of 6"},
		{"deletes sort among the changes", "subscribe a; down a b",
			"5.0 stream of 6; 6.0 port 1 = trunk down, lldp 1 = gone, stp 1 vlan 1 = gone, " + deletedRow},
		{"switches report in order of declaration", "subscribe b; subscribe a; root a vlan 2",
			"5.1 stream of 6; 6.0 stream of 6; 7.0 stp 1 vlan 2 = forwarding; 7.1 stp 1 vlan 2 = forwarding"},
		{"disconnect sends no report", "subscribe a; disconnect a; detach h2", "5.0 stream of 6"},
		{"a crash sends no report, and a restart does not resubscribe", "subscribe a; crash a; restart a; detach h2", "5.0 stream of 6"},
		{"subscribe on a crashed switch does nothing", "crash a; subscribe a; restart a; detach h2", ""},
		{"a heartbeat needs a subscription", "heartbeat a; subscribe a; disconnect a; heartbeat a", "6.0 stream of 6"},
		{"a heartbeat repeats every row, and is not complete", "switch c; host h3 c; subscribe c; heartbeat c",
			"7.5 stream of 2; 8.5 port 1 = access up, mac 03 vlan 1 = port 1"},

		{"lose drops until restore", "lose a poll; poll a; restore a poll; poll a", "8.0 poll of 6"},
		{"lose affects only its own switch and source", "lose a poll; subscribe a; poll b", "6.0 stream of 6; 7.1 poll of 6"},
		{"a lost change is not sent later", "lose a stream; subscribe a; detach h2; restore a stream; move h2 b", "9.0 " + restoredRow},
		{"lose deletes removes only deletes", "lose a stream deletes; subscribe a; detach h2; down a b", "6.0 stream of 6; 8.0 port 1 = trunk down"},
		{"lose deletes does not affect polls", "lose a poll deletes; poll a", "6.0 poll of 6"},
		{"lose deletes replaces lose", "lose a stream; lose a stream deletes; subscribe a", "7.0 stream of 6"},
		{"lose replaces lose deletes", "lose a stream deletes; lose a stream; subscribe a", ""},
		{"lose does not affect queued reports", "hold a poll; poll a; lose a poll; poll a; release a poll", "6.0 poll of 6"},
		{"loss survives a crash and a disconnect", "subscribe a; lose a stream; disconnect a; crash a; restart a; subscribe a", "5.0 stream of 6"},

		{"hold queues", "hold a poll; poll a; release a stream", ""},
		{"release delivers in order", "hold a poll; poll a; hold a poll; poll a; release a poll", "6.0 poll of 6; 8.0 poll of 6"},
		{"release ends the hold", "hold a poll; poll a; release a poll; release a poll twice; poll a", "6.0 poll of 6; 9.0 poll of 6"},
		{"reversed", "hold a poll; poll a; poll a; release a poll reversed", "7.0 poll of 6; 6.0 poll of 6"},
		{"twice", "hold a poll; poll a; poll a; release a poll twice", "6.0 poll of 6; 7.0 poll of 6; 6.0 poll of 6; 7.0 poll of 6"},
		{"a queue survives a crash", "hold a stream; subscribe a; crash a; release a stream", "6.0 stream of 6"},
		{"coalesced begins at the last dump, and keeps that whole",
			"hold a stream; subscribe a; root a vlan 2; subscribe a; detach h2; release a stream coalesced", "8.0 stream of 7; 9.0 " + deletedRow},
		{"coalesced keeps each row's last fact", "subscribe a; hold a stream; detach h1; detach h2; move h2 b; move h1 b; release a stream coalesced",
			"5.0 stream of 6; 7.0 port 2 = access down; 9.0 " + restoredRow + "; 10.0 mac 01 vlan 1 = port 1"},
		{"coalesced applies to truncated polls", "hold a poll; poll a truncate 2; poll a truncate 1; release a poll coalesced",
			"6.0 port 2 = access up; 7.0 port 1 = trunk up"},
	} {
		if actual := formatArrivals(t, c.scenario, formatContent); actual != c.expected {
			t.Errorf("%s:\n     got %s\nexpected %s", c.rule, actual, c.expected)
		}
	}
}

func TestReportTimestamps(t *testing.T) {
	formatTimes := func(a *events.Arrival) string {
		return fmt.Sprintf("made %v dated %v received %v", a.GeneratedAt, a.Report.Time, a.Report.Received)
	}
	for _, c := range []struct{ rule, scenario, expected string }{
		{"skew is an offset, which may be negative", "skew a -1m; poll a", "made 6s dated -54s received 6s"},
		{"a skew replaces the previous one, on its own switch", "skew a 9s; skew a 1.5s; skew b 4s; poll a", "made 8s dated 9.5s received 8s"},
		{"a skew persists across a crash", "skew a 10s; crash a; restart a; subscribe a", "made 8s dated 18s received 8s"},
		{"a backdated dump has the date of the last change", "backdate a; detach h2; skew a 9s; subscribe a", "made 8s dated 6s received 8s"},
		{"polls are not backdated", "backdate a; poll a", "made 6s dated 6s received 6s"},
		{"a release changes no timestamp", "hold a poll; poll a; skew a 9s; release a poll coalesced", "made 6s dated 6s received 8s"},
	} {
		if actual := formatArrivals(t, c.scenario, formatTimes); actual != c.expected {
			t.Errorf("%s:\n     got %s\nexpected %s", c.rule, actual, c.expected)
		}
	}
}

func TestPruneRemovesInapplicableAndIdleInputs(t *testing.T) {
	for _, c := range []struct{ rule, scenario, expected string }{
		{"inputs that name an undeclared switch are removed", "link a z; poll z; host h3 z; query h1 h3; poll a", "poll a"},
		{"a recovery needs its failure", "up a b; restart a; release a poll; restore a poll; disconnect a; skew a 0s; poll a", "poll a"},
		{"a repeated fault is removed", "down a b; down a b; hold a poll; hold a poll", "down a b; hold a poll"},
		{"a poll or subscription of a crashed switch is removed", "crash a; poll a; subscribe a", "crash a"},
	} {
		inputs := fabrictest.ParseScenario(t, setup+c.scenario)
		for i := range inputs {
			inputs[i].Time = 0
		}
		lines := strings.Split(strings.TrimSpace(fabric.FormatScenario(collector.Prune(inputs))), "\n@0s ")
		if actual := strings.Join(lines[5:], "; "); actual != c.expected {
			t.Errorf("%s:\n     got %s\nexpected %s", c.rule, actual, c.expected)
		}
	}
}

func TestArrivalParents(t *testing.T) {
	scenario := "subscribe a; skew a 1s; hold a stream; poll b; detach h2; release a stream"
	history := fabrictest.Simulate(t, fabrictest.ParseScenario(t, setup+scenario))
	expected := []events.ID{{Input: 5}, {Input: 6}, {Input: 7}, {Input: 9}, {Input: 10}}
	if actual := history[len(history)-1].Arrival.Parents; !slices.Equal(actual, expected) {
		t.Errorf("the parents are %v, expected %v", actual, expected)
	}
}

func TestPollsOfSomeTables(t *testing.T) {
	const hold = "hold a poll;"
	for _, c := range []struct{ rule, scenario, expected string }{
		{"the dump has those tables alone", "poll a tables mac,lldp", "poll of lldp,mac with 3"},
		{"an empty table is still dumped", "poll a tables lag", "poll of lag with 0"},
		{"truncate counts the rows of those tables", "poll a tables mac truncate 1", "partial poll with 1"},
		{"it supersedes no complete dump", hold + "poll a; poll a tables mac; release a poll coalesced", "poll with 6; poll of mac with 2"},
		{"it supersedes the rows of a partial one", hold + "poll a truncate 3; poll a tables port; release a poll coalesced",
			"partial poll with 1; poll of port with 2"},
		{"a dump of all tables supersedes it", hold + "poll a tables mac; poll a; release a poll coalesced", "poll with 6"},
	} {
		actual := formatArrivals(t, c.scenario, func(a *events.Arrival) string {
			return fmt.Sprintf("%s with %d", a.Report.DescribeKind(), len(a.Report.Facts))
		})
		if actual != c.expected {
			t.Errorf("%s: got %q, expected %q", c.rule, actual, c.expected)
		}
	}
}

func TestIdleInputsOfModel2(t *testing.T) {
	const learned = "host h3 b silent; @10s send h3 h1;"
	for scenario, expected := range map[string]bool{
		"allow a:1 all": true, "allow a:1 1": false, "memberstp a; memberstp a": true, "memberstp a": false,
		"endpoint phone a:2; endpoint phone a:2": true, "endpoint phone a:2; endpoint esx a:2": false,
		"send h1 h2": true, learned + "@10s send h3 h1": true, learned + "send h3 h1": false, learned + "detach h3; send h3 h1": true,
		learned + "age a": true, learned + "@310s age a": false,
		"mlag a b; move h1 a:2 dual": false, "mlag a b; move h1 a:2 dual; move h1 b:2 dual": true, "host vm a:2 tagged; move h1 a:2": false,
	} {
		inputs := fabrictest.ParseScenario(t, setup+scenario)
		pruned := collector.Prune(inputs)
		if isIdle := pruned[len(pruned)-1].ID != inputs[len(inputs)-1].ID; isIdle != expected {
			t.Errorf("the last input of %q has idle=%v", scenario, isIdle)
		}
	}
}
