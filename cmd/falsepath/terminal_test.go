package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// terminalSession is a falsepath process on a pseudo-terminal.
type terminalSession struct {
	*testing.T
	command *exec.Cmd
	master  *os.File
	slave   *os.File
	before  *term.State
	output  chan string
	unread  string
}

const ctrlC, ctrlD, arrowUp = "\x03", "\x04", "\x1b[A"

// hangTimeout only turns a hang into a failure.
const hangTimeout = 2 * time.Minute

// startOnTerminal starts falsepath with dir as its working directory and its HOME.
func startOnTerminal(t *testing.T, dir, dsn string, args ...string) *terminalSession {
	s := &terminalSession{T: t, command: exec.CommandContext(t.Context(), "falsepath", args...), output: make(chan string, 1024)}
	var err error
	s.master, s.slave, err = pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = s.master.Close(), s.slave.Close() })
	s.requireNoError(pty.Setsize(s.master, &pty.Winsize{Rows: 40, Cols: 160}))
	s.before, err = term.GetState(int(s.slave.Fd()))
	s.requireNoError(err)
	s.command.Dir = dir
	s.command.Stdin, s.command.Stdout, s.command.Stderr = s.slave, s.slave, s.slave
	s.command.Env = append(os.Environ(), "TERM=xterm", "HOME="+dir, "XDG_CACHE_HOME="+dir, "FALSEPATH_DSN="+dsn)
	s.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.requireNoError(s.command.Start())
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := s.master.Read(buffer)
			if err != nil {
				return
			}
			s.output <- string(buffer[:n])
		}
	}()
	return s
}

func (s *terminalSession) requireNoError(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// waitForOutput consumes the output up to the next match of pattern, and returns the submatches.
func (s *terminalSession) waitForOutput(pattern string) []string {
	s.Helper()
	compiled, limit := regexp.MustCompile(pattern), time.After(hangTimeout)
	for {
		if at := compiled.FindStringIndex(s.unread); at != nil {
			groups := compiled.FindStringSubmatch(s.unread)
			s.unread = s.unread[at[1]:]
			return groups
		}
		select {
		case more := <-s.output:
			s.unread += more
		case <-limit:
			s.Fatalf("the screen never showed %q, only %q", pattern, s.unread)
		}
	}
}

func (s *terminalSession) sendKeys(keys string) {
	s.Helper()
	_, err := s.master.WriteString(keys)
	s.requireNoError(err)
}

// waitForPrompt waits until the console has put the terminal in raw mode. Before that, Ctrl-C would be a signal.
func (s *terminalSession) waitForPrompt() {
	s.Helper()
	s.waitForOutput(`(start|@\S+)> `)
	for deadline := time.Now().Add(hangTimeout); sendsSignals(s.slave) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// sendCommand types keys at the next prompt, and waits for output that matches reply.
func (s *terminalSession) sendCommand(keys, reply string) {
	s.Helper()
	s.waitForPrompt()
	s.sendKeys(keys)
	s.waitForOutput(reply)
}

// waitForExit waits for the expected exit code, and checks that the terminal settings were restored.
func (s *terminalSession) waitForExit(expected int) {
	s.Helper()
	stop := time.AfterFunc(hangTimeout, func() { _ = s.command.Process.Kill() })
	defer stop.Stop()
	if err := s.command.Wait(); s.command.ProcessState.ExitCode() != expected {
		s.Fatalf("it ended with %v, expected exit code %d; the screen has %q", err, expected, s.unread)
	}
	after, err := term.GetState(int(s.master.Fd()))
	s.requireNoError(err)
	if *after != *s.before {
		s.Errorf("the terminal settings are %v, expected %v", after, s.before)
	}
}

func TestConsoleOnTerminal(t *testing.T) {
	t.Parallel()
	dir, dsn := t.TempDir(), pgtest.DSN(t)
	s := startOnTerminal(t, dir, dsn, "console")
	s.sendCommand("sw\t\"core 1\"\r", `0s  switch "core 1"`)
	s.sendCommand("host h1 co\t\r", `1s  host h1 "core 1":1`)
	s.sendCommand("host h2 nowhere\r", `error: there is no switch nowhere`)
	s.sendCommand("host h2 co\t\r", `2s  host h2`)
	s.sendCommand("pol\t\t\r", `poll arrives`)
	s.sendCommand("query h1 h2 ex\tsucc\t\r", `4.result .* success, reached \["core 1"\]`)
	s.sendCommand(arrowUp+"\r", `5.result`)

	s.sendCommand("half a line"+ctrlC, `Ctrl-C again exits, and loses what is not saved`)
	s.sendCommand("sql select pg_sleep(600) as asleep\r", `asleep`)
	waitForSleepingQuery(s, dsn)
	s.sendKeys(ctrlC)
	s.waitForOutput(`error: interrupted`)
	s.sendCommand("query h2 h1\r", `6.result .* success`)

	s.sendCommand(ctrlD, `not saved`)
	s.sendCommand("save typed.scenario\r", `saved typed`)
	s.sendCommand(ctrlD, ``)
	s.waitForExit(0)
	if saved, err := os.ReadFile(filepath.Join(dir, "typed.scenario")); err != nil || strings.Count(string(saved), "query") != 3 {
		t.Errorf("it saved %q, %v", saved, err)
	}

	s = startOnTerminal(t, dir, dsn, "console", "typed.scenario")
	s.sendCommand(arrowUp, `save typed.scenario`) // from the session before
	s.sendKeys(ctrlC)
	s.waitForOutput(`Ctrl-C again exits`)
	s.sendCommand(ctrlC, ``)
	s.waitForExit(exitInterrupted)
}

func waitForSleepingQuery(s *terminalSession, dsn string) {
	const countSleepingSQL = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query LIKE '%asleep'"
	for deadline := time.Now().Add(hangTimeout); pgtest.RunPSQL(s.T, dsn, countSleepingSQL) == "0" && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestConsoleRestoresTerminalOnSIGTERM(t *testing.T) {
	t.Parallel()
	s := startOnTerminal(t, t.TempDir(), pgtest.DSN(t), "console")
	s.waitForPrompt()
	s.requireNoError(s.command.Process.Signal(syscall.SIGTERM))
	s.waitForExit(exitInterrupted)
}

func startFuzzing(t *testing.T, dsn string) *terminalSession {
	s := startOnTerminal(t, t.TempDir(), dsn, "fuzz", "--tracer", "guarded", "--seed", "1", "--duration", "0", "--workers", "1", "--inputs", "50")
	s.waitForOutput(`trials \(`)
	return s
}

func TestCtrlCInFuzzOffersTheConsole(t *testing.T) {
	t.Parallel()
	s := startFuzzing(t, pgtest.DSN(t))
	s.sendKeys(ctrlC)
	s.waitForOutput(`Enter opens the console on the current trial \(seed \d+\)`)
	s.sendKeys("\r")
	s.sendCommand("fail\r", `no query fails`)
	s.sendCommand("sql select count(*) > 0 as asked from question\r", `asked\s+t\s`)
	s.sendCommand("quit\r", ``)
	s.waitForExit(exitInterrupted)
}

func TestSecondCtrlCRemovesPrivateCluster(t *testing.T) {
	temporary, err := os.MkdirTemp("/tmp", "") //nolint:usetesting // a socket's path is short, and its server may be another user
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(temporary, 0o777); err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(temporary)
	pgtest.DSN(t) // so that the shared cluster does not go there
	t.TempDir()   // nor the test's own directories
	t.Setenv("TMPDIR", temporary)
	s := startFuzzing(t, "")
	s.sendKeys(ctrlC)
	s.waitForOutput(`Ctrl-C again exits`)
	if during, _ := os.ReadDir(temporary); len(during) == 0 {
		t.Error("the private cluster is not where this test looks for it")
	}
	s.sendKeys(ctrlC)
	s.waitForExit(exitInterrupted)
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestSIGTERMInFuzzSkipsConsolePrompt(t *testing.T) {
	t.Parallel()
	s := startFuzzing(t, pgtest.DSN(t))
	s.requireNoError(s.command.Process.Signal(syscall.SIGTERM))
	if screen := s.waitForOutput(`(?s).*(falsepath: interrupted|Enter opens)`); screen[1] != "falsepath: interrupted" {
		t.Fatal("it waits for an answer")
	}
	s.waitForExit(exitInterrupted)
}

// sendsSignals reports whether the terminal converts Ctrl-C to SIGINT.
func sendsSignals(slave *os.File) bool {
	settings := exec.Command("stty", "-a")
	settings.Stdin = slave
	text, _ := settings.Output()
	return !strings.Contains(string(text), "-isig")
}
