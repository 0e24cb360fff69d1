package snmp_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/snmp"
)

// formatResponse returns the error or the values of response.
func formatResponse(response *gosnmp.SnmpPacket) string {
	if response == nil {
		return "no response"
	}
	if response.Error != gosnmp.NoError {
		return fmt.Sprintf("%v at %d of %d", response.Error, response.ErrorIndex, len(response.Variables))
	}
	return formatValues(response.Variables)
}

func formatValues(varbinds []gosnmp.SnmpPDU) string {
	var values []string
	for _, varbind := range varbinds {
		switch value := varbind.Value.(type) {
		case nil:
			values = append(values, varbind.Type.String())
		case []byte:
			values = append(values, string(value))
		default:
			values = append(values, fmt.Sprint(value))
		}
	}
	return strings.Join(values, " ")
}

func TestRequests(t *testing.T) {
	makeBulk := func(nonRepeaters uint8, maxRepetitions uint32, names ...string) *gosnmp.SnmpPacket {
		request := makeRequest(gosnmp.GetBulkRequest, names...)
		request.NonRepeaters = nonRepeaters
		request.MaxRepetitions = maxRepetitions
		return request
	}
	makeWithCommunity := func(community string) *gosnmp.SnmpPacket {
		request := makeRequest(gosnmp.GetRequest, stpPortState+".3")
		request.Community = community
		return request
	}
	version1 := makeRequest(gosnmp.GetRequest, sysName+".0")
	version1.Version = gosnmp.Version1
	set := makeRequest(gosnmp.SetRequest)
	set.Variables = []gosnmp.SnmpPDU{{Name: sysName + ".0", Type: gosnmp.OctetString, Value: "z"}}
	agent := makeAgentFor(t, makeReport())
	for _, test := range []struct {
		name     string
		request  *gosnmp.SnmpPacket
		expected string
	}{
		{"set", set, "NoAccess at 1 of 1"},
		{"get", makeRequest(gosnmp.GetRequest, sysName+".0", ifName+".2"), "a Ethernet1"},
		{"get of an absent instance", makeRequest(gosnmp.GetRequest, sysName, sysName+".1", ifName+".99"), "NoSuchInstance NoSuchInstance NoSuchInstance"},
		{"get of an absent object", makeRequest(gosnmp.GetRequest, mib2+".1.99.0", mib2, ".2.1"), "NoSuchObject NoSuchObject NoSuchObject"},
		{"get of nothing", makeRequest(gosnmp.GetRequest), ""},
		{"get beyond the size limit", makeRequest(gosnmp.GetRequest, slices.Repeat([]string{mib2 + ".1.1.0"}, 50)...), "TooBig at 0 of 0"},
		{"get next", makeRequest(gosnmp.GetNextRequest, sysName, ifName+".1", ifName+".1.5", ".2.1"), "a Ethernet1 Ethernet1 EndOfMibView"},
		{"get next beyond the size limit", makeRequest(gosnmp.GetNextRequest, slices.Repeat([]string{mib2}, 300)...), "TooBig at 0 of 0"},
		{"bulk", makeBulk(1, 2, sysName, ifName, ifOperStatus), "a Po1 1 Ethernet1 1"},
		{"bulk with no repetitions", makeBulk(1, 0, sysName, ifName), "a"},
		{"bulk with excess non-repeaters", makeBulk(9, 5, sysName, ifName), "a Po1"},
		{"bulk at the end of the view", makeBulk(0, 1<<31-1, ".2.1"), "EndOfMibView"},
		{"default instance", makeWithCommunity("public"), "2"},
		{"instance of a VLAN", makeWithCommunity("public@20"), "5"},
		{"instance of an absent VLAN", makeWithCommunity("public@30"), "no response"},
		{"instance of no VLAN", makeWithCommunity("public@"), "no response"},
		{"wrong community", makeWithCommunity("private"), "no response"},
		{"SNMPv1", version1, "no response"},
		{"response", makeRequest(gosnmp.GetResponse, sysName+".0"), "no response"},
	} {
		if actual := formatResponse(sendRequest(t, agent, test.request)); actual != test.expected {
			t.Errorf("%s: got %q, expected %q", test.name, actual, test.expected)
		}
	}
}

func TestBulkResponseFillsTheSizeLimit(t *testing.T) {
	request := makeRequest(gosnmp.GetBulkRequest, mib2)
	request.MaxRepetitions = 1<<31 - 1
	if length := len(makeAgentFor(t, makeReport()).HandlePacket(encodeRequest(t, request))); length > snmp.MaxMessageBytes || length < snmp.MaxMessageBytes-50 {
		t.Errorf("the response has %d bytes, expected nearly %d", length, snmp.MaxMessageBytes)
	}
}

func TestNegativeRequestIDIsEchoed(t *testing.T) {
	negativeID := []byte{2, 1, 0xf7}
	packet := bytes.Replace(encodeRequest(t, makeRequest(gosnmp.GetRequest, sysName+".0")), []byte{2, 1, 7}, negativeID, 1)
	if response := makeAgentFor(t, makeReport()).HandlePacket(packet); !bytes.Contains(response, negativeID) {
		t.Errorf("the response %x lacks the request id %x", response, negativeID)
	}
}

func TestTruncatedPollNeverEndsCleanly(t *testing.T) {
	columns := map[events.Table]string{
		events.LLDPTable: lldpRemTable + ".1.9", events.STPTable: mstpPortState, events.MACTable: fdbPort, events.LAGTable: lagMembers,
	}
	for factCount := 1; factCount <= len(makeReport().Facts); factCount++ {
		for _, requestType := range []gosnmp.PDUType{gosnmp.GetNextRequest, gosnmp.GetBulkRequest} {
			for timesOut, expectedEnd := range map[bool]walkEnd{false: errorEnd, true: timeoutEnd} {
				report := makeReport()
				report.Complete = false
				report.Facts = report.Facts[:factCount]
				report.Transport.TimesOut = timesOut
				rowCounts := map[events.Table]int{}
				for _, fact := range report.Facts {
					rowCounts[fact.Table]++
				}
				agent := makeAgentFor(t, report)
				for table, column := range columns {
					if varbinds, end := walkSubtree(t, agent, requestType, column); len(varbinds) != rowCounts[table] || end != expectedEnd {
						t.Errorf("%d facts, %v: %d rows and %s, expected %d and %s", factCount, table, len(varbinds), end, rowCounts[table], expectedEnd)
					}
				}
				if _, end := walkSubtree(t, agent, requestType, lldpMIB); end != expectedEnd {
					t.Errorf("%d facts: the walk of LLDP-MIB ended with %s", factCount, end)
				}
				for _, column := range []string{ifDescr, ifOperStatus, basePortIndex} {
					if _, end := walkSubtree(t, agent, requestType, column); (end == cleanEnd) != (factCount > rowCounts[events.PortTable]) {
						t.Errorf("%d facts: the walk of %s ended with %s", factCount, column, end)
					}
				}
			}
		}
	}
}

func TestPollOfSomeTablesServesOnlyThose(t *testing.T) {
	subtrees := map[events.Table][]string{
		events.PortTable: {ifOperStatus, mib2 + ".17.2.19", mib2 + ".17.7.1.4.5", ".1.3.6.1.4.1.9.9.46.1.6.1"},
		events.LLDPTable: {lldpMIB + ".1.1", lldpMIB + ".1.4", lldpRemTable},
		events.STPTable:  {mstpPortState, mib2 + ".17.2.15"},
		events.MACTable:  {fdbTable, mib2 + ".17.4.3", mib2 + ".4.22"},
		events.LAGTable:  {lagMembers, mib2 + ".31.1.2"},
	}
	for polled := range subtrees {
		report := makeReport()
		agent := makeAgentFor(t, report)
		report = makeReport()
		report.Tables = events.NewTableSet(polled)
		report.Facts = slices.DeleteFunc(report.Facts, func(fact events.Fact) bool { return fact.Table != polled })
		agent.SetReport(report)
		var collected []gosnmp.SnmpPDU
		for table, roots := range subtrees {
			for _, root := range roots {
				varbinds, end := walkSubtree(t, agent, gosnmp.GetBulkRequest, root)
				collected = append(collected, varbinds...)
				if (end == cleanEnd) != (table == polled) {
					t.Errorf("poll of %v: the walk of %s ended with %s", polled, root, end)
				}
			}
		}
		for _, root := range []string{mib2 + ".1", ifName, mib2 + ".17.1", vlanFDBID, lldpMIB + ".1.3.7", ".1.3.111.2.802.1.1.6.1.10"} {
			varbinds, end := walkSubtree(t, agent, gosnmp.GetBulkRequest, root)
			collected = append(collected, varbinds...)
			if end != cleanEnd {
				t.Errorf("poll of %v: the walk of %s ended with %s", polled, root, end)
			}
		}
		walk, err := snmp.DecodeWalk(collected, snmp.DecodeOptions{Inventory: makeInventory(t, "a", "b", "c")})
		if err != nil || !slices.Equal(walk.Facts, report.Facts) || !slices.Equal(walk.Tables, []events.Table{polled}) {
			t.Errorf("poll of %v: read %+v, %v", polled, walk, err)
		}
	}
}

func TestGetBeyondTruncatedPollFails(t *testing.T) {
	report := makeReport()
	report.Complete = false
	response := sendRequest(t, makeAgentFor(t, report), makeRequest(gosnmp.GetRequest, sysName+".0", fdbPort+".10.2.0.0.0.0.9"))
	if actual := formatResponse(response); actual != "GenErr at 2 of 2" {
		t.Errorf("got %q", actual)
	}
}

func TestProfilesChangeNumbersAndNames(t *testing.T) {
	// Ethernet1 is bridge port 2.
	for transport, expected := range map[events.Transport]string{
		{}:                                "a 2 Ethernet1 10 Ethernet7 b",
		{Profile: events.SparseIfIndexes}: "a 3 Ethernet1 10 Ethernet7 b",
		{Profile: events.SparseLLDPPorts}: "a 2 Po1 10 NoSuchInstance NoSuchInstance",
		{Profile: events.ShortPortNames}:  "a 2 Et1 10 Et7 b",
		{Profile: events.DomainName}:      "a.falsepath.invalid 2 Ethernet1 10 Ethernet7 b.falsepath.invalid",
		{Profile: events.SparseFDBIDs}:    "a 2 Ethernet1 11 Ethernet7 b",
		{Profile: events.RenumberedIfIndexes, RestartCount: 2}: "a 4 Ethernet1 10 Ethernet7 b",
	} {
		report := makeReport()
		report.Transport = transport
		request := makeRequest(gosnmp.GetRequest, sysName+".0", basePortIndex+".2", lldpMIB+".1.3.7.1.3.2", vlanFDBID+".0.10",
			lldpRemTable+".1.7.0.2.1", lldpRemTable+".1.9.0.2.1")
		if actual := formatResponse(sendRequest(t, makeAgentFor(t, report), request)); actual != expected {
			t.Errorf("%+v: got %q, expected %q", transport, actual, expected)
		}
	}
}

func TestPortNumbersAreStableAcrossReports(t *testing.T) {
	agent := makeAgentFor(t, makeReport())
	later := makeReport()
	later.Facts = slices.Insert(later.Facts, 0, events.Fact{Table: events.PortTable, Port: "1"})
	request := makeRequest(gosnmp.GetRequest, ifName+".1", ifName+".6")
	checkResponse := func(expected string) {
		t.Helper()
		if actual := formatResponse(sendRequest(t, agent, request)); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
	agent.SetReport(nil)
	checkResponse("no response")
	agent.SetReport(later)
	checkResponse("Po1 1")
	agent = makeAgentFor(t, later)
	checkResponse("1 Ethernet4")
}

func TestServeSurvivesMalformedPacketAndCounts(t *testing.T) {
	report := makeReport()
	report.Complete = false
	agent := makeAgentFor(t, report)
	client := connectClient(t, startAgent(t, agent))
	if _, err := client.Conn.Write([]byte{0x30, 0x84, 0xff}); err != nil {
		t.Fatal(err)
	}
	for name, expected := range map[string]string{sysName + ".0": "a", fdbPort + ".1": "GenErr at 1 of 1"} {
		if response, err := client.Get([]string{name}); err != nil || formatResponse(response) != expected {
			t.Errorf("%s: got %q, %v", name, formatResponse(response), err)
		}
	}
	if counters := agent.GetCounters(); counters != (snmp.Counters{RequestCount: 2, FailureCount: 1, IgnoredCount: 1}) {
		t.Errorf("got %+v", counters)
	}
	agent.SetReport(report)
	if counters := agent.GetCounters(); counters != (snmp.Counters{}) {
		t.Errorf("after SetReport: got %+v", counters)
	}
}

func TestNewAgentRejectsInvalidConfig(t *testing.T) {
	inventory := makeInventory(t, "a")
	for _, config := range []snmp.Config{
		{Inventory: inventory, Switch: "b"},
		{Inventory: inventory, Switch: "a", Community: strings.Repeat("x", 200)},
		{Inventory: inventory, Switch: "a", ObjectID: "cisco"},
	} {
		if _, err := snmp.NewAgent(config); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
}

func FuzzHandlePacket(f *testing.F) {
	for _, requestType := range []gosnmp.PDUType{gosnmp.GetRequest, gosnmp.GetBulkRequest, gosnmp.SetRequest} {
		packet := encodeRequest(f, makeRequest(requestType, sysName+".0", fdbPort))
		f.Add(packet)
		for position := range packet {
			f.Add(packet[:position])
			for _, octet := range []byte{3, 0x40, 0xff} { // SNMPv3, the IpAddress tag, and an invalid length
				f.Add(slices.Concat(packet[:position], []byte{octet}, packet[position+1:]))
			}
		}
	}
	report := makeReport()
	report.Complete = false
	agent := makeAgentFor(f, report)
	f.Fuzz(func(t *testing.T, packet []byte) {
		if response := agent.HandlePacket(packet); len(response) > snmp.MaxMessageBytes {
			t.Errorf("the response has %d bytes", len(response))
		}
		if actual := formatResponse(sendRequest(t, agent, makeRequest(gosnmp.GetRequest, sysName+".0"))); actual != "a" {
			t.Errorf("the next request got %q", actual)
		}
	})
}
