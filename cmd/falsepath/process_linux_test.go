package main_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// The helpers in this file run falsepath as a real process, and inspect the files and processes that it leaves.

// hangTimeout only turns a hang into a failure. No test depends on how long a step takes.
const hangTimeout = 5 * time.Minute

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(hangTimeout); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for ", description)
		}
	}
}

// syncBuffer is a buffer that can be read while another goroutine writes to it.
type syncBuffer struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (o *syncBuffer) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(data)
}

func (o *syncBuffer) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

// childProcess is a command that a test has started. Its unique TMPDIR identifies its descendants.
type childProcess struct {
	*exec.Cmd
	t       *testing.T
	tempDir string
	output  syncBuffer // stdout and stderr
	ended   context.Context
}

func newChildProcess(t *testing.T, program string, args ...string) *childProcess {
	tempDir, err := os.MkdirTemp("/tmp", "fptest-") //nolint:usetesting // the server's user needs access to it, and socket paths must be short
	requireNoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(tempDir) })
	requireNoError(t, os.Chmod(tempDir, 0o777))
	c := &childProcess{Cmd: exec.CommandContext(t.Context(), program, args...), t: t, tempDir: tempDir}
	c.Env = append(os.Environ(), "FALSEPATH_DSN=", "TMPDIR="+tempDir)
	c.Stdout = &c.output
	c.Stderr = &c.output
	c.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return c
}

func (c *childProcess) start() *childProcess {
	requireNoError(c.t, c.Start())
	var end func()
	c.ended, end = context.WithCancel(context.Background())
	go func() { _ = c.Wait(); end() }()
	return c
}

func startFalsepath(t *testing.T, args ...string) *childProcess {
	return newChildProcess(t, "falsepath", args...).start()
}

func (c *childProcess) hasEnded() bool { return c.ended.Err() != nil }

// waitForOutput waits until the output contains text, and fails if the process exits first.
func (c *childProcess) waitForOutput(text string) *childProcess {
	c.t.Helper()
	waitUntil(c.t, text, func() bool { return c.hasEnded() || strings.Contains(c.output.String(), text) })
	if !strings.Contains(c.output.String(), text) {
		c.t.Fatalf("the output lacks %q:\n%s", text, &c.output)
	}
	return c
}

// sendSignal signals the whole process group, as a terminal does.
func (c *childProcess) sendSignal(signal syscall.Signal) *childProcess {
	c.t.Helper()
	requireNoError(c.t, syscall.Kill(-c.Process.Pid, signal))
	return c
}

const exitKilled = -1 // the exit code of a process that a signal has ended

// waitForExit waits for an exit with one of codes, and checks that no descendant or temporary file remains.
func (c *childProcess) waitForExit(codes ...int) *childProcess {
	c.t.Helper()
	waitUntil(c.t, "the end of "+c.String(), c.hasEnded)
	if output := c.output.String(); !slices.Contains(codes, c.getExitCode()) || strings.Contains(output, "goroutine ") {
		c.t.Fatalf("%v: exit code %d, expected one of %v:\n%s", c.Args, c.getExitCode(), codes, output)
	}
	waitUntil(c.t, "the last process of "+c.tempDir, func() bool {
		return !slices.ContainsFunc(listProcesses(), func(p process) bool { return p.usesDirectory(c.tempDir) })
	})
	if leftovers, _ := filepath.Glob(filepath.Join(c.tempDir, "*")); len(leftovers) > 0 {
		contents, _ := filepath.Glob(filepath.Join(c.tempDir, "*", "*"))
		c.t.Errorf("it left %v, with %v:\n%s", leftovers, contents, &c.output)
	}
	return c
}

func (c *childProcess) getExitCode() int { return c.ProcessState.ExitCode() }

// process is the id of a running process.
type process int

func listProcesses() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, process(id))
		}
	}
	return all
}

func (p process) path(name string) string { return filepath.Join("/proc", strconv.Itoa(int(p)), name) }

// read returns the file name of /proc/PID, or "" if the process has exited.
func (p process) read(name string) string {
	data, _ := os.ReadFile(p.path(name))
	return string(data)
}

func (p process) getWorkingDirectory() string {
	directory, _ := os.Readlink(p.path("cwd"))
	return directory
}

// usesDirectory reports whether directory is in the command line of p, or is its working directory or TMPDIR.
func (p process) usesDirectory(directory string) bool {
	return strings.Contains(p.read("cmdline"), directory) || strings.HasPrefix(p.getWorkingDirectory(), directory) || strings.Contains(p.read("environ"), "TMPDIR="+directory)
}

// listDescendants returns the children of p, recursively.
func (p process) listDescendants() (all []process) {
	threads, _ := filepath.Glob(p.path("task/*/children"))
	for _, thread := range threads {
		ids, _ := os.ReadFile(thread)
		for text := range strings.FieldsSeq(string(ids)) {
			id, _ := strconv.Atoi(text)
			all = append(append(all, process(id)), process(id).listDescendants()...)
		}
	}
	return all
}

func (c *childProcess) listDescendants() []process { return process(c.Process.Pid).listDescendants() }

// readResults returns the report of the campaign in dir, and checks that every JSON and trace file in dir is complete.
func readResults(t *testing.T, dir string) (r campaign.Report) {
	t.Helper()
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		switch filepath.Ext(path) {
		case ".json":
			requireNoError(t, files.ReadJSON(path, new(struct{})))
		case ".trace", ".jsonl", ".scenario":
			trace, err := files.Open(path)
			requireNoError(t, err)
			_, err = trace.ReadEvents()
			requireNoError(t, err)
		}
		return nil
	})
	if path := filepath.Join(dir, campaign.ReportFile); fileExists(path) {
		requireNoError(t, files.ReadJSON(path, &r))
	}
	return r
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// requireSameResults compares the counts, groups and recordings of two finished campaigns.
func requireSameResults(t *testing.T, dir, expectedDir string) {
	t.Helper()
	actual, expected := readResults(t, dir), readResults(t, expectedDir)
	if !reflect.DeepEqual(actual.Stats, expected.Stats) || !reflect.DeepEqual(actual.Groups, expected.Groups) || len(expected.Groups) == 0 {
		t.Fatalf("got %+v\nexpected %+v", actual, expected)
	}
	for _, f := range expected.Findings.Findings {
		name := filepath.Join(filepath.Base(f.Dir), results.OriginalFile)
		recorded, err := os.ReadFile(filepath.Join(dir, name))
		if expectedBytes, _ := os.ReadFile(filepath.Join(expectedDir, name)); err != nil || !bytes.Equal(recorded, expectedBytes) {
			t.Errorf("%s differs (%v)", name, err)
		}
	}
	if actual, expected := describeFindings(t, dir, actual), describeFindings(t, expectedDir, expected); !slices.Equal(actual, expected) {
		t.Errorf("got the findings %q\nexpected %q", actual, expected)
	}
	directories, _ := filepath.Glob(filepath.Join(dir, "*-*"))
	temporaryFiles, _ := filepath.Glob(filepath.Join(dir, "*", ".*"))
	if len(directories) != len(actual.Findings.Findings) || len(temporaryFiles) > 0 {
		t.Errorf("%d findings have the directories %v, with %v", len(actual.Findings.Findings), directories, temporaryFiles)
	}
}

// describeFindings returns a line for each finding of r, the report in dir. It checks that none is flaky, and that each has
// a bug report, except a lost success that was not minimized.
func describeFindings(t *testing.T, dir string, r campaign.Report) (lines []string) {
	t.Helper()
	for _, f := range r.Findings.Findings {
		needsReport := f.Verified || !results.IsLostSuccess(f.Signature)
		if f.Rate != 1 || needsReport && !fileExists(filepath.Join(dir, filepath.Base(f.Dir), results.MarkdownFile)) {
			t.Errorf("got %+v", f)
		}
		lines = append(lines, fmt.Sprintf("%s verified=%t muted=%t cause=%s", filepath.Base(f.Dir), f.Verified, f.Muted, f.Cause))
	}
	return lines
}
