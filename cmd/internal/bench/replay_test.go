package bench

import (
	"syscall"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign/sweep"
	"github.com/falsepath/falsepath/trace/baseline"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
	"github.com/falsepath/falsepath/trace/store"
)

// loadIntoMemory reads all events of t, so that the time of a replay excludes the generator.
func loadIntoMemory(t events.Trace) events.Trace {
	t.Events = events.NewStream(must(t.ReadEvents()))
	return t
}

// BenchmarkSweep times the whole command against perRowTracer, on the same server. perRowTracer gets the first 50
// fabrics of each cell, already generated, and new tables for each cell so that dead rows do not slow it.
func BenchmarkSweep(b *testing.B) {
	const trials, sample = 2000, 50
	f, grid := buildBinary(b), sweep.DefaultGrid()
	grid.Switches, grid.Blind = []int{4, 8, 16}, []float64{0, 0.1, 0.3}
	cells, slowSeconds := must(grid.Cells()), 0.0
	for i, cell := range cells {
		traces := make([]events.Trace, sample)
		for n := range traces {
			traces[n] = loadIntoMemory(generate.HarnessTrace(cell.Config(), uint64(1+i*trials+n), sweep.QueriesPerTrial))
		}
		seconds, expected := timeReplay(b, openPerRow(b, true), traces)
		_, actual := timeReplay(b, openPlayer(b, "baseline"), traces)
		requireSameAnswers(b, actual, expected)
		slowSeconds += seconds
	}
	slow := float64(len(cells)*sample) / slowSeconds
	b.ReportMetric(slow, "per-row-trials/s")
	for _, workers := range []string{"2", "1"} {
		seconds := f.run(b, "sweep", "--switches", "4,8,16", "--gnmi-fraction", "0.0,0.1,0.3", "--trials", "2000",
			"--output", "results.json", "--workers", workers, "--dsn", pgtest.DSN(b)).seconds
		rate := float64(len(cells)*trials) / seconds
		b.ReportMetric(rate, "workers"+workers+"-trials/s")
		b.ReportMetric(rate/slow, "workers"+workers+"-times")
	}
}

// BenchmarkHistories replays default histories of 1,000 inputs on one connection. perRowTracer gets new tables for
// each.
func BenchmarkHistories(b *testing.B) {
	const count = 20
	config, player := generate.DefaultConfig(), openPlayer(b, "baseline")
	var fast, slow float64
	for seed := range uint64(count) {
		t := loadIntoMemory(generate.Trace(&config, 7000+seed))
		seconds, expected := timeReplay(b, openPerRow(b, false), []events.Trace{t})
		slow += seconds
		seconds, actual := timeReplay(b, player, []events.Trace{t})
		fast += seconds
		requireSameAnswers(b, actual, expected)
	}
	b.ReportMetric(1000*slow/count, "per-fact-ms")
	b.ReportMetric(1000*fast/count, "baseline-ms")
	b.ReportMetric(slow/fast, "times")
}

// measureHistories generates, simulates, replays and judges count histories of config, and returns the elapsed time and
// the number of facts.
func measureHistories(b *testing.B, tracer string, config generate.Config, count int) (seconds float64, facts int) {
	player, traces := openPlayer(b, tracer), make([]events.Trace, count)
	for i := range traces {
		traces[i] = generate.Trace(&config, uint64(8000+i))
		for e, err := range traces[i].Events {
			panicOnError(err)
			if e.Arrival != nil {
				facts += len(e.Arrival.Report.Facts)
			}
		}
	}
	seconds, _ = timeReplay(b, player, traces)
	return seconds, facts
}

// BenchmarkScaling measures the same three seeds with ten times the inputs, and a large fabric. It reports the median
// of three runs.
func BenchmarkScaling(b *testing.B) {
	large := generate.Config{Inputs: 1_000, Fabric: generate.Fabric{Switches: new(500), Hosts: new(5000), ExtraLinks: new(0.2 * 8 / 500)}}
	for _, tracer := range []string{"baseline", "guarded"} {
		b.Run(tracer, func(b *testing.B) {
			var ratios, perFact []float64
			var shortFacts, longFacts int
			for range 3 {
				var short, long float64
				short, shortFacts = measureHistories(b, tracer, generate.Config{Inputs: 5_000}, 3)
				long, longFacts = measureHistories(b, tracer, generate.Config{Inputs: 50_000}, 3)
				ratios, perFact = append(ratios, long/short), append(perFact, 1e6*short/float64(shortFacts))
			}
			b.ReportMetric(computeQuantile(ratios, 0.5), "times-as-long")
			b.ReportMetric(float64(longFacts)/float64(shortFacts), "times-the-facts")
			b.ReportMetric(computeQuantile(perFact, 0.5), "small-µs/fact")
			seconds, facts := measureHistories(b, tracer, large, 1)
			b.ReportMetric(1e6*seconds/float64(facts), "large-µs/fact")
		})
	}
}

// BenchmarkBareCopy measures the lower bound of a sweep's time: the rows are copied into Postgres, and no walk reads
// them.
func BenchmarkBareCopy(b *testing.B) {
	grid := sweep.DefaultGrid()
	grid.Switches, grid.Blind = []int{4, 8, 16}, []float64{0, 0.1, 0.3}
	var traces []events.Trace
	for _, cell := range must(grid.Cells()) {
		for seed := range uint64(500) {
			traces = append(traces, generate.HarnessTrace(cell.Config(), seed, sweep.QueriesPerTrial))
		}
	}
	copyOnly := baseline.Algorithm
	copyOnly.WalkSQL = "SELECT 0, 0, '', '', '', '' WHERE false"
	for name, algorithm := range map[string]store.Algorithm{"whole": baseline.Algorithm, "copy-only": copyOnly} {
		player := must(store.Open(b.Context(), pgtest.DSN(b), algorithm))
		before := getOwnCPUSeconds()
		seconds, _ := timeReplay(b, player, traces)
		b.ReportMetric(1e6*seconds/float64(len(traces)), name+"-µs/trial")
		b.ReportMetric(1e6*(getOwnCPUSeconds()-before)/float64(len(traces)), name+"-go-cpu-µs/trial")
		panicOnError(player.Close())
	}
}

func getOwnCPUSeconds() float64 {
	var usage syscall.Rusage
	panicOnError(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}
