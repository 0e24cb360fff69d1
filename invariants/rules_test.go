package invariants_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/invariants"
)

// setup is inputs 0 to 4, one second apart, with both hosts on a. moved moves h2 to b after a poll of a.
const (
	setup = "switch a; switch b; link a b; host h1 a; host h2 a;"
	moved = "poll a; move h2 b;"
	query = ";query h1 h2"
	onA   = "2>a>3"
)

// evaluateScenario evaluates answer, in the syntax of parseAnswer, as the reply to the last query of setup+scenario.
func evaluateScenario(t *testing.T, rules events.Rules, scenario, answer string) (lastQuery *events.Input, result *events.Result) {
	t.Helper()
	forEachQuery(t, rules, fabrictest.ParseScenario(t, setup+scenario), func(f *checkerFixture) {
		lastQuery = f.query
		result = f.evaluateAnswer(parseAnswer(answer))
	})
	return lastQuery, result
}

// ruleCase expects a signature and, if there is one, the id of the witness.
type ruleCase struct{ rule, scenario, answer, expected string }

func checkRules(t *testing.T, cases []ruleCase) {
	t.Helper()
	for _, c := range cases {
		_, result := evaluateScenario(t, events.Rules{}, c.scenario, c.answer)
		got := result.Signature
		if violation := result.Violation; violation != nil && violation.Witness != nil {
			got += " " + violation.Witness.Report.String()
			if !slices.Contains(result.Parents, violation.Witness.Report) {
				t.Errorf("%s: the witness is not among the parents %v", c.rule, result.Parents)
			}
		}
		if got != c.expected {
			t.Errorf("%s: got %s, expected %s", c.rule, got, c.expected)
		}
	}
}

func TestViolations(t *testing.T) {
	const viaC = "switch c; link a:4 c:1; link c:2 b:2; move h2 b:3; root c; poll a; poll b; poll c;" // inputs 5 to 12
	checkRules(t, []ruleCase{
		{"the right chain is a success, whatever the ports and reports", query, "7>a>8", "success"},
		{"no report has the move", moved + query, onA, "stale_path"},
		{"no hops", query, "reached", "false_path/path/src/unsupported"},
		{"no hops and no path", "detach h1" + query, "reached", "false_path/no_path/src/unsupported"},
		{"a true claim needs no support", query, "2>a>1 1>b>2", "false_path/path/dst/unsupported"},
		{"a true row on a trunk is not a host location", "poll a" + query, "1>b>1", "false_path/path/src/unsupported"},
		{"a newer value", moved + "poll a" + query, onA, "false_path/path/dst/superseded 7.0"},
		{"a newer value from another source", moved + "subscribe a" + query, onA, "false_path/path/dst/superseded 7.0"},
		{"a dump that omits the row", "poll a; detach h2; poll a" + query, onA, "false_path/no_path/dst/superseded 7.0"},
		{"a partial poll does not observe an omitted row", "poll a; detach h2; poll a truncate 99" + query, onA, "false_path/no_path/port/superseded 7.0"},
		{"a report still held does not count", moved + "hold a poll; poll a" + query, onA, "stale_path"},
		{"order of arrival does not matter", "hold a poll;" + moved + "poll a; release a poll reversed" + query, onA, "false_path/path/dst/superseded 8.0"},
		{"a newer location on another switch", moved + "poll b" + query, onA, "false_path/path/dst/elsewhere 7.1"},
		{"a newer location of the source", "poll a; move h1 b; poll b" + query, onA, "false_path/path/src/elsewhere 7.1"},
		{"superseded comes before elsewhere", moved + "poll a; poll b" + query, onA, "false_path/path/dst/superseded 7.0"},
		{"a port with no known role is not a location", "lose b stream; subscribe b; host h3 b:2; poll a; restore b stream; move h2 b:2" + query, onA, "stale_path"},
		{"a mac row of an intermediate hop", viaC + "root a; poll a" + query, "2>a>4 1>c>2 2>b>3", "false_path/path/mac/superseded 14.0"},
		{"a port that is down", viaC + "down a c; poll a truncate 4" + query, "2>a>4 1>c>2 2>b>3", "false_path/path/port/superseded 14.0"},
		{"a blocked port", viaC + "root a; poll c truncate 6" + query, "2>a>4 1>c>2 2>b>3", "false_path/path/stp/superseded 14.5"},
		{"the far end's lldp row", "move h2 b; poll a; down a b; poll b" + query, "2>a>1 1>b>2", "false_path/no_path/lldp/superseded 8.1"},
	})
}

func TestTiesAndClocks(t *testing.T) {
	checkRules(t, []ruleCase{
		{"a tie is no violation", "@9s poll a; @9s move h2 b; @9s poll a; @9s poll b" + query, onA, "stale_path"},
		{"a tie on a port's role is no violation", "link a:7 b:7; poll a; @9s poll b truncate 2; @9s move h2 b:7; @9s poll b" + query, onA, "stale_path"},
		{"of tied witnesses, the last to arrive", moved + "@9s subscribe a; @9s poll a" + query, onA, "false_path/path/dst/superseded 8.0"},
		{"one tied observation prevents a confirmation", "@9s detach h2; @9s poll a; @9s move h2 a:3; @9s poll a" + query, "flood", "blind_truncation"},
		{"older by the device's clock", moved + "skew b -1m; poll b" + query, onA, "stale_path"},
		{"older by the true clock", "move h2 b; skew b 5s; poll b; move h2 a:3;" + moved + "@1m query h1 h2", onA, "stale_path"},
		{"dated after the question", moved + "skew b 1m; poll b" + query, onA, "stale_path"},
		{"the device's clock determines the reason", moved + "skew a -1m; poll a; poll b" + query, onA, "false_path/path/dst/elsewhere 9.1"},
		{"the past has its own truth", moved + "poll b" + query + " at 5.999s", onA, "success"},
		{"the past has its own reports", moved + "poll b" + query + " at 6.999s", onA, "stale_path"},
		{"up to and including as_of", moved + "poll b" + query + " at 7s", onA, "false_path/path/dst/elsewhere 7.1"},
	})
}

func TestClampedClock(t *testing.T) {
	// The first poll of b is in the future by the device clock and old by the true clock, but clamped it is the latest.
	const scenario = "@10s skew b 1h; @10s poll b; skew b -1m; move h2 b; @30s poll b; poll a" + query
	checkRules(t, []ruleCase{{"a clamped timestamp prevents a confirmation", scenario, "flood", "blind_truncation"}})
}

func TestStopHops(t *testing.T) {
	const polled = "move h2 b; poll a" // b is blind
	checkRules(t, []ruleCase{
		{"an unknown switch", polled + query, "blocked:>nonexistent>", "false_path/stop/src/unsupported"},
		{"an unknown switch and no true path", "detach h2" + query, "blocked:1>nonexistent>2", "false_path/stop/src/unsupported"},
		{"an unknown second switch", polled + query, "flood:2>a>1 >nonexistent>", "false_path/stop/lldp/unsupported"},
		{"an unknown in port", polled + query, "flood:2>a>1 9>b>", "false_path/stop/lldp/unsupported"},
		{"an unknown out port", polled + query, "blocked:2>a>9", "false_path/stop/mac/unsupported"},
		{"no out port", polled + query, "flood:2>a>", "blind_truncation"},
		{"a blind switch that LLDP named", polled + query, "flood:2>a>1 1>b>", "blind_truncation"},
		{"no ports at all", polled + ";down a b" + query, "flood:>a> >b>", "degenerate"},
		{"an out port that is down", polled + ";down a b; poll a truncate 3" + query, "dead_end:2>a>1", "degenerate"},
		{"a superseded hop", moved + "poll a" + query, "dead_end:2>a>3", "blind_truncation"},
	})
}

func TestCrashSignatureIgnoresNames(t *testing.T) {
	const scenario = "switch core-east; link a:uplink core-east; host laptop a; poll a" + query
	forEachQuery(t, events.Rules{}, fabrictest.ParseScenario(t, setup+scenario), func(f *checkerFixture) {
		for _, message := range []string{"no route for laptop via core-east port uplink", "no route for h1 via b port 1"} {
			result := f.evaluateAnswer(events.Answer{Fault: events.Crash, Request: events.IngestRequest, Error: message})
			if result.Signature != "crash/ingest/no_route_for_via_port" {
				t.Errorf("%q has the signature %s", message, result.Signature)
			}
		}
	})
}

func TestLatestRows(t *testing.T) {
	index := invariants.NewReportIndex()
	for _, e := range fabrictest.Simulate(t, fabrictest.ParseScenario(t, setup+"subscribe a; @9s move h2 a:7; @9s move h2 a:8; @12s detach h2")) {
		if e.Arrival != nil {
			index.Add(e.Arrival)
		}
	}
	key := events.Key{Table: events.MACTable, VLAN: 1, MAC: events.HostMAC(2)}
	for seconds, expected := range map[events.Time]string{4: "", 5: "3", 9: "8", 12: ""} {
		fact, found := index.LatestRow("a", key, seconds*events.Second)
		isListed := slices.Contains(index.LatestRows("a", seconds*events.Second), fact)
		if fact.Port != expected || found != (expected != "") || isListed != found {
			t.Errorf("at %d s: got %v (found %v, listed %v), expected port %q", seconds, fact, found, isListed, expected)
		}
	}
}

func TestConfirmation(t *testing.T) {
	checkRules(t, []ruleCase{
		{"all rows are fresh", "poll a" + query, "dead_end", "false_negative/dead_end"},
		{"300 s old is fresh", "poll a; @305s query h1 h2", "flood", "false_negative/flood"},
		{"an idle stream refreshes nothing", "subscribe a; @305.001s query h1 h2", "flood", "blind_truncation"},
		{"one fresh source is enough", "subscribe a; @400s poll a" + query, "flood", "false_negative/flood"},
		{"old by one clock", "skew a -5m; poll a" + query, "flood", "blind_truncation"},
		{"a blind switch", "move h2 b; poll a" + query, "flood", "blind_truncation"},
		{"a row that no report had", "poll a truncate 6" + query, "flood", "blind_truncation"},
		{"an old source disagrees", "poll a; move h2 a; subscribe a" + query, "flood", "blind_truncation"},
		{"a switch off the path has the host", "move h2 b; poll b; move h2 a; poll a" + query, "conflict", "blind_truncation"},
		{"a mac row on a trunk is no conflict", "poll b; poll a" + query, "conflict", "false_negative/conflict"},
		{"there is no path", "poll a; detach h2" + query, "flood", "degenerate"},
		{"there is no path before a host is declared", "poll a" + query + " at 3s", "no_source", "degenerate"},
	})
}

func TestLAGsOneWayLLDPAndHeartbeats(t *testing.T) {
	const (
		lag      = "link a:1 b:1 lag po1; link a:5 b:5 lag po1; move h2 b:2;" // inputs 5 to 7
		across   = "2>a>po1 po1>b>2"
		pollBoth = "poll a; poll b"
	)
	checkRules(t, []ruleCase{
		{"one working member confirms a LAG", lag + "down a b;" + pollBoth + query, "flood", "false_negative/flood"},
		{"one member reported down is no violation", lag + "poll a; down a:1 b; poll b; down a:5 b" + query, across, "stale_path"},
		{"all members reported down violate it", lag + "poll a; down a:1 b; down a:5 b; poll b" + query, across, "false_path/no_path/lldp/superseded 11.1"},
		{"a one-way row confirms a link", "move h2 b; mute a b;" + pollBoth + query, "dead_end", "false_negative/dead_end"},
		{"a link without rows is not confirmed", "move h2 b; mute a b; mute b a;" + pollBoth + query, "dead_end", "blind_truncation"},
		{"a one-way row explains the other end's missing row", "move h2 b; mute a b;" + pollBoth + ";down a b" + query, "2>a>1 1>b>2", "stale_path"},
		{"the missing row ties with another observation", "move h2 b; mute a b; switch c; poll a; subscribe b; @20s link b:1 c; @20s mute c b" + query,
			"2>a>1 1>b>2", "stale_path"},
		{"a heartbeat refreshes", "subscribe a; @400s heartbeat a" + query, "flood", "false_negative/flood"},
		{"a backdated heartbeat refreshes", "backdate a; subscribe a; @400s heartbeat a" + query, "flood", "false_negative/flood"},
		{"a heartbeat does not observe an omitted row", "subscribe a; lose a stream; detach h2; host h3 a:3; restore a stream; heartbeat a" + query, onA, "stale_path"},
	})
}

func TestFailureConditions(t *testing.T) {
	failOnStale := events.Rules{FailOn: []events.Verdict{events.StalePath}}
	stopCheck := events.Rules{Checks: []string{"consistent_stop"}}
	const blindEnd = "switch c; link b:4 c:1; move h2 c;"
	portCheck := events.Rules{Checks: []string{"exact_ports"}}
	blindCheck := events.Rules{Checks: []string{"no_blind_hop"}}
	for _, c := range []struct {
		rules            events.Rules
		scenario, answer string
		failure          string // its signature, or empty if the query passes
	}{
		{events.Rules{}, query, "7>a>8", ""},
		{events.Rules{}, moved + query, onA, ""},
		{events.Rules{}, query, "flood", ""},
		{events.Rules{}, "detach h1" + query, "flood", ""},
		{events.Rules{}, query, "reached", "false_path/path/src/unsupported"},
		{events.Rules{}, "poll a" + query, "loop", "false_negative/loop"},
		{events.Rules{}, query, "crash", "crash/query/it"},
		{events.Rules{}, query, "timeout", "timeout/query"},
		{events.Rules{MaxAge: 999}, "poll a" + query, "loop", ""},
		{failOnStale, moved + query, onA, "stale_path"},
		{failOnStale, query, "reached", ""},
		{events.Rules{}, query + " expect false_path", "reached", ""},
		{events.Rules{}, query + " expect false_path", onA, "success"},
		{portCheck, query + " expect success", "7>a>8", "exact_ports"},
		{portCheck, query, onA, ""},
		{portCheck, query, "2>a>8", "exact_ports"},
		{portCheck, moved + query, onA, ""},
		{portCheck, "poll a; move h1 a" + query, onA, ""},
		{portCheck, "poll a; move h1 a; poll a" + query, onA, "exact_ports"},
		{stopCheck, moved + query, "dead_end:2>a>3", ""},
		{stopCheck, moved + "poll a" + query, "dead_end:2>a>3", "consistent_stop"},
		{events.Rules{}, moved + "poll a" + query, "dead_end:2>a>3", ""},
		{stopCheck, blindEnd + "poll a; poll b" + query, "flood:2>a>1 1>b>4 1>c>", ""},
		{stopCheck, blindEnd + "poll a; poll b" + query, "flood:2>a>1 1>b>", "consistent_stop"},
		{stopCheck, blindEnd + "poll a; poll b" + query, "blocked:2>a>1", "consistent_stop"},
		{stopCheck, blindEnd + "poll a; poll b" + query, "conflict:2>a>1", ""},
		{stopCheck, blindEnd + "poll a; poll b; down a b" + query, "dead_end:2>a>1", ""},
		{stopCheck, blindEnd + "poll a" + query, "blocked:2>a>1", ""},
		{stopCheck, blindEnd + "poll a" + query, "no_source", "consistent_stop"},
		{stopCheck, blindEnd + "poll b" + query, "no_source", ""},
		{blindCheck, "poll b" + query, onA, "no_blind_hop"},
		{blindCheck, "lose a poll; poll a" + query, onA, ""},
		{blindCheck, query, "flood", ""},
		{blindCheck, query, "1>b>1", "false_path/path/src/unsupported"},
		{events.Rules{Checks: []string{"no_blind_hop", "exact_ports"}}, query, "7>a>8", "exact_ports"},
	} {
		_, r := evaluateScenario(t, c.rules, c.scenario, c.answer)
		if r.Failed != (c.failure != "") || r.Failed && r.Signature != c.failure {
			t.Errorf("%+v: got %s, failed %v", c, r.Signature, r.Failed)
		}
	}
}

func TestUnknownCheckErrorListsValidNames(t *testing.T) {
	_, err := invariants.New(events.Rules{Checks: []string{"exact"}})
	for _, check := range invariants.Checks {
		if err == nil || !strings.Contains(err.Error(), check.Name) {
			t.Errorf("the error is %v, and must list %s", err, check.Name)
		}
	}
}

func TestExplain(t *testing.T) {
	for _, c := range []struct {
		scenario, answer string
		expected         []string
	}{
		{moved + "poll b" + query, onA, []string{"reached [a]", "[a b]", "h2 is on a:3, from a's poll dated 5s", "b's poll dated 7s", "h2 is on b:2, a host port"}},
		{"subscribe a; detach h1" + query, onA, []string{"no path", "h1 is on a:2", "a's stream dated 6s", "a has no MAC entry for h1"}},
		{"poll a; detach h2; poll a truncate 3" + query, onA, []string{"a:3 is up, as access", "a:3 is down"}},
		{"move h2 b; poll a; down a b; poll b" + query, "2>a>1 1>b>2", []string{"a:1 leads to b:1", "b:1 has no lldp row"}},
		{query, "1>b>1", []string{"h1 is on b:1", "no report ever said so"}},
		{query, "reached", []string{"no hops"}},
		{"poll a" + query, "flood", []string{"flood []", "[a]", "fresh reports"}},
		{moved + query, onA, []string{"no report that had arrived refutes it"}},
		{query, "7>a>8", []string{"exact_ports", "answered a (in 7, out 8)", "expected a (in 2, out 3)"}},
		{query, "crash", []string{"crash: it failed"}},
	} {
		text := strings.Join(invariants.Explain(evaluateScenario(t, events.Rules{Checks: []string{"exact_ports"}}, c.scenario, c.answer)), "\n")
		for _, expected := range c.expected {
			if !strings.Contains(text, expected) {
				t.Errorf("%s: there is no %q in:\n%s", c.scenario, expected, text)
			}
		}
	}
}

func TestExplainCoversEveryVerdictAndEscapesControlCharacters(t *testing.T) {
	answer := events.Answer{Termination: events.Reached, Hops: events.Path{{Switch: "\x1b[2J"}}, Stderr: "one\x1b[2J\ntwo\n"}
	for _, verdict := range slices.DeleteFunc(slices.Clone(events.Verdicts), func(v events.Verdict) bool { return v == events.FalsePath }) {
		lines := invariants.Explain(&events.Input{Host: "h1", Dst: "h2"}, &events.Result{Verdict: verdict, Answer: answer})
		isInvalid := func(line string) bool { return strings.ContainsAny(line, "\x1b\n") || len(strings.Fields(line)) < 2 }
		if slices.ContainsFunc(lines, isInvalid) || !strings.HasSuffix(lines[len(lines)-1], "two") {
			t.Errorf("%s: %q", verdict, lines)
		}
	}
}
