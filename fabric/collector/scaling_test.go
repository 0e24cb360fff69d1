//go:build unix

package collector_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

// scenarioBuilder writes a scenario in which input n has the time n seconds.
type scenarioBuilder struct {
	strings.Builder
	lineCount int
	random    *rand.Rand
}

func (s *scenarioBuilder) addLine(format string, arguments ...any) {
	fmt.Fprintf(s, format+"\n", arguments...)
	s.lineCount++
}

// addRing adds switchCount switches in a ring, and hostCount hosts in four VLANs.
func (s *scenarioBuilder) addRing(switchCount, hostCount int) {
	for i := range switchCount {
		s.addLine("switch s%d", i)
	}
	for i := range switchCount {
		s.addLine("link s%d s%d", i, (i+1)%switchCount)
	}
	for i := range hostCount {
		s.addLine("host h%d s%d vlan %d", i, i%switchCount, 1+i%4)
	}
}

// addPastQueries adds inputCount inputs to a ring of ten switches. A third are queries about any earlier time.
func (s *scenarioBuilder) addPastQueries(hostCount, inputCount int) {
	s.addRing(10, hostCount)
	for i := range inputCount / 3 {
		src := s.random.IntN(hostCount)
		s.addLine("move h%d s%d:p%d", src, s.random.IntN(10), s.random.IntN(hostCount))
		s.addLine("%s s3 s4", []events.Kind{events.Down, events.Up}[i%2])
		s.addLine("query h%d h%d at %ds", src, (src+4)%hostCount, s.random.IntN(s.lineCount))
	}
}

// BenchmarkScaling simulates each scenario at a size and at ten times that size, and computes its true paths. A linear
// cost gives a cpu-ratio of 10, or a row-cpu-ratio of 1 where the number of reported rows is quadratic.
func BenchmarkScaling(b *testing.B) {
	for _, c := range []struct {
		name  string
		size  int
		build func(s *scenarioBuilder, size int)
	}{
		{"InputsWithPastQueries", 8000, func(s *scenarioBuilder, size int) { s.addPastQueries(40, size) }},
		{"HostsWithPastQueries", 1000, func(s *scenarioBuilder, size int) { s.addPastQueries(size, 3*size) }},
		{"StreamedHosts", 1000, func(s *scenarioBuilder, size int) {
			s.addLine("switch a")
			s.addLine("subscribe a")
			for i := range size {
				s.addLine("host h%d a vlan %d", i, 1+i%4)
			}
		}},
		{"DescendingPorts", 20_000, func(s *scenarioBuilder, size int) {
			s.addRing(2, 1)
			for i := range size {
				s.addLine("move h0 s0:%d", size+2-i)
			}
			s.addLine("poll s0")
		}},
		{"ReversedReports", 10_000, func(s *scenarioBuilder, size int) {
			s.addRing(2, 1)
			s.addLine("subscribe s0")
			s.addLine("hold s0 stream")
			for i := range size {
				s.addLine("move h0 s%d:9", i%2)
			}
			s.addLine("release s0 stream reversed")
		}},
		{"PolledSwitches", 200, func(s *scenarioBuilder, size int) {
			s.addRing(size, size)
			for i := range size {
				s.addLine("poll s%d", i)
			}
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			buildInputs := func(size int) []events.Input {
				s := scenarioBuilder{random: rand.New(rand.NewPCG(1, 2))}
				c.build(&s, size)
				return fabrictest.ParseScenario(b, s.String())
			}
			var small, large cost
			for b.Loop() {
				// Each size is measured with only its own inputs on the heap, which sets the rate of garbage collection.
				small.addRuns(b, buildInputs(c.size), 10)
				large.addRuns(b, buildInputs(10*c.size), 1)
			}
			ratio := 10 * float64(large.cpuTime) / float64(small.cpuTime)
			b.ReportMetric(ratio, "cpu-ratio")
			if small.rowCount > 0 {
				b.ReportMetric(ratio/10*float64(small.rowCount)/float64(large.rowCount), "row-cpu-ratio")
			}
		})
	}
}

type cost struct {
	cpuTime  time.Duration
	rowCount int
}

// addRuns adds the cost of simulating inputs runCount times.
func (c *cost) addRuns(b *testing.B, inputs []events.Input, runCount int) {
	runtime.GC()
	start := getCPUTime(b)
	for range runCount {
		truth := fabric.NewHistory()
		for e, err := range collector.Trace(events.Header{}, inputs).Events {
			if err != nil {
				b.Fatal(err)
			}
			if e.Arrival != nil {
				c.rowCount += len(e.Arrival.Report.Facts)
				continue
			}
			if err := truth.Apply(e.Input); err != nil {
				b.Fatal(err)
			}
			if e.Input.Kind == events.Query {
				truth.At(e.Input.AsOf()).PathBetween(e.Input.Host, e.Input.Dst)
			}
		}
	}
	c.cpuTime += getCPUTime(b) - start
}

func getCPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
