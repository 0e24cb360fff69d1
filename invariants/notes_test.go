package invariants_test

import (
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/invariants"
)

func TestNotes(t *testing.T) {
	for _, c := range []struct{ name, scenario, answer, expected string }{
		{"a passing query has none", "skew a 1s; poll a; @20s query h1 h2", onA, ""},
		{"a claim and a witness from plain polls need none", moved + "poll b" + query, onA, ""},
		{"a stop with no hop needs the source", "poll a" + query, "no_source", `
stop: the tracer gives no hop, and the true path starts at a:2
needed: h1 is on a:2, from a's poll dated 5s
needed: a:2 is up, as access, from a's poll dated 5s`},
		{"a flood needs only the mac row", "move h2 b; poll a; poll b" + query, "flood: 2>a>1 1>b>", `
stop: the tracer stops at b, and the true path goes from b:2 to h2
needed: h2 is on b:2, from b's poll dated 7s`},
		{"a link needs rows of both ends", "move h2 b; poll a; poll b; poll b tables lldp" + query, "blocked: 2>a>1", `
stop: the tracer stops at a, and the true path goes from a:1 to b:1
needed: h2 is on a:1, from a's poll dated 6s
needed: a:1 leads to b:1, from a's poll dated 6s
needed: a:1 is up, as trunk, from a's poll dated 6s
needed: a:1 is forwarding in VLAN 1, from a's poll dated 6s
needed: b:1 is up, as trunk, from b's poll dated 7s
needed: b:1 is forwarding in VLAN 1, from b's poll dated 7s
needed: b:1 leads to a:1, from b's poll of lldp dated 8s
report: a's poll dated 6s has 4 of the needed rows
report: b's poll dated 7s has 3 of the needed rows
report: b's poll of lldp dated 8s has 1 of the needed rows; neither has nor deletes the port row of b:1, the stp row of b:1
query: asked at 9s, in VLAN 1`},
		{"a stop that leaves the true path", "move h2 b; poll a; move h2 a:7; poll a" + query, "flood: 2>a>1 1>b>", `
stop: the tracer goes from a:1 to b:1, and the true path goes from a:7 to h2
needed: h2 is on a:7, from a's poll dated 8s
needed: a:7 is up, as access, from a's poll dated 8s
report: a's poll dated 6s says that h2 is on a:1; is complete, and omits the port row of a:7
report: a's poll dated 8s has 2 of the needed rows
query: asked at 9s, in VLAN 1`},
		{"a skewed witness", moved + "skew b 2s; poll b; @20s query h1 h2 at 15s", onA, `
report: a's poll dated 5s says that h2 is on a:3
report: b's poll dated 10s, received at 8s, says that h2 is on b:2
query: asked at 20s about 15s, in VLAN 1
clock: b's poll dated 10s was made at 8s: b's clock is 2s ahead`},
		{"a backdated report", "backdate a; @900s subscribe a" + query, "flood: 2>a>", `
stop: the tracer stops at a, and the true path goes from a:3 to h2
needed: h2 is on a:3, from a's stream dump dated 5s
report: a's stream dump dated 5s, received at 900s, has 1 of the needed rows
query: asked at 901s, in VLAN 1
clock: a's stream dump dated 5s was made at 900s: it is backdated to the last change of a's tables, by a's clock`},
		{"a crash after a skewed report", "skew b -3s; poll b" + query, "crash", `
clock: b's poll dated 3s was made at 6s: b's clock is 3s behind`},
		{"an unsupported claim shows the reported value", "subscribe a; detach h2" + query, "2>a>9", `
report: a's stream dump dated 5s says that h2 is on a:3
report: a's stream update dated 6s deletes the mac row of h2
query: asked at 7s, in VLAN 1`},
	} {
		_, result := evaluateScenario(t, events.Rules{}, c.scenario, c.answer)
		var actual strings.Builder
		for _, note := range result.Notes {
			actual.WriteString("\n" + note.Label + ": " + note.Text)
		}
		if actual.String() != c.expected {
			t.Errorf("%s: %s has the notes%s\nexpected%s", c.name, result.Signature, &actual, c.expected)
		}
	}
}

func TestNotesOfLongHistoryAreBounded(t *testing.T) {
	_, result := evaluateScenario(t, events.Rules{}, "skew a -1s;"+strings.Repeat("poll a;", 100)+query, "no_source")
	if count := len(result.Notes); result.Verdict != events.FalseNegative || count > 12 {
		t.Errorf("%s has %d notes, expected a false_negative with at most 12", result.Signature, count)
	}
}

func TestExplainEscapesRecordedNotes(t *testing.T) {
	result := &events.Result{Verdict: events.FalseNegative, Notes: []events.Note{{Label: "a\x1b", Text: "one\x1b[2J\ntwo"}}}
	lines := invariants.Explain(&events.Input{}, result)
	if last := lines[len(lines)-1]; strings.ContainsAny(last, "\x1b\n") || !strings.HasSuffix(last, "two") {
		t.Errorf("the note is printed as %q", last)
	}
}
