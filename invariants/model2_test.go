package invariants_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/invariants"
)

// These continue setup.
const (
	// In mlagPair, inputs 5 to 10, a and b are a pair, h1 is on c behind a shared LAG, and h2 is dual.
	mlagPair = "switch c; mlag a b; link c:1 a:4 lag po1; link c:2 b:4 lag po1; move h1 c:3; move h2 a:po9 dual;"
	// In sharedSegment, inputs 5 to 11, port 1 of a, b and c is on a hub, h1 is on b, and h2 is on c.
	sharedSegment = "switch c; switch hub unmanaged; link a:1 hub; link b:1 hub; link c:1 hub; move h1 b:2; move h2 c:2;"
	// In hypervisor, inputs 5 and 6, vm is on an edge trunk of b that has an LLDP neighbor.
	hypervisor = "host vm b:2 tagged; endpoint esx b:2;"
	pollAll    = "poll a; poll b; poll c"
	viaA       = "3>c>po1 po1>a>po9"
	viaB       = "3>c>po1 po1>b>po9"
)

func TestMLAGRules(t *testing.T) {
	const fromDual = ";query h2 h1"
	checkRules(t, []ruleCase{
		{"the primary is a true path", mlagPair + query, viaA, "success"},
		{"the secondary is a true path", mlagPair + query, viaB, "success"},
		{"a needless peer link", mlagPair + pollAll + query, "3>c>po1 po1>a>1 1>b>po9", "false_path/path/mac/unsupported"},
		{"a dual host is confirmed", mlagPair + pollAll + query, "conflict", "false_negative/conflict"},
		{"a dual source is confirmed", mlagPair + pollAll + fromDual, "conflict", "false_negative/conflict"},
		{"every true path must be confirmed", mlagPair + "poll a; poll c" + query, "flood", "blind_truncation"},
		{"mlag rows must explain a dual host", mlagPair + "poll a; poll c; poll b tables port,lldp,stp,mac,lag" + fromDual, "conflict", "blind_truncation"},
		{"a member is reported to lead off the true path", mlagPair + "poll c; down c b; poll a; poll b" + query, "flood", "blind_truncation"},
		{"a source is reported on a crashed peer", mlagPair + "poll b; crash b; poll a; poll c" + fromDual, "flood", "blind_truncation"},
		{"a sighting on the peer is not a move", mlagPair + pollAll + ";detach h2" + query, viaA, "stale_path"},
		{"a sighting on the peer renews the location", mlagPair + "poll a; move h2 c:5; poll c; move h2 a:po9 dual; poll b; detach h2" + fromDual,
			"po9>a>po1 po1>c>3", "stale_path"},
		{"another port of the peer is a move", mlagPair + pollAll + ";move h2 b:7; poll b" + query, viaA, "false_path/path/dst/elsewhere 15.1"},
	})
}

func TestSharedSegmentRules(t *testing.T) {
	const (
		direct = "2>b>1 1>c>2"
		// c:6 is a blocking port of the destination's switch.
		secondPort = "link c:6 hub;"
	)
	checkRules(t, []ruleCase{
		{"other neighbors do not prevent a confirmation", sharedSegment + pollAll + query, "dead_end", "false_negative/dead_end"},
		{"a blind neighbor does not either", sharedSegment + "poll b; poll c" + query, "dead_end", "false_negative/dead_end"},
		{"a blocking neighbor does not either", sharedSegment + secondPort + pollAll + query, "dead_end", "false_negative/dead_end"},
		{"a neighbor that may forward does", "switch d; link a:5 d;" + sharedSegment + "move h2 d; poll a; move h2 c:2; poll b; poll c" + query,
			"dead_end", "blind_truncation"},
		{"a hairpin", sharedSegment + pollAll + query, "2>b>1 1>a>1 1>c>2", "false_path/path/hairpin/unsupported"},
		{"a stop may end in a hairpin", sharedSegment + pollAll + query, "dead_end:2>b>1 1>a>1", "false_negative/dead_end"},
		{"a dump without the neighbor", sharedSegment + pollAll + ";crash c; poll b tables lldp" + query, direct, "false_path/no_path/lldp/superseded 16.1"},
		{"a delete of another neighbor", sharedSegment + "subscribe b; poll c; down a hub; disconnect b; crash c" + query, direct, "stale_path"},
	})
}

func TestEdgeDeviceRules(t *testing.T) {
	const toVM = ";query h1 vm"
	checkRules(t, []ruleCase{
		{"an edge trunk is a host port", hypervisor + "poll a; poll b" + toVM, "dead_end", "false_negative/dead_end"},
		{"it can be stale", hypervisor + "poll a; poll b; detach vm" + toVM, "2>a>1 1>b>2", "stale_path"},
		{"it shows a move", hypervisor + "move vm a:4; poll a; move vm b:2; poll b" + toVM, "2>a>4", "false_path/path/dst/elsewhere 10.1"},
		{"a hop onto an endpoint", hypervisor + "poll a; poll b" + toVM, "flood:2>a>1 1>b>2 eth0>esx>", "false_path/stop/lldp/unsupported"},
		{"a hop onto an endpoint without ports", hypervisor + "poll a; poll b" + toVM, "flood:>a> >b> >esx>", "false_path/stop/lldp/unsupported"},
	})
}

func TestAllowedVLANTablePollAndMemberRules(t *testing.T) {
	const (
		polled = "move h2 b:2; poll a; poll b;" // inputs 5 to 7
		across = "2>a>1 1>b>2"
	)
	checkRules(t, []ruleCase{
		{"a list without the VLAN", polled + "allow a:1 2-9; poll a tables port" + query, across, "false_path/no_path/port/superseded 9.0"},
		{"a list with the VLAN", polled + "allow a:1 1,9; poll a; down a b" + query, across, "stale_path"},
		{"sources may have different lists", polled + "allow a:1 1,9; subscribe a" + query, "blocked", "false_negative/blocked"},
		{"a table poll leaves other tables confirmed", polled + "poll a tables mac" + query, "dead_end", "false_negative/dead_end"},
		{"it supersedes no other table", polled + "down a b; poll a tables lag" + query, across, "stale_path"},
		{"it is complete for its own", polled + "down a b; poll a tables lldp" + query, across, "false_path/no_path/lldp/superseded 9.0"},
		{"it refreshes no other table", polled + "@400s poll a tables mac; poll b" + query, "dead_end", "blind_truncation"},
		{"a member's stp row", "link a:1 b:1 lag po1; memberstp a;" + polled + query, "blocked", "false_negative/blocked"},
	})
}

func TestLearningRules(t *testing.T) {
	const (
		learned  = "host cam b:2 silent; send cam h1; poll a; poll b;" // inputs 5 to 8
		agedOut  = learned + "@400s age a; age b; poll a; poll b"
		toCamera = ";query h1 cam"
	)
	checkRules(t, []ruleCase{
		{"learned rows confirm a path", learned + toCamera, "flood", "false_negative/flood"},
		{"absent rows do not", agedOut + toCamera, "flood", "blind_truncation"},
		{"the last known ports are true", agedOut + toCamera, "2>a>1 1>b>2", "success"},
		{"a source with no row is where it is attached", agedOut + ";poll a; detach h1; query cam h1", "2>b>1 1>a>2", "stale_path"},
		{"a stale row is no location", "host h3 b:2;" + learned + "move cam b:3; poll b" + toCamera, "2>a>1 1>b>2", "stale_path"},
	})
}

func TestModel2ConsistentStop(t *testing.T) {
	const blindEnd = "switch d; link c:7 d; move h2 d;" // so that the true path is not confirmed
	for _, c := range []struct {
		scenario, answer string
		expectsFailure   bool
	}{
		{mlagPair + "switch d; link c:7 d; move h1 d;" + pollAll + ";query h2 h1", "no_source", true},
		{mlagPair + "switch d; link a:7 d; move h2 d;" + pollAll + query, "blocked:3>c>po1", true},
		{mlagPair + "switch d; link a:7 d; move h2 d; poll a; poll c" + query, "blocked:3>c>po1", false},
		{sharedSegment + blindEnd + pollAll + query, "dead_end:2>b>1", true},
		{sharedSegment + blindEnd + "poll a; poll b" + query, "dead_end:2>b>1", false},
		{sharedSegment + blindEnd + pollAll + query, "dead_end:2>b>1 1>a>1", false},
		{"switch c; link b:4 c; move h1 c;" + hypervisor + "poll b; query vm h1", "no_source", true},
	} {
		_, result := evaluateScenario(t, events.Rules{Checks: []string{"consistent_stop"}}, c.scenario, c.answer)
		if result.Failed != c.expectsFailure || result.Failed && result.Signature != "consistent_stop" {
			t.Errorf("%+v: got %s, failed %v", c, result.Signature, result.Failed)
		}
	}
}

func TestResultListsTruePathsAndTheirEvidence(t *testing.T) {
	_, result := evaluateScenario(t, events.Rules{}, mlagPair+query, viaB)
	if got := fmt.Sprint(result.Truth, result.TruePaths); got != "[c b] [[c a] [c b]]" {
		t.Errorf("the truth and the true paths are %s", got)
	}
	const separatePolls = "poll c; poll a; poll b tables port,lldp,stp,mac,lag; poll b tables mlag" // inputs 11 to 14
	_, result = evaluateScenario(t, events.Rules{}, mlagPair+separatePolls+query, "flood")
	for input := range int32(4) {
		if !slices.ContainsFunc(result.Parents, func(id events.ID) bool { return id.Input == 11+input }) {
			t.Errorf("the parents %v lack the poll of input %d", result.Parents, 11+input)
		}
	}
}

func TestExplainModel2(t *testing.T) {
	for _, c := range []struct{ scenario, answer, expected string }{
		{mlagPair + query, "flood", "[c a] or [c b]"},
		{sharedSegment + pollAll + query, "2>b>1 1>a>1 1>c>2", "enters and leaves by a:1"},
		{"move h2 b:2; poll a; poll b; allow a:1 2-9; poll a tables port" + query, "2>a>1 1>b>2", "with allowed VLANs 2-9"},
		{hypervisor + "poll b; query h1 vm", "flood:2>a>1 1>b>2 eth0>esx>", "two switches in the inventory"},
	} {
		text := strings.Join(invariants.Explain(evaluateScenario(t, events.Rules{}, c.scenario, c.answer)), "\n")
		if !strings.Contains(text, c.expected) {
			t.Errorf("%s: there is no %q in:\n%s", c.scenario, c.expected, text)
		}
	}
}

func TestLatestRowsAfterATablePoll(t *testing.T) {
	inputs := fabrictest.ParseScenario(t, setup+"poll a; host h3 a:2; poll a tables mac")
	index := invariants.NewReportIndex()
	for _, event := range fabrictest.Simulate(t, inputs) {
		if event.Arrival != nil {
			index.Add(event.Arrival)
		}
	}
	got, expected := index.LatestRows("a", 10*events.Second), fabrictest.BuildNetwork(t, inputs).Tables(0)
	if !slices.Equal(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}
