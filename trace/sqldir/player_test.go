package sqldir_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// files is a tracer's directory. Omitted files come from listingTracer, which answers with one hop for each ingested fact.
type files map[string]string

var listingTracer = files{
	"schema.sql": "CREATE TABLE ingested (n serial, switch text, port text)",
	"load.sql":   "INSERT INTO ingested (switch, port) SELECT switch, port FROM report JOIN fact USING (seq) ORDER BY seq",
	"query.sql":  "SELECT switch, n AS in_port, port AS out_port, 'flood' AS termination FROM ingested WHERE $5 = 1 ORDER BY n",
}

func (f files) open(t *testing.T, spec catalog.Spec) (trace.Player, error) {
	spec.Name = t.TempDir()
	for _, set := range []files{listingTracer, f} {
		for name, text := range set {
			if err := os.WriteFile(filepath.Join(spec.Name, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	if spec.DSN == "" {
		spec.DSN = pgtest.DSN(t)
	}
	cleanup, err := spec.Prepare(t.Context())
	if err != nil {
		return nil, err
	}
	t.Cleanup(cleanup)
	player, err := catalog.Open(t.Context(), spec)
	if err == nil {
		t.Cleanup(func() { _ = player.Close() })
	}
	return player, err
}

func (f files) play(t *testing.T, spec catalog.Spec, scripts ...trace.Script) (trace.Player, [][]events.Answer) {
	t.Helper()
	player, err := f.open(t, spec)
	if err != nil {
		t.Fatal(err)
	}
	answers, err := player.Play(t.Context(), scripts)
	if err != nil {
		t.Fatal(err)
	}
	return player, answers
}

func newReportStep(sw string, facts ...events.Fact) trace.Step {
	if facts == nil {
		facts = []events.Fact{{Port: "1"}}
	}
	return trace.Step{Report: &events.Report{Switch: sw, Source: events.Polled, Time: 1500, Received: 2000, Heartbeat: true, Facts: facts}}
}

var queryStep = trace.Step{Question: &events.Question{Now: 9000, AsOf: 8500, Src: events.HostMAC(1), Dst: events.HostMAC(2), VLAN: 1}}

func newScript(steps ...trace.Step) trace.Script {
	return trace.Script{Switches: []string{"a", "b"}, Steps: steps}
}

func TestInputTablesAndParameters(t *testing.T) {
	t.Parallel()
	player, answers := files{
		"hello.json": "\ufeff{\"lag\": true}\r\n",
		"schema.sql": "\ufeffCREATE TABLE ingested (line text);\r\n",
		"load.sql":   "BEGIN;\r\nINSERT INTO ingested SELECT r::text FROM report r;\r\nINSERT INTO ingested SELECT f::text FROM fact f;\r\nCOMMIT;\r\n",
		"query.sql": `SELECT 1; SELECT line AS switch, NULL AS in_port, '' AS out_port, NULL AS termination FROM ingested
			UNION ALL SELECT concat_ws('|', $1, $2, $3, $4, $5, string_agg(switch, '')), '', '', 'loop' FROM inventory
			UNION ALL SELECT NULL, '', '', 'reached'`,
	}.play(t, catalog.Spec{}, newScript(newReportStep("NULL",
		events.Fact{Table: events.PortTable, Port: "1", Up: true},
		events.Fact{Table: events.LLDPTable, Port: "1", Neighbor: "b", NeighborPort: "2", OneWay: true},
		events.Fact{Table: events.STPTable, VLAN: 5, Port: "1", Blocking: true},
		events.Fact{Table: events.MACTable, VLAN: 5, MAC: events.HostMAC(1), Deleted: true},
		events.Fact{Table: events.LAGTable, Port: "1", Bundle: "po1"},
	), queryStep))
	expected := []string{
		`(1,0,NULL,poll,f,"2025-01-01 00:00:01.5+00","2025-01-01 00:00:02+00",t,f)`,
		"(1,port,f,,,1,trunk,t,,,,,)", "(1,lldp,f,,,1,,,b,2,,,t)", "(1,stp,f,5,,1,,,,,blocking,,)",
		"(1,mac,t,5,02:00:00:00:00:01,,,,,,,,)", "(1,lag,f,,,1,,,,,,po1,)",
		"2025-01-01 00:00:09+00|2025-01-01 00:00:08.5+00|02:00:00:00:00:01|02:00:00:00:00:02|1|ab",
	}
	if got := answers[0][0]; got.Termination != events.Reached || !slices.Equal(got.Hops.Switches(), expected) || !player.Info().Limits.LAG {
		t.Errorf("got %+v", got)
	}
}

func TestCapabilitiesAddColumns(t *testing.T) {
	t.Parallel()
	partialPoll := newReportStep("a",
		events.Fact{Table: events.PortTable, Port: "1", Up: true, Edge: true, AllowedVLANs: "10"},
		events.Fact{Table: events.LLDPTable, Port: "1", Neighbor: "b", NeighborPort: "2"},
	)
	partialPoll.Report.Tables = events.NewTableSet(events.PortTable, events.LLDPTable)
	history := newScript(partialPoll, newReportStep("b", events.Fact{Table: events.MLAGTable, Port: "1", Neighbor: "a", PeerLink: true}), queryStep)
	player, answers := files{
		"hello.json": `{"mlag": true, "allowed_vlans": true, "shared_segments": true, "edge_devices": true, "table_polls": true}`,
		"schema.sql": "CREATE TABLE ingested (line text)",
		"load.sql": `INSERT INTO ingested SELECT (seq, tables, 'lldp' = ANY (tables))::text FROM report;
			INSERT INTO ingested SELECT (kind, edge, allowed_vlans, neighbor_index, peer_link)::text FROM fact`,
		"query.sql": "SELECT line AS switch, '' AS in_port, '' AS out_port, 'flood' AS termination FROM ingested",
	}.play(t, catalog.Spec{}, history)
	expected := []string{`(1,"{port,lldp}",t)`, "(2,,)", "(port,t,10,,)", "(lldp,,,0,)", "(mlag,,,,t)"}
	if got := answers[0][0]; !slices.Equal(got.Hops.Switches(), expected) {
		t.Errorf("got %+v", got)
	}
	empty, err := pg.NewScratch(t.Context(), pgtest.DSN(t), "")
	if err != nil {
		t.Fatal(err)
	}
	defer empty.Close()
	sql, err := player.(trace.Reproducer).ReproSQL(history)
	if got := pgtest.RunPSQL(t, empty.DSN, sql); err != nil || got != strings.Join(expected, "|||flood\n")+"|||flood" {
		t.Errorf("repro.sql printed %q (%v)", got, err)
	}
}

func TestResetRestoresStateAfterSchema(t *testing.T) {
	for name, f := range map[string]files{
		"empty tables":       {},
		"modified seed rows": {"schema.sql": listingTracer["schema.sql"] + "; INSERT INTO ingested (switch) VALUES ('seed')"},
		"unmodified seed rows": {
			"schema.sql": listingTracer["schema.sql"] + "; CREATE TABLE setting AS SELECT 'seed' AS name",
			"load.sql":   "INSERT INTO ingested (switch) SELECT name FROM setting",
		},
		"session variables": {
			"load.sql": "INSERT INTO ingested (switch) SELECT set_config('my.path', concat(current_setting('my.path', true), switch), false) FROM report",
		},
		"SET": {
			"load.sql": "INSERT INTO ingested (switch) SELECT concat(current_setting('my.flag', true), switch) FROM report; SET my.flag = 'x'",
		},
		"SET in a function": {
			"schema.sql": listingTracer["schema.sql"] + "; CREATE FUNCTION tune() RETURNS void LANGUAGE plpgsql AS $$ BEGIN SET work_mem = '9MB'; END $$",
			"load.sql":   "INSERT INTO ingested (switch) SELECT current_setting('work_mem') FROM report; SELECT tune()",
		},
		"set_config in a function": {
			"schema.sql": listingTracer["schema.sql"] + "; CREATE FUNCTION mark() RETURNS text RETURN set_config('my.flag', 'x', false)",
			"load.sql":   "INSERT INTO ingested (switch) SELECT concat(current_setting('my.flag', true), switch) FROM report; SELECT mark()",
		},
		"created tables": {
			"load.sql": "CREATE TEMP TABLE IF NOT EXISTS seen (switch text); INSERT INTO seen SELECT switch FROM report;" +
				"INSERT INTO ingested (switch) TABLE seen",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			history := newScript(queryStep, newReportStep("a"), newReportStep("b"), queryStep, newReportStep("a"), queryStep)
			_, answers := f.play(t, catalog.Spec{}, history, history, history)
			if len(answers[0][2].Hops) < 2 || !reflect.DeepEqual(answers[0], answers[1]) || !reflect.DeepEqual(answers[0], answers[2]) {
				t.Errorf("got %+v", answers)
			}
		})
	}
}

func TestLongHistoryLosesNoFact(t *testing.T) {
	t.Parallel()
	big := newReportStep("a", slices.Repeat([]events.Fact{{Port: "1"}}, 3000)...)
	_, answers := files{}.play(t, catalog.Spec{}, newScript(queryStep, big, queryStep, big, queryStep), trace.Script{Continues: true, Steps: []trace.Step{big, queryStep}})
	if answers[0][0].Termination != events.NoSource || len(answers[1][0].Hops) != 9000 {
		t.Errorf("got %s, and then %d hops", answers[0][0].Termination, len(answers[1][0].Hops))
	}
}

func TestInvalidSQLIsBadInputWithPosition(t *testing.T) {
	for expected, f := range map[string]files{
		`schema.sql:3:24: type "txet" does not exist`:      {"schema.sql": "-- é\nSELECT 1;\n  CREATE TABLE \"é\" (aa txet)"},
		`load.sql:2:13: relation "missing" does not exist`: {"load.sql": "SELECT 1;\r\nINSERT INTO missing VALUES (1)"},
		"load.sql:1:1: only query.sql has parameters":      {"load.sql": "SELECT $1::int"},
		`query.sql:2:3: syntax error at or near "SELEC"`:   {"query.sql": "/* walk */\n  SELEC 1"},
		"query.sql:1:1: the result has no column in_port":  {"query.sql": "SELECT '' AS termination, '' AS switch"},
		"query.sql has no statement":                       {"query.sql": "-- to do"},
		"query.sql:2: this is not UTF-8 text":              {"query.sql": "\n-- caf\xe9"},
		`(json: unknown field "nopast")`:                   {"hello.json": `{"nopast": true}`},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			if _, err := f.open(t, catalog.Spec{}); !errors.Is(err, events.ErrBadInput) || !strings.Contains(err.Error(), expected) {
				t.Errorf("got %v, expected %s", err, expected)
			}
		})
	}
}

func TestRuntimeErrorIsFaultAndNextHistoryRuns(t *testing.T) {
	const answer = "SELECT switch, '' AS in_port, '' AS out_port, "
	for expected, f := range map[string]files{
		"crash load.sql:2:1: duplicate key": {
			"schema.sql": "CREATE TABLE ingested (n int, switch text, port text UNIQUE DEFERRABLE INITIALLY DEFERRED)",
			"load.sql":   "SELECT 1;\n" + listingTracer["load.sql"],
		},
		"crash query.sql:1:1: invalid input syntax":    {"query.sql": answer + "switch::int AS termination FROM ingested"},
		`crash query.sql:1:1: unknown termination "b"`: {"query.sql": answer + "switch AS termination FROM ingested"},
		"crash query.sql:1:1: it gave more than":       {"query.sql": answer + "'' AS termination, generate_series(1, 1e10::bigint) FROM ingested"},
		"timeout query.sql:1:1: canceling statement":   {"query.sql": answer + "pg_sleep(600) AS termination FROM ingested"},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			fault, message, _ := strings.Cut(expected, " ")
			spec := catalog.Spec{Timeout: map[string]time.Duration{"crash": time.Minute, "timeout": 2 * time.Second}[fault]}
			_, answers := f.play(t, spec, newScript(queryStep, newReportStep("a"), newReportStep("b"), queryStep, queryStep), newScript(queryStep))
			if got := answers[0]; len(got) != 2 || string(got[1].Fault) != fault || !strings.Contains(got[1].Error, message) {
				t.Errorf("got %+v, expected %s", got, expected)
			}
			if answers[1][0].Termination != events.NoSource {
				t.Errorf("the next history got %+v", answers[1])
			}
		})
	}
}

func TestLostConnectionIsNotBadInput(t *testing.T) {
	t.Parallel()
	address, disconnect := pgtest.StartTCPProxy(t)
	player, _ := files{}.play(t, catalog.Spec{DSN: "postgres://falsepath@" + address + "/postgres"}, newScript(queryStep))
	disconnect()
	for _, continues := range []bool{true, false} {
		answers, err := player.Play(t.Context(), []trace.Script{{Continues: continues, Steps: []trace.Step{queryStep}}})
		if err == nil || errors.Is(err, events.ErrBadInput) {
			t.Errorf("got %+v, %v", answers, err)
		}
	}
}

func TestReproSQLAndPersistMatchReplay(t *testing.T) {
	t.Parallel()
	const specialName = `it's "a", {b} \quit :HOST é;--`
	history := newScript(newReportStep(specialName), queryStep, newReportStep("b"), queryStep, newReportStep("c"))
	player, answers := files{"load.sql": listingTracer["load.sql"] + "; COMMIT"}.play(t, catalog.Spec{}, history)
	if got := answers[0][1].Hops.Switches(); !slices.Equal(got, []string{specialName, "b"}) {
		t.Errorf("a replay gives %q", got)
	}
	empty, err := pg.NewScratch(t.Context(), pgtest.DSN(t), "")
	if err != nil {
		t.Fatal(err)
	}
	defer empty.Close()
	sql, err := player.(trace.Reproducer).ReproSQL(history)
	if got := pgtest.RunPSQL(t, empty.DSN, sql); err != nil || got != specialName+"|1|1|flood\nb|2|1|flood" {
		t.Errorf("repro.sql printed %q (%v)", got, err)
	}
	if err := player.(trace.Persister).Persist(t.Context(), empty.DSN, history); err != nil { // so repro.sql left no table
		t.Fatal(err)
	}
	if got := pgtest.RunPSQL(t, empty.DSN, "SELECT switch FROM ingested ORDER BY n"); got != specialName+"\nb\nc" {
		t.Errorf("the persisted rows are %q", got)
	}
}

func TestReproSQLAppliesDatabaseSettings(t *testing.T) {
	t.Parallel()
	history := newScript(queryStep)
	player, _ := files{
		"schema.sql": "CREATE TABLE ingested (switch text, port text); DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = %L', current_database(), 'Etc/GMT-1'); END $$",
		"query.sql":  "SELECT $1::text AS switch, '' AS in_port, '' AS out_port, 'flood' AS termination",
	}.play(t, catalog.Spec{}, history)
	empty, err := pg.NewScratch(t.Context(), pgtest.DSN(t), "")
	if err != nil {
		t.Fatal(err)
	}
	defer empty.Close()
	sql, err := player.(trace.Reproducer).ReproSQL(history)
	got := pgtest.RunPSQL(t, empty.DSN, "SET DateStyle = German; SET default_transaction_read_only = on;\n"+sql)
	if err != nil || got != "2025-01-01 01:00:09+01|||flood" {
		t.Errorf("repro.sql printed %q (%v)", got, err)
	}
}
