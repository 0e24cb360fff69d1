package traces

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// featureBugs mishandle the features of model version 2.
var featureBugs = []bug{
	// MLAG.
	{"mlag-table-ignored", filterFacts(func(_ *events.Report, f *events.Fact) bool { return f.Table != events.MLAGTable })},
	{"peer-link-not-followed", addLinkCheck("dead_end",
		formatExistsSQL("mlag", `(x.switch, x.port) = (d.switch, d.port) AND x.peer_link`))},
	{"lag-to-two-switches-refused", addLinkCheck("conflict",
		`d.is_lag_member AND EXISTS (SELECT FROM egress_link x WHERE (x.id, x.switch) = (d.id, d.switch) AND x.neighbor <> d.neighbor)`)},
	// Only the secondary of a split pair takes its shared ports down.
	{"split-disables-both-peers", addLinkCheck("dead_end",
		formatExistsSQL("mlag", `(x.switch, x.port) = (d.switch, d.port) AND NOT x.peer_link`)+` AND NOT `+
			formatExistsSQL("port", `x.switch = d.switch AND x.up AND x.port IN (SELECT port FROM mlag
				WHERE (history, switch) = (d.history, d.switch) AND peer_link)`))},
	{"equal-port-names-taken-for-dual", replaceSQL(` AND (NOT own.peer_link OR NOT peer.peer_link)`, ``)},
	{"move-to-peer-taken-for-dual", replaceSQL(` AND h.port = h.newest_port`, ``)},

	// Allowed VLANs.
	{"allowed-vlans-ignored", modifyAllowedVLANs(func(string) string { return string(events.AllVLANs) })},
	{"allowed-list-cut-at-comma", modifyAllowedVLANs(func(list string) string { return cutAt(list, ",") })},
	{"allowed-range-not-expanded", modifyAllowedVLANs(func(list string) string { return strings.ReplaceAll(list, "-", ",") })},

	// Shared segments.
	{"hairpin-allowed", allowHairpin},
	{"segment-neighbor-chosen-blindly", acceptAnySegmentNeighbor},
	{"segment-taken-for-full-mesh", composeMutations(acceptAnySegmentNeighbor, allowHairpin)},

	// Edge trunks and endpoints.
	{"edge-flag-ignored", modifyFacts(func(f *events.Fact) { f.Edge = false })},
	{"source-on-edge-trunk-not-found", replaceSQL(`q.is_dst OR p.access OR p.edge`, `q.is_dst OR p.access`)},
	{"endpoint-port-taken-for-uplink", replaceSQL(`WHEN d.is_host_port THEN 'reached'`,
		`WHEN d.is_host_port AND d.neighbor IS NULL THEN 'reached'`)},

	// Learning. A switch need not have learned the source, and a stale row for the destination loses the frame.
	{"source-required-on-every-switch", addLinkCheck("flood", `NOT `+
		formatExistsSQL("mac", `(x.switch, x.vlan) = (d.switch, d.vlan) AND x.mac = (SELECT src FROM question WHERE id = d.id)`))},
	{"last-hop-inferred-from-lldp", inferLastHop(`true`)},
	// This bypasses only a trunk row that is older than the host port row, and only by a link that forwards at both ends.
	{"stale-learned-row-bypassed", inferLastHop(`x.neighbor_index = 0 AND EXISTS (
		SELECT FROM mac_entry n JOIN host_location h USING (id, is_dst)
		WHERE (n.id, n.switch, h.switch) = (d.id, x.neighbor, d.switch) AND n.is_dst AND NOT n.is_host_port AND n.valid_from < d.valid_from)
		AND (SELECT count(*) FROM stp s WHERE (s.history, s.vlan, s.blocking) = (d.history, d.vlan, false)
			AND (s.switch, s.port) IN ((x.switch, x.port), (x.neighbor, x.neighbor_port))
			AND s.known_from <= d.known AND d.known < s.known_to AND s.valid_from <= d.as_of AND d.as_of < s.valid_to) = 2`)},

	// Polls of some tables.
	{"table-poll-clears-other-tables", modifyReports(func(r *events.Report) { r.Tables = events.AllTables })},
	{"table-poll-taken-for-partial", modifyReports(func(r *events.Report) { r.Complete = r.Complete && r.Tables == events.AllTables })},

	// STP rows of LAG members.
	{"member-stp-row-trusted", addLinkCheck("blocked",
		formatExistsSQL("stp", `(x.switch, x.port, x.vlan) = (d.switch, d.member, d.vlan) AND x.blocking`))},
}

// realismBugs have no effect on a small fabric with VLANs 1, 2 and 3, numbered ports, and reports 100 ms or more apart.
var realismBugs = []bug{
	// VLAN ids.
	{"vlan-index-taken-for-id", wrapIngest(func() reportFilter {
		var vlans []events.VLAN
		return newFactFilter(func(_ *events.Report, f *events.Fact) bool {
			if f.Table == events.STPTable {
				if !slices.Contains(vlans, f.VLAN) {
					vlans = append(vlans, f.VLAN)
				}
				f.VLAN = events.VLAN(slices.Index(vlans, f.VLAN) + 1)
			}
			return true
		})
	})},
	{"extended-vlans-dropped", filterFacts(func(_ *events.Report, f *events.Fact) bool { return f.VLAN <= 1005 })},

	// Port names.
	{"neighbor-port-lowercased", modifyFacts(func(f *events.Fact) { f.NeighborPort = strings.ToLower(f.NeighborPort) })},
	{"neighbor-port-abbreviated", modifyFacts(func(f *events.Fact) {
		f.NeighborPort = strings.Replace(f.NeighborPort, "GigabitEthernet", "Gi", 1)
	})},
	{"mac-port-cut-at-space", modifyFacts(func(f *events.Fact) {
		if f.Table == events.MACTable {
			f.Port = cutAt(f.Port, " ")
		}
	})},
	{"lag-recognized-by-name", filterFacts(func(_ *events.Report, f *events.Fact) bool {
		return f.Bundle == "" || strings.HasPrefix(strings.ToLower(f.Bundle), "po")
	})},

	// Reports 1 to 99 ms apart.
	{"dates-cut-to-centiseconds", modifyReports(func(r *events.Report) { r.Time -= r.Time % 10 })},
	{"updates-debounced", wrapIngest(func() reportFilter {
		previousTimes := map[string]events.Time{}
		return func(r *events.Report) bool {
			interval := r.Time - previousTimes[r.Switch]
			previousTimes[r.Switch] = r.Time
			return r.Complete || interval <= 0 || interval >= 50
		}
	})},

	// Caps on neighbors.
	{"four-neighbors-per-port", capNeighbors(4, func(f *events.Fact) string { return f.Port })},
	{"sixteen-neighbors-per-switch", capNeighbors(16, func(*events.Fact) string { return "" })},
}

// heldOutFeatureBugs were written after the generator was tuned on featureBugs and realismBugs. Do not tune it on them.
var heldOutFeatureBugs = []bug{
	{"dual-host-needs-both-ports-up", addLinkCheck("dead_end", `d.is_host_port AND `+
		formatExistsSQL("port", `x.port = d.port AND NOT x.up AND x.switch IN (SELECT neighbor FROM mlag g
			WHERE (g.history, g.switch, g.port) = (d.history, d.switch, d.port)
				AND g.known_from <= d.known AND d.known < g.known_to AND g.valid_from <= d.as_of AND d.as_of < g.valid_to)`))},
	{"allowed-range-excludes-its-end", replaceSQL(`NOT p.allowed_vlans @> q.vlan`,
		`NOT p.allowed_vlans @> q.vlan OR p.allowed_vlans @> q.vlan - 1 AND NOT p.allowed_vlans @> q.vlan + 1`)},
	{"segment-blocked-by-any-neighbor", addLinkCheck("blocked", `d.is_on_segment AND `+
		formatExistsSQL("stp", `x.vlan = d.vlan AND x.blocking AND (x.switch, x.port) IN (
			SELECT neighbor, neighbor_port FROM egress_link WHERE (id, switch) = (d.id, d.switch))`))},
	{"edge-flag-never-cleared", wrapIngest(func() reportFilter {
		isEdge := map[[2]string]bool{}
		return newFactFilter(func(r *events.Report, f *events.Fact) bool {
			if f.Table == events.PortTable && !f.Deleted {
				port := [2]string{r.Switch, f.Port}
				f.Edge = f.Edge || isEdge[port]
				isEdge[port] = f.Edge
			}
			return true
		})
	})},
	{"poll-without-mac-table-dropped", filterReports(func(r *events.Report) bool { return r.Tables.Contains(events.MACTable) })},
}

var (
	allowHairpin = replaceSQL(`e.port = w.next_port AND e.termination = '' AND e.neighbor <> w.switch`, `false`)

	acceptAnySegmentNeighbor = composeMutations(
		replaceSQL(`d.is_on_segment AND far_m.port IS NULL`, `false`),
		replaceSQL(`d.is_on_segment AND far_m.port = d.neighbor_port`, `false`))
)

// inferLastHop adds an egress link to the destination's switch from each of its LLDP neighbors, whatever that neighbor's
// MAC row is. condition selects them by the destination's MAC row d and the lldp row x.
func inferLastHop(condition string) mutation {
	return replaceSQL(`FROM mac_entry d`, `FROM (
		SELECT * FROM mac_entry
		UNION
		SELECT d.id, d.is_dst, x.neighbor, x.neighbor_port, d.valid_from, d.history, d.known, d.as_of, d.vlan, true, false, false
		FROM mac_entry d JOIN lldp x ON x.switch = d.switch AND `+isCurrentRowSQL+`
		WHERE d.is_dst AND d.is_host_port AND `+condition+`) d`)
}

// isCurrentRowSQL is true if the row x is valid for the question of the row d.
const isCurrentRowSQL = `x.history = d.history
	AND x.known_from <= d.known AND d.known < x.known_to AND x.valid_from <= d.as_of AND d.as_of < x.valid_to`

// formatExistsSQL returns a test for a current row x of table that satisfies condition.
func formatExistsSQL(table, condition string) string {
	return fmt.Sprintf("EXISTS (SELECT FROM %s x WHERE %s AND %s)", table, isCurrentRowSQL, condition)
}

// addLinkCheck makes the walk end with termination at each egress link d that satisfies condition.
func addLinkCheck(termination, condition string) mutation {
	const firstCheck = `WHEN d.up IS NOT TRUE`
	return replaceSQL(firstCheck, fmt.Sprintf("WHEN %s THEN '%s' %s", condition, termination, firstCheck))
}

// modifyAllowedVLANs replaces the text of each allowed-VLAN list with the result of modify.
func modifyAllowedVLANs(modify func(list string) string) mutation {
	return modifyFacts(func(f *events.Fact) { f.AllowedVLANs = events.VLANSet(modify(string(f.AllowedVLANs))) })
}

// capNeighbors keeps, of the lldp rows of one report for which getGroup returns the same value, the first maxCount.
func capNeighbors(maxCount int, getGroup func(*events.Fact) string) mutation {
	return modifyReports(func(report *events.Report) {
		counts := map[string]int{}
		report.Facts = slices.DeleteFunc(slices.Clone(report.Facts), func(fact events.Fact) bool {
			if fact.Table != events.LLDPTable || fact.Deleted {
				return false
			}
			counts[getGroup(&fact)]++
			return counts[getGroup(&fact)] > maxCount
		})
	})
}

// cutAt returns the part of text before the first separator, or all of text if it has none.
func cutAt(text, separator string) string {
	before, _, _ := strings.Cut(text, separator)
	return before
}
