package gnmi

import (
	"context"
	"errors"
	"io"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// maxQueuedBatches is how many reports a subscriber may be behind before its stream is dropped.
	maxQueuedBatches = 1024
	// maxQueuedSamples is the queue length from which samples are skipped, since each holds a copy of every row.
	maxQueuedSamples = 16
	// minRepeatInterval is the lowest sample_interval or heartbeat_interval, and the meaning of a sample_interval of 0.
	minRepeatInterval = 100 * time.Millisecond
)

// subscriber is one Subscribe RPC.
type subscriber struct {
	stream      pb.GNMI_SubscribeServer
	renderer    *renderer
	selection   *selection
	updatesOnly bool

	// The remaining fields are for STREAM mode.
	ctx    context.Context // ends when the client leaves or the target drops the stream
	cancel context.CancelCauseFunc
	queue  chan queueEntry
	// Target.mutex guards these.
	hasDump      bool // its initial dump is queued or sent
	pendingCount int  // entries that are queued or being sent
}

// queueEntry is a batch to send, with the paths to send of it.
type queueEntry struct {
	batch     *batch
	selection *selection
	isInitial bool // sync_response follows
}

// Subscribe implements the RPC (3.5).
func (s *service) Subscribe(stream pb.GNMI_SubscribeServer) error {
	request, err := stream.Recv()
	if err != nil {
		return ignoreEOF(err)
	}
	list := request.GetSubscribe()
	if list == nil {
		return status.Error(codes.InvalidArgument, "the first message of Subscribe has no subscription list")
	}
	var paths []*pb.Path
	for _, subscription := range list.GetSubscription() {
		paths = append(paths, subscription.GetPath())
	}
	selected, err := newSelection(list.GetPrefix(), paths, list.GetEncoding())
	if err != nil {
		return err
	}
	client := &subscriber{stream: stream, renderer: s.target.renderer, selection: selected, updatesOnly: list.GetUpdatesOnly()}
	switch list.GetMode() {
	case pb.SubscriptionList_ONCE:
		return s.sendCurrentValues(client)
	case pb.SubscriptionList_POLL:
		return s.servePolls(client)
	case pb.SubscriptionList_STREAM:
		return s.serveStream(client, list)
	}
	return status.Errorf(codes.InvalidArgument, "unknown subscription mode %v", list.GetMode())
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (s *service) sendCurrentValues(client *subscriber) error {
	dump, err := s.target.createDump()
	if err != nil {
		return err
	}
	return client.sendEntry(queueEntry{dump, client.selection, true})
}

// servePolls sends the current values at once, and again for each Poll message.
func (s *service) servePolls(client *subscriber) error {
	for {
		if err := s.sendCurrentValues(client); err != nil {
			return err
		}
		request, err := client.stream.Recv()
		if err != nil {
			return ignoreEOF(err)
		}
		if request.GetPoll() == nil {
			return status.Error(codes.InvalidArgument, "a POLL subscription received a message other than Poll")
		}
	}
}

// serveStream returns as soon as client.ctx ends. Returning closes the stream, which unblocks the goroutines that
// are sending to or receiving from an unresponsive client.
func (s *service) serveStream(client *subscriber, list *pb.SubscriptionList) error {
	filtersByInterval := map[time.Duration][]pathFilter{}
	for i, subscription := range list.GetSubscription() {
		interval, err := getRepeatInterval(subscription)
		if err != nil {
			return err
		}
		if interval > 0 {
			filtersByInterval[interval] = append(filtersByInterval[interval], client.selection.filters[i])
		}
	}
	client.ctx, client.cancel = context.WithCancelCause(client.stream.Context())
	defer client.cancel(nil)
	client.queue = make(chan queueEntry, maxQueuedBatches)
	s.target.addSubscriber(client)
	defer s.target.removeSubscriber(client)

	go s.sendQueue(client)
	go client.rejectFurtherRequests()
	for interval, filters := range filtersByInterval {
		go s.repeatValues(client, interval, client.selection.withFilters(filters...))
	}
	<-client.ctx.Done()
	return context.Cause(client.ctx)
}

// getRepeatInterval returns how often subscription asks for values that have not changed, or 0 for never (3.5.1.5.2).
func getRepeatInterval(subscription *pb.Subscription) (time.Duration, error) {
	if _, isKnown := pb.SubscriptionMode_name[int32(subscription.GetMode())]; !isKnown {
		return 0, status.Errorf(codes.InvalidArgument, "unknown stream mode %v", subscription.GetMode())
	}
	nanos := subscription.GetHeartbeatInterval()
	if subscription.GetMode() == pb.SubscriptionMode_SAMPLE && !subscription.GetSuppressRedundant() {
		nanos = subscription.GetSampleInterval()
		if nanos == 0 {
			return minRepeatInterval, nil
		}
	}
	interval := time.Duration(nanos) // negative if nanos exceeds 63 bits
	if interval != 0 && interval < minRepeatInterval {
		return 0, status.Errorf(codes.InvalidArgument, "unsupported interval of %d ns: the minimum is %v", nanos, minRepeatInterval)
	}
	return interval, nil
}

func (s *service) sendQueue(client *subscriber) {
	for {
		select {
		case <-client.ctx.Done():
			return
		case entry := <-client.queue:
			if err := client.sendEntry(entry); err != nil {
				client.cancel(err)
				return
			}
			s.target.recordSent(client)
		}
	}
}

func (s *service) repeatValues(client *subscriber, interval time.Duration, selected *selection) {
	ticks := time.Tick(interval)
	for {
		select {
		case <-client.ctx.Done():
			return
		case <-ticks:
			s.target.enqueueSample(client, selected)
		}
	}
}

// rejectFurtherRequests ends the stream if the client sends a second message (3.5.1.1).
func (c *subscriber) rejectFurtherRequests() {
	if _, err := c.stream.Recv(); err == nil {
		c.cancel(status.Error(codes.InvalidArgument, "a STREAM subscription received a second message"))
	}
}

// enqueue never blocks: it drops the stream if the queue is full. The caller holds Target.mutex.
func (c *subscriber) enqueue(entry queueEntry) {
	select {
	case c.queue <- entry:
		c.pendingCount++
	default:
		c.cancel(status.Errorf(codes.ResourceExhausted, "the subscriber is more than %d reports behind", maxQueuedBatches))
	}
}

func (c *subscriber) sendEntry(entry queueEntry) error {
	if !entry.isInitial {
		return c.sendBatch(entry.batch, entry.selection)
	}
	if !c.updatesOnly {
		if err := c.sendBatch(entry.batch, entry.selection); err != nil {
			return err
		}
	}
	return c.stream.Send(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_SyncResponse{SyncResponse: true}})
}

func (c *subscriber) sendBatch(b *batch, selected *selection) error {
	for m := range c.renderer.renderBatch(b) {
		notification := selected.encodeMessage(m)
		if notification == nil {
			continue
		}
		if err := c.stream.Send(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_Update{Update: notification}}); err != nil {
			return err
		}
	}
	return nil
}
