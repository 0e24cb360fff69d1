package program

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/process"
)

const (
	maxReplyBytes   = 4 << 20
	minHelloTimeout = 5 * time.Second
)

// ExitTimeout is how long a program gets to exit after its stdin or stdout is closed.
const ExitTimeout = time.Second

// ErrReported matches a reply of the form {"error": ...}, after which the session is still usable.
var ErrReported = errors.New("it reported an error")

var errExtraLine = errors.New("it wrote more than one line for one request: stdout is for replies, so log to stderr")

// Session is the protocol state of one process. After an error it can only be stopped.
type Session struct {
	*process.Process
	helloReply
	HelloLine     []byte // the reply to hello, as the program wrote it
	timeout       time.Duration
	startupStderr string // its stderr up to the reply to hello

	replies           *bufio.Scanner
	hasBufferedOutput bool // whether replies has read past the last reply
	requestBuffer     []byte
}

// StartSession starts command and performs the handshake. timeout applies to each request. If the handshake fails, it
// returns both the error and the session, which the caller must stop.
func StartSession(ctx context.Context, command process.Command, timeout time.Duration) (*Session, error) {
	p, err := process.Start(command)
	if err != nil {
		return nil, err
	}
	s := newSession(p, timeout)
	return s, s.handshake(ctx, command.DSN)
}

func newSession(p *process.Process, timeout time.Duration) *Session {
	s := &Session{Process: p, timeout: timeout, replies: bufio.NewScanner(p.Stdout)}
	s.replies.Buffer(make([]byte, process.PipeSize), maxReplyBytes)
	s.replies.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		s.hasBufferedOutput = advance < len(data)
		return advance, line, err
	})
	return s
}

// handshake sends hello and reads the reply. Its timeout is at least minHelloTimeout, since it includes the startup.
func (s *Session) handshake(ctx context.Context, dsn string) error {
	stopWatching := context.AfterFunc(ctx, s.Kill)
	defer stopWatching()
	timeout := max(s.timeout, minHelloTimeout)
	_, _ = s.Stdin.Write(encodeHelloRequest(dsn)) // readReply reports an exit
	line, err := s.readReply(timeout)
	if err == nil {
		s.HelloLine = slices.Clone(line)
		s.helloReply, err = parseHelloReply(line)
		err = s.wrapReplyError(line, err)
	} else if errors.Is(err, context.DeadlineExceeded) && s.repliesAfterEOF() {
		err = trace.TimeoutError{Message: "it replied only once its stdin was closed: read a line at a time, and flush stdout after each reply"}
	}
	if err != nil {
		return trace.RequestError{Request: opHello, Err: fmt.Errorf("hello: %w", err)}
	}
	s.startupStderr = s.Stderr.TakeUnread()
	return nil
}

// repliesAfterEOF closes stdin, and reports whether the program then writes to stdout.
func (s *Session) repliesAfterEOF() bool {
	_ = s.Stdin.Close()
	_ = s.Stdout.SetReadDeadline(time.Now().Add(ExitTimeout))
	n, _ := s.Stdout.Read(make([]byte, 1))
	return n > 0
}

// sendCalls executes calls, which include no reboot, and appends their answers to answers.
func (s *Session) sendCalls(ctx context.Context, calls []trace.Call, answers []events.Answer) ([]events.Answer, error) {
	stopWatching := context.AfterFunc(ctx, s.Kill)
	defer stopWatching()
	if len(calls) > 0 && calls[0].Op == trace.Reset {
		s.Stderr.Reset(s.startupStderr)
	}
	if s.Pipeline {
		var writer sync.WaitGroup
		writer.Go(func() { s.writeRequests(calls) })
		defer func() {
			_ = s.Stdin.SetWriteDeadline(time.Now()) // interrupts a blocked write
			writer.Wait()
			_ = s.Stdin.SetWriteDeadline(time.Time{})
		}()
	}
	for i, call := range calls {
		answer, err := s.completeCall(call)
		if err == nil && s.hasBufferedOutput && (!s.Pipeline || i == len(calls)-1) {
			err = errExtraLine
		}
		if err != nil {
			return answers, trace.RequestError{Request: call.Op, Err: fmt.Errorf("%s: %w", call.Op, err)}
		}
		if call.Op == trace.Query {
			answers = append(answers, answer)
		}
	}
	return answers, nil
}

// writeRequests writes calls without waiting for replies. It ignores write errors, which surface as a missing reply.
func (s *Session) writeRequests(calls []trace.Call) {
	s.requestBuffer = s.requestBuffer[:0]
	for i, call := range calls {
		s.requestBuffer = appendRequest(s.requestBuffer, call)
		if len(s.requestBuffer) < process.PipeSize/4 && i < len(calls)-1 {
			continue
		}
		if _, err := s.Stdin.Write(s.requestBuffer); err != nil {
			return
		}
		s.requestBuffer = s.requestBuffer[:0]
	}
}

// completeCall writes the request of call, unless writeRequests does, and reads its reply.
func (s *Session) completeCall(call trace.Call) (events.Answer, error) {
	if !s.Pipeline {
		s.requestBuffer = appendRequest(s.requestBuffer[:0], call)
		if err := s.writeRequest(s.requestBuffer); err != nil {
			return events.Answer{}, err
		}
	}
	return s.readAnswer(call.Op)
}

// Send writes request, a JSON object whose "op" is op, and reads its reply. The answer is set only if op is trace.Query.
func (s *Session) Send(ctx context.Context, op trace.Op, request []byte) (events.Answer, error) {
	stopWatching := context.AfterFunc(ctx, s.Kill)
	defer stopWatching()
	if op == trace.Reset {
		s.Stderr.Reset(s.startupStderr)
	}
	if err := s.writeRequest(append(request, '\n')); err != nil {
		return events.Answer{}, err
	}
	answer, err := s.readAnswer(op)
	if err == nil && s.hasBufferedOutput {
		err = errExtraLine
	}
	return answer, err
}

// writeRequest writes line within the timeout. It ignores other errors, since readReply reports an exit.
func (s *Session) writeRequest(line []byte) error {
	_ = s.Stdin.SetWriteDeadline(time.Now().Add(s.timeout))
	if _, err := s.Stdin.Write(line); errors.Is(err, os.ErrDeadlineExceeded) {
		return trace.TimeoutError{Message: fmt.Sprintf("it did not read the request within %v", s.timeout)}
	}
	return nil
}

// readAnswer reads and parses the reply to op.
func (s *Session) readAnswer(op trace.Op) (answer events.Answer, err error) {
	line, err := s.readReply(s.timeout)
	if err != nil {
		return answer, err
	}
	answer, err = ParseReply(op, line)
	if err == nil && op == trace.Query && !s.Pipeline {
		answer.Stderr = s.Stderr.TakeUnread()
	}
	return answer, s.wrapReplyError(line, err)
}

// readReply reads one line of stdout within timeout.
func (s *Session) readReply(timeout time.Duration) ([]byte, error) {
	_ = s.Stdout.SetReadDeadline(time.Now().Add(timeout))
	hasLine := s.replies.Scan()
	switch err := s.replies.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("it flooded stdout: a reply may have up to %d MiB", maxReplyBytes>>20)
	case errors.Is(err, os.ErrDeadlineExceeded) && hasLine:
		return nil, trace.TimeoutError{Message: fmt.Sprintf("its reply had no line feed within %v", timeout)}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, trace.TimeoutError{Message: fmt.Sprintf("no reply within %v", timeout)}
	case hasLine:
		return s.replies.Bytes(), nil
	case s.WaitForExit(ExitTimeout):
		return nil, process.ExitError{Message: "it ended without a reply", State: s.State}
	}
	return nil, errors.New("it closed its stdout")
}

// wrapReplyError adds the invalid reply line to err, and redacts the database password in both. It returns nil if err is nil.
func (s *Session) wrapReplyError(line []byte, err error) error {
	if err == nil {
		return nil
	}
	return DescribeReplyError(line, err, s.Stderr.Redact)
}

// DescribeReplyError returns err, an error of ParseReply for line, with line added and with redact applied to both.
func DescribeReplyError(line []byte, err error, redact func(string) string) error {
	message := fmt.Sprintf("%.2000s", redact(err.Error()))
	if _, reported := errors.AsType[reportedError](err); reported {
		return trace.CauseError{Cause: message, Err: fmt.Errorf("%w: %s", ErrReported, message)}
	}
	return trace.CauseError{Cause: message, Err: fmt.Errorf("it wrote %#.120q, but %s", redact(string(line)), message)}
}

// Close closes the program's stdin, waits up to gracePeriod for it to exit, and kills its process group.
func (s *Session) Close(gracePeriod time.Duration) {
	_ = s.Stdin.Close()
	s.WaitForExit(gracePeriod)
	s.Stop()
}
