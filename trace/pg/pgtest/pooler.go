package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/trace/pg"
)

// poolerConfig takes the cluster's host, port and user, and the pooler's socket directory. Each database has one
// backend, so any session state that a client leaves behind is visible to the next client.
const poolerConfig = `[databases]
* = host=%s port=%d user=%s
[pgbouncer]
unix_socket_dir = %s
listen_port = 6432
auth_type = any
pool_mode = transaction
default_pool_size = 1
`

// StartPooler runs pgbouncer in transaction mode, on a Unix socket, in front of the shared cluster until the test
// ends. It returns the DSN of database through the pooler. Its callers need the build tag "tools".
func StartPooler(t testing.TB, database string) (dsn string) {
	t.Helper()
	server, err := pg.ParseConfig(DSN(t))
	if err != nil {
		t.Fatal(err)
	}
	// The cluster's directory belongs to the server's user, which the pooler needs in order to reach the socket.
	dir, err := os.MkdirTemp(server.Host, "") //nolint:usetesting // that user cannot enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	configPath := filepath.Join(dir, "pgbouncer.ini")
	config := fmt.Appendf(nil, poolerConfig, server.Host, server.Port, server.User, dir)
	if err := os.WriteFile(configPath, config, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // only root has Debian's location on PATH
	}
	pooler := exec.CommandContext(t.Context(), program, configPath)
	if os.Geteuid() == 0 {
		pooler.Args = append(pooler.Args, "--user", "nobody") // pgbouncer refuses to run as root
	}
	log, err := pooler.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := pooler.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pooler.Wait() }) // the end of t.Context kills it
	waitForPooler(t, log)
	return pg.FormatSocketDSN(dir, 6432, database)
}

// waitForPooler reads log until pgbouncer reports that it is up, and discards the rest in the background.
func waitForPooler(t testing.TB, log io.Reader) {
	t.Helper()
	var lines []string
	for scanner := bufio.NewScanner(log); scanner.Scan(); {
		if strings.Contains(scanner.Text(), "process up") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
		lines = append(lines, scanner.Text())
	}
	t.Fatalf("pgbouncer exited:\n%s", strings.Join(lines, "\n"))
}
