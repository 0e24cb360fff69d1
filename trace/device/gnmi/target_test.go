package gnmi_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/gnmi"
)

func (f *fixture) getLines(encoding pb.Encoding, path string) []string {
	f.t.Helper()
	response, err := f.client.Get(f.ctx, &pb.GetRequest{Path: []*pb.Path{parsePath(path)}, Encoding: encoding})
	checkNoError(f.t, err)
	return formatNotification(response.GetNotification()[0])
}

func newStreamList() *pb.SubscriptionList { return &pb.SubscriptionList{Encoding: pb.Encoding_PROTO} }

func TestGetReturnsOpenConfigLeaves(t *testing.T) {
	f := startTarget(t, 0, "a", "b")
	f.target.SetReport(newDump(events.ShortPortNames | events.DomainName))
	const neighbor = "1s /lldp/interfaces/interface[name=2]/neighbors/neighbor[id=1]/state"
	checkLines(t, f.getLines(pb.Encoding_JSON_IETF, "/"),
		`1s /system/state/hostname "a.falsepath.invalid"`,
		`1s /lldp/state/system-name "a.falsepath.invalid"`,
		`1s /lldp/state/chassis-id "06:00:00:01:00:00"`,
		`1s /lldp/state/chassis-id-type "MAC_ADDRESS"`,
		`1s /interfaces/interface[name=1]/state/name "1"`,
		`1s /interfaces/interface[name=1]/state/type "iana-if-type:ethernetCsmacd"`,
		`1s /interfaces/interface[name=1]/state/oper-status "UP"`,
		`1s /interfaces/interface[name=1]/ethernet/switched-vlan/state/interface-mode "ACCESS"`,
		`1s /stp/interfaces/interface[name=1]/state/edge-port "openconfig-spanning-tree-types:EDGE_ENABLE"`,
		`1s /interfaces/interface[name=po1]/state/name "po1"`,
		`1s /interfaces/interface[name=po1]/state/type "iana-if-type:ieee8023adLag"`,
		`1s /interfaces/interface[name=po1]/state/oper-status "DOWN"`,
		`1s /interfaces/interface[name=po1]/aggregation/switched-vlan/state/interface-mode "TRUNK"`,
		`1s /interfaces/interface[name=po1]/aggregation/switched-vlan/state/trunk-vlans [10,"20..29"]`,
		`1s /stp/interfaces/interface[name=po1]/state/edge-port "openconfig-spanning-tree-types:EDGE_DISABLE"`,
		neighbor+`/id "1"`,
		neighbor+`/system-name "b.falsepath.invalid"`,
		neighbor+`/port-id "Et7"`,
		neighbor+`/port-id-type "INTERFACE_NAME"`,
		neighbor+`/port-description "Ethernet7"`,
		neighbor+`/chassis-id "06:00:00:02:00:00"`,
		neighbor+`/chassis-id-type "MAC_ADDRESS"`,
		neighbor+`/management-address "198.18.0.2"`,
		`1s /stp/rapid-pvst/vlan[vlan-id=10]/interfaces/interface[name=po1]/state/name "po1"`,
		`1s /stp/rapid-pvst/vlan[vlan-id=10]/interfaces/interface[name=po1]/state/port-state "openconfig-spanning-tree-types:BLOCKING"`,
		`1s `+macEntryPath+`/state/mac-address "02:00:00:00:00:01"`,
		`1s `+macEntryPath+`/state/vlan 10`,
		`1s `+macEntryPath+`/state/entry-type "DYNAMIC"`,
		`1s `+macPortPath+` "1"`,
		`1s /interfaces/interface[name=2]/ethernet/state/aggregate-id "po1"`,
	)
}

func TestPathFilters(t *testing.T) {
	f := startTarget(t, 0, "a", "b")
	f.target.SetReport(newDump(0))
	both := []string{"1s /interfaces/interface[name=1]/state/oper-status UP", "1s /interfaces/interface[name=po1]/state/oper-status DOWN"}
	for path, expected := range map[string][]string{
		"/interfaces/interface/state/oper-status":                       both,
		"/openconfig-interfaces:interfaces/interface/state/oper-status": both,
		"/interfaces/interface[name=*]/*/oper-status":                   both,
		"/.../oper-status": both,
		"/.../interface/.../.../state/oper-status/...":      both,
		"/interfaces/interface[name=po1]/state/oper-status": both[1:],
		"/.../entry[vlan=10]/interface":                     {"1s " + macPortPath + " 1"},
	} {
		checkLines(t, f.getLines(pb.Encoding_PROTO, path), expected...)
	}
	for _, path := range []string{"/bgp", "/interfaces/interface[name=9]", "/interfaces/interface[id=1]", "/*/oper-status"} {
		_, err := f.client.Get(f.ctx, &pb.GetRequest{Path: []*pb.Path{parsePath(path)}})
		checkCode(t, err, codes.NotFound)
	}
}

func TestCapabilitiesAndSet(t *testing.T) {
	f := startTarget(t, 0, "a")
	response, err := f.client.Capabilities(f.ctx, &pb.CapabilityRequest{})
	checkNoError(t, err)
	hasLLDP := slices.ContainsFunc(response.GetSupportedModels(), func(m *pb.ModelData) bool { return m.GetName() == "openconfig-lldp" })
	if !hasLLDP || !slices.Contains(response.GetSupportedEncodings(), pb.Encoding_PROTO) {
		t.Errorf("the capabilities lack openconfig-lldp or PROTO: %v", response)
	}
	_, err = f.client.Set(f.ctx, &pb.SetRequest{Delete: []*pb.Path{{}}})
	checkCode(t, err, codes.PermissionDenied)
	_, err = f.client.Get(f.ctx, &pb.GetRequest{})
	checkCode(t, err, codes.Unavailable)
}

func TestInvalidSubscriptionsAreRejected(t *testing.T) {
	f := startTarget(t, 0, "a")
	root := []*pb.Subscription{{}}
	for list, expected := range map[*pb.SubscriptionList]codes.Code{
		{}:                            codes.InvalidArgument,
		{Subscription: root, Mode: 7}: codes.InvalidArgument,
		{Subscription: root, Encoding: pb.Encoding_ASCII}:                                         codes.Unimplemented,
		{Subscription: root, Prefix: &pb.Path{Origin: "cli"}}:                                     codes.Unimplemented,
		{Subscription: root, Prefix: parsePath("/[name=1]")}:                                      codes.InvalidArgument,
		{Subscription: root, Prefix: parsePath(strings.Repeat("/a", 65))}:                         codes.InvalidArgument,
		{Subscription: []*pb.Subscription{{Mode: pb.SubscriptionMode_SAMPLE, SampleInterval: 1}}}: codes.InvalidArgument,
	} {
		_, err := f.subscribe(list).Recv()
		checkCode(t, err, expected)
	}
}

func TestOnceAndPollModes(t *testing.T) {
	f := startTarget(t, 0, "a", "b")
	f.target.SetReport(newDump(0))
	once := f.subscribe(&pb.SubscriptionList{Mode: pb.SubscriptionList_ONCE}, macPortPath)
	checkLines(t, f.receiveLines(once, 2), "1s "+macPortPath+` "1"`, "sync")
	if _, err := once.Recv(); !errors.Is(err, io.EOF) {
		t.Fatalf("a ONCE stream ended with %v, expected EOF", err)
	}

	poll := f.subscribe(&pb.SubscriptionList{Mode: pb.SubscriptionList_POLL}, macPortPath)
	checkLines(t, f.receiveLines(poll, 2), "1s "+macPortPath+` "1"`, "sync")
	f.target.SetReport(newUpdate(0, newMACRow("po1")))
	checkNoError(t, poll.Send(&pb.SubscribeRequest{Request: &pb.SubscribeRequest_Poll{Poll: &pb.Poll{}}}))
	checkLines(t, f.receiveLines(poll, 2), "2s "+macPortPath+` "po1"`, "sync")
}

func TestNotificationRepeatsTargetOfPrefix(t *testing.T) {
	f := startTarget(t, 0, "a", "b")
	f.target.SetReport(newDump(0))
	prefix := parsePath("/system")
	prefix.Target = "leaf1"
	response, err := f.subscribe(&pb.SubscriptionList{Prefix: prefix}, "/state").Recv()
	checkNoError(t, err)
	checkLines(t, append(formatNotification(response.GetUpdate()), response.GetUpdate().GetPrefix().GetTarget()), `1s /system/state/hostname "a"`, "leaf1")
}

func TestSetReportStreamsOnlyDifferences(t *testing.T) {
	f := startTarget(t, 0, "a", "b")
	f.target.SetReport(newDump(0))
	list := newStreamList()
	list.UpdatesOnly = true
	stream := f.subscribe(list, "/")
	checkLines(t, f.receiveLines(stream, 1), "sync")

	truncatedPoll := newUpdate(0, newDump(0).Facts[:1]...)
	f.target.SetReport(truncatedPoll)
	macPoll := &events.Report{Source: events.Polled, Complete: true, Tables: events.NewTableSet(events.MACTable), Time: 3 * events.Second}
	f.target.SetReport(macPoll)
	checkLines(t, f.receiveLines(stream, 1), "3s delete "+macEntryPath)
}

func TestSampleRepeatsCurrentValues(t *testing.T) {
	f := startTarget(t, 0, "a", "b")
	f.target.SetReport(newDump(0))
	list := newStreamList()
	list.Subscription = []*pb.Subscription{{Path: parsePath(macPortPath), Mode: pb.SubscriptionMode_SAMPLE}}
	line := "1s " + macPortPath + " 1"
	checkLines(t, f.receiveLines(f.subscribe(list, "/system/state/hostname"), 4), "1s /system/state/hostname a", line, "sync", line)
}

func TestChangedRowUnderEachProfile(t *testing.T) {
	const vlanPath = "/interfaces/interface[name=po1]/aggregation/switched-vlan"
	const modeUpdate = "2s " + vlanPath + "/state/interface-mode ACCESS"
	for _, test := range []struct {
		profile  events.DeviceProfile
		path     string
		expected []string
	}{
		{0, vlanPath, []string{"2s delete " + vlanPath + "/state/trunk-vlans", modeUpdate}},
		{events.ReplaceOnChange, vlanPath, []string{"2s delete " + vlanPath, modeUpdate}},
		{events.ReplaceOnChange, vlanPath + "/state/interface-mode", []string{"2s delete " + vlanPath + "/state/interface-mode", modeUpdate}},
	} {
		f := startTarget(t, 0, "a", "b")
		stream := f.subscribe(newStreamList(), test.path)
		checkNoError(t, f.target.Publish(f.ctx, newDump(test.profile)))
		f.receiveLines(stream, 2)
		checkNoError(t, f.target.Publish(f.ctx, newUpdate(test.profile, events.Fact{Table: events.PortTable, Port: "po1", Access: true})))
		checkLines(t, f.receiveLines(stream, 1), test.expected...)
	}
}

func TestDumpDropsStreamAndIsServedToNextSubscription(t *testing.T) {
	f := startTarget(t, 0, "a", "b")
	first := f.subscribe(newStreamList(), macPortPath, gnmi.MarkerPath)
	checkNoError(t, f.target.Publish(f.ctx, newDump(0)))
	checkNoError(t, f.target.SendMarker(f.ctx, 7))
	checkLines(t, f.receiveLines(first, 3), "1s "+macPortPath+" 1", "sync", "1s "+gnmi.MarkerPath+" 7")

	dump := newUpdate(0, newMACRow("po1"))
	dump.Complete = true
	published := make(chan error)
	go func() { published <- f.target.Publish(f.ctx, dump) }()
	_, err := first.Recv()
	checkCode(t, err, codes.Unavailable)
	second := f.subscribe(newStreamList(), macPortPath, "/interfaces")
	checkNoError(t, <-published)
	checkLines(t, f.receiveLines(second, 2), "2s "+macPortPath+" po1", "sync")
	if err := f.target.SendMarker(f.ctx, 8); !errors.Is(err, gnmi.ErrMarkerNotSubscribed) {
		t.Errorf("SendMarker returned %v, expected ErrMarkerNotSubscribed", err)
	}
}

func TestGetIsUnavailableBeforeTheFirstReport(t *testing.T) {
	f := startTarget(t, 0, "a")
	_, err := f.client.Get(f.ctx, &pb.GetRequest{})
	checkCode(t, err, codes.Unavailable)
}

func TestUpdateAfterLostDumpHasNoSyncResponse(t *testing.T) {
	f := startTarget(t, 0, "a")
	stream := f.subscribe(newStreamList(), macPortPath, gnmi.MarkerPath)
	checkNoError(t, f.target.Publish(f.ctx, newUpdate(0, newMACRow("1"))))
	checkNoError(t, f.target.SendMarker(f.ctx, 1))
	checkLines(t, f.receiveLines(stream, 2), "2s "+macPortPath+" 1", "2s "+gnmi.MarkerPath+" 1")
}

func TestPublishReportsCollectorThatMissesDump(t *testing.T) {
	f := startTarget(t, 0, "a", "b")
	ctx, cancel := context.WithCancel(f.ctx)
	cancel()
	if err := f.target.Publish(ctx, newDump(0)); !errors.Is(err, gnmi.ErrNoSubscriber) || !errors.Is(err, context.Canceled) {
		t.Errorf("Publish returned %v, expected ErrNoSubscriber and Canceled", err)
	}
	f = startTarget(t, 0, "a", "b")
	f.subscribe(&pb.SubscriptionList{UpdatesOnly: true}, "/")
	if err := f.target.Publish(f.ctx, newDump(0)); !errors.Is(err, gnmi.ErrUpdatesOnly) {
		t.Errorf("Publish returned %v, expected ErrUpdatesOnly", err)
	}
}

func TestStalledSubscriberIsDroppedAndBlocksNoOther(t *testing.T) {
	f := startTarget(t, 0, "a", "b")
	f.target.SetReport(newDump(0))
	active := f.subscribe(newStreamList(), macPortPath)
	f.receiveLines(active, 2)
	f.client = pb.NewGNMIClient(f.dial(grpc.WithStaticStreamWindowSize(1 << 16)))
	stalled := f.subscribe(newStreamList(), "/")
	f.receiveLines(stalled, 1)

	const reportCount = 2000 // fills the flow-control window, and then the queue
	for i := range reportCount {
		port := strconv.Itoa(i)
		f.target.SetReport(newUpdate(0, newMACRow(port)))
		checkLines(t, f.receiveLines(active, 1), "2s "+macPortPath+" "+port)
	}
	for {
		if _, err := stalled.Recv(); err != nil {
			checkCode(t, err, codes.ResourceExhausted)
			return
		}
	}
}
