package collector

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// channel carries the reports of one source from one switch to the tracer.
type channel struct {
	source   events.Source
	dumpedBy int32      // the ID of the input that caused its last dump of all tables, or -1
	queue    []*message // the reports that are held
}

func newChannel(source events.Source) channel { return channel{source: source, dumpedBy: -1} }

// message is a report in transit.
type message struct {
	events.Arrival
	originalFacts []events.Fact // Report.Facts before any fault removed some
}

// HeldReports returns the queued reports of the switch at switchIndex: those of its stream, then its polls.
func (s *Simulator) HeldReports(switchIndex int) (held []events.Arrival) {
	d := &s.devices[switchIndex]
	for _, m := range slices.Concat(d.stream.queue, d.poll.queue) {
		held = append(held, m.Arrival)
	}
	return held
}

// sendDump sends a report of the tables of switchIndex. Its parents are parentIDs and the inputs that changed the
// tables since the last dump of all tables on c.
func (s *Simulator) sendDump(switchIndex int, c *channel, report events.Report, parentIDs ...int32) {
	s.sendReport(switchIndex, c, report, append(s.network.ChangesSince(switchIndex, c.dumpedBy), parentIDs...))
	if report.Tables.ContainsAll() {
		c.dumpedBy = s.in.ID.Input
	}
}

// sendReport sets the ID and timestamp of report, and drops, queues or delivers it according to the active faults of
// switchIndex. Its parents are parentIDs, the current input, and each fault that affected it.
func (s *Simulator) sendReport(switchIndex int, c *channel, report events.Report, parentIDs []int32) {
	if isEmpty(&report) {
		return
	}
	d := &s.devices[switchIndex]
	d.hasReported = true
	report.Transport = d.transport
	report.Transport.TimesOut = s.in.Option == events.TimesOut
	if profile := d.findCondition(events.Profile, ""); profile != nil {
		parentIDs = append(parentIDs, profile.ID.Input)
	}
	m := message{originalFacts: report.Facts}
	status := Delivered
	if hold := d.findCondition(events.Hold, c.source); hold != nil {
		status = Held
		parentIDs = append(parentIDs, hold.ID.Input)
	}
	switch loss := d.findCondition(events.Lose, c.source); {
	case loss == nil:
	case loss.Option != events.Deletes:
		status = Dropped
	case slices.ContainsFunc(report.Facts, isDelete):
		report.Facts = slices.DeleteFunc(slices.Clone(report.Facts), isDelete)
		parentIDs = append(parentIDs, loss.ID.Input)
		if isEmpty(&report) {
			status = Dropped
		}
	}
	if status == Dropped && s.details == nil {
		return
	}
	if skew := d.findCondition(events.Skew, ""); skew != nil {
		parentIDs = append(parentIDs, skew.ID.Input)
	}
	if !report.Backdated {
		report.Time = s.in.Time + d.clockOffset()
	}
	sender := s.network.Switch(switchIndex)
	report.ID = events.ID{Input: s.in.ID.Input, Switch: sender.DeclaredBy, Class: events.ArrivalClass}
	report.Switch = sender.Name
	report.Source = c.source
	m.Arrival = events.Arrival{ID: report.ID, Parents: toEventIDs(append(parentIDs, s.in.ID.Input)), GeneratedAt: s.in.Time, Report: report}
	s.details.recordOutcome(&m, status, s.in.Time)
	switch status {
	case Held:
		c.queue = append(c.queue, new(m))
	case Delivered:
		s.deliver(m.Arrival)
	case Dropped:
	}
}

// isEmpty reports whether report carries no information. A complete dump without facts does: the tables are empty.
func isEmpty(report *events.Report) bool { return len(report.Facts) == 0 && !report.Complete }

func isDelete(fact events.Fact) bool { return fact.Deleted }

// toEventIDs returns inputIDs as sorted, unique event IDs. It modifies inputIDs.
func toEventIDs(inputIDs []int32) []events.ID {
	slices.Sort(inputIDs)
	inputIDs = slices.Compact(inputIDs)
	eventIDs := make([]events.ID, len(inputIDs))
	for i, inputID := range inputIDs {
		eventIDs[i].Input = inputID
	}
	return eventIDs
}

// deliver makes arrival reach the tracer at the time of the current input.
func (s *Simulator) deliver(arrival events.Arrival) {
	arrival.Time, arrival.Report.Received = s.in.Time, s.in.Time
	s.arrivals = append(s.arrivals, arrival)
}

// releaseQueue ends the hold on the current input's source, and delivers the queue as the input's option specifies.
func (s *Simulator) releaseQueue(switchIndex int) bool {
	if !s.revertCondition(switchIndex, events.Hold) {
		return false
	}
	c := &s.devices[switchIndex].poll
	if s.in.Source == events.Streamed {
		c = &s.devices[switchIndex].stream
	}
	queue := c.queue
	c.queue = nil
	switch s.in.Option {
	case events.Reversed:
		slices.Reverse(queue)
	case events.Coalesced:
		queue = s.coalesceQueue(queue)
	case events.Twice:
		for _, m := range slices.Clip(queue) {
			duplicate := new(*m)
			duplicate.ID.Class = events.RepeatClass
			queue = append(queue, duplicate)
		}
	}
	s.arrivals = slices.Grow(s.arrivals, len(queue))
	for _, m := range queue {
		m.Parents = append(slices.Clip(m.Parents), s.in.ID)
		s.details.recordOutcome(m, Delivered, s.in.Time)
		s.deliver(m.Arrival)
	}
	return true
}

// coalesceQueue returns queue without the reports before its last complete dump of all tables, and without each fact
// of an incomplete report whose key occurs in a later report.
func (s *Simulator) coalesceQueue(queue []*message) (kept []*message) {
	laterKeys := map[events.Key]bool{}
	hasLaterDump := false
	for _, m := range slices.Backward(queue) {
		isFullDump := m.Report.Complete && m.Report.Tables.ContainsAll()
		if !hasLaterDump && !isFullDump {
			unseen := selectUnseenFacts(m.Report.Facts, laterKeys)
			if !m.Report.Complete {
				m.Report.Facts = unseen
			}
		}
		if hasLaterDump || isEmpty(&m.Report) {
			s.details.recordOutcome(m, Dropped, s.in.Time)
			continue
		}
		kept = append(kept, m)
		hasLaterDump = isFullDump
	}
	slices.Reverse(kept)
	return kept
}

// selectUnseenFacts returns the facts whose keys are not in seenKeys, and adds their keys to it.
func selectUnseenFacts(facts []events.Fact, seenKeys map[events.Key]bool) (unseen []events.Fact) {
	for _, fact := range facts {
		if !seenKeys[fact.Key()] {
			seenKeys[fact.Key()] = true
			unseen = append(unseen, fact)
		}
	}
	return unseen
}
