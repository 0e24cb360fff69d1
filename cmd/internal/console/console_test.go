package console

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func generateTrace(seed uint64, inputs int) events.Trace {
	config := generate.DefaultConfig()
	config.Inputs = inputs
	return generate.Trace(&config, seed)
}

func openConsole(t testing.TB, trace events.Trace) *Console {
	c := must(Open(t.Context(), Options{Tracer: catalog.Spec{Name: "baseline", DSN: pgtest.DSN(t)}, Out: io.Discard}, trace))
	t.Cleanup(c.Close)
	return c
}

// runScript runs script, which must succeed, and returns its output.
func runScript(t testing.TB, c *Console, script string) string {
	t.Helper()
	var out strings.Builder
	c.Out = &out
	if err := c.RunScript(t.Context(), strings.NewReader(script)); err != nil {
		t.Fatalf("%v, in:\n%s", err, script)
	}
	return out.String()
}

// runRandomCommand runs one random line: a move, a view, an input or an undo.
func runRandomCommand(t *testing.T, c *Console, random *rand.Rand, iteration int) {
	lines := []string{"next", "next 30", "back", "back 20", "fail", "list", "goto end", "net", "held", "believes", fmt.Sprint("switch new", iteration)}
	if switches, hosts := c.listDeclaredNames(events.Switch), c.listDeclaredNames(events.Host); len(hosts) > 1 {
		sw, h := switches[random.IntN(len(switches))], random.IntN(len(hosts)-1)
		lines = append(lines, "poll "+sw, "move "+hosts[h]+" "+sw, "release "+sw+" stream", "query "+hosts[h]+" "+hosts[h+1],
			"paths "+hosts[h]+" "+hosts[h+1], "goto "+c.entries[random.IntN(len(c.entries))].Meta().ID.String())
	}
	if len(c.undoStack) > 0 {
		lines = append(lines, "undo", "undo", "undo", "undo")
	}
	runScript(t, c, lines[random.IntN(len(lines))])
}

// After any sequence of commands, the saved trace equals a fresh simulation and replay of its inputs.
func TestSavedTraceEqualsAFreshReplay(t *testing.T) {
	queries := 0
	for seed := range uint64(5) {
		c := openConsole(t, generateTrace(seed, 150))
		random := rand.New(rand.NewPCG(seed, 0))
		for iteration := range 80 {
			runRandomCommand(t, c, random, iteration)
		}
		path := filepath.Join(t.TempDir(), "saved.trace")
		runScript(t, c, "save "+events.Quote(path))
		saved := must(files.Open(path))
		fresh := collector.Trace(saved.Header, must(saved.ReadInputs()))
		results := must(replayer.CollectResults(t.Context(), must(openConsole(t, fresh).tracer.getPlayer()), fresh))
		again := filepath.Join(t.TempDir(), "again.trace")
		if err := files.Write(again, replayer.WithResults(fresh, results)); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(must(saved.ReadEvents()), must(must(files.Open(again)).ReadEvents())) || !slices.Equal(saved.Switches, fresh.Switches) {
			t.Errorf("seed %d: the saved trace is not what its inputs give", seed)
		}
		queries += len(results)
	}
	if queries < 50 {
		t.Errorf("only %d queries were compared", queries)
	}
}

func TestViewsOfAPositionDoNotDependOnTheDirection(t *testing.T) {
	const viewCommands = "net\nheld\nbelieves\npaths\nwhy\nlist\nsql select count(*) from mac"
	forward, backward := openConsole(t, generateTrace(3, 300)), openConsole(t, generateTrace(3, 300))
	runScript(t, forward, "next 200")
	later := runScript(t, backward, "next 300\n"+viewCommands)
	runScript(t, backward, "back 100")
	expected, got := runScript(t, forward, viewCommands), runScript(t, backward, viewCommands)
	if got != expected || strings.HasSuffix(later, expected) {
		t.Errorf("going back shows:\n%s\ngoing forward shows:\n%s", got, expected)
	}
}

func TestUsageErrorLeavesTheHistoryUnchanged(t *testing.T) {
	c := openConsole(t, generateTrace(1, 50))
	before := runScript(t, c, "goto 40\nlist 100")
	for _, line := range []string{
		"poll nowhere", "switch s1", "@-1s poll s1", "@0s poll s1", "poll", `poll "s1`, "nonsense", "next 0", "next 1 2", "back x", "goto", "goto 9999",
		"goto soon", "tables z", "believes z", "paths z", "paths h1 h1", "why 0", "undo", "save x.txt", `save "x`, "help me", "sql nonsense",
	} {
		if err := c.ExecuteLine(t.Context(), line); !errors.Is(err, events.ErrBadInput) {
			t.Errorf("%s: %v, expected a usage error", line, err)
		}
	}
	if after := runScript(t, c, "list 100"); !strings.HasSuffix(before, after) {
		t.Errorf("the history is now:\n%s", after)
	}
}

func TestScriptAcceptsAnyLineEndingAndAByteOrderMark(t *testing.T) {
	const script = "switch a\n\nPOLL a\nTables \"a\"  # none yet\nback\n"
	run := func(text string) string {
		return runScript(t, openConsole(t, events.Trace{Events: events.NewStream(nil)}), text)
	}
	expected := run(script)
	for _, saved := range []string{"\ufeff" + strings.ReplaceAll(script, "\n", "\r\n"), strings.ReplaceAll(script, "\n", "\r"), strings.TrimSpace(script)} {
		if got := run(saved); got != expected || !strings.Contains(got, "it has no row") {
			t.Errorf("%q gives:\n%s\nexpected:\n%s", saved, got, expected)
		}
	}
}

func TestModel2InputRaisesTheModelVersion(t *testing.T) {
	c := openConsole(t, events.Trace{Model: 1, Events: events.NewStream(nil)})
	for _, step := range []struct {
		script   string
		expected int64
	}{
		{"switch a\nswitch b\nlink a b lag po1\npoll a", 1},
		{"poll a tables mac", 2},
		{"undo", 1},
		{"switch hub unmanaged\nswitch c\nback\nlink a hub", 2},
	} {
		path := filepath.Join(t.TempDir(), "saved.trace")
		runScript(t, c, step.script+"\nsave "+events.Quote(path))
		saved := must(files.Open(path))
		if got := saved.GetModelVersion(); got != step.expected || !slices.Equal(saved.Switches, []string{"a", "b"}) {
			t.Errorf("after %q the model is %d with the inventory %q, expected %d with a and b", step.script, got, saved.Switches, step.expected)
		}
	}
}

func TestNoCommandShadowsAVerb(t *testing.T) {
	for _, kind := range events.Kinds() {
		if findCommand(string(kind)) != nil {
			t.Errorf("%s is both", kind)
		}
	}
}

func TestCompletion(t *testing.T) {
	c := openConsole(t, events.Trace{Events: events.NewStream(nil)})
	runScript(t, c, "switch \"Zürich 1\"\nswitch b\nhost h1 b")
	for line, expected := range map[string]string{
		"be":                     "beginpoll|believes",
		"@5s rel":                "release",
		"help tab":               "tables",
		"poll ":                  `"Zürich 1"|b`,
		`poll "Zürich `:          `"Zürich 1"`,
		`hold "Zürich 1" `:       "poll|stream",
		"link b Z":               `"Zürich 1"`,
		"release b poll ":        "coalesced|reversed|twice",
		"believes ":              `"Zürich 1"|b|h1`,
		"query h1 h2 expect fal": "false_negative|false_path",
		"query h1 h2 at ":        "",
		"allow b":                "b:1",
		"allow b:1 ":             "all|none",
		"mlag b Z":               `"Zürich 1"`,
		"send h1 ":               "h1",
		"host h2 b dual ":        "silent|tagged|vlan",
		"poll b truncate 1 ":     "tables",
		"release b poll twice ":  "",
		"poll b tables mac,l":    "mac,lag|mac,lldp",
		"goto ":                  "end|start",
		"save console_t":         "console_test.go",
		"net ":                   "",
	} {
		_, completions, tail := c.completeLine(line+"rest", len([]rune(line)))
		if got := strings.TrimSpace(strings.ReplaceAll(strings.Join(completions, "|"), " |", "|")); got != expected || tail != "rest" {
			t.Errorf("%q offers %q before %q, expected %q", line, got, tail, expected)
		}
	}
}

// BenchmarkStepBack steps back from the end of a trace of over 10,000 events, and then runs a command that shows the state there.
func BenchmarkStepBack(b *testing.B) {
	for _, viewCommands := range []string{"", "net", "believes", "paths h1", "sql select 1"} {
		b.Run(strings.TrimSpace("back "+viewCommands), func(b *testing.B) {
			c := openConsole(b, generateTrace(1, 7000))
			runScript(b, c, "goto end\nwhy")
			if len(c.entries) < 10_000 {
				b.Fatalf("the trace has only %d events", len(c.entries))
			}
			for b.Loop() {
				if c.position < 10_000 {
					c.position = len(c.entries)
				}
				runScript(b, c, "back\n"+viewCommands)
			}
		})
	}
}

// BenchmarkFirstStepBack has the worst case, in which the tracer has yet to answer any query.
func BenchmarkFirstStepBack(b *testing.B) {
	c := openConsole(b, generateTrace(1, 7000))
	for b.Loop() {
		c.position = len(c.entries)
		c.evaluatedCount = 0
		c.tracer.replay = nil
		runScript(b, c, "back\nwhy")
	}
}
