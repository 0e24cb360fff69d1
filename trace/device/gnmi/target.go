package gnmi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

// The reasons for which Publish or SendMarker was still waiting when its context ended.
var (
	ErrNoSubscriber   = errors.New("no client has a gNMI STREAM subscription")
	ErrSlowSubscriber = errors.New("a gNMI subscriber is not reading its stream")
)

// ErrMarkerNotSubscribed is returned by SendMarker if no subscriber would receive the marker.
var ErrMarkerNotSubscribed = errors.New("no gNMI subscription includes " + MarkerPath)

// ErrUpdatesOnly is returned by Publish if a subscriber would not receive the rows of a dump.
var ErrUpdatesOnly = errors.New("a gNMI subscription has updates_only, so it does not receive a dump")

const (
	maxRequestBytes         = 1 << 20
	maxStreamsPerConnection = 256
)

// Target is the gNMI target of one switch. It has no TLS, and ignores credentials. It is safe for concurrent use.
//
// Until its first report, a STREAM subscription stays open and silent, and other reads fail with Unavailable.
type Target struct {
	renderer *renderer
	server   *grpc.Server

	mutex       sync.Mutex
	state       *state
	isLockstep  bool // the last report came from Publish
	subscribers map[*subscriber]bool
	// expectedStreamCount is the number of streams that a lockstep call waits for: as many as the collector had open
	// at its last dump.
	expectedStreamCount int
	changed             chan struct{} // closed and replaced when a subscriber joins, leaves or empties its queue
}

// NewTarget returns the target of the switch at switchIndex of inventory.
func NewTarget(inventory *device.Inventory, switchIndex int) *Target {
	t := &Target{
		renderer:            &renderer{inventory, inventory.ListSwitches()[switchIndex]},
		state:               newState(),
		subscribers:         map[*subscriber]bool{},
		expectedStreamCount: 1,
		changed:             make(chan struct{}),
	}
	t.server = grpc.NewServer(
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.MaxConcurrentStreams(maxStreamsPerConnection),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		// Stop waits for the handshake of each connection, so this bounds Close if a client connects and sends nothing.
		grpc.ConnectionTimeout(5*time.Second),
	)
	pb.RegisterGNMIServer(t.server, &service{target: t})
	return t
}

// Serve accepts connections on listener until Close, and then closes listener and returns nil.
func (t *Target) Serve(listener net.Listener) error {
	err := t.server.Serve(listener)
	if errors.Is(err, grpc.ErrServerStopped) {
		return nil
	}
	return err
}

// Close closes every connection, and makes Serve return.
func (t *Target) Close() { t.server.Stop() }

// SetReport applies report, of either source, to the current rows, and streams the rows that it changes or deletes.
// It never blocks, and drops no stream other than that of a subscriber that has fallen too far behind.
func (t *Target) SetReport(report *events.Report) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.isLockstep = false
	t.broadcastBatch(t.state.applyReport(report, !report.Heartbeat))
}

// Publish sends every fact of report, and waits until the notifications are written to each stream.
//
// A complete report drops each stream that has had a dump, and is the dump of the collector's next subscription.
// If ctx ends first, the error wraps its cause, and ErrNoSubscriber or ErrSlowSubscriber.
func (t *Target) Publish(ctx context.Context, report *events.Report) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.isLockstep = true
	if report.Complete {
		t.dropStartedStreams()
	} else if !t.state.isSet {
		// The subscription's dump was lost. An empty one would end in sync_response, and claim that there are no rows.
		return t.publishWithoutDump(ctx, report)
	}
	t.broadcastBatch(t.state.applyReport(report, false))
	if err := t.waitUntilSent(ctx); err != nil {
		return err
	}
	for client := range t.subscribers {
		if report.Complete && client.updatesOnly {
			return ErrUpdatesOnly
		}
	}
	return nil
}

// dropStartedStreams drops the streams that have had a dump, and expects as many to be opened again.
func (t *Target) dropStartedStreams() {
	droppedCount := 0
	for client := range t.subscribers {
		if client.hasDump {
			t.dropSubscriber(client)
			droppedCount++
		}
	}
	t.expectedStreamCount = max(1, droppedCount)
}

// publishWithoutDump starts the open streams with the facts of report, and sends no sync_response.
func (t *Target) publishWithoutDump(ctx context.Context, report *events.Report) error {
	if err := t.waitUntilSent(ctx); err != nil {
		return err
	}
	for client := range t.subscribers {
		client.hasDump = true
	}
	t.broadcastBatch(t.state.applyReport(report, false))
	return t.waitUntilSent(ctx)
}

// SendMarker sets the leaf at MarkerPath to number, after the notifications of every earlier report, and waits as
// Publish does. It must follow a Publish.
func (t *Target) SendMarker(ctx context.Context, number int64) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.broadcastBatch(t.state.setMarker(number))
	if err := t.waitUntilSent(ctx); err != nil {
		return err
	}
	for client := range t.subscribers {
		if client.selection.selectsPath(markerElements) {
			return nil
		}
	}
	return ErrMarkerNotSubscribed
}

// waitUntilSent waits until the expected streams are open and their queues are empty. The caller holds t.mutex, which
// is released during the wait.
func (t *Target) waitUntilSent(ctx context.Context) error {
	for {
		reason := t.findWaitReason()
		if reason == nil {
			return nil
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%w: %w", reason, context.Cause(ctx))
		}
		changed := t.changed
		t.mutex.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		t.mutex.Lock()
	}
}

func (t *Target) findWaitReason() error {
	if len(t.subscribers) < t.expectedStreamCount {
		return ErrNoSubscriber
	}
	for client := range t.subscribers {
		if client.pendingCount > 0 {
			return ErrSlowSubscriber
		}
	}
	return nil
}

// broadcastBatch queues b for each subscriber that has had a dump, and a dump for the others. The caller holds t.mutex.
func (t *Target) broadcastBatch(b *batch) {
	for client := range t.subscribers {
		switch {
		case !client.hasDump:
			t.enqueueDump(client)
		case len(b.changes) > 0 || b.marker != nil:
			client.enqueue(queueEntry{batch: b, selection: client.selection})
		}
	}
}

// enqueueDump queues the initial dump of client, unless there has been no report. The caller holds t.mutex.
func (t *Target) enqueueDump(client *subscriber) {
	if t.state.isSet {
		client.hasDump = true
		client.enqueue(queueEntry{batch: t.state.createDump(), selection: client.selection, isInitial: true})
	}
}

// dropSubscriber ends the stream of client. The caller holds t.mutex.
func (t *Target) dropSubscriber(client *subscriber) {
	client.cancel(status.Error(codes.Unavailable, "the target closed the stream: subscribe again"))
	delete(t.subscribers, client)
}

// notifyWaiters wakes waitUntilSent. The caller holds t.mutex.
func (t *Target) notifyWaiters() {
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *Target) addSubscriber(client *subscriber) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.subscribers[client] = true
	t.enqueueDump(client)
	t.notifyWaiters()
}

func (t *Target) removeSubscriber(client *subscriber) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	delete(t.subscribers, client)
	t.notifyWaiters()
}

// recordSent records that one entry of the queue of client is written to its stream.
func (t *Target) recordSent(client *subscriber) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	client.pendingCount--
	if client.pendingCount == 0 {
		t.notifyWaiters()
	}
}

// enqueueSample queues the selected current values for client, unless it is behind. In lockstep it does nothing: a
// sample would be an observation that is in no report.
func (t *Target) enqueueSample(client *subscriber, selected *selection) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.isLockstep && t.state.isSet && client.pendingCount < maxQueuedSamples {
		client.enqueue(queueEntry{batch: t.state.createDump(), selection: selected})
	}
}

// createDump returns the current values. Its error is a gRPC status.
func (t *Target) createDump() (*batch, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.state.isSet {
		return nil, status.Error(codes.Unavailable, "the switch has not reported")
	}
	return t.state.createDump(), nil
}
