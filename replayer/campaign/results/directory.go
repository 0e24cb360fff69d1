package results

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/falsepath/falsepath/replayer/files"
)

// Directory is the output directory of one run, which holds its lock.
type Directory struct {
	Dir          string
	lock         *flock.Flock
	settingsJSON []byte // of the current run
}

// Open creates or reopens the output directory dir. So that no result is lost, it returns ErrLocked if another run is
// using dir, a [*ResumeError] if dir contains a run with other settings, and ErrNotEmpty if it contains anything else.
func Open[Settings any](dir string, settings Settings) (*Directory, error) {
	var encoded bytes.Buffer
	if err := files.EncodeJSON(&encoded, settings); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, files.WrapPathError(dir, err)
	}
	d := &Directory{Dir: dir, lock: flock.New(filepath.Join(dir, LockFile)), settingsJSON: encoded.Bytes()}
	if _, err := d.checkContents(settings); err != nil { // before locking, which would create LockFile in an unrelated directory
		return nil, err
	}
	isLocked, err := d.lock.TryLock()
	if err != nil {
		return nil, files.WrapPathError(dir, err)
	}
	if !isLocked {
		return nil, files.WrapPathError(dir, ErrLocked)
	}
	if err := d.initialize(settings); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// CreateUnique creates the first of the directories dir, dir-2, dir-3 and so on that does not exist, and returns its path.
func CreateUnique(dir string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return "", files.WrapPathError(dir, err)
	}
	candidate := dir
	for suffix := 2; ; suffix++ {
		if err := os.Mkdir(candidate, 0o777); !errors.Is(err, fs.ErrExist) {
			return candidate, files.WrapPathError(candidate, err)
		}
		candidate = dir + "-" + strconv.Itoa(suffix)
	}
}

// initialize prepares the locked directory. It checks the contents again, because another run may have written to
// the directory before the lock was acquired.
func (d *Directory) initialize(settings any) error {
	hasRun, err := d.checkContents(settings)
	if err != nil {
		return err
	}
	if !hasRun {
		if err := d.UpgradeSettings(); err != nil {
			return err
		}
	}
	return removeTemporaryFiles(d.Dir)
}

// UpgradeSettings writes the current run's settings unless SettingsFile has them. A directory without a tracer
// fingerprint gets one this way, so the caller must have verified its results by replay.
func (d *Directory) UpgradeSettings() error {
	if stored, err := os.ReadFile(d.Path(SettingsFile)); err == nil && bytes.Equal(stored, d.settingsJSON) {
		return nil
	}
	return files.Create(d.Path(SettingsFile), func(w io.Writer) error {
		_, err := w.Write(d.settingsJSON)
		return err
	})
}

// checkContents returns an error unless the directory is empty or contains a run with settings.
func (d *Directory) checkContents(settings any) (hasRun bool, err error) {
	stored, err := os.ReadFile(d.Path(SettingsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, files.WrapPathError(d.Dir, checkEmpty(d.Dir))
	}
	if err != nil {
		return false, files.WrapPathError(d.Dir, err)
	}
	if err := compareSettings(stored, d.settingsJSON, settings); err != nil {
		return false, NewResumeError(d.Dir, err)
	}
	return true, nil
}

// checkEmpty returns ErrNotEmpty if dir contains anything but hidden files.
func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
		return ErrNotEmpty
	}
	return err
}

// temporaryFileName matches the name that files.Create gives a file until it is complete.
var temporaryFileName = regexp.MustCompile(`^\.[\w-]+\.[a-z]+\d{9,}$`)

// removeTemporaryFiles removes the files below dir that a killed run was writing.
func removeTemporaryFiles(dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && temporaryFileName.MatchString(entry.Name()) {
			return os.Remove(filepath.Join(dir, path))
		}
		return nil //nolint:nilerr // an unreadable subdirectory was not created by a run
	})
}

// Path returns the path of the file name in the directory.
func (d *Directory) Path(name string) string { return filepath.Join(d.Dir, name) }

// Close releases the lock.
func (d *Directory) Close() { _ = d.lock.Close() }
