package collector_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/collector"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// fileSet maps the names of a collector's files to their contents.
type fileSet map[string]string

const (
	pollConfig   = "[snmp]\n[commands]\npoll = '\"$CLIENT\" poll'\n"
	streamConfig = "[gnmi]\n[commands]\nstart = '\"$CLIENT\" subscribe'\n"
)

// writeCollector writes a collector whose query has a hop for each collected value. An empty override removes a file.
func writeCollector(t *testing.T, config string, overrides fileSet) string {
	t.Helper()
	files := fileSet{
		collector.ConfigFile: config,
		"schema.sql":         "CREATE TABLE collected (address inet, value text)",
		"query.sql":          "SELECT 'flood' AS termination, value AS switch, '' AS in_port, '' AS out_port FROM collected ORDER BY value",
		"marker.sql":         "SELECT true FROM collected JOIN inventory USING (address) WHERE switch = $1 AND value = $2::text",
	}
	maps.Copy(files, overrides)
	maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
	dir := t.TempDir()
	for name, text := range files {
		requireNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func prepareSpec(t *testing.T, dir string, timeout time.Duration) catalog.Spec {
	t.Helper()
	spec := catalog.Spec{Name: dir, DSN: pgtest.DSN(t), Timeout: timeout}
	cleanup, err := spec.Prepare(t.Context())
	requireNoError(t, err)
	t.Cleanup(cleanup)
	return spec
}

func openPlayer(t *testing.T, dir string, timeout time.Duration) trace.Player {
	t.Helper()
	player, err := catalog.Open(t.Context(), prepareSpec(t, dir, timeout))
	requireNoError(t, err)
	t.Cleanup(func() { _ = player.Close() })
	return player
}

func newReportStep(switchName string, source events.Source, isComplete bool) trace.Step {
	facts := []events.Fact{{Table: events.PortTable, Port: "1", Up: true}}
	return trace.Step{Report: &events.Report{Switch: switchName, Source: source, Complete: isComplete, Facts: facts}}
}

var (
	pollStep        = newReportStep("a", events.Polled, true)
	partialPollStep = newReportStep("a", events.Polled, false)
	dumpStep        = newReportStep("a", events.Streamed, true)
	updateStep      = newReportStep("a", events.Streamed, false)
	queryStep       = trace.Step{Question: &events.Question{Src: events.HostMAC(1), Dst: events.HostMAC(2), VLAN: 1}}
)

// playHistory plays steps and then a query, on the switches a and b, and returns the last answer.
func playHistory(t *testing.T, player trace.Player, steps ...trace.Step) events.Answer {
	t.Helper()
	return playScript(t, player, trace.Script{Switches: []string{"a", "b"}, Steps: append(steps, queryStep)})
}

func playScript(t *testing.T, player trace.Player, script trace.Script) events.Answer {
	t.Helper()
	answers, err := player.Play(t.Context(), []trace.Script{script})
	requireNoError(t, err)
	return answers[0][len(answers[0])-1]
}

func requireValues(t *testing.T, answer events.Answer, expected ...string) {
	t.Helper()
	if answer.Fault != "" || !slices.Equal(answer.Hops.Switches(), expected) {
		t.Fatalf("got %+v, expected the values %q", answer, expected)
	}
}

func TestPollsAreStoredUntilReset(t *testing.T) {
	t.Parallel()
	player := openPlayer(t, writeCollector(t, pollConfig+"[limits]\nreboots = true", nil), time.Minute)
	expected := events.Limits{NoStream: true, NoPast: true, WallClock: true, WireFaults: true, Reboots: true}
	if limits := player.Info().Limits; limits != expected {
		t.Errorf("got the limits %+v, expected %+v", limits, expected)
	}
	requireValues(t, playHistory(t, player, pollStep, trace.Step{Reboot: true}, newReportStep("b", events.Polled, true)), "a", "b")
	requireValues(t, playHistory(t, player, pollStep), "a")
}

func TestEachStreamReportWaitsForItsMarker(t *testing.T) {
	t.Parallel()
	player := openPlayer(t, writeCollector(t, streamConfig, nil), time.Minute)
	requireValues(t, playHistory(t, player, dumpStep, updateStep), "1", "2")
	requireValues(t, playHistory(t, player, dumpStep), "3")

	answer := playHistory(t, player, dumpStep, dumpStep) // the client exits when the second dump drops its stream
	if answer.Fault != events.Crash || !strings.Contains(answer.Error, "the start command exited") || !strings.Contains(answer.Stderr, "Unavailable") {
		t.Errorf("got %+v", answer)
	}
	requireValues(t, playHistory(t, player, dumpStep), "6")
}

func TestPollMayFailOnlyIfItWasServedAnError(t *testing.T) {
	t.Parallel()
	config := "[snmp]\n[commands]\npoll = '\"$CLIENT\" poll; echo \"error: walk failed\"; exit 3'"
	player := openPlayer(t, writeCollector(t, config, nil), time.Minute)
	answer := playHistory(t, player, pollStep)
	if answer.Fault != events.Crash || answer.Request != trace.Ingest || answer.Cause != "error: walk failed" || strings.Contains(answer.Error, "CLIENT") {
		t.Errorf("got %+v", answer)
	}
	answer = playHistory(t, player, partialPollStep)
	requireValues(t, answer, "a")
	if !strings.Contains(answer.Stderr, "the partial poll of a failed") || !strings.Contains(answer.Stderr, "error: walk failed") {
		t.Errorf("the answer has the stderr %q, expected that of the failed poll", answer.Stderr)
	}
	if answer = playHistory(t, player); answer.Stderr != "" {
		t.Errorf("the next history has the stderr %q", answer.Stderr)
	}
}

func TestSetupErrorsAreBadInput(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		config    string
		overrides fileSet
		timeout   time.Duration
		expected  string
	}{
		{"[snmp]\n[commands]\npoll = 'echo skipped'", nil, time.Minute, "asked to poll switch a, but sent no SNMPv2c request .*skipped"},
		{"[snmp]\n[commands]\npoll = 'no-such-collector'", nil, time.Minute, "sent no SNMPv2c request .*exit status 127"},
		{pollConfig + "reset = 'echo no seed; exit 1'", nil, time.Minute, "the reset command: it failed .*no seed"},
		{"[gnmi]\n[commands]\nstart = 'sleep 600'", nil, 2 * time.Second, "switch a at 127.*did not subscribe within 2s"},
		{"[gnmi]\n[commands]\nstart = 'echo bad option; exit 1'", nil, time.Minute, "the start command exited .*bad option"},
		{streamConfig, fileSet{"marker.sql": "SELECT 1"}, time.Minute, "marker.sql:1:1: the first column must be a boolean"},
		{streamConfig, fileSet{"marker.sql": "SELECT true FROM missing"}, 3 * time.Second, `has never stored a marker .*"missing" does not exist`},
	} {
		t.Run(c.expected, func(t *testing.T) {
			t.Parallel()
			player := openPlayer(t, writeCollector(t, c.config, c.overrides), c.timeout)
			step := pollStep
			if player.Info().Limits.NoPoll {
				step = dumpStep
			}
			_, err := player.Play(t.Context(), []trace.Script{{Switches: []string{"a"}, Steps: []trace.Step{step, queryStep}}})
			if !errors.Is(err, events.ErrBadInput) || !regexp.MustCompile(c.expected).MatchString(err.Error()) {
				t.Errorf("got the error %v", err)
			}
		})
	}
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	const name = "a\"'$(echo x)`echo y`${HOME}\\;{{.DSN}}é"
	output := filepath.Join(t.TempDir(), "output")
	config := fmt.Sprintf(`[snmp]
[commands]
poll = '"$CLIENT" poll; cp "$FALSEPATH_WORK_DIRECTORY/targets.toml" "%s"; printf %%s "$FALSEPATH_SWITCH" > "%[1]s.name"'`, output)
	player := openPlayer(t, writeCollector(t, config, fileSet{"targets.toml.tmpl": "{{range .Switches}}name = {{.Name}}{{end}}"}), time.Minute)
	steps := []trace.Step{newReportStep(name, events.Polled, true), queryStep}
	requireValues(t, playScript(t, player, trace.Script{Switches: []string{name}, Steps: steps}), name)

	variable, err := os.ReadFile(output + ".name")
	requireNoError(t, err)
	rendered, err := os.ReadFile(output)
	requireNoError(t, err)
	var targets struct{ Name string }
	requireNoError(t, toml.Unmarshal(rendered, &targets))
	if string(variable) != name || targets.Name != name || strings.Contains(string(rendered), "$") {
		t.Errorf("got the variable %s and the configuration %s", variable, rendered)
	}
}

func TestQueryCommandGetsTheQuestion(t *testing.T) {
	t.Parallel()
	script := `printf '{"termination":"flood","hops":[{"switch":"%s"},{"switch":"%s"}]}\n' "$FALSEPATH_SRC" "$FALSEPATH_DST_IP"`
	dir := writeCollector(t, pollConfig+"query = 'sh query.sh'", fileSet{"query.sh": script, "query.sql": ""})
	requireValues(t, playHistory(t, openPlayer(t, dir, time.Minute)), "02:00:00:00:00:01", "10.0.16.2")
}

func TestInstancesShareAFixedPort(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has more than one loopback address")
	}
	t.Parallel()
	dir := writeCollector(t, strings.Replace(pollConfig, "[snmp]", "[snmp]\nport = 16161", 1), nil)
	for _, player := range []trace.Player{openPlayer(t, dir, time.Minute), openPlayer(t, dir, time.Minute)} {
		requireValues(t, playHistory(t, player, pollStep), "a")
	}
}

func TestPersistRunsSetupAndCollects(t *testing.T) {
	t.Parallel()
	marker := filepath.Join(t.TempDir(), "databases")
	player := openPlayer(t, writeCollector(t, pollConfig+`setup = 'echo "$PGDATABASE" >> "`+marker+`"'`, nil), time.Minute)
	db, err := pg.NewScratch(t.Context(), pgtest.DSN(t), "")
	requireNoError(t, err)
	defer db.Close()
	requireNoError(t, player.(trace.Persister).Persist(t.Context(), db.DSN, trace.Script{Switches: []string{"a"}, Steps: []trace.Step{pollStep}}))

	conn, err := pg.Connect(t.Context(), db.DSN)
	requireNoError(t, err)
	defer conn.Close(t.Context())
	var value string
	requireNoError(t, conn.QueryRow(t.Context(), "SELECT value FROM collected").Scan(&value))
	databases, err := os.ReadFile(marker)
	requireNoError(t, err)
	if names := strings.Fields(string(databases)); value != "a" || len(names) != 2 || names[1] != db.Name {
		t.Errorf("got the value %q, and setup ran on %q", value, names)
	}
}

func TestInvalidFilesAreRejected(t *testing.T) {
	for _, c := range []struct {
		config    string
		overrides fileSet
		expected  string
	}{
		{"timeout = '1s'", nil, "it collects nothing"},
		{"[snmp]\nport = 70000", nil, "collector.toml:2:"},
		{"[snmp]\nprot = 1", nil, "collector.toml:2:"},
		{"timeout = 'long'\n" + pollConfig, nil, `timeout is "long"`},
		{pollConfig + "[limits]\nlags = true", nil, `"lags"`},
		{pollConfig + "[limits]\nmlag = true", nil, "mlag cannot be combined with snmp"},
		{streamConfig + "[limits]\nreboots = true", nil, "reboots cannot be combined with gnmi"},
		{"[snmp]", nil, "needs commands.poll"},
		{streamConfig, fileSet{"marker.sql": ""}, "needs commands.marker"},
		{pollConfig, fileSet{"query.sql": ""}, "needs commands.query"},
		{pollConfig, fileSet{"x.tmpl": "\n{{range .Switches}}{{.Hostname}}{{end}}"}, "x.tmpl:2:"},
	} {
		if _, err := collector.Read(writeCollector(t, c.config, c.overrides)); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%q: got the error %v, expected %q", c.config, err, c.expected)
		}
	}
}

func TestFingerprintCoversFilesButNotTheirDirectory(t *testing.T) {
	t.Parallel()
	getFingerprint := func(config string, overrides fileSet) string {
		directory, err := collector.Read(writeCollector(t, config, overrides))
		requireNoError(t, err)
		spec := catalog.Spec{Name: directory.Path, Collector: directory}
		identity, err := spec.Identify(trace.Info{})
		requireNoError(t, err)
		return identity.Fingerprint
	}
	original := getFingerprint(pollConfig, nil)
	if getFingerprint(pollConfig, fileSet{"falsepath.toml": "inputs = 1", "poll.log": "x"}) != original {
		t.Error("the fingerprint depends on the directory, falsepath.toml or a log")
	}
	for _, overrides := range []fileSet{
		{collector.ConfigFile: pollConfig + "reset = 'true'"}, {"query.sql": "SELECT"}, {"x.tmpl": "x"}, {"module.py": "x"}, {"x.conf": "x"},
	} {
		if getFingerprint(pollConfig, overrides) == original {
			t.Errorf("the fingerprint does not depend on %v", overrides)
		}
	}
}
