package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Errors for a directory that is given in place of a trace file.
var (
	ErrNoTraces      = errors.New("the directory contains no .trace, .jsonl or .scenario")
	ErrSeveralTraces = errors.New("the directory contains several traces: name one")
)

// ExpandPaths replaces each directory in paths with the trace files below it, sorted by name. It skips hidden files,
// such as the ._x.trace that macOS creates beside x.trace.
func ExpandPaths(paths ...string) ([]string, error) {
	var expanded []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			expanded = append(expanded, path)
			continue
		}
		previousCount := len(expanded)
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && HasSupportedExtension(name) && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				expanded = append(expanded, filepath.Join(path, name))
			}
			return err
		})
		if err != nil {
			return nil, WrapPathError(path, err)
		}
		if len(expanded) == previousCount {
			return nil, WrapPathError(path, ErrNoTraces)
		}
	}
	return expanded, nil
}

// FindTrace returns path, unless it is a directory. For a directory it returns the first of preferredNames that the
// directory contains, or else the only trace below it.
func FindTrace(path string, preferredNames ...string) (string, error) {
	paths, err := ExpandPaths(path)
	if err != nil {
		return "", err
	}
	for _, name := range preferredNames {
		if preferred := filepath.Join(path, name); slices.Contains(paths, preferred) {
			return preferred, nil
		}
	}
	if len(paths) > 1 {
		return "", WrapPathError(path, ErrSeveralTraces)
	}
	return paths[0], nil
}

// FindMatching returns the paths below directory that satisfy predicate. It skips entries that cannot be read.
func FindMatching(directory string, predicate func(path string) bool) []string {
	var paths []string
	_ = fs.WalkDir(os.DirFS(directory), ".", func(name string, _ fs.DirEntry, err error) error {
		if path := filepath.Join(directory, name); err == nil && predicate(path) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// FindInCommand returns the tokens of the shell command that name existing regular files, such as its script.
func FindInCommand(command string) []string {
	tokens := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n'\"=<;&|()", r) })
	return slices.DeleteFunc(tokens, func(token string) bool {
		info, err := os.Stat(token)
		return err != nil || !info.Mode().IsRegular()
	})
}
