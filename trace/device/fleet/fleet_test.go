package fleet

import (
	"errors"
	"fmt"
	"net/netip"
	"syscall"
	"testing"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
)

func startFleet(t testing.TB, switchCount int, options Options) *Fleet {
	t.Helper()
	names := make([]string, switchCount)
	for i := range names {
		names[i] = fmt.Sprint("s", i)
	}
	f, err := Listen(names, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func playReports(t *testing.T, f *Fleet, speed float64, reports ...events.Report) {
	t.Helper()
	history := func(yield func(events.Event, error) bool) {
		for _, report := range reports {
			if !yield(events.Event{Arrival: &events.Arrival{Meta: events.Meta{Time: report.Received}, Report: report}}, nil) {
				return
			}
		}
	}
	if err := f.Play(t.Context(), history, speed); err != nil {
		t.Fatal(err)
	}
}

// readVarbinds returns the values of the count varbinds after oid, or as many as the agent serves.
func readVarbinds(t *testing.T, endpoint Endpoint, oid string, count uint32) (values []string, status gosnmp.SNMPError) {
	t.Helper()
	client := &gosnmp.GoSNMP{Target: endpoint.Address.String(), Port: endpoint.SNMPPort, Community: endpoint.Community, Version: gosnmp.Version2c, Timeout: time.Minute}
	if err := client.Connect(); err != nil {
		t.Fatal(err)
	}
	defer client.Conn.Close()
	response, err := client.GetBulk([]string{oid}, 0, count)
	if err != nil {
		t.Fatal(err)
	}
	for _, varbind := range response.Variables {
		text, _ := varbind.Value.([]byte)
		values = append(values, string(text))
	}
	return values, response.Error
}

func TestEachOf500SwitchesAnswers(t *testing.T) {
	block, err := ReserveAddressBlock()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(block.Release)
	for _, addresses := range []netip.Prefix{Localhost, block.Prefix} {
		f := startFleet(t, 500, Options{Addresses: addresses})
		for _, endpoint := range f.ListEndpoints() {
			playReports(t, f, 0, events.Report{Switch: endpoint.Name, Source: events.Polled, Complete: true})
			if values, _ := readVarbinds(t, endpoint, ".1.3.6.1.2.1.1.5", 1); values[0] != endpoint.Name {
				t.Fatalf("%+v has the sysName %q", endpoint, values)
			}
		}
		f.Close()
	}
}

func TestTakenPortIsBadInput(t *testing.T) {
	taken := startFleet(t, 1, Options{}).ListEndpoints()[0]
	for _, options := range []Options{{SNMPPort: taken.SNMPPort}, {GNMIPort: taken.GNMIPort}} {
		if _, err := Listen([]string{"a"}, options); !errors.Is(err, events.ErrBadInput) || !errors.Is(err, syscall.EADDRINUSE) {
			t.Errorf("%+v: got the error %v", options, err)
		}
	}
}

func TestTooFewAddressesOrPortsIsBadInput(t *testing.T) {
	for _, options := range []Options{{Addresses: netip.MustParsePrefix("127.0.0.0/31")}, {GNMIPort: 65535}} {
		if _, err := Listen([]string{"a", "b"}, options); !errors.Is(err, events.ErrBadInput) {
			t.Errorf("%+v: got the error %v", options, err)
		}
	}
}

func TestAgentServesCurrentRowsOrPartialPoll(t *testing.T) {
	const ifName, lldpRemSysName = ".1.3.6.1.2.1.31.1.1.1.1", ".1.0.8802.1.1.2.1.4.1.1.9"
	newPort := func(name string) events.Fact { return events.Fact{Table: events.PortTable, Port: name, Up: true} }
	for _, speed := range []float64{0, 1000} {
		f := startFleet(t, 1, Options{})
		endpoint := f.ListEndpoints()[0]
		playReports(t, f, speed,
			events.Report{Switch: "s0", Source: events.Polled, Complete: true, Facts: []events.Fact{newPort("p0")}},
			events.Report{Switch: "s0", Source: events.Streamed, Complete: true, Received: events.Second, Facts: []events.Fact{newPort("p1"), newPort("p2")}},
			events.Report{Switch: "s0", Source: events.Streamed, Received: 2 * events.Second, Facts: []events.Fact{new(newPort("p1")).Key().Delete(), newPort("p3")}})
		if names, _ := readVarbinds(t, endpoint, ifName, 3); fmt.Sprint(names) != "[p2 p3 Management0]" {
			t.Errorf("at speed %v, the interfaces are %v", speed, names)
		}
		playReports(t, f, speed, events.Report{Switch: "s0", Source: events.Polled, Facts: []events.Fact{newPort("p2")}})
		if _, status := readVarbinds(t, endpoint, lldpRemSysName, 1); status != gosnmp.GenErr {
			t.Errorf("at speed %v, a table that the partial poll omits has the status %v", speed, status)
		}
	}
}
