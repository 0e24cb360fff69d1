package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// removeScript removes the directory $1 at EOF of its stdin. It retries once, since a command that is being killed at
// the same time may still create a file.
const removeScript = waitForParentScript + `/bin/rm -rf -- "$1" || { /bin/sleep 1; /bin/rm -rf -- "$1"; }`

// CreateWorkDirectory creates a private temporary directory, and returns its absolute path. A supervisor removes it
// when remove is called or this process exits, even by kill -9.
func CreateWorkDirectory() (path string, remove func(), err error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	path, err = os.MkdirTemp(parent, "falsepath-work-")
	if err != nil {
		return "", nil, err
	}
	supervisor := exec.Command("/bin/sh", "-c", removeScript, "falsepath-guard", path)
	supervisor.Env = []string{}
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	parentPipe, err := supervisor.StdinPipe()
	if err == nil {
		err = supervisor.Start()
	}
	if err != nil {
		_ = os.Remove(path)
		return "", nil, fmt.Errorf("cannot start the supervisor of a temporary directory: %w", err)
	}
	return path, func() {
		_ = parentPipe.Close()
		_ = supervisor.Wait()
	}, nil
}
