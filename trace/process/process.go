// Package process runs a user's shell command in its own process group, which never outlives this process.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/falsepath/falsepath/trace/pg"
)

// supervisorScript is the leader of a command's process group. It waits for EOF on a pipe whose write end only this
// process holds, and then kills the group, so the group ends however this process exits, even by kill -9.
const supervisorScript = waitForParentScript + `kill -KILL 0`

const waitForParentScript = `trap '' HUP INT TERM TSTP TTIN TTOU; read -r _; `

// killTimeout bounds the wait for a killed group. Only a command that has left its group reaches it.
const killTimeout = 5 * time.Second

// Command is a user's shell command and its environment.
type Command struct {
	Text        string
	Directory   string   // the working directory; empty for that of this process
	DSN         string   // the database that the environment names, if not empty
	Environment []string // additional variables, as NAME=value
}

// Process is a running Command.
type Process struct {
	Stdin, Stdout *os.File
	Stderr        *StderrBuffer
	Exited        chan struct{}    // closed when the command has exited
	State         *os.ProcessState // set before Exited is closed

	parentPipe *os.File // the supervisor kills the group when this closes
}

// Start runs command with sh.
func Start(command Command) (*Process, error) {
	var pipes [4]struct{ r, w *os.File }
	for i := range pipes {
		var err error
		pipes[i].r, pipes[i].w, err = os.Pipe()
		if err != nil {
			return nil, err
		}
	}
	parentPipe, stdin, stdout, stderr := pipes[0], pipes[1], pipes[2], pipes[3]
	defer closeFiles(parentPipe.r, stdin.r, stdout.w, stderr.w)

	supervisor := exec.Command("/bin/sh", "-c", supervisorScript, "falsepath-guard")
	supervisor.Stdin = parentPipe.r
	supervisor.Env = []string{}
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd := exec.Command("/bin/sh", "-c", command.Text)
	cmd.Dir = command.Directory
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin.r, stdout.w, stderr.w
	cmd.Env = append(pg.BuildEnvironment(command.DSN), command.Environment...)
	err := supervisor.Start()
	if err == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: supervisor.Process.Pid}
		err = cmd.Start()
	}
	if err != nil {
		closeFiles(parentPipe.w, stdin.w, stdout.r, stderr.r)
		_ = supervisor.Wait()
		return nil, fmt.Errorf("cannot start a process for your tracer: %w", err)
	}
	p := &Process{
		Stdin: stdin.w, Stdout: stdout.r, Stderr: newStderrBuffer(stderr.r, pg.NewRedactor(command.DSN)),
		parentPipe: parentPipe.w, Exited: make(chan struct{}),
	}
	go p.reapGroup(cmd, supervisor)
	return p, nil
}

// reapGroup waits for cmd to exit, and then kills the rest of its process group.
func (p *Process) reapGroup(cmd, supervisor *exec.Cmd) {
	_ = cmd.Wait()
	_ = syscall.Kill(-supervisor.Process.Pid, syscall.SIGKILL) // supervisor is not yet reaped, so the group ID cannot have been reused
	_ = supervisor.Wait()
	p.State = cmd.ProcessState
	close(p.Exited)
}

// WaitForExit reports whether the command exits within timeout.
func (p *Process) WaitForExit(timeout time.Duration) bool {
	select {
	case <-p.Exited:
		return true
	case <-time.After(timeout):
		return false
	}
}

// Kill kills the process group, and interrupts any blocked read of stdout or write to stdin.
func (p *Process) Kill() { closeFiles(p.parentPipe, p.Stdin, p.Stdout) }

// Stop kills the process group, waits for the command to exit, and returns the tail of its stderr.
func (p *Process) Stop() (stderr string) {
	_ = p.parentPipe.Close()
	p.WaitForExit(killTimeout)
	p.Kill()
	return p.Stderr.close()
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
