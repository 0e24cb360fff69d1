// Package campaign runs trials on a tracer, minimizes their failures, and decides whether a run passes.
//
// To run a campaign from a Go test, call [Serve] first in TestMain, call [OpenFolder] and [NewLab], and then [Lab.Fuzz].
// Package results defines what a run stores.
package campaign

import (
	"context"
	"runtime"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/worker"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

// Serve must be the first call of main or TestMain. Minimization replays in child processes, which are this same
// executable: in one of those, Serve runs the tracer that open gives and never returns.
func Serve(open catalog.Opener) { worker.Serve(open) }

// Lab is a tracer, ready to be run in this process and in children. Its database must have been prepared.
type Lab struct {
	Spec    catalog.Spec
	Workers int
	// Progress, if set, is called with a status line, many times a second.
	Progress func(status string)

	open          catalog.Opener
	instances     []*instance
	against       *referenceTracer // nil unless CompareWith was called
	pool          *worker.Pool
	startDuration time.Duration // how long the first of instances took to open

	identity        catalog.Identity // empty until Identify is called
	verifiedSamples map[string]bool  // by the digests of inputs and answers
}

// NewLab returns a lab with the given number of workers, or one for each CPU if workers is 0. Tracers start on first use.
func NewLab(spec catalog.Spec, open catalog.Opener, workers int) *Lab {
	if workers == 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	return &Lab{Spec: spec, Workers: workers, open: open, pool: worker.NewPool(spec, workers), verifiedSamples: map[string]bool{}}
}

// Close stops every tracer.
func (l *Lab) Close() {
	for _, running := range l.instances {
		running.close()
	}
	l.instances = nil
	l.pool.Close()
	if l.against != nil {
		l.against.pool.Close()
	}
}

// getInstance returns the first instance, and opens it if necessary.
func (l *Lab) getInstance(ctx context.Context) (*instance, error) {
	if len(l.instances) > 0 {
		return l.instances[0], nil
	}
	start := time.Now()
	first, err := l.openInstance(ctx)
	if err != nil {
		return nil, err
	}
	l.startDuration = time.Since(start)
	l.instances = []*instance{first}
	return first, nil
}

// Player returns an instance of the tracer in this process. The lab owns it, and its own runs use it too.
func (l *Lab) Player(ctx context.Context) (trace.Player, error) {
	first, err := l.getInstance(ctx)
	if err != nil {
		return nil, err
	}
	return first.tested, nil
}

// GetLimits starts the tracer if necessary, and returns the limits of the histories to generate: its own or, in a
// comparison, those that both tracers support.
func (l *Lab) GetLimits(ctx context.Context) (events.Limits, error) {
	first, err := l.getInstance(ctx)
	if err != nil {
		return events.Limits{}, err
	}
	return first.getLimits(), nil
}

// Identify starts the tracer if necessary, and returns its identity as of the first call.
func (l *Lab) Identify(ctx context.Context) (catalog.Identity, error) {
	if l.identity != (catalog.Identity{}) {
		return l.identity, nil
	}
	player, err := l.Player(ctx)
	if err != nil {
		return catalog.Identity{}, err
	}
	l.identity, err = l.Spec.Identify(player.Info())
	return l.identity, err
}

// replay returns the results of t on the lab's player.
func (l *Lab) replay(ctx context.Context, t events.Trace) ([]*events.Result, error) {
	player, err := l.Player(ctx)
	if err != nil {
		return nil, err
	}
	return replayer.CollectResults(ctx, player, t)
}

// repeatTrial runs the history of trial again, on the first instance.
func (l *Lab) repeatTrial(ctx context.Context, trial Trial) (Trial, error) {
	first, err := l.getInstance(ctx)
	if err != nil {
		return Trial{}, err
	}
	repeated := []Trial{newTrial(trial.Trace, trial.digest != nil)}
	err = first.runTrials(ctx, repeated)
	return repeated[0], err
}

func (l *Lab) writeBugReport(ctx context.Context, finding *results.Finding) error {
	player, err := l.Player(ctx)
	if err != nil {
		return err
	}
	return bugreport.Write(ctx, bugreport.Tracer{Spec: l.Spec, Open: l.open, Player: player}, finding)
}

// reportProgress calls formatStatus only if l.Progress is set.
func (l *Lab) reportProgress(formatStatus func() string) {
	if l.Progress != nil {
		l.Progress(formatStatus())
	}
}
