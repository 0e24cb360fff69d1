// Package worker replays traces in child processes, over go-plugin, so that a tracer that corrupts or terminates its
// process cannot abort a minimization.
//
// A child runs the parent's executable, whose main function or TestMain must first call [Serve].
package worker

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg"
)

// closeTimeout is how long an exiting child waits for its tracer to close.
const closeTimeout = 3 * time.Second

// serveCalled shows that this executable calls Serve, so that a child would stop there and not run the rest of main.
var serveCalled bool

// Serve returns immediately, unless this process is a child of a [Pool]. A child serves replays on the tracer that
// open returns, and exits when the parent stops it or dies.
func Serve(open catalog.Opener) {
	serveCalled = true
	if os.Getenv(handshakeConfig.MagicCookieKey) != handshakeConfig.MagicCookieValue {
		return
	}
	syscall.CloseOnExec(parentPipeFD)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // otherwise a handshake with a dead parent skips the cleanup
	ctx, cancel := context.WithCancel(context.Background())
	s := &Service{ctx: ctx, cancel: cancel, open: open, socketDir: createSocketDir()}
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(parentPipeFD, "parent pipe"))
		s.exitProcess()
	}()
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshakeConfig, Plugins: plugin.PluginSet{pluginName: rpcPlugin{s}}, Logger: hclog.NewNullLogger(),
	})
	s.exitProcess()
}

// createSocketDir creates the directory that socketDirVariable names, and configures go-plugin to put its socket
// there. It returns the path, or "" if no location is writable.
func createSocketDir() string {
	for _, parentDir := range pg.ListSocketParentDirectories() {
		dir := filepath.Join(parentDir, os.Getenv(socketDirVariable))
		if err := os.Mkdir(dir, 0o700); err == nil {
			_ = os.Setenv(plugin.EnvUnixSocketDir, dir) // fails only for a malformed name
			return dir
		}
	}
	return ""
}

// Service is the RPC server in a child. It is exported because net/rpc requires that.
type Service struct {
	ctx       context.Context
	cancel    context.CancelFunc
	open      catalog.Opener
	socketDir string

	playerMutex sync.Mutex
	player      trace.Player
}

// exitProcess removes the socket directory, closes the tracer and exits.
func (s *Service) exitProcess() {
	for range 3 { // go-plugin may be creating its socket concurrently
		if err := os.RemoveAll(s.socketDir); err == nil {
			break
		}
	}
	s.cancel()
	time.AfterFunc(closeTimeout, func() { os.Exit(1) }) // in case the tracer ignores its context
	s.playerMutex.Lock()
	if s.player != nil {
		_ = s.player.Close()
	}
	os.Exit(0)
}

// Open starts the tracer. The parent sends spec by RPC, not on the command line, because its DSN may contain a password.
func (s *Service) Open(spec catalog.Spec, reply *Reply) error {
	s.playerMutex.Lock()
	defer s.playerMutex.Unlock()
	_ = os.RemoveAll(s.socketDir) // the parent has connected, so from here even SIGKILL leaves no file behind
	_ = os.Unsetenv(handshakeConfig.MagicCookieKey)
	player, err := s.open(s.ctx, spec)
	s.player = player
	reply.Err = newRemoteError(err)
	return nil
}

// Replay replays encodedTrace, which is in the .trace format, on the tracer.
func (s *Service) Replay(encodedTrace []byte, reply *Reply) error {
	s.playerMutex.Lock()
	defer s.playerMutex.Unlock()
	results, err := s.replayEncoded(encodedTrace)
	*reply = Reply{Results: results, Err: newRemoteError(err)}
	return nil
}

func (s *Service) replayEncoded(encodedTrace []byte) (encodedResults []byte, err error) {
	t, err := decodeTrace(encodedTrace)
	if err != nil {
		return nil, err
	}
	var results []events.Event
	err = replayer.Run(s.ctx, s.player, []events.Trace{t}, func(o replayer.Outcome) error {
		results = append(results, events.Event{Result: o.Result})
		return nil
	})
	// A candidate that the tracer cannot be tested on does not reproduce the failure, and must not end the search.
	if err != nil && !replayer.IsUntestable(err) {
		return nil, err
	}
	return encodeTrace(events.Trace{Events: events.NewStream(results)})
}
