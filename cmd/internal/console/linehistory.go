package console

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"

	"github.com/falsepath/falsepath/events"
)

// The line history keeps typed lines between sessions. It is optional, so its I/O errors are ignored.

// openLineHistory opens the history file, which only its owner can read, with the os.OpenFile flags in flag.
func openLineHistory(flag int) (*os.File, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(cache, "falsepath")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, "console_history"), flag|os.O_CREATE, 0o600)
}

// loadLineHistory reads the history file into editor. It truncates a long file to the lines that editor keeps.
func loadLineHistory(editor *liner.State) {
	file, err := openLineHistory(os.O_RDWR | os.O_APPEND)
	if err != nil {
		return
	}
	defer file.Close()
	if n, _ := editor.ReadHistory(file); n > 2*liner.HistoryLimit && file.Truncate(0) == nil {
		_, _ = editor.WriteHistory(file)
	}
}

// appendLineHistory adds line to editor and to the file at once, so that it survives an abnormal exit.
func appendLineHistory(editor *liner.State, line string) {
	line = events.SanitizeText(strings.TrimSpace(line))
	if line == "" {
		return
	}
	editor.AppendHistory(line)
	if file, err := openLineHistory(os.O_WRONLY | os.O_APPEND); err == nil {
		defer file.Close()
		_, _ = io.WriteString(file, line+"\n")
	}
}
