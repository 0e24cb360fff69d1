package wire

import (
	"context"
	"net/netip"
	"strconv"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/device/gnmi"
)

// subscriber keeps a subscription to one switch open.
type subscriber struct {
	bug     bug
	conn    *grpc.ClientConn
	cancel  context.CancelFunc
	markers chan []*events.Report // at each marker, the reports since the previous one
	err     error                 // why markers was closed

	lastMarker int64
	reports    []*events.Report // since lastMarker
}

func newSubscriber(endpoint fleet.Endpoint, b bug) (*subscriber, error) {
	address := netip.AddrPortFrom(endpoint.Address, endpoint.GNMIPort)
	conn, err := grpc.NewClient("passthrough:///"+address.String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &subscriber{bug: b, conn: conn, cancel: cancel, markers: make(chan []*events.Report, 1)}
	go func() {
		defer close(s.markers)
		for isDropped := true; isDropped; {
			isDropped, s.err = s.readStream(ctx)
		}
	}()
	return s, nil
}

func (s *subscriber) close() {
	s.cancel()
	_ = s.conn.Close()
}

// readStream subscribes to every path, and reads until an error. isDropped reports whether the target ended a stream on
// which it had sent something.
func (s *subscriber) readStream(ctx context.Context) (isDropped bool, err error) {
	stream, err := pb.NewGNMIClient(s.conn).Subscribe(ctx)
	if err != nil {
		return false, err
	}
	list := &pb.SubscriptionList{
		Mode: pb.SubscriptionList_STREAM, Encoding: pb.Encoding_PROTO,
		Subscription: []*pb.Subscription{{Path: &pb.Path{}, Mode: pb.SubscriptionMode_ON_CHANGE}},
	}
	if err := stream.Send(&pb.SubscribeRequest{Request: &pb.SubscribeRequest_Subscribe{Subscribe: list}}); err != nil {
		return false, err
	}
	decoder := gnmi.NewDecoder("")
	for responseCount := 0; ; responseCount++ {
		response, err := stream.Recv()
		if err != nil {
			return responseCount > 0 && status.Code(err) == codes.Unavailable, err
		}
		var report *events.Report
		marker, isMarker := parseMarker(response.GetUpdate())
		switch {
		case isMarker && marker <= s.lastMarker:
			continue // a dump repeats the last marker
		case isMarker:
			report, err = decoder.Flush()
		case response.GetSyncResponse():
			report, err = decoder.AddResponse(response)
		default:
			err = s.applyNotification(decoder, response.GetUpdate())
		}
		if err != nil {
			return false, err
		}
		if report != nil {
			report.Complete = report.Complete && s.bug != noCleanupAtSync
			s.reports = append(s.reports, report)
		}
		if isMarker {
			s.lastMarker = marker
			s.markers <- s.reports
			s.reports = nil
		}
	}
}

func parseMarker(notification *pb.Notification) (marker int64, isMarker bool) {
	for _, update := range notification.GetUpdate() {
		if path := update.GetPath().GetElem(); len(path) > 0 && path[len(path)-1].GetName() == "motd-banner" {
			marker, err := strconv.ParseInt(update.GetVal().GetStringVal(), 10, 64)
			return marker, err == nil
		}
	}
	return 0, false
}

func (s *subscriber) applyNotification(decoder *gnmi.Decoder, notification *pb.Notification) error {
	updates := &pb.Notification{Timestamp: notification.Timestamp, Prefix: notification.Prefix, Update: notification.Update}
	deletes := &pb.Notification{Timestamp: notification.Timestamp, Prefix: notification.Prefix, Delete: notification.Delete}
	switch s.bug {
	case deletesDropped:
		return decoder.AddNotification(updates)
	case deletesAfterUpdates:
		if err := decoder.AddNotification(updates); err != nil {
			return err
		}
		return decoder.AddNotification(deletes)
	default:
		return decoder.AddNotification(notification)
	}
}

// readUntilMarker returns the reports before the next marker.
func (s *subscriber) readUntilMarker() ([]*events.Report, error) {
	reports, isOpen := <-s.markers
	if !isOpen {
		return nil, s.err
	}
	return reports, nil
}
