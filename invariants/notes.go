package invariants

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// AddNotes sets the notes of r, the result of the latest EvaluateAnswer, if it failed or shows the tracer wrong. It
// changes nothing else, so a caller that needs only the verdict can omit it.
func (c *Checker) AddNotes(query *events.Input, r *events.Result) {
	if !r.Failed && r.Violation == nil && r.Verdict != events.FalseNegative {
		return
	}
	e := &evaluation{checker: c, result: r, imported: query.ImportedQuery}
	w := noteWriter{evaluation: e, view: e.getView(deviceClock), hops: c.names.ResolvePath(r.Answer.Hops)}
	w.srcName, w.dstName = query.FormatHosts()
	switch {
	case r.Violation != nil:
		w.selectViolatedRows()
	case r.Verdict == events.FalseNegative:
		w.addStopNotes()
	}
	reports := w.listRelevantReports()
	w.addReportNotes(reports)
	w.addClockNotes(reports)
}

// noteWriter is the state of one call of Checker.AddNotes. It reads reports by the device clock.
type noteWriter struct {
	*evaluation
	view
	hops             events.Path // of the answer, with resolved names
	srcName, dstName string

	rows  []rowKey      // the rows on which the verdict depends
	cited []observation // the observations that other lines of the explanation quote
}

// rowKey identifies a row among all switches.
type rowKey struct {
	switchName string
	key        events.Key
}

func (o observation) getRowKey() rowKey { return rowKey{o.origin.switchName, o.fact.Key()} }

func (w *noteWriter) addNote(label, text string) {
	w.result.Notes = append(w.result.Notes, events.Note{Label: label, Text: text})
}

func (w *noteWriter) selectRow(switchName string, key events.Key) {
	if r := (rowKey{switchName, key}); !slices.Contains(w.rows, r) {
		w.rows = append(w.rows, r)
	}
}

// selectLLDPRows selects the lldp rows of p and of the ports that a report has named its LAG members.
func (w *noteWriter) selectLLDPRows(p switchPort) {
	for _, member := range append([]switchPort{p}, w.index.lagMembers[p]...) {
		for _, neighborIndex := range append([]uint16{0}, w.index.segmentIndexes[member]...) {
			w.selectRow(p.switchName, events.Key{Table: events.LLDPTable, Port: member.port, NeighborIndex: neighborIndex})
		}
	}
}

// selectViolatedRows selects the rows of the violation's claim and witness, and those that show why it is false.
func (w *noteWriter) selectViolatedRows() {
	violation := w.result.Violation
	if violation.Kind == hairpinClaim {
		return
	}
	claimed := row{switchName: violation.Claim.Switch, fact: violation.Claim.Fact}
	w.selectRow(claimed.switchName, claimed.fact.Key())
	switch {
	case violation.Witness != nil:
		w.citeEvidence(&violation.Claim)
		w.citeEvidence(violation.Witness)
	case violation.Kind == lldpClaim:
		w.selectLLDPRows(claimed.getPort())
		w.selectLLDPRows(claimed.getNeighbor())
	}
	portKey := events.Key{Table: events.PortTable, Port: claimed.fact.Port}
	if violation.Reason == elsewhere && !allMatch(w.findLatest(claimed.switchName, portKey), observation.isHostPort) {
		w.selectRow(claimed.switchName, portKey)
	}
}

// citeEvidence cites the observation of which evidence is the recorded form.
func (w *noteWriter) citeEvidence(evidence *events.Observation) {
	key := evidence.Fact.Key()
	for _, list := range (view{w.index, deviceClock, evidence.Time}).listReports(evidence.Switch, key) {
		for i := len(list) - 1; i >= 0 && list[i].timestamps[deviceClock] == evidence.Time; i-- {
			if list[i].id == evidence.Report {
				w.citeObservation(list[i].observe(key))
			}
		}
	}
}

// citeLatest cites the latest observation of the row key of switchName, unless that is a delete or is already cited.
func (w *noteWriter) citeLatest(switchName string, key events.Key) {
	latest := slices.DeleteFunc(w.findLatest(switchName, key), observation.isDelete)
	if len(latest) > 0 && !slices.Contains(w.cited, findLastArrived(latest)) {
		w.citeObservation(findLastArrived(latest))
	}
}

func (w *noteWriter) citeObservation(o observation) {
	w.selectRow(o.origin.switchName, o.fact.Key())
	w.cited = append(w.cited, o)
}

// describeObservation is describeRow with the columns that a claim does not depend on, but a tracer may.
func (w *noteWriter) describeObservation(o observation) string {
	text := describeRow(*o.toEvidence(), w.getHostName(o.fact.MAC)) + describeKeySuffix(o.fact.Key())
	if o.isOneWay() {
		text += " (one_way)"
	}
	return text
}

// describeKey names a row without its value, as in "the lldp row of a:1".
func (w *noteWriter) describeKey(r rowKey) string {
	subject := events.FormatEndpoint(r.switchName, r.key.Port)
	if r.key.Table == events.MACTable {
		subject = w.getHostName(r.key.MAC)
	}
	return fmt.Sprintf("the %v row of %s%s", r.key.Table, subject, describeKeySuffix(r.key))
}

// describeKeySuffix formats the VLAN of a mac row or the neighbor index of an lldp row, unless that is the default.
func describeKeySuffix(key events.Key) string {
	switch {
	case key.Table == events.MACTable && key.VLAN != 1:
		return fmt.Sprintf(" in VLAN %d", key.VLAN)
	case key.NeighborIndex != 0:
		return fmt.Sprintf(" at neighbor_index %d", key.NeighborIndex)
	}
	return ""
}

// getHostName returns the name of the query's source if it has mac, and otherwise that of its destination.
func (w *noteWriter) getHostName(mac events.MAC) string {
	if mac == w.result.Question.Src {
		return w.srcName
	}
	return w.dstName
}
