package replayer

import (
	"context"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// Session replays one history in segments, for a caller that produces them incrementally. Its player must not be used
// by anything else between segments. After an error it must not be used again.
type Session struct {
	player trace.Player
	run    *run
}

// NewSession starts a history that resets player.
func NewSession(player trace.Player, header events.Header) (*Session, error) {
	r, err := newRun(0, header, player.Info().Limits)
	return &Session{player, r}, err
}

// Play replays segment, and calls visit for each outcome. After a crash or a timeout it does nothing.
func (s *Session) Play(ctx context.Context, segment events.Stream, visit func(Outcome) error) error {
	if s.run.fault != nil {
		return nil
	}
	b := batch{player: s.player, visit: visit}
	if err := b.feed(ctx, s.run, segment); err != nil {
		return err
	}
	return b.flush(ctx)
}
