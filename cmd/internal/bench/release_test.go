package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// replayWorkload is some histories, and the tracers on which the two binaries replay them.
type replayWorkload struct {
	otherTracer            string   // which also determines the capabilities of the histories
	tracers                []string // of this binary
	trialCount, inputCount int
}

var replayWorkloads = []replayWorkload{
	{"baseline", []string{"baseline"}, 60, 1000},
	{"baseline", []string{"baseline"}, 1, 40_000},
	{"guarded", []string{"guarded"}, 60, 1000},
	{"guarded", []string{"guarded"}, 1, 40_000},
	{"other-starter", []string{"starter", "other-starter"}, 24, 1000},
	{"other-starter", []string{"starter", "other-starter"}, 1, 15_000},
}

const (
	replayRunCount  = 3
	firstReplaySeed = 600_000
)

// BenchmarkReplay alternates replay of this binary and of -other-binary, on traces that the latter wrote. Each run starts
// a private Postgres, which its CPU time includes. Each figure is a median. A net ratio leaves out each binary's time
// for a scenario of eight inputs. -rows selects by the tracer.
func BenchmarkReplay(b *testing.B) {
	if *otherBinary == "" {
		b.Skip("it needs -other-binary")
	}
	b.Setenv("FALSEPATH_DSN", "")
	own := buildBinary(b)
	other := binary{*otherBinary, own.dir}
	own.run(b, "init", "starter")
	other.run(b, "init", "other-starter")
	own.writeFile("small.scenario", smallScenario)

	fmt.Println("| Tracer | Histories | Other: wall, CPU | This: wall, CPU | Ratio: wall, CPU | Net ratio: wall, CPU |\n|---|---|--:|--:|--:|--:|")
	for _, w := range replayWorkloads {
		if !regexp.MustCompile(*onlyRows).MatchString(w.otherTracer) {
			continue
		}
		dir := other.recordTrials(b, w)
		otherRuns := &replayRuns{binary: other, tracer: w.otherTracer}
		allRuns := []*replayRuns{otherRuns}
		for _, tracer := range w.tracers {
			allRuns = append(allRuns, &replayRuns{binary: own, tracer: tracer})
		}
		for range replayRunCount {
			for _, runs := range allRuns {
				runs.addRun(b, dir)
			}
		}
		before, netBefore := otherRuns.computeMedians()
		for _, runs := range allRuns[1:] {
			if runs.verdictCounts != otherRuns.verdictCounts { // the judge may differ between releases
				b.Logf("%s gives %s, and the other binary %s", runs.tracer, runs.verdictCounts, otherRuns.verdictCounts)
			}
			after, netAfter := runs.computeMedians()
			fmt.Printf("| `%s` | %d of %d inputs | %.2f s, %.2f s | %.2f s, %.2f s | %.2f, %.2f | %.2f, %.2f |\n",
				runs.tracer, w.trialCount, w.inputCount, before.seconds, before.cpuSeconds, after.seconds, after.cpuSeconds,
				before.seconds/after.seconds, before.cpuSeconds/after.cpuSeconds,
				netBefore.seconds/netAfter.seconds, netBefore.cpuSeconds/netAfter.cpuSeconds)
		}
	}
}

// recordTrials returns a directory with the trials of w. fuzz saves only a failing trial, so every verdict is made to fail.
func (f binary) recordTrials(b *testing.B, w replayWorkload) (dir string) {
	dir = b.TempDir()
	for i := range w.trialCount {
		outputDir := b.TempDir()
		f.run(b, "fuzz", "--tracer="+w.otherTracer, "--seed="+strconv.Itoa(firstReplaySeed+i), "--trials=1", "--inputs="+strconv.Itoa(w.inputCount),
			"--fail-on=success,blind_truncation", "--no-minimize", "--out="+outputDir, "--dsn="+pgtest.DSN(b))
		paths := must(filepath.Glob(filepath.Join(outputDir, "*", "original.trace")))
		panicOnError(os.Rename(paths[0], filepath.Join(dir, strconv.Itoa(i)+".trace")))
	}
	return dir
}

// replayRuns holds the measurements of one binary with one tracer.
type replayRuns struct {
	binary
	tracer         string
	runs, startups []usage
	verdictCounts  string // the last line of the output
}

func (r *replayRuns) addRun(b *testing.B, dir string) {
	r.startups = append(r.startups, r.run(b, "replay", "small.scenario", "--tracer="+r.tracer))
	var stdout strings.Builder
	cmd := r.command("replay", dir, "--tracer="+r.tracer, "--fail-on=false_path,false_negative,crash,timeout")
	cmd.Stdout = &stdout
	r.runs = append(r.runs, measureCommand(b, cmd))
	lines := strings.Split(strings.TrimSpace(stdout.String()), "\n")
	r.verdictCounts = lines[len(lines)-1]
}

// computeMedians returns the median times of the runs, with and without the median start-up time.
func (r *replayRuns) computeMedians() (total, net usage) {
	total, startup := computeMedianTimes(r.runs), computeMedianTimes(r.startups)
	return total, usage{seconds: total.seconds - startup.seconds, cpuSeconds: total.cpuSeconds - startup.cpuSeconds}
}

func computeMedianTimes(usages []usage) usage {
	var seconds, cpuSeconds []float64
	for _, u := range usages {
		seconds, cpuSeconds = append(seconds, u.seconds), append(cpuSeconds, u.cpuSeconds)
	}
	return usage{seconds: computeQuantile(seconds, 0.5), cpuSeconds: computeQuantile(cpuSeconds, 0.5)}
}
