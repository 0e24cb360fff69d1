package snmp_test

import (
	"fmt"
	"runtime"
	"strconv"
	"testing"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
)

// makeLargeReport returns a poll of a switch with 4 uplinks, accessPortCount access ports, 4 VLANs and hostCount hosts.
func makeLargeReport(accessPortCount, hostCount int) *events.Report {
	const uplinkCount, vlanCount = 4, 4
	report := &events.Report{Switch: "a", Complete: true}
	portCount := uplinkCount + accessPortCount
	for i := range portCount {
		report.Facts = append(report.Facts, events.Fact{Table: events.PortTable, Port: strconv.Itoa(i + 1), Up: true, Access: i >= uplinkCount})
	}
	for i := range uplinkCount {
		report.Facts = append(report.Facts, events.Fact{Table: events.LLDPTable, Port: strconv.Itoa(i + 1), Neighbor: "b", NeighborPort: strconv.Itoa(i + 1)})
	}
	for i := range uplinkCount * vlanCount {
		report.Facts = append(report.Facts, events.Fact{Table: events.STPTable, VLAN: events.VLAN(i/uplinkCount + 1), Port: strconv.Itoa(i%uplinkCount + 1)})
	}
	for i := range hostCount {
		vlan := events.VLAN(i*vlanCount/hostCount + 1)
		report.Facts = append(report.Facts, events.Fact{Table: events.MACTable, VLAN: vlan, MAC: events.HostMAC(i + 1), Port: strconv.Itoa(i%portCount + 1)})
	}
	return report
}

// BenchmarkPoll measures the agent's share of a poll: SetReport, and the requests of a bulk walk of the whole view.
func BenchmarkPoll(b *testing.B) {
	for _, size := range []struct{ accessPortCount, hostCount int }{{4, 16}, {48, 200}} {
		b.Run(fmt.Sprintf("access_ports=%d/hosts=%d", size.accessPortCount, size.hostCount), func(b *testing.B) {
			report := makeLargeReport(size.accessPortCount, size.hostCount)
			agent := makeAgentFor(b, report)
			var packets [][]byte
			for name, hasMore := ".1.0", true; hasMore; {
				packet := encodeRequest(b, makeRequest(gosnmp.GetBulkRequest, name))
				packets = append(packets, packet)
				varbinds := sendPacket(b, agent, packet).Variables
				name = varbinds[len(varbinds)-1].Name
				hasMore = varbinds[len(varbinds)-1].Type != gosnmp.EndOfMibView
			}
			for b.Loop() {
				agent.SetReport(report)
				for _, packet := range packets {
					agent.HandlePacket(packet)
				}
			}
			b.ReportMetric(float64(len(packets)), "requests/op")
		})
	}
}

// BenchmarkServe500Switches walks the forwarding table of each of 500 agents over UDP. The time and the heap size
// include the clients.
func BenchmarkServe500Switches(b *testing.B) {
	const switchCount, hostCount = 500, 16
	names := make([]string, switchCount)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	inventory := makeInventory(b, names...)
	var clients []*gosnmp.GoSNMP
	for _, name := range names {
		agent := makeAgent(b, inventory, name)
		agent.SetReport(makeLargeReport(4, hostCount))
		clients = append(clients, connectClient(b, startAgent(b, agent)))
	}
	for b.Loop() {
		for _, client := range clients {
			if varbinds, err := client.BulkWalkAll(fdbPort); err != nil || len(varbinds) != hostCount {
				b.Fatalf("%d rows, %v", len(varbinds), err)
			}
		}
	}
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")
}
