package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/gnmi"
	"github.com/falsepath/falsepath/trace/device/snmp"
)

// check is a short history in which every report is accurate and none is delayed, so that each query has
// one correct verdict.
type check struct {
	// Name is the CheckName of the [Outcome].
	Name string
	// Scenario is the history. For a tracer that does not support polls, each poll becomes a subscribe.
	Scenario string
	// Hint is the likely cause of a failure that diagnoseFailure cannot attribute to anything else.
	Hint string

	capabilities     []events.Capability // that the check requires; the first is the one that it tests
	source           events.Source       // the source that the check requires, if any
	queriesPast      bool
	needsVirtualTime bool        // the scenario has an input that a wall-clock tracer does not support
	timeOffset       events.Time // added to every timestamp that the tracer receives
}

const (
	oneSwitch          = "switch a\nhost h1 a\nhost h2 a\n"
	twoSwitches        = "switch a\nswitch b\nlink a:7 b:8\nhost h1 a\nhost h2 b\n"
	twoSwitchesWithLAG = "switch a\nswitch b\nlink a b lag po1\nlink a b lag po1\nhost h1 a\nhost h2 b\n"
	mlagPair           = "switch a\nswitch b\nmlag a b\nlink a:9 b:9\n"
	pollBoth           = "poll a\npoll b\n"
	pollThree          = pollBoth + "poll c\n"
	bothPolled         = twoSwitches + pollBoth
	querySuccess       = "query h1 h2 expect success\n"
	queryReverse       = "query h2 h1 expect success\n"
	queryDegenerate    = "query h1 h2 expect degenerate\n"
	moveAndReturn      = "move h2 a:5\npoll a\npoll b\n" + querySuccess + "move h2 b:5\npoll a\npoll b\n" + querySuccess

	century = 100 * 365 * 24 * 3600 * events.Second
)

// checks is in order of difficulty, and has a check for each of events.Capabilities.
var checks = []check{
	{Name: "one switch", Scenario: oneSwitch + "poll a\n" + querySuccess,
		Hint: "a path begins at the access port that has the source's MAC row, and ends at the one that has the destination's"},
	{Name: "a reset", Scenario: oneSwitch + "query h1 h2 expect blind_truncation\n",
		Hint: "no report has arrived since the reset, so no path can be known"},
	{Name: "two switches", Scenario: bothPolled + querySuccess + queryReverse,
		Hint: "when the destination's MAC row is on a trunk, that port's lldp row names the next switch and its in port"},
	{Name: "a ring", Scenario: "switch a\nswitch b\nswitch c\nlink a b\nlink b c\nlink c a\nhost h1 b\nhost h2 c\npoll a\npoll b\npoll c\n" + querySuccess,
		Hint: "spanning tree blocks the link from b to c: follow the destination's MAC rows, not the shortest path"},
	{Name: "two VLANs", Scenario: oneSwitch + "host h3 a vlan 20\nhost h4 a vlan 20\npoll a\nquery h3 h4 expect success\nquery h1 h3 expect degenerate\n",
		Hint: "mac and stp rows belong to a VLAN: use only those of the query's"},
	{Name: "a move", Scenario: bothPolled + moveAndReturn,
		Hint: "a newer row replaces the one with the same key, which for a mac row is its switch, VLAN and MAC"},
	{Name: "a row that a dump leaves out", Scenario: bothPolled + querySuccess + "host h3 b:1\ndetach h2\npoll a\npoll b\n" + queryDegenerate,
		Hint: "a complete report lists all the rows of its switch, so a row that it omits is deleted"},
	{Name: "a streamed change", Scenario: twoSwitches + "subscribe a\nsubscribe b\n" + querySuccess + "move h2 a\n" + querySuccess, source: events.Streamed,
		Hint: "a report that is not complete has only the rows that changed: keep the others"},
	{Name: "a delete", Scenario: twoSwitches + "host h3 b:1\nsubscribe a\nsubscribe b\ndetach h2\n" + queryDegenerate, source: events.Streamed,
		Hint: "a deleted fact has only its row's key, and means that the row is deleted"},
	{Name: "a burst of reports", Scenario: bothPolled + strings.Repeat(strings.Repeat("poll a\npoll b\n", 20)+moveAndReturn, 3),
		Hint: "one ingest may hold many reports of one switch: apply them in order"},
	{Name: "another century", Scenario: bothPolled + moveAndReturn, timeOffset: century,
		Hint: "the same history passed in 2025 and fails in 2124, so the tracer seems to use the wall clock: " + virtualTimeHint},
	{Name: "the past", Scenario: bothPolled + "@20s move h2 a\npoll a\npoll b\n@30s query h1 h2 at 10s expect success\n" + querySuccess,
		queriesPast: true,
		Hint: "date each row by its report's time, never by the wall clock, and answer from the rows that held at as_of; " +
			`a tracer that keeps no history sets "no_past": true in hello`},
	{Name: "a reboot", Scenario: bothPolled + "reboot\n" + querySuccess + "reboot\n" + moveAndReturn,
		capabilities: []events.Capability{events.RebootsCapability},
		Hint:         "a reboot is followed by hello and no reset: keep all state in the database, and do not clear it at hello"},
	{Name: "a bundle", Scenario: twoSwitchesWithLAG + pollBoth + querySuccess,
		capabilities: []events.Capability{events.LAGCapability},
		Hint:         "hops, mac and stp rows name the LAG, lldp rows name its members, and lag rows join the two"},
	{Name: "one-way LLDP", Scenario: twoSwitches + "mute b:8 a:7\n" + pollBoth + querySuccess + queryReverse,
		capabilities: []events.Capability{events.OneWayLLDPCapability},
		Hint:         "an lldp row with one_way is the only row of its link: follow it in both directions"},
	{Name: "a heartbeat", Scenario: twoSwitches + "backdate a\nbackdate b\nsubscribe a\nsubscribe b\nlose a stream\nlose b stream\nmove h2 a:5\n" +
		"restore a stream\nrestore b stream\n@1000s heartbeat a\nheartbeat b\n" + querySuccess,
		capabilities: []events.Capability{events.HeartbeatsCapability}, source: events.Streamed, needsVirtualTime: true,
		Hint: "a heartbeat repeats every current row, including those of lost updates, and a backdated one is current although its time is old"},
	{Name: "an MLAG pair", Scenario: mlagPair + "host h1 a:1\nhost h2 a:2 dual\nhost h3 b:3\n" + pollBoth + querySuccess + queryReverse +
		"query h3 h2 expect success\nquery h1 h3 expect success\n",
		capabilities: []events.Capability{events.MLAGCapability},
		Hint:         "a host on the same port of both peers, which their mlag rows list, is in one location: either peer can begin or end the path"},
	{Name: "an MLAG uplink", Scenario: mlagPair + "switch c\nlink c:1 a:1 lag po1\nlink c:2 b:1 lag po1\nhost h1 c:3\nhost h2 b:2\n" + pollThree + querySuccess +
		"down c:2 b:1\n" + pollThree + querySuccess + queryReverse,
		capabilities: []events.Capability{events.MLAGCapability, events.LAGCapability},
		Hint:         "the members of one LAG can lead to both peers: follow any working member, and then that peer's MAC row, which may name the peer link"},
	{Name: "a pruned trunk", Scenario: twoSwitches + "host h3 a vlan 25\nhost h4 b vlan 25\nallow b:8 1,20-29\n" + pollBoth + querySuccess +
		"query h3 h4 expect success\nallow b:8 20-29\npoll b\n" + queryDegenerate,
		capabilities: []events.Capability{events.AllowedVLANsCapability},
		Hint:         "a frame crosses a link only if allowed_vlans, a list such as 1,20-29, is absent or includes its VLAN at both ends"},
	{Name: "a shared segment", Scenario: "switch a\nswitch b\nswitch c\nswitch hub unmanaged\nlink a:1 hub:1\nlink b:1 hub:2\nlink c:1 hub:3\n" +
		"host h1 b:2\nhost h2 c:2\nhost h3 a:2\n" + pollThree + querySuccess + "query h1 h3 expect success\n",
		capabilities: []events.Capability{events.SharedSegmentsCapability},
		Hint:         "the key of an lldp row is its port and neighbor_index: follow the neighbor that has the destination's MAC row on another port"},
	{Name: "a virtual machine", Scenario: "switch a\nswitch b\nlink a:7 b:8\nhost h1 a\nhost h2 b:2 tagged\nendpoint hypervisor b:2\n" + pollBoth +
		querySuccess + queryReverse,
		capabilities: []events.Capability{events.EdgeDevicesCapability},
		Hint:         "a trunk with edge is a host's port, and an lldp neighbor that is not in the inventory is not a hop"},
	{Name: "a silent host", Scenario: "switch a\nswitch b\nswitch c\nlink a:1 b:1\nlink a:2 c:1\nhost h1 a:3\nhost h2 b:2 silent\nhost h3 c:3\n" +
		"send h2 h1\n" + pollThree + querySuccess + "move h2 c:2\nsend h2 h3\n" + pollThree + queryDegenerate,
		capabilities: []events.Capability{events.LearningCapability},
		Hint:         "each switch forwards by its own MAC row, even if another switch has seen the host elsewhere: do not infer the path from the topology"},
	{Name: "a poll of one table", Scenario: twoSwitches + "host h3 b:1\n" + pollBoth + "poll a tables mac\npoll b tables lldp\n" + querySuccess +
		"detach h2\npoll a tables mac\npoll b tables mac\n" + queryDegenerate,
		capabilities: []events.Capability{events.TablePollsCapability}, source: events.Polled,
		Hint: "a report with tables is complete for those tables alone: delete their omitted rows, and no others"},
	{Name: "STP on LAG members", Scenario: twoSwitchesWithLAG + "memberstp a\nmemberstp b\n" + pollBoth + querySuccess,
		capabilities: []events.Capability{events.MemberSTPCapability, events.LAGCapability},
		Hint:         "the stp row of a LAG decides whether it forwards: ignore those of its members"},
}

const virtualTimeHint = "time is virtual, so use only the times in reports and queries"

// findSkipReason returns the change to limits that would enable the check, or "" if it is enabled.
func (c check) findSkipReason(limits events.Limits) string {
	isCollector := limits.WallClock || limits.WireFaults // the defaults of a collector
	if isCollector && c.source != "" && !limits.SupportsSource(c.source) {
		return map[events.Source]string{events.Polled: "needs a collector with [snmp]", events.Streamed: "needs a collector with [gnmi]"}[c.source]
	}
	var settings []string
	for _, capability := range c.capabilities {
		if !limits.Has(capability) {
			if isCollector && !isServed(capability, limits) {
				return fmt.Sprintf("the collector's protocol has no rows for %s", capability)
			}
			settings = append(settings, fmt.Sprintf("%q: true", capability))
		}
	}
	if c.source != "" && !limits.SupportsSource(c.source) {
		settings = append(settings, fmt.Sprintf(`"no_%s": false`, c.source))
	}
	if c.queriesPast && limits.NoPast {
		settings = append(settings, `"no_past": false`)
	}
	if limits.WallClock && (c.queriesPast || c.needsVirtualTime || c.timeOffset != 0) {
		settings = append(settings, `"wall_clock": false`)
	}
	if settings == nil {
		return ""
	}
	reason := "needs " + strings.Join(settings, " and ")
	if isCollector {
		return reason + " in hello, or that setting in collector.toml"
	}
	return reason + " in hello or hello.json"
}

// isServed reports whether each protocol of a collector with limits can carry the rows of capability.
func isServed(capability events.Capability, limits events.Limits) bool {
	return (limits.NoPoll || !slices.Contains(snmp.UnsupportedCapabilities, capability)) &&
		(limits.NoStream || !slices.Contains(gnmi.UnsupportedCapabilities, capability))
}
