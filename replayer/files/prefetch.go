package files

import (
	"sync"

	"github.com/falsepath/falsepath/events"
)

// A prefetched stream passes its events in blocks, and is at most maxPrefetchedBlocks ahead of its consumer. That is
// about one segment of a replay. An event has weight 1, and so has each of its facts.
const (
	blockWeight         = 1 << 11
	maxPrefetchedBlocks = 32
)

// eventBlock is consecutive events of a stream, and the error that follows them, if any.
type eventBlock struct {
	events []events.Event
	err    error
}

// prefetchEvents returns a stream that iterates over history in another goroutine, so that decoding continues while
// the consumer works or waits for a tracer. history must not use an event after it has yielded it.
func prefetchEvents(history events.Stream) events.Stream {
	return func(yield func(events.Event, error) bool) {
		blocks, done := make(chan eventBlock, maxPrefetchedBlocks), make(chan struct{})
		var producer sync.WaitGroup
		producer.Go(func() { sendBlocks(history, blocks, done) })
		defer producer.Wait()
		defer close(done)
		for block := range blocks {
			for _, event := range block.events {
				if !yield(event, nil) {
					return
				}
			}
			if block.err != nil {
				yield(events.Event{}, block.err)
			}
		}
	}
}

// sendBlocks sends history on blocks until it ends or done is closed, and then closes blocks.
func sendBlocks(history events.Stream, blocks chan<- eventBlock, done <-chan struct{}) {
	defer close(blocks)
	var block eventBlock
	send := func() bool {
		select {
		case blocks <- block:
			return true
		case <-done:
			return false
		}
	}
	weight := 0
	for event, err := range history {
		if err != nil {
			block.err = err
			break
		}
		block.events = append(block.events, event)
		weight++
		if event.Arrival != nil {
			weight += len(event.Arrival.Report.Facts)
		}
		if weight < blockWeight {
			continue
		}
		if !send() {
			return
		}
		block = eventBlock{events: make([]events.Event, 0, len(block.events))}
		weight = 0
	}
	send()
}
