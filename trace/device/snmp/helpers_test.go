package snmp_test

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
	"github.com/falsepath/falsepath/trace/device/snmp"
)

const (
	mib2          = ".1.3.6.1.2.1"
	sysName       = mib2 + ".1.5"
	ifDescr       = mib2 + ".2.2.1.2"
	ifOperStatus  = mib2 + ".2.2.1.8"
	ifName        = mib2 + ".31.1.1.1.1"
	basePortIndex = mib2 + ".17.1.4.1.2"
	stpPortState  = mib2 + ".17.2.15.1.3"
	fdbTable      = mib2 + ".17.7.1.2.2"
	fdbPort       = fdbTable + ".1.2"
	vlanFDBID     = mib2 + ".17.7.1.4.2.1.3"
	lldpMIB       = ".1.0.8802.1.1.2"
	lldpRemTable  = lldpMIB + ".1.4.1"
	lagMembers    = ".1.2.840.10006.300.43.1.2.1.1.13"
	mstpPortState = ".1.3.111.2.802.1.1.6.1.4.1.5"
)

// makeReport returns a poll of switch a. Its bridge ports are 1 to 5 in the order of the port rows.
func makeReport() *events.Report {
	return &events.Report{Switch: "a", Source: events.Polled, Complete: true, Facts: []events.Fact{
		{Table: events.PortTable, Port: "Po1", Up: true, AllowedVLANs: "10,2000"},
		{Table: events.PortTable, Port: "Ethernet1", Up: true},
		{Table: events.PortTable, Port: "Ethernet2", Up: true},
		{Table: events.PortTable, Port: "Ethernet3", Up: true, Access: true},
		{Table: events.PortTable, Port: "Ethernet4", Edge: true},
		{Table: events.LLDPTable, Port: "Ethernet1", Neighbor: "b", NeighborPort: "Ethernet7"},
		{Table: events.LLDPTable, Port: "Ethernet2", Neighbor: "c", NeighborPort: "Ethernet8", OneWay: true},
		{Table: events.LLDPTable, Port: "Ethernet3", Neighbor: "phone", NeighborPort: "eth0"},
		{Table: events.STPTable, VLAN: 10, Port: "Po1"},
		{Table: events.STPTable, VLAN: 10, Port: "Ethernet2", Blocking: true},
		{Table: events.STPTable, VLAN: 20, Port: "Ethernet2"},
		{Table: events.MACTable, VLAN: 10, MAC: events.HostMAC(1), Port: "Ethernet3"},
		{Table: events.MACTable, VLAN: 10, MAC: events.HostMAC(2), Port: "Po1"},
		{Table: events.LAGTable, Port: "Ethernet1", Bundle: "Po1"},
	}}
}

func makeInventory(t testing.TB, names ...string) *device.Inventory {
	t.Helper()
	inventory, err := device.NewInventory(names, nil)
	if err != nil {
		t.Fatal(err)
	}
	return inventory
}

func makeAgent(t testing.TB, inventory *device.Inventory, switchName string) *snmp.Agent {
	t.Helper()
	agent, err := snmp.NewAgent(snmp.Config{Inventory: inventory, Switch: switchName})
	if err != nil {
		t.Fatal(err)
	}
	return agent
}

// makeAgentFor returns the agent of switch a, of switches a, b and c, with report set.
func makeAgentFor(t testing.TB, report *events.Report) *snmp.Agent {
	t.Helper()
	agent := makeAgent(t, makeInventory(t, "a", "b", "c"), "a")
	agent.SetReport(report)
	return agent
}

// startAgent serves agent on a loopback port until the test ends.
func startAgent(t testing.TB, agent *snmp.Agent) *net.UDPAddr {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	result := make(chan error)
	go func() { result <- agent.Serve(conn) }()
	t.Cleanup(func() {
		_ = conn.Close()
		if err := <-result; err != nil {
			t.Error(err)
		}
	})
	return conn.LocalAddr().(*net.UDPAddr)
}

func connectClient(t testing.TB, address *net.UDPAddr) *gosnmp.GoSNMP {
	t.Helper()
	client := &gosnmp.GoSNMP{Target: "127.0.0.1", Port: uint16(address.Port), Community: "public", Version: gosnmp.Version2c, Timeout: time.Minute}
	if err := client.Connect(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Conn.Close() })
	return client
}

func makeRequest(requestType gosnmp.PDUType, names ...string) *gosnmp.SnmpPacket {
	request := &gosnmp.SnmpPacket{Version: gosnmp.Version2c, Community: "public", PDUType: requestType, RequestID: 7, MaxRepetitions: 25}
	for _, name := range names {
		request.Variables = append(request.Variables, gosnmp.SnmpPDU{Name: name, Type: gosnmp.Null})
	}
	return request
}

func encodeRequest(t testing.TB, request *gosnmp.SnmpPacket) []byte {
	t.Helper()
	packet, err := request.MarshalMsg()
	if err != nil {
		t.Fatal(err)
	}
	return packet
}

var responseDecoder = &gosnmp.GoSNMP{Version: gosnmp.Version2c}

// sendPacket returns the response of agent to packet, or nil if there is none.
func sendPacket(t testing.TB, agent *snmp.Agent, packet []byte) *gosnmp.SnmpPacket {
	t.Helper()
	encoded := agent.HandlePacket(packet)
	if encoded == nil {
		return nil
	}
	response, err := responseDecoder.SnmpDecodePacket(encoded)
	if err != nil || len(encoded) > snmp.MaxMessageBytes {
		t.Fatalf("a response of %d bytes: %v", len(encoded), err)
	}
	return response
}

func sendRequest(t testing.TB, agent *snmp.Agent, request *gosnmp.SnmpPacket) *gosnmp.SnmpPacket {
	t.Helper()
	return sendPacket(t, agent, encodeRequest(t, request))
}

// walkEnd is how a walk ended.
type walkEnd string

const (
	cleanEnd   walkEnd = "clean"
	errorEnd   walkEnd = "GenErr"
	timeoutEnd walkEnd = "timeout"
)

// walkSubtree reads the subtree of root with requests of requestType. An empty root selects the whole view.
func walkSubtree(t testing.TB, agent *snmp.Agent, requestType gosnmp.PDUType, root string) (varbinds []gosnmp.SnmpPDU, end walkEnd) {
	t.Helper()
	name := root
	if root == "" {
		name = ".1.0"
	}
	for {
		response := sendRequest(t, agent, makeRequest(requestType, name))
		if response == nil {
			return varbinds, timeoutEnd
		}
		if response.Error != gosnmp.NoError {
			return varbinds, walkEnd(response.Error.String())
		}
		for _, varbind := range response.Variables {
			if varbind.Type == gosnmp.EndOfMibView || !strings.HasPrefix(varbind.Name, root+".") {
				return varbinds, cleanEnd
			}
			varbinds = append(varbinds, varbind)
			name = varbind.Name
		}
	}
}
