package pgtest

import (
	"io"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/falsepath/falsepath/trace/pg"
)

// StartTCPProxy starts a TCP proxy on loopback for the shared cluster. Calling disconnect closes all its connections, which clients
// see as a server crash.
func StartTCPProxy(t testing.TB) (address string, disconnect func()) {
	t.Helper()
	config, err := pg.ParseConfig(DSN(t))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			defer client.Close()
			if server, err := net.Dial(pgconn.NetworkAddress(config.Host, config.Port)); err == nil {
				go forwardBytes(server, client)
				go forwardBytes(client, server)
			}
		}
	}()
	disconnect = func() { _ = listener.Close(); <-done }
	t.Cleanup(disconnect)
	return listener.Addr().String(), disconnect
}

func forwardBytes(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
