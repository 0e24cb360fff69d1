// Package sqldir runs a tracer written in SQL: a directory with schema.sql, load.sql and query.sql.
// docs/tracer-reference.md describes the input of each file.
//
// The tracer has its own scratch database. Its statements are prepared once, and a whole segment of a history
// is sent to the server in one round trip, with one transaction for each request.
package sqldir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/falsepath/falsepath/events"
)

// Directory holds a tracer's files, read once so that an edit cannot change the tracer during a run. It is serializable.
type Directory struct {
	Name                string
	Schema, Load, Query File
	Limits              events.Limits // from hello.json, if there is one
}

// File is the path and the contents of a text file.
type File struct{ Path, Text string }

const maxFileSize = 16 << 20

// Read loads and validates the tracer in dir.
func Read(dir string) (f Directory, err error) {
	f.Name = dir
	for i, file := range []*File{&f.Schema, &f.Load, &f.Query} {
		file.Path = filepath.Join(dir, []string{"schema.sql", "load.sql", "query.sql"}[i])
		file.Text, err = readText(file.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return f, fmt.Errorf("%s is missing: a SQL tracer's directory has schema.sql, load.sql and query.sql, "+
				"as `falsepath init` writes them, and a program is named as exec:COMMAND", file.Path)
		}
		if err != nil {
			return f, err
		}
	}
	if len(f.Query.splitStatements()) == 0 {
		return f, fmt.Errorf("%s has no statement", f.Query.Path)
	}
	return f, f.readLimits(filepath.Join(dir, "hello.json"))
}

func (f *Directory) readLimits(path string) error {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f.Limits); err != nil {
		return fmt.Errorf(`%s: write it like {"no_past": true} (%w)`, path, err)
	}
	return nil
}

// ReadFile reads the UTF-8 text file at path. On error, the File is the zero value.
func ReadFile(path string) (File, error) {
	text, err := readText(path)
	if err != nil {
		return File{}, err
	}
	return File{Path: path, Text: text}, nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := events.ReadText(file, maxFileSize)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	for i, line := range strings.Split(string(data), "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("%s:%d: this is not UTF-8 text: save the file as UTF-8", path, i+1)
		}
	}
	return string(data), nil
}
