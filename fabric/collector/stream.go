package collector

import (
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// subscribe starts a subscription to switchIndex, in place of any earlier one, and streams a complete dump.
func (s *Simulator) subscribe(switchIndex int) bool {
	if s.network.Switch(switchIndex).Crashed {
		return false
	}
	s.ensureDiffer(switchIndex)
	s.replaceCondition(switchIndex)
	s.streamTables(switchIndex, events.Report{Complete: true})
	return true
}

// endSessions ends the subscription to switchIndex and any walk of it, and reports whether there was either.
func (s *Simulator) endSessions(switchIndex int) bool {
	subscription := s.endCondition(&s.devices[switchIndex], events.Subscribe, "")
	walk := s.endCondition(&s.devices[switchIndex], events.BeginPoll, "")
	return subscription != nil || walk != nil
}

func (s *Simulator) sendHeartbeat(switchIndex int) bool {
	subscription := s.devices[switchIndex].findCondition(events.Subscribe, "")
	if subscription == nil {
		return false
	}
	fabric.AddParent(s.in, subscription.ID.Input)
	s.streamTables(switchIndex, events.Report{Heartbeat: true})
	return true
}

// streamTables fills report with all rows of switchIndex, and sends it on the stream.
func (s *Simulator) streamTables(switchIndex int, report events.Report) {
	d := &s.devices[switchIndex]
	report.Facts = s.network.Tables(switchIndex)
	backdate := d.findCondition(events.Backdate, "")
	if backdate == nil {
		s.sendDump(switchIndex, &d.stream, report)
		return
	}
	report.Backdated = true
	report.Time = d.changedAt
	s.sendDump(switchIndex, &d.stream, report, backdate.ID.Input, d.changedBy)
}

// startBackdating makes the stream dumps of switchIndex carry the time of the last change to its tables. The current
// input counts as the first such change.
func (s *Simulator) startBackdating(switchIndex int) bool {
	if !s.activateCondition(switchIndex) {
		return false
	}
	s.ensureDiffer(switchIndex)
	s.devices[switchIndex].recordChange(s.in)
	return true
}

// recordChange records that in changed the device's tables.
func (d *device) recordChange(in *events.Input) {
	d.changedAt = in.Time + d.clockOffset()
	d.changedBy = in.ID.Input
}

// ensureDiffer has createPendingDiffers give switchIndex a table differ, unless it has one that is up to date.
func (s *Simulator) ensureDiffer(switchIndex int) {
	if position, found := slices.BinarySearch(s.diffedSwitches, switchIndex); !found {
		s.diffedSwitches = slices.Insert(s.diffedSwitches, position, switchIndex)
		s.pendingDiffers = append(s.pendingDiffers, switchIndex)
	}
}

// createPendingDiffers must be called before in is applied to the network. A network that never changes needs no differ.
func (s *Simulator) createPendingDiffers(in *events.Input) {
	if len(s.pendingDiffers) == 0 || !in.Kind.MayChangeNetwork() {
		return
	}
	for _, switchIndex := range s.pendingDiffers {
		s.devices[switchIndex].differ = s.network.NewTableDiffer(switchIndex)
	}
	s.pendingDiffers = nil
}

// streamChanges sends a stream update from each subscribed switch whose tables effect changed.
func (s *Simulator) streamChanges(effect fabric.Effect) {
	s.diffedSwitches = slices.DeleteFunc(s.diffedSwitches, func(switchIndex int) bool {
		d := &s.devices[switchIndex]
		return d.findCondition(events.Subscribe, "") == nil && d.findCondition(events.Backdate, "") == nil
	})
	for _, switchIndex := range s.diffedSwitches {
		d := &s.devices[switchIndex]
		facts := d.differ.Diff(effect)
		if len(facts) == 0 {
			continue
		}
		d.recordChange(s.in)
		if subscription := d.findCondition(events.Subscribe, ""); subscription != nil {
			s.sendReport(switchIndex, &d.stream, events.Report{Facts: facts}, []int32{subscription.ID.Input})
		}
	}
}
