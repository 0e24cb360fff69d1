package files

import (
	"bufio"
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/falsepath/falsepath/events"
)

// Create writes the file at path atomically: it is renamed into place only after write has succeeded. If path is a
// symlink, its target is written. An existing file keeps its mode, and a new one gets 0666 less the umask.
func Create(path string, write func(io.Writer) error) error {
	file, err := createPendingFile(path)
	if err != nil {
		return WrapPathError(path, err)
	}
	defer file.Cleanup() //nolint:errcheck // it only removes what a failed write left
	out := bufio.NewWriterSize(file, 64<<10)
	err = write(out)
	if err == nil {
		err = out.Flush()
	}
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	if err != nil && !errors.Is(err, events.ErrBadInput) {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return err
}

func createPendingFile(path string) (*renameio.PendingFile, error) {
	existing, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if existing != nil && !existing.Mode().IsRegular() {
		return nil, errNotRegular
	}
	target := ResolvePath(path)
	file, err := renameio.NewPendingFile(target,
		renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil || existing == nil {
		return file, err
	}
	if stat, ok := existing.Sys().(*syscall.Stat_t); ok {
		// The mode applies to the owner and the group, so each is preserved if this process may set it.
		_ = file.Chown(-1, int(stat.Gid))
		_ = file.Chown(int(stat.Uid), -1)
	}
	return file, nil
}

// Write writes t to path, in the format that its extension names.
func Write(path string, t events.Trace) error {
	f, err := findFormat(path)
	if err != nil {
		return err
	}
	return Create(path, func(w io.Writer) error { return f.write(w, t) })
}

// WriteText is [Create] for a file whose content is text.
func WriteText(path, text string) error {
	return Create(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// WriteJSON writes value to path as indented JSON.
func WriteJSON[T any](path string, value T) error {
	return Create(path, func(w io.Writer) error { return EncodeJSON(w, value) })
}

// EncodeJSON streams value to w as indented JSON.
func EncodeJSON[T any](w io.Writer, value T) error {
	encoder := jsontext.NewEncoder(w, jsonv1.DefaultOptionsV1(), jsontext.WithIndent("  "), jsontext.EscapeForHTML(false))
	return json.MarshalEncode(encoder, value)
}

// ReadJSON decodes the JSON file at path into value. A syntax error has its line.
func ReadJSON[T any](path string, value *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return WrapPathError(path, err)
	}
	err = jsonv1.Unmarshal(data, value)
	if syntaxErr, ok := errors.AsType[*jsonv1.SyntaxError](err); ok {
		offset := min(max(syntaxErr.Offset-1, 0), int64(len(data))) // of the invalid byte
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:offset], []byte("\n")), err)
	}
	return WrapPathError(path, err)
}
