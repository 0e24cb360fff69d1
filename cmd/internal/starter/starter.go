// Package starter holds the small working tracers that `falsepath init` writes.
//
// Those for collectors are adapters to installed programs. Each of the others deliberately lacks one check, so that a first run finds a bug: it trusts a destination's row on an access port
// even if another switch has reported that host since. docs/your-own-tracer.md adds the check.
package starter

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/falsepath/falsepath/events"
)

//go:embed */* falsepath.toml
var sources embed.FS

// The files that a command line must name.
const (
	ConfigFile = "falsepath.toml"
	PythonFile = "tracer.py"
)

// Languages lists the starters: each is a directory of this package, named for a language or a collector.
var Languages = listDirectories()

func listDirectories() (names []string) {
	entries, _ := sources.ReadDir(".") // the root of an embed.FS always exists
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Write writes the tracer for language and a config file to dir, and returns their paths. It never replaces a file.
func Write(dir, language string) (paths []string, err error) {
	if !slices.Contains(Languages, language) {
		return nil, fmt.Errorf("unknown language %q: use %s", language, events.Join(Languages, ", "))
	}
	names, _ := fs.Glob(sources, language+"/*") // the pattern is well formed
	if !slices.Contains(names, language+"/"+ConfigFile) {
		names = append(names, ConfigFile)
	}
	for _, name := range names {
		target := filepath.Join(dir, path.Base(name))
		if _, err := os.Lstat(target); err == nil {
			return nil, fmt.Errorf("%s already exists: name a new directory", target)
		}
		paths = append(paths, target)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for i, name := range names {
		text, err := sources.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(paths[i], text, 0o666); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
