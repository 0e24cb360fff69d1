package mcs

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/invariants"
)

// reportLog is the reports that a tracer has received before a question, by switch and in order of arrival.
type reportLog struct {
	question     events.Question
	minFreshTime events.Time
	switchNames  []string // in order of their first report
	reports      map[string][]loggedReport
	factCache    map[switchTable][]events.Fact
}

type switchTable struct {
	switchName string
	table      events.Table
}

// loggedReport is a report, and how its timestamp compares with those of its switch that arrived before it.
type loggedReport struct {
	*events.Report
	previousMaxTime events.Time
}

func newReportLog(history []events.Event, rules events.Rules, question events.Question) *reportLog {
	log := &reportLog{
		question: question, minFreshTime: question.AsOf - cmp.Or(events.Time(rules.MaxAge), invariants.DefaultMaxAge),
		reports: map[string][]loggedReport{}, factCache: map[switchTable][]events.Fact{},
	}
	for _, event := range history {
		if event.Arrival == nil {
			continue
		}
		report := loggedReport{&event.Arrival.Report, -events.MaxTime}
		earlier := log.reports[report.Switch]
		if len(earlier) == 0 {
			log.switchNames = append(log.switchNames, report.Switch)
		} else {
			previous := earlier[len(earlier)-1]
			report.previousMaxTime = max(previous.previousMaxTime, previous.Time)
		}
		log.reports[report.Switch] = append(earlier, report)
	}
	return log
}

// findFact returns what r states about key: its row, or a delete. found is false if r says nothing about it.
func (r loggedReport) findFact(key events.Key) (fact events.Fact, found bool) {
	if index, found := events.SearchFacts(r.Facts, key); found {
		return r.Facts[index], true
	}
	return key.Delete(), r.IsCompleteFor(key.Table)
}

// listFacts returns each distinct row of table that switchName has ever reported. Of the mac table, it returns only the
// rows of the question's hosts.
func (l *reportLog) listFacts(switchName string, table events.Table) []events.Fact {
	facts, isCached := l.factCache[switchTable{switchName, table}]
	if isCached {
		return facts
	}
	seen := map[events.Fact]bool{}
	for _, report := range l.reports[switchName] {
		index, _ := events.SearchFacts(report.Facts, events.Key{Table: table})
		for ; index < len(report.Facts) && report.Facts[index].Table == table; index++ {
			fact := &report.Facts[index]
			isOtherHost := table == events.MACTable && fact.MAC != l.question.Src && fact.MAC != l.question.Dst
			if !fact.Deleted && !isOtherHost && !seen[*fact] {
				seen[*fact] = true
				facts = append(facts, *fact)
			}
		}
	}
	l.factCache[switchTable{switchName, table}] = facts
	return facts
}

// listMACPorts returns each port on which switchName has ever reported mac.
func (l *reportLog) listMACPorts(switchName string, mac events.MAC) (ports []string) {
	for _, fact := range l.listFacts(switchName, events.MACTable) {
		if fact.MAC == mac {
			ports = append(ports, fact.Port)
		}
	}
	return ports
}

// wasHostPort reports whether switchName has ever reported port as a host port.
func (l *reportLog) wasHostPort(switchName, port string) bool {
	return slices.ContainsFunc(l.listFacts(switchName, events.PortTable), func(fact events.Fact) bool { return fact.Port == port && fact.IsHostPort() })
}

// listMembers returns each port that switchName has ever reported as a member of lag.
func (l *reportLog) listMembers(switchName, lag string) (members []string) {
	for _, fact := range l.listFacts(switchName, events.LAGTable) {
		if fact.Bundle == lag {
			members = append(members, fact.Port)
		}
	}
	return members
}

// listLLDPFacts returns each lldp row that switchName has ever reported for port, or for a member of it.
func (l *reportLog) listLLDPFacts(switchName, port string) (facts []events.Fact) {
	members := l.listMembers(switchName, port)
	for _, fact := range l.listFacts(switchName, events.LLDPTable) {
		if fact.Port == port || slices.Contains(members, fact.Port) {
			facts = append(facts, fact)
		}
	}
	return facts
}
