package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg"
)

// ErrServeNotCalled is the error of a replay in an executable that has not called [Serve].
var ErrServeNotCalled = errors.New("main or TestMain must begin with campaign.Serve")

// child is the parent's handle on a child process.
type child struct {
	cmd           *exec.Cmd
	pluginClient  *plugin.Client
	rpcClient     *rpc.Client
	parentPipe    *os.File // the write end; see parentPipeFD
	socketDirName string   // the child creates it in one of pg.ListSocketParentDirectories
}

// startChild starts a child process, and opens the tracer of spec in it.
func startChild(ctx context.Context, spec catalog.Spec) (*child, error) {
	if !serveCalled {
		return nil, ErrServeNotCalled
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer readEnd.Close()
	c := &child{cmd: exec.Command(executable), parentPipe: writeEnd, socketDirName: "falsepath-" + strings.ToLower(rand.Text()[:12])}
	c.cmd.Env = []string{socketDirVariable + "=" + c.socketDirName} // go-plugin appends the parent's environment
	c.cmd.ExtraFiles = []*os.File{readEnd}
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // only the parent receives Ctrl-C
	c.pluginClient = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: handshakeConfig, Plugins: plugin.PluginSet{pluginName: rpcPlugin{}}, Cmd: c.cmd, Logger: hclog.NewNullLogger(),
	})
	if err := c.openTracer(ctx, spec); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

// openTracer launches the process, connects to it and calls [Service.Open].
func (c *child) openTracer(ctx context.Context, spec catalog.Spec) error {
	protocol, err := c.pluginClient.Client()
	if err != nil {
		return err
	}
	client, err := protocol.Dispense(pluginName)
	if err != nil {
		return err
	}
	c.rpcClient = client.(*rpc.Client)
	_, err = c.callMethod(ctx, "Open", spec)
	return err
}

// callMethod calls a method of the child's [Service], and returns the Results of its [Reply]. The method's own error
// is a [*RemoteError]; any other means that the connection failed or that ctx was cancelled.
func (c *child) callMethod(ctx context.Context, method string, request any) ([]byte, error) {
	var reply Reply
	select {
	case call := <-c.rpcClient.Go("Plugin."+method, request, &reply, nil).Done:
		if call.Error != nil {
			return nil, call.Error
		}
		if reply.Err != nil {
			return nil, reply.Err
		}
		return reply.Results, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// stop tells the child to exit, and waits until it has. It does nothing if c is nil. It calls Kill only after a
// timeout, because Kill races with the child's exit, and then logs to stderr and interrupts the child's cleanup.
func (c *child) stop() {
	if c == nil {
		return
	}
	_ = c.parentPipe.Close()
	deadline := time.Now().Add(2 * closeTimeout)
	for c.cmd.Process != nil && !c.pluginClient.Exited() {
		if time.Now().After(deadline) {
			c.pluginClient.Kill()
		}
		time.Sleep(time.Millisecond)
	}
	for _, parentDir := range pg.ListSocketParentDirectories() {
		_ = os.RemoveAll(filepath.Join(parentDir, c.socketDirName))
	}
}
