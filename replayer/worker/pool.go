package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/catalog"
)

// maxAttempts is how many children may die on one trace before the replay fails.
const maxAttempts = 5

// Pool is a set of child processes, each with one instance of a tracer. A child is reused, and another starts only when
// all that have started are busy.
type Pool struct {
	spec      catalog.Spec
	semaphore chan struct{} // has an element for each replay in progress
	idle      chan *child
}

// NewPool returns a pool of at most size children that run the tracer of spec.
func NewPool(spec catalog.Spec, size int) *Pool {
	return &Pool{spec: spec, semaphore: make(chan struct{}, size), idle: make(chan *child, size)}
}

// Close waits for each child to become idle, and stops it.
func (p *Pool) Close() {
	for range cap(p.semaphore) {
		p.semaphore <- struct{}{}
	}
	for len(p.idle) > 0 {
		(<-p.idle).stop()
	}
}

// Replay implements mcs.ReplayFunc: it replays t in an idle child. If the child dies, it retries in another.
func (p *Pool) Replay(ctx context.Context, t events.Trace) ([]*events.Result, error) {
	p.semaphore <- struct{}{}
	var slot *child
	select {
	case slot = <-p.idle:
	default:
	}
	defer func() {
		if slot != nil {
			p.idle <- slot
		}
		<-p.semaphore
	}()
	return p.replayWithRetries(ctx, &slot, t)
}

// ReplayFresh is like [Pool.Replay], but starts a child for t alone, so that no earlier replay can affect the results.
func (p *Pool) ReplayFresh(ctx context.Context, t events.Trace) ([]*events.Result, error) {
	var slot *child
	defer func() { slot.stop() }()
	return p.replayWithRetries(ctx, &slot, t)
}

// replayWithRetries replays t in the child *slot, which it starts if nil. After any error it stops the child and
// clears *slot. It retries only if the child died.
func (p *Pool) replayWithRetries(ctx context.Context, slot **child, t events.Trace) ([]*events.Result, error) {
	request, err := encodeTrace(t)
	if err != nil {
		return nil, err
	}
	for range maxAttempts {
		var results []byte
		if *slot == nil {
			*slot, err = startChild(ctx, p.spec)
		}
		if *slot != nil {
			results, err = (*slot).callMethod(ctx, "Replay", request)
		}
		if err == nil {
			return decodeResults(results)
		}
		(*slot).stop()
		*slot = nil
		if _, isRemote := errors.AsType[*RemoteError](err); isRemote || errors.Is(err, ErrServeNotCalled) || ctx.Err() != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%d worker processes in a row died: %w", maxAttempts, err)
}
