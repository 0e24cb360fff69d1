package worker

import (
	"bytes"
	"errors"
	"io"
	"net/rpc"
	"syscall"

	"github.com/hashicorp/go-plugin"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/codec"
)

var handshakeConfig = plugin.HandshakeConfig{ProtocolVersion: 2, MagicCookieKey: "FALSEPATH_WORKER", MagicCookieValue: "replay"}

const (
	pluginName = "replayer"
	// socketDirVariable names the directory of the child's socket. The parent chooses the name, so that either process
	// can remove the directory if the other is killed.
	socketDirVariable = "FALSEPATH_WORKER_SOCKET_DIR"
	// parentPipeFD is the child's read end of a pipe whose write end only the parent holds. EOF tells the child to exit.
	parentPipeFD = 3
)

// rpcPlugin implements plugin.Plugin for both processes. In the parent, service is nil.
type rpcPlugin struct{ service *Service }

func (p rpcPlugin) Server(*plugin.MuxBroker) (any, error)                     { return p.service, nil }
func (rpcPlugin) Client(_ *plugin.MuxBroker, client *rpc.Client) (any, error) { return client, nil }

// Reply is the reply of each method of [Service]. It carries the method's error, because net/rpc would reduce a
// returned error to its text.
type Reply struct {
	Results []byte // of Replay: a trace of result events, in the .trace format
	Err     *RemoteError
}

// RemoteError is an error that a child returned, as opposed to the death of the child. It keeps the properties that
// callers test with errors.Is.
type RemoteError struct {
	Message  string
	BadInput bool          // whether the error matches events.ErrBadInput
	Errno    syscall.Errno // the system error that it wraps, or 0
}

// newRemoteError converts err for transmission. It returns nil if err is nil.
func newRemoteError(err error) *RemoteError {
	if err == nil {
		return nil
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return &RemoteError{Message: err.Error(), BadInput: errors.Is(err, events.ErrBadInput), Errno: errno}
}

func (e *RemoteError) Error() string { return e.Message }

func (e *RemoteError) Unwrap() []error {
	var causes []error
	if e.BadInput {
		causes = append(causes, events.ErrBadInput)
	}
	if e.Errno != 0 {
		causes = append(causes, e.Errno)
	}
	return causes
}

func encodeTrace(t events.Trace) ([]byte, error) {
	var data bytes.Buffer
	err := codec.WriteTrace(&data, t)
	return data.Bytes(), err
}

// decodeTrace returns the trace in data. Its events can be iterated only once.
func decodeTrace(data []byte) (events.Trace, error) {
	reader := codec.NewTraceReader(bytes.NewReader(data))
	header, err := reader.ReadHeader()
	if err != nil {
		return events.Trace{}, err
	}
	readEvents := func(yield func(events.Event, error) bool) {
		for {
			event, err := reader.ReadEvent()
			if errors.Is(err, io.EOF) {
				return
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
	return events.Trace{Header: header, Events: readEvents}, nil
}

// decodeResults returns the results in data, the Results of a [Reply].
func decodeResults(data []byte) ([]*events.Result, error) {
	t, err := decodeTrace(data)
	if err != nil {
		return nil, err
	}
	resultEvents, err := t.ReadEvents()
	if err != nil {
		return nil, err
	}
	var results []*events.Result
	for _, event := range resultEvents {
		results = append(results, event.Result)
	}
	return results, nil
}
