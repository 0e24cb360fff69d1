package main

import (
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// consoleLogFile holds a copy of everything that the runs in an output directory printed.
const consoleLogFile = "console.log"

// openOutputDirectory locks the run's output directory, and from then on copies all output to console.log in it.
func (a *app) openOutputDirectory[Settings any](defaultName string, settings Settings) (*results.Directory, error) {
	dir, err := a.resolveOutputDirectory(defaultName)
	if err != nil {
		return nil, err
	}
	directory, err := results.Open(dir, settings)
	if err != nil {
		return nil, err
	}
	a.cleanups = append(a.cleanups, directory.Close)
	log, err := os.OpenFile(directory.Path(consoleLogFile), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return nil, files.WrapPathError(dir, err)
	}
	a.cleanups = append(a.cleanups, func() { _ = log.Close() })
	a.stdout = io.MultiWriter(a.stdout, log)
	a.stderr = io.MultiWriter(a.stderr, log)
	return directory, nil
}

// resolveOutputDirectory returns --out, or a directory below experiments: that of --name, or else a new one.
func (a *app) resolveOutputDirectory(defaultName string) (string, error) {
	dir := cmp.Or(a.out, filepath.Join("experiments", cmp.Or(a.name, defaultName)))
	if a.timestamp {
		dir += time.Now().Format("-2006-01-02-150405")
	}
	if a.out != "" || a.name != "" {
		return dir, nil
	}
	return results.CreateUnique(dir)
}

// checkOutput returns an error, before the run, if path cannot be written. Its parent may be the output directory, which
// need not exist yet.
func (a *app) checkOutput(path string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return files.WrapPathError(path, errors.New("this is a directory: give the name of a file"))
	}
	dir := filepath.Dir(files.ResolvePath(path))
	if _, err := os.Stat(dir); err == nil {
		return files.WrapPathError(path, unix.Access(dir, unix.W_OK))
	}
	if dir != files.ResolvePath(a.out) {
		return files.WrapPathError(path, errors.New("its directory does not exist"))
	}
	return nil
}

// getDefaultSeed returns the seed of the run in the output directory, or else a random one.
func (a *app) getDefaultSeed() uint64 {
	stored := struct{ Seed uint64 }{1 + rand.Uint64N(1e9)}
	if a.out != "" || a.name != "" {
		dir, _ := a.resolveOutputDirectory("")
		_ = files.ReadJSON(filepath.Join(dir, results.SettingsFile), &stored) // there may be none
	}
	return stored.Seed
}
