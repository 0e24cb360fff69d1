package wire

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/device"
	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/guarded"
	"github.com/falsepath/falsepath/trace/store"
)

// bug is a defect in how the collector handles the wire. The zero value is no defect.
type bug string

const (
	ifIndexAsBridgePort bug = "ifIndex taken for the bridge port"
	lldpPortAsIfIndex   bug = "LLDP port number taken for ifIndex"
	fdbIDAsVLAN         bug = "FDB id taken for the VLAN"
	shortNameKept       bug = "short port name not expanded"
	domainKept          bug = "domain not removed"
	errorEndsWalk       bug = "walk error taken for the end"
	timeoutEndsWalk     bug = "timeout taken for the end"
	ifIndexCached       bug = "ifIndex cached across a restart"
	deletesDropped      bug = "deletes dropped"
	deletesAfterUpdates bug = "replace applied in the wrong order"
	noCleanupAtSync     bug = "no clean-up at sync_response"
)

// The environment variables that make this executable act as the collector.
const (
	helloVariable = "WIRE_COLLECTOR_HELLO" // its reply to hello
	bugVariable   = "WIRE_COLLECTOR_BUG"
	logVariable   = "WIRE_COLLECTOR_LOG" // see batchingPlayer
)

func TestMain(m *testing.M) {
	hello := os.Getenv(helloVariable)
	if hello == "" {
		m.Run()
		return
	}
	c := collector{bug: bug(os.Getenv(bugVariable)), hello: json.RawMessage(hello)}
	if err := c.serveRequests(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

type request struct {
	Op        string
	DSN       string
	Switches  []string
	Devices   []fleet.Endpoint
	Device    fleet.Endpoint
	Tables    events.TableSet
	Time, Now events.Time
	AsOf      events.Time `json:"as_of"`
	Src, Dst  events.MAC
	VLAN      events.VLAN
}

// collector learns every row from SNMP and gNMI, and answers queries with the guarded tracer.
type collector struct {
	bug       bug
	hello     json.RawMessage
	limits    events.Limits
	wallClock events.Time // advances at each request, if limits.WallClock is set

	tracer  trace.Player
	log     *gob.Encoder // if not nil, it receives the scripts instead of tracer
	pending trace.Script // the reports that tracer has not been given

	pollers     map[string]*poller
	subscribers map[string]*subscriber
}

func (c *collector) serveRequests() error {
	if err := json.Unmarshal(c.hello, &c.limits); err != nil {
		return err
	}
	if path := os.Getenv(logVariable); path != "" {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		defer file.Close()
		c.log = gob.NewEncoder(file)
	}
	replies := json.NewEncoder(os.Stdout)
	for requests := json.NewDecoder(os.Stdin); requests.More(); {
		var r request
		if err := requests.Decode(&r); err != nil {
			return err
		}
		if c.limits.WallClock {
			c.wallClock++
			r.Time, r.Now, r.AsOf = c.wallClock, c.wallClock, c.wallClock
		}
		reply, err := c.handleRequest(r)
		if err != nil {
			return fmt.Errorf("%s: %w", r.Op, err)
		}
		if err := replies.Encode(reply); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) handleRequest(r request) (reply any, err error) {
	ctx := context.Background()
	switch r.Op {
	case "hello":
		c.tracer, err = store.Open(ctx, r.DSN, guarded.Algorithm)
		return c.hello, err
	case "reset":
		return struct{}{}, c.reset(r)
	case "poll":
		report, err := c.pollers[r.Device.Name].pollSwitch(r.Tables)
		if err != nil {
			return nil, err
		}
		report.Time = r.Time // SNMP has no timestamps
		c.addReport(r, report)
		return struct{}{}, nil
	case "marker":
		reports, err := c.subscribers[r.Device.Name].readUntilMarker()
		for _, report := range reports {
			c.addReport(r, report)
		}
		return struct{}{}, err
	}
	question := &events.Question{Now: r.Now, AsOf: r.AsOf, Src: r.Src, Dst: r.Dst, VLAN: r.VLAN}
	script := c.pending
	script.Steps = append(script.Steps, trace.Step{Question: question})
	c.pending = trace.Script{Continues: true}
	if c.log != nil {
		return events.Answer{Termination: events.NoSource}, c.log.Encode(script)
	}
	answers, err := c.tracer.Play(ctx, []trace.Script{script})
	if err != nil {
		return nil, err
	}
	return answers[0][0], nil
}

func (c *collector) reset(r request) (err error) {
	for _, p := range c.pollers {
		p.close()
	}
	for _, s := range c.subscribers {
		s.close()
	}
	c.pending = trace.Script{Switches: r.Switches}
	c.pollers = map[string]*poller{}
	c.subscribers = map[string]*subscriber{}
	for _, endpoint := range r.Devices {
		if endpoint.SNMPPort != 0 {
			if c.pollers[endpoint.Name], err = newPoller(endpoint, c.bug); err != nil {
				return err
			}
		}
		if endpoint.GNMIPort != 0 {
			if c.subscribers[endpoint.Name], err = newSubscriber(endpoint, c.bug); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *collector) addReport(r request, report *events.Report) {
	report.Switch = r.Device.Name
	report.Received = r.Now
	if c.limits.WallClock {
		report.Time = r.Now
	}
	for i := range report.Facts {
		if c.bug != domainKept {
			report.Facts[i].Neighbor = strings.TrimSuffix(report.Facts[i].Neighbor, device.DomainSuffix)
		}
	}
	slices.SortStableFunc(report.Facts, func(a, b events.Fact) int { return a.Key().Compare(b.Key()) })
	report.Facts = slices.CompactFunc(report.Facts, func(a, b events.Fact) bool { return a.Key() == b.Key() })
	c.pending.Steps = append(c.pending.Steps, trace.Step{Report: report})
}
