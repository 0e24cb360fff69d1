package pg

import (
	"bufio"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

//go:embed supervisor.sh
var supervisorScript string

// Cluster is a private Postgres server, on a Unix socket in a directory that only its owner can access.
type Cluster struct {
	DSN        string
	supervisor *exec.Cmd
	parentPipe io.Closer // the supervisor cleans up when this pipe closes
}

// Start creates and starts a cluster. It is removed by Stop, or when this process exits for any reason.
func Start(ctx context.Context) (*Cluster, error) {
	binDir, err := findBinDirectory(ctx)
	if err != nil {
		return nil, err
	}
	cache := newDataCache(binDir)
	if archive := cache.open(); archive != nil {
		c, _, err := startCluster(ctx, binDir, "RESTORE=1", archive)
		if err == nil || ctx.Err() != nil {
			return c, err
		}
	}
	if cache.path == "" {
		c, _, err := startCluster(ctx, binDir, "SAVE=", nil)
		return c, err
	}
	return startAndCache(ctx, binDir, cache)
}

// startAndCache starts a cluster with initdb, and stores its initial data directory in cache.
func startAndCache(ctx context.Context, binDir string, cache dataCache) (*Cluster, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	archive := make(chan []byte, 1)
	go func() {
		defer reader.Close()
		data, _ := io.ReadAll(reader)
		archive <- data
	}()
	c, logLines, err := startCluster(ctx, binDir, "SAVE=1", writer)
	if err == nil && slices.Contains(logLines, "archive complete") {
		_ = cache.store(<-archive) // the cache is only an optimization
	}
	return c, err
}

// startCluster runs supervisor.sh with the environment variable archiveMode and with archive as descriptor 3, and
// waits for the server. It closes archive, which may be nil. logLines is the supervisor's output so far.
func startCluster(ctx context.Context, binDir, archiveMode string, archive *os.File) (_ *Cluster, logLines []string, _ error) {
	c := &Cluster{}
	log, err := c.startSupervisor(binDir, archiveMode, archive)
	_ = archive.Close()
	if err != nil {
		return nil, nil, fmt.Errorf("starting Postgres from %s: %w", binDir, err)
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = c.parentPipe.Close() })
	defer stopWatching()
	logLines, err = waitUntilReady(log)
	if err != nil {
		c.Stop()
		return nil, nil, fmt.Errorf("starting Postgres from %s: %w", binDir, err)
	}
	dir := logLines[0]
	if err := os.WriteFile(filepath.Join(dir, serviceFileName), []byte(serviceFileText), 0o600); err != nil {
		c.Stop()
		return nil, nil, err
	}
	c.DSN = FormatSocketDSN(dir, 5432, "postgres")
	return c, logLines, nil
}

// FormatSocketDSN returns the URL of database for the private cluster's user, through the Unix socket in dir.
func FormatSocketDSN(dir string, port int, database string) string {
	return fmt.Sprintf("postgres://falsepath@/%s?port=%d&sslmode=disable&host=%s", database, port, escapePath(dir))
}

// Stop terminates the server and removes its directory.
func (c *Cluster) Stop() {
	_ = c.parentPipe.Close()
	_ = c.supervisor.Wait() // the supervisor's exit status is the stopped server's
}

// ListSocketParentDirectories returns the candidate parents of a Unix socket's directory, in order of preference. A socket's path is
// limited to about 100 bytes, and Postgres reads a comma in it as a list separator.
func ListSocketParentDirectories() []string {
	if dir, err := filepath.Abs(os.TempDir()); err == nil && len(dir) <= 60 && !strings.ContainsAny(dir, ",\n\"") {
		return []string{dir, "/tmp"}
	}
	return []string{"/tmp"}
}

func (c *Cluster) startSupervisor(binDir, archiveMode string, archive *os.File) (log io.Reader, err error) {
	name := "falsepath-" + strings.ToLower(rand.Text()[:12])
	c.supervisor = exec.Command("/bin/sh", append([]string{"-c", supervisorScript, "falsepath-supervisor", binDir, name}, ListSocketParentDirectories()...)...)
	c.supervisor.Dir = "/"
	c.supervisor.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=/usr/bin:/bin:" + os.Getenv("PATH"), archiveMode}
	c.supervisor.ExtraFiles = []*os.File{archive}
	c.supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if c.supervisor.SysProcAttr.Credential, err = lookUpServerCredential(); err != nil {
		return nil, err
	}
	if c.parentPipe, err = c.supervisor.StdinPipe(); err != nil {
		return nil, err
	}
	if log, err = c.supervisor.StdoutPipe(); err != nil {
		return nil, err
	}
	c.supervisor.Stderr = c.supervisor.Stdout
	return log, c.supervisor.Start()
}

// lookUpServerCredential returns the user to run the server as, or nil for the current user. Postgres refuses to run
// as root.
func lookUpServerCredential() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("root runs the server as the user nobody: %w", err)
	}
	uid, _ := strconv.Atoi(nobody.Uid) // ids are numbers on every Unix
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

// waitUntilReady reads the supervisor's log until the server accepts connections. The first of the returned lines is
// the cluster's directory.
func waitUntilReady(log io.Reader) (lines []string, err error) {
	for scanner := bufio.NewScanner(log); scanner.Scan(); {
		lines = append(lines, scanner.Text())
		if strings.Contains(scanner.Text(), "ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return lines, nil
		}
	}
	return nil, fmt.Errorf("%s", strings.Join(lines[max(0, len(lines)-3):], "; "))
}
