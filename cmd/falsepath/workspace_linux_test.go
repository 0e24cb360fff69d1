package main_test

import (
	"encoding/xml"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// The kill and full-disk tests interrupt a command in a workspace, run it again, and compare that workspace with the one
// of an uninterrupted run.

// campaignDirectory is the --out of a campaign, relative to its workspace.
const campaignDirectory = "out"

// resumableRun is a command that reads and writes only its working directory.
type resumableRun struct {
	name     string
	args     []string
	exitCode int    // of a run that finishes
	output   string // a pattern of its output, which shows that it tests what its name says
}

func newCampaignRun(name string, exitCode int, output, tracer, flags string) resumableRun {
	args := strings.Fields("fuzz --seed 1 --keep-going --workers 2 --out " + campaignDirectory + " " + flags)
	return resumableRun{name, append(args, "--tracer", tracer), exitCode, output}
}

const (
	smallTrials  = " --trials 2 --inputs 20 --switches 1 --hosts 2 --vlans 1"
	pollerTracer = "exec:exec poller" // it answers as amnesiacTracer does, and starts faster
)

var (
	baselineRun    = newCampaignRun("baseline", 1, "1-minimal", "baseline", "--trials 4 --inputs 60 --switches 3 --fail-on blind_truncation")
	programRun     = newCampaignRun("program", 1, "1-minimal", amnesiacTracer, "--trials 5 --inputs 60 --switches 2")
	againstRun     = newCampaignRun("against", 1, "against: baseline answers", pollerTracer, "--no-db --against baseline --junit junit.xml"+smallTrials)
	lostSuccessRun = newCampaignRun("lost_success", 1, "lost_success/.* 1-minimal", pollerTracer, "--no-db --against baseline --fail-on crash"+smallTrials)
	mutedRun       = newCampaignRun("muted", 0, `(?s)1 still failing, 1 fixed.*muted: [2-9] failures`, pollerTracer, "--no-db --known known"+smallTrials)
	regressionRun  = newCampaignRun("regression", 1, "regression: query ", pollerTracer, "--no-db --known recorded"+smallTrials)
	collectorRun   = newCampaignRun("collector", 1, "1-minimal", "collector", smallTrials)
	pinRun         = resumableRun{"pin", strings.Fields("pin known recorded --tracer guarded --output cases"), 0, `(?s)(wrote cases/.*){3}`}
	junitRun       = resumableRun{"junit", strings.Fields("replay known recorded --tracer baseline --junit junit.xml"), 1, "; 1 failed"}
)

// workspaceFiles is the input of the runs. pollerTracer fails known/failing.scenario and passes the other.
const workspaceFiles = `
-- known/failing.scenario --
switch a
host h1 a
host h2 a
poll a
query h1 h2
-- known/fixed.scenario --
switch a
host h1 a
host h2 a
query h1 h2
-- collector/collector.toml --
[snmp]
[limits]
wire_faults = false
[commands]
start = 'sleep 600'
server = 'exec poller'
`

// newWorkspace returns a directory with workspaceFiles, amnesiac.py, and in recorded/ a trial with baseline's results.
func newWorkspace(t *testing.T) string {
	workspace := t.TempDir()
	archive := txtar.Parse([]byte(workspaceFiles))
	for name, source := range map[string]string{
		"testdata/amnesiac.py":             "testdata/amnesiac.py",
		"recorded/" + results.OriginalFile: "testdata/format1/campaign/false_path-no_path-src-elsewhere-16/" + results.OriginalFile,
	} {
		content, err := os.ReadFile(source)
		requireNoError(t, err)
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: content})
	}
	requireNoError(t, txtar.Write(archive, workspace))
	return workspace
}

// start runs r on the server at dsn, or on a private one if dsn is empty.
func (r resumableRun) start(t *testing.T, workspace, dsn string) *childProcess {
	c := newChildProcess(t, "falsepath", r.args...)
	c.Env = append(c.Env, "FALSEPATH_DSN="+dsn)
	c.Dir = workspace
	return c.start()
}

// runUninterrupted returns the workspace of a finished run.
func (r resumableRun) runUninterrupted(t *testing.T, dsn string) string {
	workspace := newWorkspace(t)
	if output := r.start(t, workspace, dsn).waitForExit(r.exitCode).output.String(); !regexp.MustCompile(r.output).MatchString(output) {
		t.Fatalf("the output does not match %q:\n%s", r.output, output)
	}
	return workspace
}

var junitTime = regexp.MustCompile(` time="[^"]*"`)

// readWorkspaceFiles returns the content of the files outside campaignDirectory by path, without durations or hidden files.
func readWorkspaceFiles(t *testing.T, workspace string) map[string]string {
	contents := map[string]string{}
	requireNoError(t, fs.WalkDir(os.DirFS(workspace), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == campaignDirectory {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		content, err := os.ReadFile(filepath.Join(workspace, name))
		contents[name] = junitTime.ReplaceAllString(string(content), "")
		return err
	}))
	return contents
}

// readInterruptedResults checks that each file in workspace is complete, and returns the report of its campaign. A JUnit
// report may differ from that in expectedWorkspace, because it records the interruption.
func readInterruptedResults(t *testing.T, workspace, expectedWorkspace string) campaign.Report {
	t.Helper()
	expected := readWorkspaceFiles(t, expectedWorkspace)
	for name, content := range readWorkspaceFiles(t, workspace) {
		if filepath.Ext(name) == ".xml" {
			requireNoError(t, xml.Unmarshal([]byte(content), new(struct{})))
		} else if content != expected[name] {
			t.Fatalf("%s contains %q, expected %q", name, content, expected[name])
		}
	}
	return readResults(t, filepath.Join(workspace, campaignDirectory))
}

// requireSameWorkspace compares the workspaces of two finished runs.
func requireSameWorkspace(t *testing.T, workspace, expectedWorkspace string) {
	t.Helper()
	actual, expected := readWorkspaceFiles(t, workspace), readWorkspaceFiles(t, expectedWorkspace)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(actual)), slices.Collect(maps.Keys(expected))) {
		if actual[name] != expected[name] {
			t.Fatalf("%s contains %q, expected %q", name, actual[name], expected[name])
		}
	}
	if expectedDir := filepath.Join(expectedWorkspace, campaignDirectory); fileExists(expectedDir) {
		requireSameResults(t, filepath.Join(workspace, campaignDirectory), expectedDir)
	}
}
