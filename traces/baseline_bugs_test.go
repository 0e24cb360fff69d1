package traces

import "github.com/falsepath/falsepath/events"

// baselineBugs are injected into baseline, which has failures of its own, to test the gate and the known cases.
var baselineBugs = []bug{
	{"third-switch-skipped", replaceSQL(`FROM walk WHERE hop >= 0`,
		`FROM (SELECT id, hop - (hop > 1)::int AS hop, switch, in_port, out_port, termination FROM walk
			WHERE hop <> 1 OR id NOT IN (SELECT id FROM walk WHERE hop = 2 AND termination = 'reached')) w WHERE hop >= 0`)},
	{"stp-unchecked", replaceSQL(`WHEN s.blocking THEN`, `WHEN false THEN`)},
	{"no-lldp-taken-for-access", replaceSQL(`WHEN d.access THEN`, `WHEN d.access OR l.neighbor IS NULL THEN`)},
	{"oldest-sighting-wins", replaceSQL(`last_seen DESC`, `last_seen`)},
	{"stp-read-in-vlan-1", replaceSQL(`(d.history, d.switch, d.port, d.vlan)`, `(d.history, d.switch, d.port, 1)`)},
	{"mac-row-ends-a-moment-late", replaceSQL(`q.as_of < m.valid_to
        AND q.as_of - m.last_seen`, `q.as_of <= m.valid_to
        AND q.as_of - m.last_seen`)},
	{"deletes-dropped", filterFacts(func(_ *events.Report, f *events.Fact) bool { return !f.Deleted })},
	{"omissions-ignored", modifyReports(func(r *events.Report) { r.Complete = false })},
	{"partial-poll-taken-whole", modifyReports(func(r *events.Report) { r.Complete = r.Complete || r.Source == events.Polled })},
	{"dated-on-arrival", modifyReports(func(r *events.Report) { r.Time = r.Received })},
}
