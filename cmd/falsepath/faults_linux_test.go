package main_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// buildFuzzArgs returns the arguments of a short campaign with several findings, on the shared test database.
func buildFuzzArgs(t *testing.T, dir string, extraArgs ...string) []string {
	args := strings.Fields("fuzz --seed 1 --inputs 200 --keep-going --no-minimize")
	if !slices.Contains(extraArgs, "--trials") {
		args = append(args, "--trials", "12")
	}
	return slices.Concat(args, []string{"--dsn", pgtest.DSN(t), "--out", dir}, extraArgs)
}

// unlimitedTrialsArgs makes a campaign run until it is stopped.
var unlimitedTrialsArgs = []string{"--trials", "1000000000"}

// requireResumable resumes the interrupted campaign in dir, and checks that it ends like an uninterrupted one.
func requireResumable(t *testing.T, dir string) {
	t.Helper()
	readResults(t, dir)
	expected := t.TempDir()
	resumed, reference := startFalsepath(t, buildFuzzArgs(t, dir)...), startFalsepath(t, buildFuzzArgs(t, expected)...)
	resumed.waitForExit(1)
	reference.waitForExit(1)
	requireSameResults(t, dir, expected)
}

func TestOutputDirectoryIsLockedUntilInterrupt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startFalsepath(t, "fuzz", "--seed", "1", "--keep-going", "--duration", "0", "--out", dir).waitForOutput("File it:")
	startFalsepath(t, "fuzz", "--keep-going", "--dsn", pgtest.DSN(t), "--out", dir).waitForExit(2).waitForOutput("another run is using")
	first.sendSignal(syscall.SIGINT).waitForExit(130).waitForOutput("smallest case").waitForOutput("falsepath: interrupted\n")
	if r := readResults(t, dir); r.Trials == 0 || !fileExists(filepath.Join(r.Findings.Findings[0].Dir, results.ReproFile)) {
		t.Errorf("the finding that it showed is not in %+v", r)
	}
}

func TestClosedStdoutStopsRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	reader, writer, err := os.Pipe()
	requireNoError(t, err)
	defer writer.Close()
	requireNoError(t, reader.Close())
	c := newChildProcess(t, "falsepath", buildFuzzArgs(t, dir, unlimitedTrialsArgs...)...)
	c.Stdout = writer
	c.start().waitForExit(141).waitForOutput("stdout cannot be written").waitForOutput("broken pipe")
	requireResumable(t, dir)

	versionProcess := newChildProcess(t, "falsepath", "version")
	versionProcess.Stdout = writer
	if output := versionProcess.start().waitForExit(141).output.String(); output != "" {
		t.Errorf("a command that writes no results printed %q", output)
	}
}

func TestFailedWriteToStdoutIsError(t *testing.T) {
	newChildProcess(t, "sh", "-c", "falsepath version >/dev/full").start().waitForExit(3).waitForOutput("no space left on device")
}

func TestRunResumesAfterFileSizeLimit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	args := append([]string{"-c", `ulimit -f 16; exec falsepath "$@"`, "sh"}, buildFuzzArgs(t, dir)...)
	newChildProcess(t, "sh", args...).start().waitForExit(3).waitForOutput("original.trace").waitForOutput("file too large")
	requireResumable(t, dir)
}

// startOnTmpfs runs falsepath with args in a copy of workspace, on a tmpfs in a private mount namespace. The mount options
// apply once the files have been copied, and may refer to the `inodes` and `pages` then in use. When the run ends, the files
// are copied back.
func startOnTmpfs(t *testing.T, options, workspace string, args []string) *childProcess {
	unshare := []string{"--map-root-user", "--mount"}
	if os.Geteuid() == 0 {
		unshare = unshare[1:]
	}
	if err := exec.Command("unshare", append(unshare, "true")...).Run(); err != nil {
		t.Skip("no permission to create a mount namespace: ", err)
	}
	const script = `disk=$1 workspace=$2; shift 2
		mount -t tmpfs none "$disk" && cd "$disk" && cp -R "$workspace/." . || exit 99
		pages=$(($(stat -fc '%b - %f' .))) inodes=$(($(stat -fc '%c - %d' .)))
		eval "mount --options-mode ignore -o remount,$0 ." || exit 99
		falsepath "$@"; code=$?; cp -R . "$workspace"; exit $code`
	c := newChildProcess(t, "unshare", slices.Concat(unshare, []string{"sh", "-c", script, options, t.TempDir(), workspace}, args)...)
	c.Env = append(c.Env, "FALSEPATH_DSN="+pgtest.DSN(t))
	return c.start()
}

func TestRunResumesAfterFullDisk(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"size=200k", "nr_inodes=9"} {
		dir := t.TempDir()
		startOnTmpfs(t, limit, dir, buildFuzzArgs(t, ".")).waitForExit(3).waitForOutput("no space left on device")
		requireResumable(t, dir)
	}
}

func TestReadOnlyOutputDirectoryIsBadInput(t *testing.T) {
	t.Parallel()
	startOnTmpfs(t, "ro", t.TempDir(), buildFuzzArgs(t, ".")).waitForExit(2).waitForOutput("read-only file system")
}

func TestPrivateClusterIgnoresLongTMPDIRAndPGVariables(t *testing.T) {
	t.Parallel()
	long := filepath.Join(t.TempDir(), strings.Repeat("long ", 40))
	requireNoError(t, os.Mkdir(long, 0o777))
	dir := t.TempDir()
	c := newChildProcess(t, "falsepath", "fuzz", "--seed", "1", "--inputs", "200", "--expect", "false_path", "--out", dir)
	c.Env = append(c.Env, "TMPDIR="+long, "PGHOST="+long, "PGDATA="+long, "PGPORT=port", "PGUSER=nobody", "PGDATABASE=none",
		"PGSERVICE=none", "PGOPTIONS=-c default_transaction_read_only=on", "PGCLIENTENCODING=none", "PGTARGETSESSIONATTRS=standby")
	c.start().waitForOutput("results:")
	var cluster string
	for _, p := range c.listDescendants() {
		if postgres.matches(p) && p.getWorkingDirectory() != "" {
			cluster = filepath.Dir(p.getWorkingDirectory())
		}
	}
	c.waitForExit(0).waitForOutput("1-minimal")
	if leftovers, _ := os.ReadDir(long); len(leftovers) > 0 || fileExists(cluster) {
		t.Errorf("it left %v, or %s", leftovers, cluster)
	}
}

func TestPasswordIsNotInOutputFilesOrCommandLines(t *testing.T) {
	t.Parallel()
	const password = "Tr0ub4dor"
	dsn, dir := strings.Replace(pgtest.DSN(t), "@", ":"+password+"@", 1), t.TempDir()
	flags := []string{"--dsn", dsn, "--queue", dsn, "--tracer", amnesiacTracer + " --crash"}
	workerProcess := startFalsepath(t, append([]string{"work", "--workers", "1"}, flags...)...)
	fuzzProcess := startFalsepath(t, append([]string{"fuzz", "--seed", "1", "--switches", "1", "--hosts", "2", "--inputs", "20", "--workers", "1", "--no-minimize", "--out", dir, "--junit", filepath.Join(dir, "junit.xml"), "--json"}, flags...)...)
	seen := map[string]bool{}
	waitUntil(t, "the end", func() bool {
		for _, p := range append(workerProcess.listDescendants(), fuzzProcess.listDescendants()...) {
			if line := p.read("cmdline"); !strings.Contains(line, "\x00--queue\x00") { // as it has between fork and exec
				seen[line] = true
			}
		}
		return fuzzProcess.hasEnded()
	})
	seen[fuzzProcess.waitForExit(1).waitForOutput(":***@").output.String()] = true
	seen[workerProcess.sendSignal(syscall.SIGINT).waitForExit(130).output.String()] = true
	requireNoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // empty for a directory
		seen[string(text)] = true
		return err
	}))
	for _, bad := range []string{"postgres://me:" + password + "@/db?host=" + t.TempDir(), "postgres://me:" + password + "@:port/db"} {
		for _, flag := range []string{"--dsn", "--queue"} {
			seen[startFalsepath(t, "fuzz", flag, bad, "--out", t.TempDir()).waitForExit(2, 3).output.String()] = true
		}
	}
	for text := range seen {
		if strings.Contains(text, password) {
			t.Errorf("the password is in %q", text)
		}
	}
}
