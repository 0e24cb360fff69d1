package codec

import (
	"io"
	"strings"
	"testing"
)

const (
	headerLine = `{"header":{"format":1,"model":1,"switches":["a"]}}` + "\n"
	endLine    = "\n" + `{"end":true}` + "\n"
	at0        = `"time":"2025-01-01T00:00:00Z"`
)

func TestBadJSONLinesAreRefusedWithTheirCause(t *testing.T) {
	event := func(line string) string { return headerLine + line + endLine }
	input := func(keys string) string { return event(`{"input":{"id":"0",` + at0 + `,` + keys + `}}`) }
	facts := func(list string) string {
		return event(`{"arrival":{"id":"0.0","report":{"id":"0.0","switch":"a","source":"poll","facts":[` + list + `]}}}`)
	}
	const stp = `{"table":"stp","vlan":1,"port":"1","state":"blocking"}`
	for _, c := range []struct{ text, expected string }{
		{input(`"kind":"switch","switch":"a"`), ""},
		{facts(stp), ""},
		{"\uFEFF" + strings.ReplaceAll(facts(stp), "\n", "\r\n\r\n"), ""},

		{"", "line 1: the file is truncated"},
		{`{"header":{"format":4,"model":1,"switches":{"new":"shape"},"more":1}}`, "line 1: it has format version 4, and this release reads up to 3: upgrade falsepath"},
		{`{"header":{}}`, "line 1: it names no format and model version"},
		{`{"switch":"a","facts":[]}`, `line 1: a trace begins with a {"header":...} line`},
		{"{\n  \"header\": {}\n}", "line 1: the JSON object does not end on this line"},
		{"[" + strings.TrimSpace(headerLine) + "]", "line 1: it is not a JSON object"},
		{event(`{"input":{},}`), "line 2: column 12: it is not JSON"},
		{event(`{}`), `line 2: a line holds exactly one of "input", "arrival" and "result"`},
		{event(`{"input":{},"result":{}}`), "line 2: a line holds exactly one of"},
		{event(`{"input":{},"end":true}`), "line 2: a line holds exactly one of"},
		{event(`{"end":true}`), "line 3: there is data after the end marker"},
		{input(`"kind":"host","host":"h","switch":"a","vlna":5`), `line 2: unknown key "/input/vlna"`},
		{input(`"kind":"host","host":"h","switch":"a","vlan":"5"`), "line 2: /input/vlan has a value of the wrong type, or out of range"},
		{input(`"kind":"host","host":"h","switch":"a","vlan":65537`), "line 2: /input/vlan has a value of the wrong type, or out of range"},
		{input(`"kind":"switch","switch":"a","switch":"b"`), "duplicate object member name"},
		{input(`"kind":"switch","switch":"a","peer":"b"`), "line 2: event 0: it has a field that switch does not take"},
		{input(`"kind":"explode"`), `unknown verb "explode"`},
		{event(`{"input":{"time":"noon"}}`), `line 2: /input/time: "noon" is not an RFC 3339 time`},
		{facts(stp + "," + stp), "fact 2 (stp 1 vlan 1 = blocking) is repeated or out of order"},
		{facts(stp + `,{"table":"arp"}`), `line 2: /arrival/report/facts/1: unknown table "arp"`},
		{facts(`{"table":"mac","vlan":1,"mac":"02:00","port":"1"}`), `"02:00" is not a MAC address`},
		{facts(`{"table":"lldp","prot":"1"}`), `unknown key "/prot"`},
		{facts(strings.Repeat("[", 20_000)), "exceeded max depth"},
		{event(`{"result":{"truth":[` + strings.Repeat("{},", maxListLength) + `{}]}}`), "line 2: a list has more than the limit of 2097152 items"},
	} {
		err := readToEnd(NewJSONLReader(strings.NewReader(c.text)))
		if (err == nil) != (c.expected == "") || err != nil && !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%.200s\ngot %v, expected %q", c.text, err, c.expected)
		}
	}
}

// zeroReader is an infinite file with no line ending.
type zeroReader struct{}

func (zeroReader) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestAnEndlessLineIsRefused(t *testing.T) {
	err := readToEnd(NewJSONLReader(io.MultiReader(strings.NewReader(headerLine), zeroReader{})))
	if expected := "line 2: the line is longer than the limit of 67108864 bytes"; err == nil || err.Error() != expected {
		t.Errorf("actual %v, expected %s", err, expected)
	}
}
