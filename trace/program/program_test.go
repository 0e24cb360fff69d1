package program_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
	"github.com/falsepath/falsepath/trace/program"
)

// shellTracer is a tracer in sh. Its fields are the commands for each request, and an empty one sends a default reply.
type shellTracer struct{ hello, reset, ingest, query string }

func (s shellTracer) formatCommand() string {
	formatCase := func(op, command, reply string) string {
		if command == "" {
			command = "echo '" + reply + "'"
		}
		return `'{"op":"` + op + `"'*) ` + command + "\n;;\n"
	}
	return "while read -r line; do case $line in\n" + formatCase("hello", s.hello, `{"protocol":1}`) + formatCase("reset", s.reset, "{}") +
		formatCase("ingest", s.ingest, "{}") + formatCase("query", s.query, `{"termination":"flood"}`) + "esac; done"
}

func openPlayer(t testing.TB, config program.Config, db *pg.Scratch) trace.Player {
	t.Helper()
	if config.Timeout == 0 {
		config.Timeout = time.Minute
	}
	player, err := program.Open(t.Context(), config, db)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = player.Close() })
	return player
}

func playScripts(t testing.TB, player trace.Player, scripts ...trace.Script) [][]events.Answer {
	t.Helper()
	answers, err := player.Play(t.Context(), scripts)
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

var (
	reportStep = trace.Step{Report: &events.Report{
		ID: events.ID{Input: 7, Class: events.ArrivalClass}, Switch: "a", Source: events.Polled, Complete: true, Time: 7000, Received: 7250,
		Facts: []events.Fact{{Table: events.PortTable, Port: "1", Up: true}},
	}}
	queryStep  = trace.Step{Question: &events.Question{Now: 9000, AsOf: 8500, Src: events.HostMAC(1), Dst: events.HostMAC(2), VLAN: 1}}
	rebootStep = trace.Step{Reboot: true}
)

func newScript(steps ...trace.Step) trace.Script {
	return trace.Script{Switches: []string{"a", `b"`}, Steps: steps}
}

func TestWireFormat(t *testing.T) {
	const report = `{"id":"7.0","switch":"a","source":"poll","complete":true,"time":"2025-01-01T00:00:07Z",` +
		`"received":"2025-01-01T00:00:07.25Z","facts":[{"table":"port","port":"1","role":"trunk","up":true}]}`
	const expected = `{"op":"hello","protocol":1}
{"op":"reset","switches":["a","b\""]}
{"op":"ingest","reports":[` + report + `,` + report + `]}
{"op":"query","now":"2025-01-01T00:00:09Z","as_of":"2025-01-01T00:00:08.5Z","src":"02:00:00:00:00:01","dst":"02:00:00:00:00:02","vlan":1}
`
	for _, pipeline := range []string{"false", "true"} {
		requestsPath := filepath.Join(t.TempDir(), "requests")
		player := openPlayer(t, program.Config{Command: "tee " + requestsPath + " | " + shellTracer{
			hello: `echo '{"name":"mine","protocol":1,"no_past":true,"lag":true,"new":[],"pipeline":` + pipeline + `}'`,
			query: `printf '%s\r\n' '{"termination":"reached","error":null,"hops":[{"switch":"a","in":"2","out":"1","age":3}]}'`,
		}.formatCommand()}, nil)
		if info := player.Info(); info != (trace.Info{Name: "mine", Limits: events.Limits{NoPast: true, LAG: true}}) {
			t.Errorf("hello gave %+v", info)
		}
		answers := playScripts(t, player, newScript(reportStep, reportStep, queryStep))
		if expected := [][]events.Answer{{{Termination: events.Reached, Hops: events.Path{{Switch: "a", In: "2", Out: "1"}}}}}; !reflect.DeepEqual(answers, expected) {
			t.Errorf("the answers are %+v", answers)
		}
		_ = player.Close()
		if got, _ := os.ReadFile(requestsPath); string(got) != expected {
			t.Errorf("the tracer received:\n%s", got)
		}
	}
}

func TestFailureIsFaultAndNextHistoryRuns(t *testing.T) {
	for _, c := range []struct {
		command string
		fault   events.Verdict
		message string
	}{
		{`exit 3`, events.Crash, "query: it ended without a reply (exit status 3)"},
		{`sleep 600 & exit 0`, events.Crash, "exit status 0"},
		{`kill -9 $$`, events.Crash, "signal: killed"},
		{`exec >&-; sleep 600`, events.Crash, "closed its stdout"},
		{`echo '{"error":"no such table"}'`, events.Crash, "it reported an error: no such table"},
		{`echo '{"error":{"code":5}}'`, events.Crash, `it reported an error: {"code":5}`},
		{`yes`, events.Crash, "it wrote `y`"},
		{`cat /dev/zero`, events.Crash, "flooded stdout"},
		{`printf '{"termination":"flood"}\n{}\n'`, events.Crash, "more than one line"},
		{`echo null`, events.Crash, "stdout is for replies"},
		{`echo '{'`, events.Crash, "one JSON object on one line"},
		{`echo '{}'`, events.Crash, `needs a "termination"`},
		{`echo '{"termination":"found"}'`, events.Crash, `unknown termination "found"`},
		{`echo '{"termination":"reached","hops":[{"in":1}]}'`, events.Crash, `"hops.0.in" cannot be a JSON number`},
		{`sleep 600`, events.Timeout, "query: no reply within 2s"},
		{`printf '{"termination":"flood"}'; sleep 600`, events.Timeout, "no line feed"},
	} {
		for _, hello := range []string{"", `echo '{"protocol":1,"pipeline":true}'`} {
			t.Run(c.command, func(t *testing.T) {
				t.Parallel()
				config := program.Config{Command: shellTracer{
					hello: hello, ingest: "ingested=yes; echo '{}'",
					query: `if [ "$ingested" ]; then echo why >&2; ` + c.command + `; else echo '{"termination":"flood"}'; fi`,
				}.formatCommand()}
				if c.fault == events.Timeout {
					config.Timeout = 2 * time.Second
				}
				answers := playScripts(t, openPlayer(t, config, nil), newScript(queryStep, reportStep, queryStep), newScript(queryStep))
				if got := answers[0][len(answers[0])-1]; len(answers[0]) != 2 || got.Fault != c.fault ||
					!strings.Contains(got.Error, c.message) || !strings.HasPrefix(got.Stderr, "why\n") && !strings.Contains(c.command, `\n{}`) {
					t.Errorf("got %+v", answers[0])
				}
				if answers[1][0].Termination != events.Flood {
					t.Errorf("the next history got %+v", answers[1])
				}
			})
		}
	}
}

func TestIngestFaultIsReturnedAndRepeatedForNextQuery(t *testing.T) {
	player := openPlayer(t, program.Config{Command: shellTracer{ingest: "exit 1"}.formatCommand()}, nil)
	answers := playScripts(t, player, newScript(queryStep, reportStep), trace.Script{Continues: true, Steps: []trace.Step{reportStep, queryStep, queryStep}})
	if len(answers[0]) != 2 || answers[0][0].Fault != "" || answers[0][1].Fault != events.Crash || len(answers[1]) != 1 || !strings.HasPrefix(answers[1][0].Error, "ingest: ") {
		t.Errorf("got %+v", answers)
	}
}

func TestAnswerHasTailOfStderr(t *testing.T) {
	player := openPlayer(t, program.Config{Command: shellTracer{
		ingest: `yes verbose | head -c 1000000 >&2; echo '{}'`,
		query:  `echo query $((n += 1)) >&2; echo '{"termination":"flood"}'`,
	}.formatCommand()}, nil)
	answers := playScripts(t, player, newScript(reportStep, queryStep, queryStep))[0]
	if first := answers[0].Stderr; len(first) > 5000 || !strings.HasSuffix(first, "verbose\nquery 1\n") || answers[1].Stderr != "query 2\n" {
		t.Errorf("got %+v", answers)
	}
}

func TestCancellationIsNotAFault(t *testing.T) {
	player := openPlayer(t, program.Config{Command: shellTracer{query: "sleep 600"}.formatCommand()}, nil)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if answers, err := player.Play(ctx, []trace.Script{newScript(queryStep)}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %+v, %v", answers, err)
	}
}

func newScratch(t *testing.T, dsn string) *pg.Scratch {
	t.Helper()
	db, err := pg.NewScratch(t.Context(), dsn, "")
	if err != nil {
		t.Fatal(err)
	}
	return db
}

// countingTracer counts its ingests in memory and in a table, and gives the two counts as a hop's ports.
var countingTracer = shellTracer{
	hello:  `psql -Xqc 'CREATE TABLE IF NOT EXISTS ingested ()'; echo '{"protocol":1,"reboots":true}'`,
	ingest: `[ $((n += 1)) -lt 3 ] || exit; psql -Xqc 'INSERT INTO ingested DEFAULT VALUES'; echo '{}'`,
	query:  `echo '{"termination":"flood","hops":[{"in":"'${n:-0}'","out":"'$(psql -XAtc 'SELECT count(*) FROM ingested')'"}]}'`,
}

func TestRebootPreservesDatabaseAndCrashRecreatesIt(t *testing.T) {
	t.Parallel()
	player := openPlayer(t, program.Config{Command: countingTracer.formatCommand()}, newScratch(t, pgtest.DSN(t)))
	answers := playScripts(t, player, newScript(reportStep, rebootStep, queryStep, reportStep, queryStep, reportStep, queryStep, reportStep, queryStep), newScript(queryStep))
	if got := answers[0]; len(got) != 4 || got[0].Hops[0] != (events.Hop{In: "0", Out: "1"}) || got[3].Fault != events.Crash {
		t.Errorf("around the reboot: %+v", got)
	}
	if got := answers[1][0]; got.Hops[0] != (events.Hop{In: "0", Out: "0"}) {
		t.Errorf("after the crash: %+v", got)
	}
}

func TestPersistRunsMigrationsAndIngests(t *testing.T) {
	t.Parallel()
	config := program.Config{Command: countingTracer.formatCommand(), Setup: `psql -Xc 'CREATE TABLE ingested (n int DEFAULT 21)'`}
	player := openPlayer(t, config, newScratch(t, pgtest.DSN(t)))
	target := newScratch(t, pgtest.DSN(t))
	defer target.Close()
	if err := player.(trace.Persister).Persist(t.Context(), target.DSN, newScript(reportStep, queryStep, reportStep)); err != nil {
		t.Fatal(err)
	}
	if sum := pgtest.RunPSQL(t, target.DSN, "SELECT sum(n) FROM ingested"); sum != "42" {
		t.Errorf("the persisted rows add up to %s", sum)
	}
}

func TestLostDatabaseIsErrorEvenIfTracerIgnoresIt(t *testing.T) {
	for _, query := range []string{"", "exit 1"} {
		address, disconnect := pgtest.StartTCPProxy(t)
		player := openPlayer(t, program.Config{Command: shellTracer{query: query}.formatCommand()}, newScratch(t, "postgres://falsepath@"+address+"/postgres"))
		disconnect()
		if answers, err := player.Play(t.Context(), []trace.Script{newScript(queryStep)}); err == nil || errors.Is(err, events.ErrBadInput) {
			t.Errorf("got %+v, %v", answers, err)
		}
	}
}

func TestHelloFailureIsBadInput(t *testing.T) {
	for command, expected := range map[string]string{
		`echo '{"protocol":2}'`:                                 `must have "protocol": 1`,
		`echo '{"protocol":1,"no_past":"yes"}'`:                 `cannot be a JSON string`,
		`echo '{"protocol":1,"no_poll":true,"no_stream":true}'`: "no report at all",
		`cat >/dev/null; echo '{"protocol":1}'`:                 "flush stdout after each reply",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			_, err := program.Open(t.Context(), program.Config{Command: command, Timeout: time.Second}, nil)
			if !errors.Is(err, events.ErrBadInput) || !strings.Contains(err.Error(), expected) {
				t.Error(err)
			}
		})
	}
}
