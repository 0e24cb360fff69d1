package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

var (
	topologyFile = flag.String("topology", "", "a large topology file for BenchmarkCommands to fuzz too")
	onlyRows     = flag.String("rows", "", "time only the commands that match this")
)

const pythonTracerFlag = "--tracer=exec:/usr/bin/python3\u00a0py/tracer.py" // runLine does not split at the no-break space

// traceCommands are timed on a trace of 10 events, and on two traces whose sizes differ by a factor of ten. N stands
// for the size, which is also the base name of the file.
var traceCommands = []struct {
	command string
	events  int // of the largest
}{
	{"convert N.trace N.jsonl", 1e6},
	{"convert N.trace N.scenario", 1e6},
	{"convert N.jsonl copy.trace", 1e6},
	{"convert N.scenario copy.trace", 1e6},
	{"replay N.trace", 1e6},
	{"replay N.scenario --tracer=guarded", 1e6},
	{"replay N.jsonl --json", 1e6},
	{"replay N.trace --tracer=sql", 1e4},
	{"replay N.trace " + pythonTracerFlag, 1e4},
	{"minimize N.trace --out=N-case", 1e6},
	{"show N.trace", 1e6},
	{"show N.trace --summary", 1e6},
	{"diff N.trace copy-N.trace", 1e6},
	{"diff N.trace --tracer=baseline --tracer=guarded", 1e5},
	{"console N.trace", 1e5},
	{"report N.trace --output=page.html", 1e5},
	{"export N.trace --output=N.csv", 1e5},
	{"import N.csv --output=imported.trace", 1e5},
}

var otherCommands = []string{
	"version",
	"init new",
	"check-tracer --tracer=sql",
	"check-tracer " + pythonTracerFlag,
	"fuzz --expect=false_path --seed=700000",
	"fuzz --keep-going --no-minimize --seed=700000 --trials=200 --switches=4",
	"fuzz --keep-going --no-minimize --seed=700000 --trials=200 --switches=4 --tracer=guarded",
	"fuzz --keep-going --no-minimize --seed=700000 --trials=10 --switches=4 --tracer=sql",
	"fuzz --keep-going --no-minimize --seed=700000 --trials=10 --switches=4 " + pythonTracerFlag,
	"fuzz --keep-going --no-minimize --seed=700000 --trials=4 --switches=500",
	"fuzz --keep-going --no-minimize --seed=700000 --trials=4 --switches=500 --tracer=guarded",
	"fuzz --expect=false_path --seed=700000 --switches=500",
	"sweep --seed=700000 --trials=2000 --switches=4",
	"sweep --seed=700000 --trials=100 --switches=500 --extra-links=0.004",
}

// smallScenario yields ten events, and a false path for baseline.
const smallScenario = "switch a\nswitch b\nhost h1 a\nhost h2 a\npoll a\nmove h2 b\npoll b\nquery h1 h2\n"

// BenchmarkCommands times the built command, and prints the tables of docs/performance.md. Except for the cold start,
// Postgres is already running.
func BenchmarkCommands(b *testing.B) {
	f, rowPattern := buildBinary(b), regexp.MustCompile(*onlyRows)
	panicOnError(os.WriteFile(f.path("small.scenario"), []byte(smallScenario), 0o600))
	cold := make([]float64, 5)
	for i := range cold {
		cold[i] = f.run(b, "replay", "small.scenario").seconds
	}
	b.ReportMetric(computeQuantile(cold, 0.5), "cold-start-s")
	b.Setenv("FALSEPATH_DSN", pgtest.DSN(b))
	f.writeInputs(b)

	fmt.Println("| Command | 10 events | Events | A tenth of them | All | Growth | Memory |\n|---|--:|--:|--:|--:|--:|--:|")
	for _, row := range traceCommands {
		if !rowPattern.MatchString(row.command) {
			continue
		}
		small := f.runLine(b, row.command, 10).seconds
		tenth := f.runLine(b, row.command, row.events/10).seconds
		all := f.runLine(b, row.command, row.events)
		fmt.Printf("| `%s` | %.2f s | %d | %.2f s | %.1f s | %.1f | %.0f MB |\n", row.command, small, row.events, tenth, all.seconds, all.seconds/tenth, all.megabytes)
	}
	fmt.Println("\n| Command | Time | Memory |\n|---|--:|--:|")
	for _, command := range append(otherCommands, f.listTopologyCommands()...) {
		if rowPattern.MatchString(command) {
			cost := f.runLine(b, command, 0)
			fmt.Printf("| `%s` | %.2f s | %.0f MB |\n", command, cost.seconds, cost.megabytes)
		}
	}
}

// runLine runs the command line, with size in place of each N. It stops serve once that is ready.
func (f binary) runLine(b *testing.B, line string, size int) usage {
	args := strings.Split(strings.ReplaceAll(line, "N", strconv.Itoa(size)), " ")
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "\u00a0", " ")
	}
	cmd := f.command(args...)
	if args[0] == "serve" {
		cmd.Stdout = &terminatingWriter{cmd: cmd}
	}
	return measureCommand(b, cmd)
}

// terminatingWriter sends SIGTERM to the process of cmd at its first write.
type terminatingWriter struct {
	cmd  *exec.Cmd
	once sync.Once
}

func (w *terminatingWriter) Write(data []byte) (int, error) {
	w.once.Do(func() { panicOnError(w.cmd.Process.Signal(syscall.SIGTERM)) })
	return len(data), nil
}

// writeInputs writes the starter tracers, and a trace of each size. The traces are prefixes of one history.
func (f binary) writeInputs(b *testing.B) {
	f.run(b, "init", "sql")
	f.run(b, "init", "py", "--lang", "python")
	f.run(b, "convert", "small.scenario", "10.trace")
	panicOnError(os.Link(f.path("10.trace"), f.path("copy-10.trace")))
	for size := 1000; size <= 1e6; size *= 10 {
		t := generate.Trace(&generate.Config{Inputs: size}, 9000)
		history := t.Events
		t.Events = func(yield func(events.Event, error) bool) {
			count := 0
			for e, err := range history {
				count++
				if count > size && e.Input != nil || !yield(e, err) {
					return
				}
			}
		}
		name := strconv.Itoa(size) + ".trace"
		panicOnError(files.Write(f.path(name), t))
		panicOnError(os.Link(f.path(name), f.path("copy-"+name)))
	}
}

func (f binary) listTopologyCommands() []string {
	if *topologyFile == "" {
		return nil
	}
	name := "topology" + filepath.Ext(*topologyFile)
	panicOnError(os.Symlink(must(filepath.Abs(*topologyFile)), f.path(name)))
	return []string{
		"convert " + name + " topology.scenario",
		"fuzz --expect=false_path --seed=700000 --topology=" + name,
		"fuzz --trials=20 --seed=700000 --tracer=guarded --topology=" + name,
	}
}
