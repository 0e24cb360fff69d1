package files

import (
	"os"
	"path/filepath"
	"strings"
)

// maxSymlinkDepth bounds the resolution of a symlink cycle. It is Linux's limit.
const maxSymlinkDepth = 40

// ResolvePath returns the absolute path of the file that a write to path creates or replaces. It follows every
// symlink, dangling ones included. Trailing components need not exist.
func ResolvePath(path string) string {
	if workingDirectory, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = workingDirectory + "/" + path // filepath.Join would remove "symlink/.." lexically
	}
	return resolveSymlinks(path, maxSymlinkDepth)
}

func resolveSymlinks(path string, remainingDepth int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	directory, name := filepath.Split(strings.TrimRight(path, "/"))
	if directory == "" {
		return path
	}
	directory = resolveSymlinks(directory, remainingDepth)
	path = filepath.Join(directory, name)
	target, err := os.Readlink(path)
	if err != nil || remainingDepth == 0 {
		return path
	}
	if !filepath.IsAbs(target) {
		target = directory + "/" + target
	}
	return resolveSymlinks(target, remainingDepth-1)
}

// IsSameFile reports whether pathA and pathB name one file, directly or through symlinks or hard links. Paths that do
// not exist are the same if a write to either would create the same file.
func IsSameFile(pathA, pathB string) bool {
	infoA, errA := os.Stat(pathA)
	infoB, errB := os.Stat(pathB)
	if errA == nil || errB == nil {
		return os.SameFile(infoA, infoB)
	}
	return ResolvePath(pathA) == ResolvePath(pathB)
}
