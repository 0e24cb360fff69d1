package console

import (
	"context"
	"slices"

	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

// tracerState is the console's instance of the tracer under test, and its progress through the history.
type tracerState struct {
	spec           catalog.Spec
	consoleContext context.Context // outlives the command that starts the player
	player         trace.Player
	replay         *replayer.Session // nil if the player must restart from the first entry
	playedCount    int               // how many entries replay has played
}

// getPlayer returns the player, which it starts if it is not running.
func (t *tracerState) getPlayer() (trace.Player, error) {
	if t.player == nil {
		player, err := catalog.Open(t.consoleContext, t.spec)
		if err != nil {
			return nil, err
		}
		t.player = player
	}
	return t.player, nil
}

func (t *tracerState) close() {
	if t.player != nil {
		_ = t.player.Close() // the player is discarded either way
	}
	t.player, t.replay = nil, nil
}

// withPlayer calls work with the player. An error, such as Ctrl-C, may leave the player in any state, so it is then
// closed.
func (t *tracerState) withPlayer(work func(trace.Player) error) error {
	player, err := t.getPlayer()
	if err != nil {
		return err
	}
	err = work(player)
	if err != nil {
		t.close()
	}
	return err
}

// withDetachedPlayer is withPlayer for work that resets the player, after which the history must be replayed again.
func (t *tracerState) withDetachedPlayer(work func(trace.Player) error) error {
	t.replay = nil
	return t.withPlayer(work)
}

// evaluateQueries gives the tracer each query before the position end that has not been evaluated.
func (c *Console) evaluateQueries(ctx context.Context, end int) error {
	if end <= c.evaluatedCount {
		return nil
	}
	if slices.ContainsFunc(c.entries[c.evaluatedCount:end], entry.isQuery) {
		if err := c.tracer.withPlayer(func(player trace.Player) error { return c.playEntries(ctx, player, end) }); err != nil {
			return err
		}
	}
	c.evaluatedCount = end
	return nil
}

func (c *Console) playEntries(ctx context.Context, player trace.Player, end int) (err error) {
	t := &c.tracer
	if t.replay == nil {
		t.replay, err = replayer.NewSession(player, c.header)
		if err != nil {
			return err
		}
		t.playedCount = 0
	}
	batch := c.entries[t.playedCount:end]
	for i := range batch {
		batch[i].result = nil
	}
	c.evaluatedCount = min(c.evaluatedCount, t.playedCount)
	t.playedCount = end
	return t.replay.Play(ctx, newEntryStream(batch), func(o replayer.Outcome) error {
		batch = batch[slices.IndexFunc(batch, func(e entry) bool { return e.Input == o.Query }):]
		batch[0].result = o.Result
		return nil
	})
}
