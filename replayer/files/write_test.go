package files_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/falsepath/falsepath/replayer/files"
)

func assertMode(t *testing.T, path string, expected fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	requireNoError(t, err)
	if info.Mode() != expected {
		t.Errorf("%s has mode %v, expected %v", path, info.Mode(), expected)
	}
}

func TestCreateAppliesUmaskOnlyToNewFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "value.json")
	defer syscall.Umask(syscall.Umask(0o002))
	requireNoError(t, files.WriteJSON(path, 1))
	assertMode(t, path, 0o664)
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		requireNoError(t, os.Chmod(path, mode))
		requireNoError(t, files.WriteJSON(path, 2))
		assertMode(t, path, mode)
	}
}

func TestCreateWritesThroughSymlinks(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, os.MkdirAll("private/nested", 0o700))
	requireNoError(t, os.Symlink("private/nested", "shortcut"))
	requireNoError(t, os.Symlink("../target.json", "shortcut/link.json"))
	requireNoError(t, files.WriteJSON("shortcut/link.json", 1)) // the link is dangling
	requireNoError(t, os.Chmod("private/target.json", 0o600))
	requireNoError(t, files.WriteJSON("shortcut/link.json", 2))

	var value int
	requireNoError(t, files.ReadJSON("private/target.json", &value))
	if value != 2 {
		t.Errorf("the link's target holds %d, expected 2", value)
	}
	assertMode(t, "private/target.json", 0o600)

	requireNoError(t, os.Symlink("cycle.json", "cycle.json"))
	if files.WriteJSON("cycle.json", 3) == nil {
		t.Error("a write to a symlink cycle succeeded")
	}
}
