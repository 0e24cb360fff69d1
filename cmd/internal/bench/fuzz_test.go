package bench

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkFirstFinding reports the time that fuzz takes to its first minimized finding on the Python starter, with
// trials that grow and with trials of a fixed size.
func BenchmarkFirstFinding(b *testing.B) {
	falsepath := buildBinary(b)
	falsepath.run(b, "init", "py", "--lang=python")
	for name, flags := range map[string][]string{"growing": nil, "fixed": {"--inputs=1000"}} {
		b.Run(name, func(b *testing.B) {
			var durations []float64
			for seed := 800_000; b.Loop(); seed += 1000 {
				args := []string{"fuzz", "--tracer=exec:/usr/bin/python3 py/tracer.py", "--seed=" + strconv.Itoa(seed), "--out=" + b.TempDir()}
				durations = append(durations, falsepath.run(b, append(args, flags...)...).seconds)
			}
			b.ReportMetric(computeQuantile(durations, 0.5), "median-s")
		})
	}
}

// BenchmarkStop reports the time from SIGTERM to the exit of fuzz, during its first large trial.
func BenchmarkStop(b *testing.B) {
	falsepath := buildBinary(b)
	for name, sizeFlag := range map[string]string{"switches": "--switches=7000", "inputs": "--inputs=500000"} {
		b.Run(name, func(b *testing.B) {
			var durations []float64
			for b.Loop() {
				durations = append(durations, timeStop(b, falsepath, sizeFlag))
			}
			b.ReportMetric(computeQuantile(durations, 1), "max-s")
		})
	}
}

func timeStop(b *testing.B, falsepath binary, sizeFlag string) (seconds float64) {
	const runDuration = 3 * time.Second
	cmd := falsepath.command("fuzz", "--tracer=guarded", "--seed=800000", "--out="+b.TempDir(), sizeFlag)
	stderr := must(cmd.StderrPipe())
	panicOnError(cmd.Start())
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "results:") { // the trials begin
			break
		}
	}
	time.Sleep(runDuration)
	start := time.Now()
	panicOnError(cmd.Process.Signal(syscall.SIGTERM))
	must(io.Copy(io.Discard, stderr))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		b.Fatalf("fuzz %s ended with %v, expected exit 130", sizeFlag, err)
	}
	return time.Since(start).Seconds()
}
