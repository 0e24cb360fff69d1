package traces

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// bugGroups lists all planted bugs, in the groups that BenchmarkPlantedBugs reports separately.
var bugGroups = []struct {
	name string
	bugs []bug
}{
	{"model-1", tuningBugs},
	{"model-1-held-out", heldOutBugs},
	{"model-2", slices.Concat(featureBugs, realismBugs)},
	{"model-2-held-out", heldOutFeatureBugs},
}

func listBugs() (bugs []bug) {
	for _, group := range bugGroups {
		bugs = append(bugs, group.bugs...)
	}
	return bugs
}

// tuningBugs are the bugs that the generator was tuned on.
var tuningBugs = []bug{
	// Faults of collectors and ingest that occur in production.
	{"deletes-dropped", filterFacts(func(_ *events.Report, f *events.Fact) bool { return !f.Deleted })},
	{"omissions-ignored", modifyReports(func(r *events.Report) { r.Complete = false })},
	{"empty-table-not-cleared", modifyReports(func(r *events.Report) { r.Complete = r.Complete && hasTable(r, events.MACTable) })},
	{"partial-poll-taken-whole", modifyReports(func(r *events.Report) { r.Complete = r.Complete || r.Source == events.Polled })},
	{"dated-on-arrival", modifyReports(func(r *events.Report) { r.Time = r.Received })},
	{"dates-cut-to-seconds", modifyReports(func(r *events.Report) { r.Time -= r.Time % events.Second })},
	{"port-cut-to-one-digit", filterFacts(func(_ *events.Report, f *events.Fact) bool {
		if f.Table == events.MACTable {
			f.Port = truncateText(f.Port, 1)
		}
		return true
	})},
	{"neighbor-name-cut", filterFacts(func(_ *events.Report, f *events.Fact) bool {
		f.Neighbor = truncateText(f.Neighbor, 2)
		return true
	})},
	{"trunk-macs-in-native-vlan", filterFacts(func(r *events.Report, f *events.Fact) bool {
		if f.Table == events.MACTable && slices.Contains(r.Facts, events.Fact{Table: events.PortTable, Port: f.Port, Up: true}) {
			f.VLAN = 1
		}
		return true
	})},
	{"one-port-per-neighbor", filterFacts(func(r *events.Report, f *events.Fact) bool {
		return f.Neighbor == "" || findFact(r, func(other events.Fact) bool { return other.Neighbor == f.Neighbor }) == *f
	})},
	{"late-reports-dropped", wrapIngest(func() reportFilter {
		newest := map[string]events.Time{}
		return func(r *events.Report) bool {
			newest[r.Switch] = max(newest[r.Switch], r.Time)
			return r.Time == newest[r.Switch]
		}
	})},
	{"stream-outranks-poll", wrapIngest(func() reportFilter {
		streamed := map[string]bool{}
		return func(r *events.Report) bool {
			streamed[r.Switch] = streamed[r.Switch] || r.Source == events.Streamed
			return r.Source == events.Streamed || !streamed[r.Switch]
		}
	})},
	{"same-date-taken-for-repeat", deduplicateReports(func(r *events.Report) string { return r.Switch + " " + r.Time.String() })},
	{"second-stream-dump-skipped", deduplicateReports(func(r *events.Report) string {
		if r.Source == events.Streamed && r.Complete {
			return r.Switch
		}
		return r.ID.String()
	})},

	// Faults of the walk. The first is the one that the l2trace harness found.
	{"same-switch", replaceSQL(`ELSE coalesce(e.termination, 'flood')`,
		`WHEN w.hop = -1 AND e.termination = 'reached' THEN 'flood' ELSE coalesce(e.termination, 'flood')`)},
	{"four-hops-at-most", replaceSQL(`WHEN w.next_switch = ANY (w.visited) THEN 'loop'`, `WHEN w.hop >= 3 THEN 'max_hops'`)},
	{"no-lldp-taken-for-access", replaceSQL(`WHEN d.is_host_port THEN 'reached'`, `WHEN d.is_host_port OR d.neighbor IS NULL THEN 'reached'`)},
	{"egress-port-state-unchecked", replaceSQL(`d.up IS NOT TRUE`, `false`)},
	{"source-port-state-unchecked", replaceSQL(`NOT is_dst AND up`, `NOT is_dst`)},
	{"far-port-state-unchecked", replaceSQL(`far_p.up IS NOT TRUE`, `false`)},
	{"far-lldp-unchecked", replaceSQL(`far_l.neighbor <> d.switch OR far_l.neighbor_port <> d.member`, `false`)},
	{"near-stp-unchecked", replaceSQL(`WHEN s.blocking IS NOT FALSE`, `WHEN false`)},
	{"far-stp-unchecked", replaceSQL(`far_s.blocking IS NOT FALSE`, `false`)},
	{"destination-elsewhere-ignored", replaceSQL(`d.is_host_port AND host_location.id IS NULL`, `false`)},
	{"oldest-sighting-wins", replaceSQL(`last_seen DESC`, `last_seen`)},

	// One for each of LAGs, one-way LLDP, heartbeats and backdated reports.
	{"first-bundle-member-only", filterFacts(func(r *events.Report, f *events.Fact) bool {
		return f.Bundle == "" || findFact(r, func(other events.Fact) bool { return other.Bundle == f.Bundle }) == *f
	})},
	{"one-way-link-not-followed", replaceSQL(`muted.one_way`, `false`)},
	{"heartbeats-ignored", filterReports(func(r *events.Report) bool { return !r.Heartbeat })},
	{"backdated-row-aged-out", composeMutations(
		replaceSQL(`s.entry_count > 1`, `true`),
		replaceSQL(`s.as_of < dump.valid_to`, `s.as_of < dump.valid_to WHERE s.as_of - greatest(s.valid_from, dump.valid_from) <= 300000`))},
	{"backdated-report-refused", filterReports(func(r *events.Report) bool {
		return !r.Backdated || r.Received-r.Time <= 300*events.Second
	})},
}

// heldOutBugs were written after the generator was tuned. Do not tune it on them: they measure its detection rate on
// unknown bugs.
var heldOutBugs = []bug{
	{"stp-read-in-vlan-1", replaceSQL(`(d.history, d.switch, d.port, d.vlan)`, `(d.history, d.switch, d.port, 1)`)},
	{"mac-found-in-any-vlan", replaceSQL(`(m.history, m.vlan, m.mac) = (q.history, q.vlan, q.mac)`, `(m.history, m.mac) = (q.history, q.mac)`)},
	{"mac-row-ends-a-moment-late", replaceSQL(`q.as_of < m.valid_to`, `q.as_of <= m.valid_to`)},
	{"lldp-deletes-dropped", filterFacts(func(_ *events.Report, f *events.Fact) bool { return !f.Deleted || f.Table != events.LLDPTable })},
	{"report-from-the-future-refused", filterReports(func(r *events.Report) bool { return r.Time <= r.Received })},
}
