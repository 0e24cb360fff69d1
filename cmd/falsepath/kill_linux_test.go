package main_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

var (
	killCount = flag.Int("kills", 4, "how many processes TestRandomKills kills")
	killSeed  = flag.Uint64("kill-seed", 1, "the seed for the times and targets of the kills")
)

const amnesiacTracer = "exec:exec python3 -S testdata/amnesiac.py"

// killTarget is a kind of process to kill, and the exit codes that the run may then have, other than that of a finished run.
type killTarget struct {
	name    string
	matches func(process) bool // selects among the descendants; nil means the parent
	codes   []int
}

var (
	parent   = killTarget{"parent", nil, []int{exitKilled}}
	worker   = killTarget{"worker", isWorker, nil}
	postgres = killTarget{"postgres", func(p process) bool { return p.read("comm") == "postgres\n" }, []int{3}}
	tracer   = killTarget{"tracer", isTracer, []int{2}} // 2 if it had not replied to hello
)

func isTracer(p process) bool {
	return strings.HasPrefix(p.read("comm"), "python") || p.read("comm") == "poller\n"
}

// isWorker excludes a fork that has not called exec yet, which has the same name but only one thread.
func isWorker(p process) bool {
	return p.read("comm") == "falsepath\n" && !strings.Contains(p.read("status"), "Threads:\t1\n")
}

// messagePatterns maps an exit code to the pattern that the error message must match.
var messagePatterns = map[int]*regexp.Regexp{2: regexp.MustCompile(`falsepath: .*signal: killed`), 3: regexp.MustCompile(`falsepath: .*(database|Postgres)`)}

// crashTest is a run that is killed and resumed until it finishes, and is then started again.
type crashTest struct {
	t         *testing.T
	run       resumableRun
	dsn       string // empty for a private server, which a kill of postgres always has
	random    *rand.Rand
	expected  string        // the workspace of the reference run
	duration  time.Duration // of the reference run
	workspace string
	isPending bool // workspace has an unfinished run
}

func newCrashTest(t *testing.T, random *rand.Rand, run resumableRun, dsn string) *crashTest {
	start := time.Now()
	expected := run.runUninterrupted(t, dsn)
	return &crashTest{t: t, run: run, dsn: dsn, random: random, expected: expected, duration: time.Since(start), workspace: newWorkspace(t)}
}

// killAtRandomTime starts the run and kills one of its processes, unless the run finishes first.
func (o *crashTest) killAtRandomTime(v killTarget) (wasKilled bool) {
	t := o.t
	before := readInterruptedResults(t, o.workspace, o.expected)
	dsn := o.dsn
	if v.name == postgres.name {
		dsn = ""
	}
	c := o.run.start(t, o.workspace, dsn)
	o.isPending = true
	select {
	case <-time.After(time.Duration(o.random.Int64N(int64(o.duration)))):
	case <-c.ended.Done():
	}
	waitUntil(t, "a "+v.name, func() bool { wasKilled = o.kill(c, v); return wasKilled || c.hasEnded() })
	t.Logf("target: %s, killed: %v", v.name, wasKilled)
	c.waitForExit(append([]int{o.run.exitCode}, v.codes...)...)
	if pattern := messagePatterns[c.getExitCode()]; pattern != nil && !pattern.MatchString(c.output.String()) {
		t.Errorf("the message does not name the cause:\n%s", &c.output)
	}
	after := readInterruptedResults(t, o.workspace, o.expected)
	if after.Trials < before.Trials || len(after.Groups) < len(before.Groups) {
		t.Fatalf("killing the %s changed the results from %+v to %+v", v.name, before, after)
	}
	if c.getExitCode() == o.run.exitCode {
		o.compareAndReset(v)
	}
	return wasKilled
}

// finishPendingRun resumes the run, if the last kill left it unfinished.
func (o *crashTest) finishPendingRun() {
	if o.isPending {
		o.run.start(o.t, o.workspace, o.dsn).waitForExit(o.run.exitCode)
		o.compareAndReset(parent)
	}
}

func (o *crashTest) kill(c *childProcess, v killTarget) bool {
	if v.matches == nil {
		return c.Process.Kill() == nil
	}
	found := slices.DeleteFunc(c.listDescendants(), func(p process) bool { return !v.matches(p) })
	if len(found) == 0 || c.hasEnded() {
		return false
	}
	p, err := os.FindProcess(int(found[o.random.IntN(len(found))]))
	return err == nil && p.Kill() == nil
}

// compareAndReset compares the finished run with the reference run, and replaces its workspace.
func (o *crashTest) compareAndReset(last killTarget) {
	if last.name == tracer.name {
		actual, expected := filepath.Join(o.workspace, campaignDirectory), filepath.Join(o.expected, campaignDirectory)
		requireOnlyExtraCrash(o.t, readResults(o.t, actual), readResults(o.t, expected))
	} else {
		requireSameWorkspace(o.t, o.workspace, o.expected)
	}
	requireNoError(o.t, os.RemoveAll(o.workspace))
	o.workspace, o.isPending = newWorkspace(o.t), false
}

// requireOnlyExtraCrash allows one finding more than expected. A tracer that is killed during a trial is
// indistinguishable from one that crashed, so that trial ends in a finding, which must name the signal and be
// unverified.
func requireOnlyExtraCrash(t *testing.T, actual, expected campaign.Report) {
	crashes := 0
	for _, f := range actual.Findings.Findings {
		if f.Result.Answer.Fault == "" {
			continue
		}
		crashes++
		if f.Verified || f.Error == "" || !strings.Contains(f.Result.Answer.Error, "killed") {
			t.Errorf("got %+v, with the answer %+v", f, f.Result.Answer)
		}
	}
	for _, g := range expected.Groups {
		i := slices.IndexFunc(actual.Groups, func(other *results.Group) bool { return other.Signature == g.Signature })
		if i < 0 || actual.Groups[i].Count > g.Count || actual.Groups[i].Count < g.Count-crashes {
			t.Errorf("%+v was lost or changed, in %s", g, filepath.Base(actual.Dir))
		}
	}
	if crashes > 1 || actual.Trials != expected.Trials || len(actual.Groups) != len(expected.Groups)+crashes {
		t.Errorf("got %+v\nexpected %+v", actual, expected)
	}
}

func TestRandomKills(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*killSeed, 0))
	crashTests := []*crashTest{newCrashTest(t, random, baselineRun, ""), newCrashTest(t, random, programRun, "")}
	for n := 0; n < *killCount && !t.Failed(); {
		v, o := []killTarget{parent, postgres, worker, tracer}[n%4], crashTests[n/4%2]
		if v.name == tracer.name {
			o = crashTests[1]
		}
		if o.killAtRandomTime(v) {
			n++
		}
	}
	for _, o := range crashTests {
		o.finishPendingRun()
	}
}
