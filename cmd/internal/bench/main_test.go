package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func TestMain(m *testing.M) {
	campaign.Serve(catalog.Open)
	os.Exit(m.Run())
}

// must returns value, and panics if err is not nil. No benchmark expects an error.
func must[T any](value T, err error) T {
	panicOnError(err)
	return value
}

func panicOnError(err error) {
	if err != nil {
		panic(err)
	}
}

func openPlayer(tb testing.TB, tracer string) trace.Player {
	player := must(catalog.Open(tb.Context(), catalog.Spec{Name: tracer, DSN: pgtest.DSN(tb)}))
	tb.Cleanup(func() { _ = player.Close() })
	return player
}

// binary is a falsepath executable, and the directory in which it runs.
type binary struct{ executable, dir string }

func buildBinary(b *testing.B) binary {
	dir := b.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, "github.com/falsepath/falsepath/cmd/falsepath").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return binary{filepath.Join(dir, "falsepath"), dir}
}

func (f binary) path(name string) string { return filepath.Join(f.dir, name) }

func (f binary) command(args ...string) *exec.Cmd {
	cmd := exec.Command(f.executable, args...)
	cmd.Dir = f.dir
	return cmd
}

// usage is the cost of a command. cpuSeconds includes its descendants, such as a private Postgres, and megabytes is the
// peak of the largest of those processes.
type usage struct{ seconds, cpuSeconds, megabytes float64 }

// run returns the usage of a command that must exit with 0 or 1.
func (f binary) run(b *testing.B, args ...string) usage {
	return measureCommand(b, f.command(args...))
}

func measureCommand(b *testing.B, cmd *exec.Cmd) usage {
	var stderr strings.Builder
	cmd.Stdin = strings.NewReader("goto end\nback\nbelieves\n") // for the console
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		b.Fatalf("%v: %v: %s", cmd, err, &stderr)
	}
	state := cmd.ProcessState
	return usage{
		seconds: time.Since(start).Seconds(), cpuSeconds: (state.UserTime() + state.SystemTime()).Seconds(),
		megabytes: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024,
	}
}

// timeReplay replays traces on player, and returns the elapsed time and every answer.
func timeReplay(tb testing.TB, player trace.Player, traces []events.Trace) (seconds float64, answers []events.Answer) {
	start := time.Now()
	panicOnError(replayer.Run(tb.Context(), player, traces, func(o replayer.Outcome) error {
		answers = append(answers, o.Result.Answer)
		return nil
	}))
	return time.Since(start).Seconds(), answers
}

// computeQuantile returns the q-quantile of values.
func computeQuantile[T int | float64](values []T, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return float64(sorted[min(len(sorted)-1, int(q*float64(len(sorted))))])
}
