package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// growthCommand is a command line in which N stands for a size. It is timed at three sizes.
type growthCommand struct {
	line    string
	divisor int // its largest size is that of the shape, divided by this
}

// shapeCommands run on each shape. Each may read the files that an earlier one wrote.
var shapeCommands = []growthCommand{
	{"convert N.scenario N.trace", 1},
	{"replay N.trace", 1},
	{"replay N.trace --tracer=guarded --json", 1},
	{"replay N.scenario --tracer=../sql", 10},
	{"minimize N.trace --out=N-case", 1},
	{"console N.trace", 1},
	{"report N.trace --output=page.html", 1},
	{"show N.trace --facts", 1},
	{"diff N.trace N.scenario", 1},
	{"export N.trace --output=N.csv", 1},
	{"import N.csv --anonymize --output=imported.trace", 1},
	{"serve N.scenario --json", 10},
}

const fuzzPrefix = "fuzz --seed=700000 --keep-going --no-minimize "

// otherGrowthCommands run once each, in this order. A directory N-files has N small scenarios.
var otherGrowthCommands = []struct {
	line string
	size int
}{
	{"replay N-files", 4000},
	{"replay N-files --tracer=sql", 400},
	{"pin N-files --tracer=guarded --output=N-pinned", 1000},
	{fuzzPrefix + "--tracer=guarded --inputs=100 --trials=N --shard=1/1 --out=N-run", 400},
	{"merge N-run", 400},
	{"report N-run --output=page.html", 400},
	{fuzzPrefix + "--tracer=guarded --trials=1 --inputs=N", 30_000},
	{fuzzPrefix + "--tracer=guarded --trials=2 --inputs=300 --switches=N --hosts=20", 300},
	{fuzzPrefix + "--tracer=guarded --trials=2 --inputs=300 --switches=8 --hosts=N", 2000},
	{fuzzPrefix + "--tracer=sql --trials=1 --switches=4 --inputs=N", 5000},
	{fuzzPrefix + pythonTracerFlag + " --trials=1 --switches=4 --inputs=N", 3000},
	{fuzzPrefix + "--tracer=collector --trials=1 --switches=4 --inputs=N", 1000},
	{"sweep --seed=700000 --switches=8 --gnmi-fraction=0.1 --trials=N", 3000},
}

// collectorFiles is a collector that walks a switch on loopback for each poll, and stores nothing.
var collectorFiles = map[string]string{
	"collector.toml": `[snmp]
[limits]
wire_faults = false
[commands]
poll = 'snmpbulkwalk -v2c -m "" -c "$FALSEPATH_COMMUNITY" "$FALSEPATH_ADDRESS:$FALSEPATH_SNMP_PORT" .1 >/dev/null'
`,
	"query.sql": "SELECT '' AS switch, '' AS in_port, '' AS out_port, 'no_source' AS termination",
}

// minGrowthSize is the size at which a command's time counts as its start-up.
const minGrowthSize = 2

// BenchmarkGrowth prints the CPU time of each command, with its private Postgres, for an input and for a tenth of it.
// The net growth leaves out the start-up time, so it is the stricter figure and the less precise. -rows selects by the
// shape and the command. It needs psycopg and snmpbulkwalk.
func BenchmarkGrowth(b *testing.B) {
	b.Setenv("FALSEPATH_DSN", "")
	f, rowPattern := buildBinary(b), regexp.MustCompile(*onlyRows)
	f.run(b, "init", "sql")
	f.writeFile("sql/hello.json", `{"heartbeats": true}`)
	f.run(b, "init", "py", "--lang=python")
	for name, text := range collectorFiles {
		f.writeFile(filepath.Join("collector", name), text)
	}
	var growths []float64
	printRow := func(f binary, inputName, line string, size int, writeInput func(size int)) {
		if !rowPattern.MatchString(inputName + " " + line) {
			return
		}
		var costs []usage
		for _, size := range []int{minGrowthSize, size / 10, size} {
			writeInput(size)
			costs = append(costs, f.runLine(b, line, size))
		}
		start, tenth, all := costs[0].cpuSeconds, costs[1].cpuSeconds, costs[2].cpuSeconds
		growths = append(growths, all/tenth)
		fmt.Printf("| %s | `%s` | %d | %.2f s | %.2f s | %.2f s | %.1f | %s | %.0f MB |\n",
			inputName, line, size, start, tenth, all, all/tenth, formatNetGrowth(start, tenth, all), costs[2].megabytes)
	}

	fmt.Println("| Input | Command | N | Start-up | N/10 | N | Growth | Net growth | Memory |\n|---|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, sh := range shapes {
		inShape := binary{f.executable, f.path(sh.name)}
		for _, command := range shapeCommands {
			printRow(inShape, sh.name, command.line, sh.size/command.divisor, func(size int) {
				inShape.writeFile(strconv.Itoa(size)+".scenario", sh.formatScenario(size))
			})
		}
	}
	for _, command := range otherGrowthCommands {
		printRow(f, "-", command.line, command.size, func(size int) {
			for i := 0; i < size && strings.Contains(command.line, "N-files"); i++ {
				f.writeFile(fmt.Sprintf("%d-files/%d.scenario", size, i), smallScenario)
			}
		})
	}
	b.ReportMetric(computeQuantile(growths, 0.5), "median-growth")
	b.ReportMetric(slices.Max(growths), "max-growth")
}

// formatNetGrowth returns "-" if the time of a tenth of the input is too close to the start-up time to be measured.
func formatNetGrowth(start, tenth, all float64) string {
	if tenth < 1.5*start {
		return "-"
	}
	return fmt.Sprintf("%.1f", (all-start)/(tenth-start))
}

func (f binary) writeFile(name, text string) {
	panicOnError(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	panicOnError(os.WriteFile(f.path(name), []byte(text), 0o600))
}
