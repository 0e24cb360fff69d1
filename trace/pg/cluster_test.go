package pg

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain lets this executable stand in for falsepath: it starts a cluster, prints the server's settings, and waits.
func TestMain(m *testing.M) {
	if os.Getenv("OWN_A_CLUSTER") == "" {
		m.Run()
		return
	}
	fmt.Println(describeCluster(context.Background()))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func describeCluster(ctx context.Context) (text string, err error) {
	c, err := Start(ctx)
	if err != nil {
		return "", err
	}
	conn, err := Connect(ctx, c.DSN)
	if err != nil {
		return "", err
	}
	go func() { <-ctx.Done(); c.Stop() }() // this also keeps the parentPipe from being collected
	err = conn.QueryRow(ctx, `SELECT format('%s tcp=%L', current_setting('unix_socket_directories'), current_setting('listen_addresses'))`).Scan(&text)
	return text, err
}

// createSharedTempDir creates a world-writable directory with a short path.
func createSharedTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "pg test") //nolint:usetesting // t.TempDir is long and private
	if err != nil || os.Chmod(dir, 0o777) != nil {
		t.Fatal(dir, err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func startOwner(t *testing.T, owner *exec.Cmd, env ...string) *bufio.Reader {
	owner.Dir, owner.Env = "/", append(append(os.Environ(), "OWN_A_CLUSTER=1"), env...)
	_, _ = owner.StdinPipe()
	stdout, _ := owner.StdoutPipe()
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = owner.Process.Kill(); _ = owner.Wait() })
	return bufio.NewReader(stdout)
}

func getExecutable(t *testing.T) string {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// readClusterDirectory parses an owner process's output, and checks that its cluster is private.
func readClusterDirectory(t *testing.T, stdout *bufio.Reader) (dir string, uid uint32) {
	line, _ := stdout.ReadString('\n')
	dir, ok := strings.CutSuffix(line, " tcp='' <nil>\n")
	info, err := os.Stat(dir)
	if !ok || err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("the owner printed %q; its directory: %v, %v", line, info, err)
	}
	return dir, info.Sys().(*syscall.Stat_t).Uid
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("timed out waiting for", description)
		}
	}
}

func hasMatch(pattern string) bool {
	found, _ := filepath.Glob(pattern)
	return len(found) > 0
}

// isInUse reports whether a process has dir in its arguments, or as its working directory like a server's children.
func isInUse(dir string) bool {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		arguments, _ := os.ReadFile(process + "/cmdline")
		if cwd, _ := os.Readlink(process + "/cwd"); bytes.Contains(arguments, []byte(dir)) || strings.HasPrefix(cwd, dir) {
			return true
		}
	}
	return false
}

func TestClusterIsRemovedAfterSIGKILL(t *testing.T) {
	for phase, markerPattern := range map[string]string{
		"once the directory is made": "*", "in initdb": "*/data/global/pg_control", "as the server starts": "*/.s.PGSQL.*.lock", "in use": "",
	} {
		t.Run(phase, func(t *testing.T) {
			t.Parallel()
			tmp, owner := createSharedTempDir(t), exec.Command(getExecutable(t))
			if stdout := startOwner(t, owner, "TMPDIR="+tmp, "HOME=", "XDG_CACHE_HOME="); markerPattern != "" {
				waitUntil(t, markerPattern, func() bool { return hasMatch(filepath.Join(tmp, markerPattern)) })
			} else if dir, _ := readClusterDirectory(t, stdout); filepath.Dir(dir) != tmp {
				t.Errorf("the cluster is in %s", dir)
			}
			_ = owner.Process.Kill()
			waitUntil(t, "the cluster to be removed", func() bool { return !hasMatch(tmp+"/*") && !isInUse(tmp) })
		})
	}
}

func TestClusterIgnoresLongTMPDIRAndPGVariables(t *testing.T) {
	t.Parallel()
	long, owner := filepath.Join(createSharedTempDir(t), strings.Repeat("long", 50)), exec.Command(getExecutable(t))
	if err := os.Mkdir(long, 0o777); err != nil {
		t.Fatal(err)
	}
	dir, uid := readClusterDirectory(t, startOwner(t, owner, "TMPDIR="+long, "PGHOST="+long, "PGDATA="+long, "PGPORT=1", "PGUSER=x",
		"PGDATABASE=x", "PGSERVICE=x", "PGSSLMODE=require", "PGOPTIONS=-c nonsense=1", "LC_ALL=xx_XX",
		"PGTZ=x", "PGCONNECT_TIMEOUT=x", "PGTARGETSESSIONATTRS=standby", "PGSSLROOTCERT=system", "PGSSLNEGOTIATION=direct",
		"PGCHANNELBINDING=require", "PGREQUIREAUTH=password", "PGMINPROTOCOLVERSION=x", "PGSERVICEFILE=x"))
	_ = owner.Process.Kill()
	if uid == 0 {
		t.Error("the server runs as root")
	}
	waitUntil(t, "the cluster to be removed", func() bool { return !hasMatch(dir) })
}

func TestServerRunsAsNonRootCaller(t *testing.T) {
	t.Parallel()
	tmp, user := createSharedTempDir(t), uint32(os.Geteuid())
	owner := exec.Command(filepath.Join(tmp, "owner"))
	if output, err := exec.Command("install", "-m", "755", getExecutable(t), owner.Path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if user == 0 {
		user = 1 // daemon
		owner.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	}
	dir, uid := readClusterDirectory(t, startOwner(t, owner, "TMPDIR="+tmp, "HOME="+tmp))
	_ = owner.Process.Kill()
	if uid != user {
		t.Errorf("user %d's cluster belongs to %d", user, uid)
	}
	waitUntil(t, "the cluster to be removed", func() bool { return !hasMatch(dir) })
}
