package campaign

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Workers take histories in chunks, sized to last about targetChunkDuration: long enough to amortize a call to the
// tracer, and short enough to stop promptly.
const (
	targetChunkDuration = 200 * time.Millisecond
	maxChunkSize        = 256
)

// startDelayFactor is how long the first worker runs alone, as a multiple of the time that its tracer took to start.
// Another instance costs as much again, which a run that ends sooner would not recover.
const startDelayFactor = 2

// chunk is the output of consecutive histories.
type chunk[T any] struct {
	from, to int
	items    chan T
	err      error // valid once items is closed
}

// dispatcher assigns ranges of the histories from <= n < to to workers, and queues their chunks in order of n.
type dispatcher[T any] struct {
	from, to int
	// runRange replays a range on running, and calls emit for each item of its output. It is called concurrently.
	runRange func(ctx context.Context, running *instance, from, to int, emit func(T) error) error
	// isLast reports whether an item ends the sequence. It is called concurrently.
	isLast func(T) bool
	// maxBufferedItems is the number of items of one chunk after which its worker waits for the consumer.
	maxBufferedItems int

	mutex       sync.Mutex // guards next, and the order of sends on chunks
	next        int
	isExhausted atomic.Bool // every history is claimed, or an item ends the sequence
	chunks      chan *chunk[T]
	openMutex   sync.Mutex // a catalog.Opener need not be safe for concurrent use

	// stop cancels the workers, waits for them, and returns their instances to the lab. It may be called repeatedly.
	stop func()
}

// run yields the items of all ranges in order. An error ends the sequence. The workers have stopped when an item for
// which isLast holds is yielded. The loop body must not replay on lab.Player, which is one of the workers.
func (d *dispatcher[T]) run(ctx context.Context, lab *Lab) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		if _, err := lab.getInstance(ctx); err != nil {
			yield(zero, err)
			return
		}
		if d.from >= d.to {
			return
		}
		d.start(ctx, lab)
		defer d.stop()
		for from := d.from; from < d.to; {
			var c *chunk[T]
			select {
			case c = <-d.chunks:
			case <-ctx.Done():
			}
			if ctx.Err() != nil {
				yield(zero, ctx.Err())
				return
			}
			for item := range c.items {
				isLast := d.isLast(item)
				if isLast {
					d.stop()
				}
				if !yield(item, nil) || isLast {
					return
				}
			}
			if c.err != nil {
				yield(zero, cmp.Or(ctx.Err(), c.err))
				return
			}
			from = c.to
		}
	}
}

// start runs the workers of lab, which must have an instance. The other instances are opened as needed.
func (d *dispatcher[T]) start(ctx context.Context, lab *Lab) {
	ctx, cancel := context.WithCancel(ctx)
	d.next = d.from
	d.chunks = make(chan *chunk[T], 4*lab.Workers)
	instances := make([]*instance, max(len(lab.instances), min(lab.Workers, d.to-d.next)))
	copy(instances, lab.instances)
	var workers sync.WaitGroup
	for i := range instances {
		workers.Go(func() {
			running := instances[i]
			if running == nil {
				running = d.openInstance(ctx, lab)
			}
			if running != nil && d.runWorker(ctx, running) {
				running.close() // a call did not complete, so its state is unknown
				running = nil
			}
			instances[i] = running
		})
	}
	d.stop = sync.OnceFunc(func() {
		cancel()
		workers.Wait()
		lab.instances = slices.DeleteFunc(instances, func(running *instance) bool { return running == nil })
	})
}

// openInstance starts an additional instance of the tracer of lab after a delay. It returns nil if ctx ends first, if no
// range is left, or after an error, which becomes the output of the next chunk.
func (d *dispatcher[T]) openInstance(ctx context.Context, lab *Lab) *instance {
	select {
	case <-time.After(startDelayFactor * lab.startDuration):
	case <-ctx.Done():
	}
	d.openMutex.Lock()
	defer d.openMutex.Unlock()
	if ctx.Err() != nil || d.isExhausted.Load() {
		return nil
	}
	// The instance outlives ctx, so ctx cancels only the call.
	openCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopWatching := context.AfterFunc(ctx, cancel)
	defer stopWatching()
	running, err := lab.openInstance(openCtx)
	if err == nil {
		return running
	}
	if c := d.claimChunk(ctx, 1); c != nil {
		c.err = err
		close(c.items)
	}
	return nil
}

// runWorker replays chunks on running until none is left. isInterrupted reports that a replay ended with an error.
func (d *dispatcher[T]) runWorker(ctx context.Context, running *instance) (isInterrupted bool) {
	for size := 1; ; {
		c := d.claimChunk(ctx, size)
		if c == nil {
			return false
		}
		start := time.Now()
		c.err = d.runRange(ctx, running, c.from, c.to, func(item T) error { return d.emitItem(ctx, c, item) })
		close(c.items)
		if c.err != nil {
			return true
		}
		size = max(1, min(2*size, maxChunkSize, size*int(targetChunkDuration)/int(time.Since(start)+1)))
	}
}

// claimChunk queues and returns a chunk of at most size histories. It returns nil if none is left or ctx ends.
func (d *dispatcher[T]) claimChunk(ctx context.Context, size int) *chunk[T] {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.isExhausted.Load() || ctx.Err() != nil {
		return nil
	}
	c := &chunk[T]{from: d.next, to: d.next + min(size, d.to-d.next), items: make(chan T, d.maxBufferedItems)}
	select {
	case d.chunks <- c:
	case <-ctx.Done():
		return nil
	}
	d.next = c.to
	if d.next == d.to {
		d.isExhausted.Store(true)
	}
	return c
}

// emitItem adds item to c. It fails only if c is full and ctx ends, so a stop does not discard an instance that is idle.
func (d *dispatcher[T]) emitItem(ctx context.Context, c *chunk[T], item T) error {
	if d.isLast(item) {
		d.isExhausted.Store(true)
	}
	if len(c.items) < cap(c.items) { // the caller is the only sender
		c.items <- item
		return nil
	}
	select {
	case c.items <- item:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
