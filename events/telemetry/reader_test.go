package telemetry

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/falsepath/falsepath/events"
)

// importTexts imports texts as files named 1, 2 and so on.
func importTexts(options Options, texts ...string) ([]Report, Summary, error) {
	r, err := NewReader(options)
	for i := 0; i < len(texts) && err == nil; i++ {
		err = r.Read(fmt.Sprint(i+1), strings.NewReader(texts[i]))
	}
	if err != nil {
		return nil, Summary{}, err
	}
	return r.BuildReports()
}

// formatImport imports texts, and returns a line for each report, fact and note, or else the error with its hints.
func formatImport(options Options, texts ...string) string {
	reports, summary, err := importTexts(options, texts...)
	if optionErr, ok := errors.AsType[*OptionError](err); ok {
		return fmt.Sprintf("error: %v %v", err, optionErr.Hints)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	var text strings.Builder
	for _, r := range reports {
		fmt.Fprintf(&text, "%s %s %s, received %v later\n", FormatTime(r.Time), r.Switch, r.DescribeKind(), r.Received-r.Time)
		for _, fact := range r.Facts {
			fmt.Fprintln(&text, " ", fact)
		}
	}
	for _, n := range summary.Notes {
		fmt.Fprintf(&text, "note: %d %s (%s)\n", n.Count, n.Text, n.First)
	}
	return text.String()
}

func readTestdata(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const sampleReports = `2024-03-14T09:00:00.000Z zürich-1 poll, received 0s later
  port Po1 = trunk up
  port Ethernet1 = trunk up
  port Ethernet7 = access up
  lldp Ethernet1 = basel-2:Ethernet9
  stp Po1 vlan 1200 = forwarding
  mac 3c:fd:fe:0a:0b:01 vlan 1200 = port Ethernet7
  lag Ethernet1 = in Po1
2024-03-14T13:05:10.000Z basel-2 stream update, received 0s later
  mac 3c:fd:fe:0a:0b:02 vlan 1200 = port Ethernet3
2024-03-14T13:05:42.000Z zürich-1 stream update, received 0s later
  mac 3c:fd:fe:0a:0b:01 vlan 1200 = gone
`

func TestFileFormatVariantsYieldSameReports(t *testing.T) {
	csvText, jsonText := readTestdata(t, "rows.csv"), readTestdata(t, "rows.jsonl")
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(csvText) }
	header, body, _ := strings.Cut(csvText, "\n")
	lines := strings.Split(strings.TrimSpace(body), "\n")
	slices.Reverse(lines)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t"))
	array := "[\n" + strings.ReplaceAll(strings.TrimSpace(jsonText), "\n", ",\n") + "\n]"
	for name, test := range map[string]struct{ text, note string }{
		"unmodified":    {text: csvText},
		"semicolons":    {text: replace(",", ";")},
		"BOM and CRLF":  {text: "\ufeff" + replace("\n", "\r\n")},
		"UTF-16, tabs":  {text: utf16},
		"CR alone":      {text: replace("\n", "\r")},
		"padded":        {text: replace(",", " , ")},
		"empty rows":    {text: "\n,,\n" + replace("\n", "\n\n,,, ,\n")},
		"empty columns": {text: "," + replace("\n", ",,\n,")},
		"nulls":         {text: replace(",,", ",NULL,", ",,,", `,\N,,`)},
		"reverse order": {text: header + "\n" + strings.Join(lines, "\n")},
		"letter case":   {text: replace("neighbor_port", "Neighbour Port", "time", "TIME", "true", "TRUE", "poll", "Poll", "mac", "MAC", "3c:fd", "3C:FD")},
		"synonyms":      {text: replace("true", "t", "false", "0", "stream", "gNMI", "1200", "1200.0")},
		"other MACs":    {text: replace("3c:fd:fe:0a:0b:01", "3cfd.fe0a.0b01", "3c:fd:fe:0a:0b:02", "3C-FD-FE-0A-0B-02")},
		"other dates":   {replace("2024-03-14T", "14.03.2024 ", "Z,", ","), "9 times with no zone"},
		"title":         {"Outage, by time \"local\n\nsep=,\n" + csvText, "2 lines above the header, treated as a title (1: line 1)"},
		"two exports":   {csvText + header + "\n", "1 lines that repeat the header (1: line 11)"},
		"psql's footer": {csvText + "(9 rows)\n", "1 lines treated as comments (1: line 11)"},
		"short rows":    {replace(",,,,,,,false", ""), "2 rows with fewer cells"},
		"other column":  {strings.ReplaceAll(csvText, "\n", ",id\n") + "\n", `9 values ignored in the column "id"`},
		"JSON lines":    {text: jsonText},
		"JSON array":    {text: array},
		"JSON indented": {text: strings.ReplaceAll(jsonText, `,"`, ",\r\n  \"")},
		"JSON escapes":  {text: strings.NewReplacer("ü", `\u00fc`, `"time"`, `"\u0074ime"`).Replace(jsonText)},
		"JSON as text":  {text: strings.NewReplacer("1200", `" 1200"`, "true", `"True"`, "{", `{"received":null,`).Replace(jsonText)},
	} {
		reports, note, hasNote := strings.Cut(formatImport(Options{}, test.text), "note: ")
		if reports != sampleReports || hasNote != (test.note != "") || !strings.HasPrefix(note, test.note) {
			t.Errorf("%s: got\n%s%s\nexpected the sample's reports, and the note %q", name, reports, note, test.note)
		}
	}
}

func TestInvalidFileErrorsNameLineAndCause(t *testing.T) {
	csvText, jsonText := readTestdata(t, "rows.csv"), readTestdata(t, "rows.jsonl")
	edit := func(old, new string) string { return strings.Replace(csvText, old, new, 1) }
	_, body, _ := strings.Cut(csvText, "\n")
	for text, expected := range map[string]string{
		"":                                             "no header line has a time column",
		body:                                           "no header line has a time column",
		"PK\x03\x04\x00":                               "not UTF-8 text",
		edit("source", "via"):                          "line 1: there is no source column .*Options.Columns source=NAME.*Options.Defaults source=VALUE",
		edit("bundle", "Port"):                         "line 1: columns 8 and 14 both map to the field port",
		"title\n" + edit("trunk", "hybrid"):            `line 3: role: "hybrid" is not one of access, trunk`,
		edit("1200", "1.200"):                          `line 7: vlan: "1.200" is not a VLAN`,
		edit("1200", "5000"):                           `line 7: vlan: "5000" is not a VLAN`,
		edit("0b:02", "0b"):                            "line 9: mac: .* is not a MAC address",
		edit("Ethernet3", ""):                          "line 9: the row has no port",
		edit("lag", ""):                                "line 5: the row has no table",
		edit("ü", "\xfc"):                              "line 2: switch: .* is not UTF-8 text",
		edit("basel-2,", "basel,2,"):                   "line 6: the row has 16 cells and the header has 15",
		edit("Ethernet7", `"Ethernet7`):                `line 4: .*quote`,
		edit("2024-03-14T13", "03/04/2024 13"):         "line 9: time: .* ambiguous.*Options.Order dmy.*Options.Order mdy",
		edit("true,lag", "false,lag"):                  "line 5: the row disagrees with 1: line 2 on whether their report is complete",
		edit("Ethernet7,access", "Po1,access"):         "line 4: the row has port Po1 = access up, but 1: line 3 has port Po1 = trunk up",
		csvText + "Total,9\n":                          `line 11: time: "Total" is not a date`,
		jsonText + "\n\n{\"time\":":                    "line 12: the file is truncated",
		"[" + strings.Split(jsonText, "\n")[0]:         "line 1: the file is truncated",
		jsonText + "{'time': 1}":                       "line 10: the row is not JSON",
		strings.ReplaceAll(jsonText, "\n", " ") + "{}": "line 1, row 10: the row has no time",
		jsonText + `{"port":"1",}`:                     "line 10: the row is not JSON",
		jsonText + `{"port" 1}`:                        "line 10: the row is not JSON",
		jsonText + `{"port":"1"`:                       "line 10: the file is truncated",
		jsonText + "7":                                 "line 10: a row must be a JSON object",
		jsonText + `{"port":"1","Port":"2"}`:           "line 10: two keys map to the field port",
		jsonText + `{"port":["1"]}`:                    "line 10: port is .* and must be a string",
		jsonText + "{\"switch\":\"\xfc\"}":             "line 10: the row is not UTF-8",
		`[{"namespace":"a","hostname":"b","vrf":1}]`:   "line 1: the object is not a row of SuzieQ's",
	} {
		if actual := formatImport(Options{}, text); !regexp.MustCompile("^error: .*" + expected).MatchString(actual) {
			t.Errorf("got %.200s\nexpected an error like %s", actual, expected)
		}
	}
}

// repeatReader is an infinite stream of one byte.
type repeatReader byte

func (e repeatReader) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestUnterminatedRowIsRejected(t *testing.T) {
	for _, start := range []string{readTestdata(t, "rows.csv") + `"`, "\n" + readTestdata(t, "rows.jsonl") + `{"port":"`} {
		r, _ := NewReader(Options{})
		err := r.Read("rows", io.MultiReader(strings.NewReader(start), repeatReader('x')))
		if expected := "line 11: the row is longer than"; err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

func TestRowLimitIsEnforced(t *testing.T) {
	for _, name := range []string{"rows.csv", "rows.jsonl", "macs.json"} {
		r, _ := NewReader(Options{})
		r.summary.Rows = MaxRows - 1
		if err := r.Read(name, strings.NewReader(readTestdata(t, name))); err == nil || !strings.Contains(err.Error(), "more than 10000000 rows") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRowsAreGroupedIntoReports(t *testing.T) {
	options := Options{
		Columns:  map[string]string{"time": "Seen At", "port": "switch"},
		Defaults: map[string]string{"switch": "a", "table": "port", "role": "access"},
		Complete: []events.Source{events.Polled},
	}
	options.Columns["switch"] = "device"
	actual := formatImport(options, `seen_at,received,report,source,switch,up,state
1700000000,1700000003,,poll,1,up,
1700000000,1700000001,,poll,2,up,
1700000000,1700000009,,poll,2,up,
1700000000,1700000004,again,poll,1,down,
1700000000,,,stream,1,up,forwarding
1700000000,,,stream,1,down,
1700000000,,,stream,1,up,
1700000000,1700000005,,stream,2,up,
`)
	const expected = `2023-11-14T22:13:20.000Z a stream update, received 0s later
  port 1 = access up
2023-11-14T22:13:20.000Z a stream update, received 0s later
  port 1 = access down
2023-11-14T22:13:20.000Z a stream update, received 0s later
  port 1 = access up
2023-11-14T22:13:20.000Z a poll, received 3s later
  port 1 = access up
  port 2 = access up
2023-11-14T22:13:20.000Z a poll, received 4s later
  port 1 = access down
2023-11-14T22:13:20.000Z a stream update, received 5s later
  port 2 = access up
note: 1 state values ignored in port rows, which have no such field (1: line 6)
note: 2 complete dumps of a single table, which imply that the switch's other tables are empty (1: line 2)
note: 1 rows that duplicate another row of their report (1: line 4)
note: 1 complete dumps that replace another with the same switch, source and time: check their report column (1: line 5)
note: 2 rows with a second value for a key at the same time, each treated as the start of a later report (1: line 7)
`
	if actual != expected {
		t.Errorf("got\n%sexpected\n%s", actual, expected)
	}
}

// checkAcceptedInput checks that, if text is accepted, its reports are valid events and survive a round trip.
func checkAcceptedInput(t *testing.T, text string) {
	reports, _, err := importTexts(Options{}, text)
	if err != nil {
		return
	}
	history := make([]events.Event, len(reports))
	for i, r := range reports {
		r.ID = events.ID{Input: int32(i), Class: events.ArrivalClass}
		history[i].Arrival = &events.Arrival{ID: r.ID, GeneratedAt: r.TrueTime, Report: r.Report}
		if err := history[i].Validate(); err != nil {
			t.Fatal(err)
		}
	}
	checkRoundTrip(t, history, WriteJSONL)
	if !strings.Contains(text, "\r") && !strings.Contains(text, `\r`) && !strings.Contains(text, `\u000`) {
		checkRoundTrip(t, history, WriteCSV)
	}
}

func FuzzCSV(f *testing.F) {
	f.Add(readTestdata(f, "rows.csv"))
	f.Add("title\r\nTime;Switch;Source;Complete;Table;Received\r\n14/03/2024 9:00 PM;'=a;poll;t;;1700000000.5\r\n")
	f.Fuzz(checkAcceptedInput)
}

func FuzzJSON(f *testing.F) {
	f.Add(readTestdata(f, "rows.jsonl"))
	f.Add(`[{"time":1700000000000,"switch":" a'","source":"poll","complete":true,"report":1,"x":[]}] []`)
	f.Fuzz(checkAcceptedInput)
}

func FuzzSuzieQ(f *testing.F) {
	for line := range strings.Lines(readTestdata(f, "macs.json") + readTestdata(f, "lldp.json") + readTestdata(f, "interfaces.json")) {
		f.Add(strings.Trim(line, "[], \n"))
	}
	f.Add(readTestdata(f, "macs.json") + readTestdata(f, "lldp.json") + readTestdata(f, "interfaces.json"))
	f.Fuzz(checkAcceptedInput)
}
