package program_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/program"
)

// TestMain makes this executable act as a tracer with constant replies if INSTANT_TRACER_PIPELINE is set.
func TestMain(m *testing.M) {
	pipeline := os.Getenv("INSTANT_TRACER_PIPELINE")
	if pipeline == "" {
		m.Run()
		return
	}
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		switch line := requests.Bytes(); {
		case bytes.HasPrefix(line, []byte(`{"op":"hello"`)):
			fmt.Println(`{"protocol":1,"pipeline":` + pipeline + `}`)
		case bytes.HasPrefix(line, []byte(`{"op":"query"`)):
			fmt.Println(`{"termination":"reached","hops":[{"switch":"a","in":"2","out":"1"},{"switch":"b","in":"1","out":"2"},{"switch":"c","in":"1","out":"2"}]}`)
		default:
			fmt.Println(`{}`)
		}
	}
}

// BenchmarkRequest measures the time of a whole round trip, and the CPU time that falsepath spends on it.
// Half of the requests are queries with three hops, and half are ingests of one fact.
func BenchmarkRequest(b *testing.B) {
	history := newScript(slices.Repeat([]trace.Step{reportStep, queryStep}, 120)...)
	for _, pipeline := range []string{"false", "true"} {
		b.Run("pipeline="+pipeline, func(b *testing.B) {
			b.Setenv("INSTANT_TRACER_PIPELINE", pipeline)
			b.Setenv("INSTANT_TRACER", os.Args[0])
			player := openPlayer(b, program.Config{Command: `exec "$INSTANT_TRACER"`}, nil)
			initialCPUTime := getCPUTime()
			for b.Loop() {
				if answers := playScripts(b, player, history)[0]; len(answers) != 120 {
					b.Fatal(answers)
				}
			}
			requests := float64(b.N * len(history.Calls()))
			b.ReportMetric(float64(b.Elapsed().Microseconds())/requests, "µs/request")
			b.ReportMetric(float64(getCPUTime()-initialCPUTime)/1000/requests, "own-cpu-µs/request")
		})
	}
}

func getCPUTime() (nanoseconds int64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}
