package process

import (
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"
)

const (
	maxReportedBytes = 4 << 10              // of stderr, in one answer
	maxBufferedBytes = 2 * maxReportedBytes // larger, so that a password is redacted before truncation can split it

)

// PipeSize is the capacity of a pipe, in bytes.
const PipeSize = 64 << 10

// StderrBuffer holds the tail of a process's stderr. A goroutine drains the pipe so that it never fills. Each method
// also drains it first, so the result includes everything that the process wrote before its last reply.
type StderrBuffer struct {
	pipe     *os.File
	rawPipe  syscall.RawConn
	redactor *strings.Replacer

	mutex       sync.Mutex
	readBuffer  [PipeSize]byte
	tail        []byte
	unreadCount int // the number of bytes received since the last call of TakeUnread
}

func newStderrBuffer(pipe *os.File, redactor *strings.Replacer) *StderrBuffer {
	b := &StderrBuffer{pipe: pipe, redactor: redactor}
	b.rawPipe, _ = pipe.SyscallConn() // it fails only for a closed file
	go b.drainUntilEOF()
	return b
}

func (b *StderrBuffer) drainUntilEOF() {
	for atEOF := false; !atEOF; {
		err := b.rawPipe.Read(func(fd uintptr) (done bool) {
			n, err := b.readAvailable(fd)
			atEOF = n == 0
			return !errors.Is(err, syscall.EAGAIN)
		})
		if err != nil {
			return
		}
	}
}

// readAvailable appends the contents of the pipe fd to b.tail, without blocking.
func (b *StderrBuffer) readAvailable(fd uintptr) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	n, err := syscall.Read(int(fd), b.readBuffer[:])
	if n > 0 {
		b.unreadCount += n
		b.tail = append(b.tail, b.readBuffer[:n]...)
		b.tail = append(b.tail[:0], b.tail[max(0, len(b.tail)-maxBufferedBytes):]...)
	}
	return n, err
}

// drainAndLock drains the pipe, and returns with b.mutex held.
func (b *StderrBuffer) drainAndLock() {
	_ = b.rawPipe.Control(func(fd uintptr) { _, _ = b.readAvailable(fd) })
	b.mutex.Lock()
}

// TakeUnread returns the text written since its last call.
func (b *StderrBuffer) TakeUnread() string {
	b.drainAndLock()
	defer b.mutex.Unlock()
	if b.unreadCount == 0 {
		return ""
	}
	unread := b.tail[max(0, len(b.tail)-b.unreadCount):]
	b.unreadCount = 0
	return b.formatText(unread)
}

// Reset replaces the buffer's contents with text, which counts as read.
func (b *StderrBuffer) Reset(text string) {
	b.drainAndLock()
	defer b.mutex.Unlock()
	b.tail = append(b.tail[:0], text...)
	b.unreadCount = 0
}

// Redact masks the database password in text.
func (b *StderrBuffer) Redact(text string) string { return b.redactor.Replace(text) }

// close closes the pipe, and returns the buffer's contents.
func (b *StderrBuffer) close() string {
	b.drainAndLock()
	text := b.formatText(b.tail)
	b.mutex.Unlock()
	_ = b.pipe.Close()
	return text
}

// formatText redacts data, truncates it to its last maxReportedBytes, and makes it valid UTF-8.
func (b *StderrBuffer) formatText(data []byte) string {
	text := b.redactor.Replace(string(data))
	if len(data) > maxReportedBytes {
		text = "..." + text[min(len(text), len(data)-maxReportedBytes):]
	}
	return strings.ToValidUTF8(text, "?")
}
