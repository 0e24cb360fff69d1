package store_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
	"github.com/falsepath/falsepath/trace/store"
)

// specialNames would terminate a string, a statement or a line, or run a psql meta-command, if they were not quoted.
var specialNames = []string{`a'b"c`, "x;--", "<script>", "back\\slash\n\\quit :HOST \x1b[2J é"}

// newChainScript polls a chain of switches between two hosts and queries their path. It then moves the second host to
// the first switch and queries again.
func newChainScript(switches []string) trace.Script {
	script := trace.Script{Switches: switches}
	addPoll := func(i int, timestamp events.Time, dstPort string) {
		facts := []events.Fact{
			{Table: events.PortTable, Port: "1", Up: true, Access: i == 0},
			{Table: events.PortTable, Port: "2", Up: true, Access: i == len(switches)-1},
		}
		if i > 0 {
			facts[0].AllowedVLANs = "1,20-29"
			facts = append(facts, events.Fact{Table: events.LLDPTable, Port: "1", Neighbor: switches[i-1], NeighborPort: "2"})
		}
		if i < len(switches)-1 {
			facts = append(facts, events.Fact{Table: events.LLDPTable, Port: "2", Neighbor: switches[i+1], NeighborPort: "1"})
		}
		facts = append(facts,
			events.Fact{Table: events.STPTable, VLAN: 1, Port: "1"}, events.Fact{Table: events.STPTable, VLAN: 1, Port: "2"},
			events.Fact{Table: events.MACTable, VLAN: 1, MAC: events.HostMAC(1), Port: "1"},
			events.Fact{Table: events.MACTable, VLAN: 1, MAC: events.HostMAC(2), Port: dstPort})
		script.Steps = append(script.Steps, trace.Step{Report: &events.Report{
			ID: events.ID{Input: int32(len(script.Steps))}, Switch: switches[i], Source: events.Polled, Complete: true, Time: timestamp, Facts: facts,
		}})
	}
	addQuestion := func(timestamp events.Time) {
		script.Steps = append(script.Steps, trace.Step{Question: &events.Question{
			Now: timestamp, AsOf: timestamp, VLAN: 1, Src: events.HostMAC(1), Dst: events.HostMAC(2),
		}})
	}
	for i := range switches {
		addPoll(i, 1000, "2")
	}
	addQuestion(2000)
	addPoll(0, 3000, "1")
	addQuestion(4000)
	return script
}

func openBuiltIn(t testing.TB, name string) trace.Player {
	t.Helper()
	player, err := store.Open(t.Context(), pgtest.DSN(t), catalog.BuiltIn[name])
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = player.Close() })
	return player
}

func TestReproSQLPrintsTheLastAnswer(t *testing.T) {
	script := newChainScript(specialNames)
	for name := range catalog.BuiltIn {
		player := openBuiltIn(t, name)
		for _, testCase := range []struct {
			steps       []trace.Step
			termination string
			path        []string
		}{
			{script.Steps, "reached", specialNames[:1]},
			{script.Steps[:len(script.Steps)-1], "reached", specialNames},
			{script.Steps[len(script.Steps)-1:], "no_source", nil},
		} {
			sql, err := player.(trace.Reproducer).ReproSQL(trace.Script{Switches: specialNames, Steps: testCase.steps})
			if err != nil || sql != events.SanitizeText(sql) {
				t.Fatalf("%s: %v in %q", name, err, sql)
			}
			lines := strings.Split(pgtest.RunPSQL(t, pgtest.DSN(t), "SET default_transaction_read_only = on;\n"+sql), "\n")
			termination, pathJSON, _ := strings.Cut(lines[len(lines)-1], "|")
			var path []string
			if err := json.Unmarshal([]byte(pathJSON), &path); err != nil || termination != testCase.termination || !slices.Equal(path, testCase.path) {
				t.Errorf("%s: psql printed %q, expected %s %q", name, lines, testCase.termination, testCase.path)
			}
		}
	}
}

func TestPersistCommitsEveryRowVersionAndTheWalkView(t *testing.T) {
	for name := range catalog.BuiltIn {
		pgtest.RunPSQL(t, pgtest.DSN(t), "DROP DATABASE IF EXISTS kept; CREATE DATABASE kept")
		dsn := pgtest.DSN(t) + "&dbname=kept"
		if err := openBuiltIn(t, name).(trace.Persister).Persist(t.Context(), dsn, newChainScript([]string{"a", "b", "c"})); err != nil {
			t.Fatal(err)
		}
		for sql, expected := range map[string]string{
			"SELECT string_agg(switch, ' ' ORDER BY hop) FROM walk GROUP BY question ORDER BY question":                "a b c\na",
			"SELECT port, valid_from FROM mac WHERE switch = 'a' AND mac = '02:00:00:00:00:02' ORDER BY 2, known_from": "2|1000\n2|1000\n1|3000",
			"SELECT DISTINCT allowed_vlans FROM port WHERE allowed_vlans IS NOT NULL":                                  "{[1,2),[20,30)}",
			"SELECT count(DISTINCT switch) FROM stp":                                                                   "3",
		} {
			if actual := pgtest.RunPSQL(t, dsn, sql); actual != expected {
				t.Errorf("%s: %s gives %q, expected %q", name, sql, actual, expected)
			}
		}
	}
}

// Users query these columns in a database that Persist has filled. A table may gain columns, but these must stay.
func TestSchemaKeepsItsColumnNamesAndTypes(t *testing.T) {
	const commonColumns = "valid_from bigint, valid_to bigint, known_from integer, known_to integer, history integer, polled boolean, switch text, port text, "
	actual := strings.Split(pgtest.RunPSQL(t, pgtest.DSN(t), store.Schema+`
		SELECT relname || ' ' || attname || ' ' || atttypid::regtype FROM pg_attribute JOIN pg_class ON attrelid = pg_class.oid
		WHERE relnamespace = pg_my_temp_schema();`), "\n")
	for table, columns := range map[string]string{
		"port":     commonColumns + "access boolean, up boolean",
		"lldp":     commonColumns + "neighbor text, neighbor_port text, one_way boolean",
		"stp":      commonColumns + "vlan integer, blocking boolean",
		"mac":      commonColumns + "vlan integer, mac macaddr, last_seen bigint",
		"lag":      commonColumns + "bundle text",
		"question": "as_of bigint, id integer, known integer, history integer, vlan integer, src macaddr, dst macaddr",
	} {
		for column := range strings.SplitSeq(columns, ", ") {
			if !slices.Contains(actual, table+" "+column) {
				t.Errorf("table %s has no column %q", table, column)
			}
		}
	}
}
