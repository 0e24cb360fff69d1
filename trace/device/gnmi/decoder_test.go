package gnmi_test

import (
	"strings"
	"testing"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/gnmi"
)

// newResponse returns a notification at deviceTime below prefix. Each operation is "PATH JSON" for an update, or "PATH"
// for a delete.
func newResponse(deviceTime events.Time, prefix string, operations ...string) *pb.SubscribeResponse {
	notification := &pb.Notification{Timestamp: deviceTime.Calendar().UnixNano(), Prefix: parsePath(prefix)}
	for _, operation := range operations {
		path, text, isUpdate := strings.Cut(operation, " ")
		if !isUpdate {
			notification.Delete = append(notification.Delete, parsePath(path))
			continue
		}
		value := &pb.TypedValue{Value: &pb.TypedValue_JsonIetfVal{JsonIetfVal: []byte(text)}}
		notification.Update = append(notification.Update, &pb.Update{Path: parsePath(path), Val: value})
	}
	return &pb.SubscribeResponse{Response: &pb.SubscribeResponse_Update{Update: notification}}
}

var syncResponse = &pb.SubscribeResponse{Response: &pb.SubscribeResponse_SyncResponse{SyncResponse: true}}

// decodeLines returns a line for each report that responses make, and one for each of its facts.
func decodeLines(t *testing.T, responses ...*pb.SubscribeResponse) []string {
	var lines []string
	appendReport := func(report *events.Report, err error) {
		checkNoError(t, err)
		if report == nil {
			return
		}
		lines = append(lines, report.DescribeKind()+" at "+report.Time.String())
		for _, fact := range report.Facts {
			lines = append(lines, fact.String())
		}
	}
	decoder := gnmi.NewDecoder("a")
	for _, response := range responses {
		appendReport(decoder.AddResponse(response))
	}
	appendReport(decoder.Flush())
	return lines
}

const subtreeJSON = `{
"openconfig-interfaces:interfaces": {"interface": [
  {"name": "Et1", "state": {"oper-status": "UP", "counters": {"in-octets": "5"}},
   "openconfig-if-ethernet:ethernet": {"config": {"openconfig-if-aggregate:aggregate-id": "Po1"}}},
  {"name": "Et2", "state": {"oper-status": "LOWER_LAYER_DOWN"},
   "openconfig-if-ethernet:ethernet": {"openconfig-vlan:switched-vlan": {"config": {"interface-mode": "ACCESS", "trunk-vlans": [5]}}}},
  {"name": "Po1", "state": {"oper-status": "UP"},
   "openconfig-if-aggregate:aggregation": {"openconfig-vlan:switched-vlan": {"state": {"interface-mode": "TRUNK", "trunk-vlans": ["20..29", 10]}}}},
  {"name": "Po2", "state": {"oper-status": "UP"},
   "openconfig-if-aggregate:aggregation": {"openconfig-vlan:switched-vlan": {"state": {"trunk-vlans": []}}}}]},
"openconfig-spanning-tree:stp": {"rapid-pvst": {"vlan": [{"vlan-id": 10, "interfaces": {"interface": [
  {"name": "Po1", "state": {"port-state": "openconfig-spanning-tree-types:LEARNING"}},
  {"name": "Et2", "state": {"port-state": "openconfig-spanning-tree-types:DISABLED"}}]}}]}},
"openconfig-network-instance:network-instances": {"network-instance": [{"name": "default", "fdb": {"mac-table": {"entries": {"entry": [
  {"state": {"mac-address": "02:00:00:00:00:0A", "vlan": 10}, "interface": {"interface-ref": {"state": {"interface": "Po1"}}}},
  {"mac-address": "02:00:00:00:00:0B", "vlan": 0, "interface": {"interface-ref": {"state": {"interface": "Cpu"}}}}]}}}}]}}`

func TestDecodeSubtreeAndDeleteOfAncestor(t *testing.T) {
	checkLines(t, decodeLines(t,
		newResponse(1000, "", "/ "+subtreeJSON),
		syncResponse,
		newResponse(2000, "/network-instances", "/network-instance[name=other]", "/network-instance[name=default]/protocols"),
		newResponse(3000, "/network-instances", "/network-instance[name=default]/fdb"),
		newResponse(3000, "", "/interfaces/interface[name=Et1]"),
	),
		"stream dump at 1s",
		"port Et1 = trunk up", "port Et2 = access down", "port Po1 = trunk up allows 10,20-29", "port Po2 = trunk up allows none",
		"stp Po1 vlan 10 = blocking", "mac 02:00:00:00:00:0a vlan 10 = port Po1", "lag Et1 = in Po1",
		"stream update at 3s",
		"port Et1 = gone", "mac 02:00:00:00:00:0a vlan 10 = gone", "lag Et1 = gone",
	)
}

func TestDecodeNeighborsLeafByLeaf(t *testing.T) {
	const prefix = "/openconfig-lldp:lldp/interfaces/interface[name=1]/neighbors"
	atomic := newResponse(5000, prefix, `/neighbor[id=20]/state {"port-id": "4", "chassis-id": "phone"}`)
	atomic.GetUpdate().Atomic = true
	checkLines(t, decodeLines(t,
		syncResponse,
		newResponse(1000, prefix, `/neighbor[id=17]/state/system-name "b"`),
		newResponse(2000, prefix, `/neighbor[id=17]/state/port-id "2"`),
		newResponse(2000, prefix, `/neighbor[id=17]/state/port-description "uplink"`),
		newResponse(3000, prefix, `/neighbor[id=17]`, `/neighbor[id=18]/state {"port-id": "3", "system-name": "c"}`),
		newResponse(4000, prefix, `/neighbor[id=19]/state {"port-id": "3", "system-name": "d"}`),
		atomic,
	),
		"stream update at 2s", "lldp 1 = b:2",
		"stream update at 3s", "lldp 1 = c:3",
		"stream update at 4s", "lldp 1 index 1 = d:3",
		"stream update at 5s", "lldp 1 = phone:4", "lldp 1 index 1 = gone",
	)
}

func TestDecodeErrorNamesPath(t *testing.T) {
	for _, operation := range []string{
		`/interfaces {"interface": `,
		`/interfaces/interface/state/oper-status "UP"`,
		`/stp/rapid-pvst/vlan[vlan-id=ten]/interfaces/interface[name=1]`,
		`/network-instances/network-instance[name=d]/fdb/mac-table/entries/entry[mac-address=x][vlan=1]`,
	} {
		path, _, _ := strings.Cut(operation, " ")
		_, err := gnmi.NewDecoder("a").AddResponse(newResponse(0, "", operation))
		if err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("decoding %s returned %v, expected an error that names the path", operation, err)
		}
	}
}
