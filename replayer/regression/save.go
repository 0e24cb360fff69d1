package regression

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/falsepath/falsepath/replayer/files"
)

// ErrExists means that the path of a case is that of a file with other content.
var ErrExists = errors.New("the file exists, with other content")

// Save writes c to path, and creates its directory if necessary. It never replaces a file: it does nothing if path
// has the text of c, and returns [ErrExists], as bad input, if it has any other.
func (c *Case) Save(path string) (isNew bool, err error) {
	switch existing, err := os.ReadFile(path); {
	case err == nil && bytes.Equal(existing, c.Text):
		return false, nil
	case err == nil:
		return false, files.WrapPathError(path, ErrExists)
	case !errors.Is(err, fs.ErrNotExist):
		return false, files.WrapPathError(path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return false, files.WrapPathError(filepath.Dir(path), err)
	}
	return true, files.Create(path, func(w io.Writer) error {
		_, err := w.Write(c.Text)
		return err
	})
}
