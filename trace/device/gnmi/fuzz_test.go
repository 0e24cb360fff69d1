package gnmi_test

import (
	"context"
	"testing"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/gnmi"
)

func marshalMessage(t testing.TB, message proto.Message) []byte {
	data, err := proto.Marshal(message)
	checkNoError(t, err)
	return data
}

// FuzzRequest sends arbitrary bytes to each RPC, and checks that the target still serves the same rows.
func FuzzRequest(f *testing.F) {
	paths := []*pb.Path{parsePath("/.../interface[name=*]/*"), parsePath(macPortPath)}
	f.Add([]byte{0xff, 0xff})
	f.Add(marshalMessage(f, &pb.GetRequest{Path: paths}))
	f.Add(marshalMessage(f, &pb.SetRequest{Delete: paths}))
	f.Add(marshalMessage(f, &pb.SubscribeRequest{Request: &pb.SubscribeRequest_Poll{Poll: &pb.Poll{}}}))
	for mode := range pb.SubscriptionList_Mode(3) {
		list := &pb.SubscriptionList{Mode: mode, Subscription: []*pb.Subscription{{Path: paths[0], Mode: pb.SubscriptionMode_SAMPLE}}}
		f.Add(marshalMessage(f, &pb.SubscribeRequest{Request: &pb.SubscribeRequest_Subscribe{Subscribe: list}}))
	}
	shared := startTarget(f, 0, "a", "b")
	shared.target.SetReport(newDump(0))
	connection := shared.dial()
	f.Fuzz(func(t *testing.T, data []byte) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		request := &emptypb.Empty{}
		request.ProtoReflect().SetUnknown(data) // unknown fields are sent verbatim
		for _, method := range []string{"Capabilities", "Get", "Set", "Subscribe"} {
			stream, err := connection.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/gnmi.gNMI/"+method)
			checkNoError(t, err)
			checkNoError(t, stream.SendMsg(request))
			checkNoError(t, stream.CloseSend())
			_ = stream.RecvMsg(&emptypb.Empty{}) // a response and an error status are both valid
		}
		current := &fixture{t: t, ctx: ctx, client: shared.client}
		checkLines(t, current.getLines(pb.Encoding_PROTO, macPortPath), "1s "+macPortPath+" 1")
	})
}

// FuzzDecoder checks that a notification gives an error, or valid facts in key order.
func FuzzDecoder(f *testing.F) {
	f.Add(marshalMessage(f, newResponse(0, "", "/ "+subtreeJSON).GetUpdate()))
	f.Add(marshalMessage(f, newResponse(0, "", macEntryPath, macPortPath+` "1"`, "/lldp").GetUpdate()))
	f.Fuzz(func(t *testing.T, data []byte) {
		notification := &pb.Notification{}
		decoder := gnmi.NewDecoder("a")
		if proto.Unmarshal(data, notification) != nil || decoder.AddNotification(notification) != nil {
			return
		}
		report, err := decoder.Flush()
		if err != nil || report == nil {
			return
		}
		var previous events.Key
		for _, fact := range report.Facts {
			checkNoError(t, fact.Validate())
			if previous.Compare(fact.Key()) >= 0 {
				t.Fatalf("%v follows %v", fact, previous)
			}
			previous = fact.Key()
		}
	})
}
