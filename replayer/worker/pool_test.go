package worker_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/replayer/worker"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

// fakeTracer answers with its process ID as the only hop, unless Name is "exit" or "hang".
type fakeTracer struct{ catalog.Spec }

func (fakeTracer) Reset(context.Context, []string) error          { return nil }
func (fakeTracer) Ingest(context.Context, []*events.Report) error { return nil }

func (p fakeTracer) Query(context.Context, events.Question) (events.Answer, error) {
	switch p.Name {
	case "exit":
		os.Exit(1)
	case "hang": // holds the FIFO at DSN open, so that its reader sees the process exit
		pipe, _ := os.OpenFile(p.DSN, os.O_WRONLY, 0)
		defer pipe.Close()
		select {}
	}
	return events.Answer{Termination: events.Flood, Hops: events.Path{{Switch: strconv.Itoa(os.Getpid())}}}, nil
}

// hungWorkerVariable makes the test binary the parent of a worker that hangs. Its value is the path of a FIFO.
const hungWorkerVariable = "TEST_HUNG_WORKER_FIFO"

func TestMain(m *testing.M) {
	worker.Serve(func(_ context.Context, spec catalog.Spec) (trace.Player, error) {
		switch spec.Name {
		case "unknown":
			return nil, events.WrapBadInput(errors.New("no such tracer"))
		case "misleading message":
			return nil, errors.New("bad input: quoted from a log")
		case "disk full":
			return nil, events.WrapBadInput(syscall.ENOSPC)
		}
		return trace.Stepwise(trace.Info{}, fakeTracer{spec}), nil
	})
	if pipe := os.Getenv(hungWorkerVariable); pipe != "" {
		_, _ = worker.NewPool(catalog.Spec{Name: "hang", DSN: pipe}, 1).Replay(context.Background(), newOneQueryTrace())
		return
	}
	m.Run()
}

func newOneQueryTrace() events.Trace {
	var inputs []events.Input
	for in, err := range events.NewScenarioReader(strings.NewReader("switch a\nhost h1 a\nhost h2 a\nquery h1 h2")).Inputs() {
		if err != nil {
			panic(err)
		}
		inputs = append(inputs, *in)
	}
	return collector.Trace(events.Header{}, inputs)
}

func TestWorkerIsReusedUntilKilledAndThenReplaced(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), strings.Repeat("long", 50)))
	pool := worker.NewPool(catalog.Spec{}, 1)
	getWorkerPID := func(replay func(context.Context, events.Trace) ([]*events.Result, error)) int {
		results, err := replay(t.Context(), newOneQueryTrace())
		if err != nil {
			t.Fatal(err)
		}
		pid, err := strconv.Atoi(results[0].Answer.Hops[0].Switch)
		if err != nil || pid == os.Getpid() {
			t.Fatalf("the replay ran in process %d (%v)", pid, err)
		}
		return pid
	}
	first := getWorkerPID(pool.Replay)
	fresh := getWorkerPID(pool.ReplayFresh)
	again := getWorkerPID(pool.Replay)
	if fresh == first || again != first {
		t.Errorf("the first replay ran in %d, a fresh one in %d and the next in %d", first, fresh, again)
	}
	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	second := getWorkerPID(pool.Replay)
	pool.Close()
	if second == first || syscall.Kill(second, 0) == nil {
		t.Errorf("worker %d, which replaced %d, is still running after Close", second, first)
	}
}

func TestWorkerErrorsKeepTheirMessageAndType(t *testing.T) {
	for _, test := range []struct {
		tracer, messagePrefix string
		badInput, diskFull    bool
	}{
		{tracer: "exit", messagePrefix: "5 worker processes in a row died"},
		{tracer: "unknown", messagePrefix: "no such tracer", badInput: true},
		{tracer: "misleading message", messagePrefix: "bad input: quoted from a log"},
		{tracer: "disk full", messagePrefix: "no space left", badInput: true, diskFull: true},
	} {
		pool := worker.NewPool(catalog.Spec{Name: test.tracer}, 1)
		_, err := pool.Replay(t.Context(), newOneQueryTrace())
		pool.Close()
		if err == nil || !strings.HasPrefix(err.Error(), test.messagePrefix) ||
			errors.Is(err, events.ErrBadInput) != test.badInput || errors.Is(err, syscall.ENOSPC) != test.diskFull {
			t.Errorf("got %#v, expected %+v", err, test)
		}
	}
}

func TestHungWorkerExitsWithItsParent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), hungWorkerVariable+"="+path)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	pipe, openErr := os.Open(path) // blocks until the worker opens the FIFO
	killErr := parent.Process.Kill()
	if err := errors.Join(openErr, killErr); err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	_ = parent.Wait()
	if _, err := io.ReadAll(pipe); err != nil { // blocks until the worker exits
		t.Error(err)
	}
}
