package events_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/falsepath/falsepath/events"
)

const scenario = `# tracer: guarded
# seed: 7
# checks: exact_ports
# fail-on: stale_path,crash
# max-age: 90s
switch a
switch "Zürich #2"
link a:eth1 "Zürich #2":"1:1"
host h a vlan 10
@12.5s skew a -1.5s
poll a truncate 3
release a stream twice
query h g at 4s expect false_path
`

// reformatScenario parses the scenario in r, and formats it again.
func reformatScenario(r io.Reader) (string, error) {
	var text string
	var previous *events.Input
	reader := events.NewScenarioReader(r)
	for in, err := range reader.Inputs() {
		if err != nil {
			return "", err
		}
		text += in.FormatLine(previous) + "\n"
		previous = in
	}
	return reader.Header.FormatComments() + text, nil
}

func TestScenarioEncodingVariantsParseEqually(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(scenario)
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(scenario) }
	for variant, text := range map[string]string{
		"clean": scenario, "BOM": "\uFEFF" + scenario, "UTF-16": wide, "no last line end": strings.TrimSpace(scenario),
		"CRLF":        replaced("\n", "\r\n"),
		"CR":          replaced("\n", "\r"),
		"tabs":        replaced(" #2", " #2", " ", "\t"),
		"hard spaces": replaced(" #2", " #2", "# ", "# ", " ", "\u00a0"),
		"blank lines": replaced("\n", " \n\n  "),
		"comments":    replaced("switch a\n", "# a note: for people\nswitch a # the root\n# tracer: other\n"),
		"upper case":  replaced("switch", "SWITCH", "vlan", "VLAN", "stream twice", "Stream Twice", "false_path", "FALSE_PATH", "2.5s", "2.5S", "tracer", "Tracer"),
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got, err := reformatScenario(r); got != scenario {
				t.Errorf("%s: got\n%s\nwith the error %v", variant, got, err)
			}
		}
	}
}

func TestBadLinesAreRefusedWithTheirNumber(t *testing.T) {
	for line, expected := range map[string]string{
		"swich a":                            `unknown verb "swich": use one of switch, link, host`,
		"link a":                             "too few arguments: write link SWITCH[:PORT] SWITCH[:PORT]",
		"switch a b":                         "unexpected b: write switch SWITCH",
		"switch a:1":                         "a:1 takes no port here",
		"link a:1:2 b":                       "a name with a colon goes in double quotes",
		`switch "a`:                          "a quoted name has no closing quote",
		`switch ""`:                          "a name is empty",
		"switch Z\xfcrich":                   "is not UTF-8 text",
		"host h a vlan":                      "vlan needs a value",
		"host h a vlan 4095":                 `a VLAN is a number from 1 to 4094, not "4095"`,
		"host h a vlan 2 vlan 3":             "unexpected vlan",
		"release a poll twice reversed":      "unexpected reversed: write release SWITCH stream|poll [reversed|twice|coalesced]",
		"poll a truncate 1 timeout 1":        "unexpected timeout: write poll SWITCH [tables TABLES] [truncate N|timeout N]",
		"hold a snmp":                        `unknown source "snmp": use one of stream, poll`,
		"query g h expect luck":              `unknown verdict "luck"`,
		"@5 poll a":                          `"5" is not a time`,
		"@1.5ms poll a":                      "is not a whole number of milliseconds",
		"@5s":                                "a time needs an input after it",
		"# max-age: long":                    `"long" is not a time`,
		"switch " + strings.Repeat("a", 256): "is longer than 255 bytes",
		strings.Repeat("#", 64<<10+1):        "the line is longer than the limit of 65536 bytes",
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			_, err := reformatScenario(strings.NewReader("# first" + end + end + line + end))
			if err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), expected) {
				t.Errorf("%.40q: got %v, expected line 3: %s", line, err, expected)
			}
		}
	}
}

func TestAnyNameRoundTripsThroughAScenario(t *testing.T) {
	for _, name := range []string{"a b", "a:b", "#a", `a'b"c`, `tail\`, "<script>", "x;--", "@5s", "vlan", "\x1b[31m", "a\r\nb", "\u00a0", "\uFEFF", "東京"} {
		expected := events.Input{Kind: events.Host, Host: name, Switch: name, Port: name}
		got, err := events.ParseLine(expected.String(), nil)
		if err != nil || got.Host != name || got.Switch != name || got.Port != name || strings.ContainsAny(expected.String(), "\x1b\r\n") {
			t.Errorf("%q is formatted as %q, and read as %+v with the error %v", name, expected.String(), got, err)
		}
	}
}

func TestATracersNameCannotAddALine(t *testing.T) {
	text, err := reformatScenario(strings.NewReader(events.Header{Tracer: "exec:a\nswitch b\rswitch c"}.FormatComments()))
	if err != nil || strings.Count(text, "\n") != 1 {
		t.Errorf("got %q with the error %v", text, err)
	}
}
