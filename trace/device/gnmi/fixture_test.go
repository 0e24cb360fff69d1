package gnmi_test

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
	"github.com/falsepath/falsepath/trace/device/gnmi"
)

// fixture is a target on loopback and a client of it.
type fixture struct {
	t       testing.TB
	ctx     context.Context
	target  *gnmi.Target
	address string
	client  pb.GNMIClient
}

func checkNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkCode(t testing.TB, err error, expected codes.Code) {
	t.Helper()
	if status.Code(err) != expected {
		t.Fatalf("the error is %v, expected the code %v", err, expected)
	}
}

func checkLines(t testing.TB, actual []string, expected ...string) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Fatalf("received:\n%s\nexpected:\n%s", strings.Join(actual, "\n"), strings.Join(expected, "\n"))
	}
}

// startTarget serves the switch at switchIndex of switchNames until the test ends.
func startTarget(t testing.TB, switchIndex int, switchNames ...string) *fixture {
	inventory, err := device.NewInventory(switchNames, nil)
	checkNoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	checkNoError(t, err)
	f := &fixture{t: t, ctx: t.Context(), target: gnmi.NewTarget(inventory, switchIndex), address: listener.Addr().String()}
	served := make(chan error)
	go func() { served <- f.target.Serve(listener) }()
	t.Cleanup(func() {
		f.target.Close()
		checkNoError(t, <-served)
	})
	f.client = pb.NewGNMIClient(f.dial())
	return f
}

func (f *fixture) dial(options ...grpc.DialOption) *grpc.ClientConn {
	options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	connection, err := grpc.NewClient(f.address, options...)
	checkNoError(f.t, err)
	f.t.Cleanup(func() { _ = connection.Close() })
	return connection
}

// subscribe sends list, with a subscription added for each of paths.
func (f *fixture) subscribe(list *pb.SubscriptionList, paths ...string) pb.GNMI_SubscribeClient {
	for _, path := range paths {
		list.Subscription = append(list.Subscription, &pb.Subscription{Path: parsePath(path), Mode: pb.SubscriptionMode_ON_CHANGE})
	}
	stream, err := f.client.Subscribe(f.ctx)
	checkNoError(f.t, err)
	checkNoError(f.t, stream.Send(&pb.SubscribeRequest{Request: &pb.SubscribeRequest_Subscribe{Subscribe: list}}))
	return stream
}

// receiveLines returns the next responseCount responses in the form of formatNotification, with "sync" for sync_response.
func (f *fixture) receiveLines(stream pb.GNMI_SubscribeClient, responseCount int) []string {
	f.t.Helper()
	var lines []string
	for range responseCount {
		response, err := stream.Recv()
		checkNoError(f.t, err)
		if response.GetSyncResponse() {
			lines = append(lines, "sync")
		}
		lines = append(lines, formatNotification(response.GetUpdate())...)
	}
	return lines
}

// parsePath parses text such as "/a/b[key=value]/c". A key's value has no slash.
func parsePath(text string) *pb.Path {
	path := &pb.Path{}
	for segment := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' }) {
		parts := strings.Split(strings.ReplaceAll(segment, "]", ""), "[")
		element := &pb.PathElem{Name: parts[0], Key: map[string]string{}}
		for _, part := range parts[1:] {
			name, value, _ := strings.Cut(part, "=")
			element.Key[name] = value
		}
		path.Elem = append(path.Elem, element)
	}
	return path
}

func formatPath(path *pb.Path) string {
	var text strings.Builder
	for _, element := range path.GetElem() {
		text.WriteString("/" + element.GetName())
		for _, name := range slices.Sorted(maps.Keys(element.GetKey())) {
			fmt.Fprintf(&text, "[%s=%s]", name, element.GetKey()[name])
		}
	}
	return text.String()
}

// formatNotification returns a line for each delete and update. A JSON value is in its own syntax.
func formatNotification(notification *pb.Notification) []string {
	deviceTime := events.FromCalendar(time.Unix(0, notification.GetTimestamp()))
	var lines []string
	for _, path := range notification.GetDelete() {
		lines = append(lines, fmt.Sprintf("%v delete %s", deviceTime, formatPath(path)))
	}
	for _, update := range notification.GetUpdate() {
		value := update.GetVal()
		text := value.GetStringVal() + string(value.GetJsonVal()) + string(value.GetJsonIetfVal())
		lines = append(lines, fmt.Sprintf("%v %s %s", deviceTime, formatPath(update.GetPath()), text))
	}
	return lines
}

// newDump returns a dump at 1s with a row in each table.
func newDump(profile events.DeviceProfile) *events.Report {
	return &events.Report{
		Switch: "a", Source: events.Streamed, Complete: true, Time: events.Second, Transport: events.Transport{Profile: profile},
		Facts: []events.Fact{
			{Table: events.PortTable, Port: "1", Access: true, Up: true},
			{Table: events.PortTable, Port: "po1", AllowedVLANs: "10,20-29"},
			{Table: events.LLDPTable, Port: "2", Neighbor: "b", NeighborPort: "Ethernet7"},
			{Table: events.STPTable, VLAN: 10, Port: "po1", Blocking: true},
			newMACRow("1"),
			{Table: events.LAGTable, Port: "2", Bundle: "po1"},
			{Table: events.MLAGTable, Port: "po1", Neighbor: "b"},
		},
	}
}

func newMACRow(port string) events.Fact {
	return events.Fact{Table: events.MACTable, VLAN: 10, MAC: events.HostMAC(1), Port: port}
}

// newUpdate returns a stream update at 2s.
func newUpdate(profile events.DeviceProfile, facts ...events.Fact) *events.Report {
	return &events.Report{Switch: "a", Source: events.Streamed, Time: 2 * events.Second, Transport: events.Transport{Profile: profile}, Facts: facts}
}

const (
	macEntryPath = "/network-instances/network-instance[name=default]/fdb/mac-table/entries/entry[mac-address=02:00:00:00:00:01][vlan=10]"
	macPortPath  = macEntryPath + "/interface/interface-ref/state/interface"
)
