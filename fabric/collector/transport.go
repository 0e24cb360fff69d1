package collector

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// checkProfileInput returns an error if in sets the profile of a switch that has already reported. A collector may
// cache a device's numbering, so only a restart may change that.
func (s *Simulator) checkProfileInput(in *events.Input) error {
	if in.Kind != events.Profile {
		return nil
	}
	if switchIndex, found := s.network.SwitchIndex(in.Switch); found && s.devices[switchIndex].hasReported {
		return fmt.Errorf("the profile of %s must come before its first poll or subscription", events.Quote(in.Switch))
	}
	return nil
}

// setProfile replaces the device profile of switchIndex.
func (s *Simulator) setProfile(switchIndex int) bool {
	d := &s.devices[switchIndex]
	if d.transport.Profile == s.in.Profile {
		return false
	}
	d.transport.Profile = s.in.Profile
	return s.replaceCondition(switchIndex)
}

// countRestart advances the numbering of a switch that renumbers its interfaces, if the current input restarted it.
func (s *Simulator) countRestart(effect fabric.Effect) {
	if s.in.Kind != events.Restart || !effect.Changed {
		return
	}
	if transport := &s.devices[effect.SwitchIndex].transport; transport.Profile.Has(events.RenumberedIfIndexes) {
		transport.RestartCount++
	}
}

// beginPoll reads the first rows of a walk, which the next poll of switchIndex completes. It replaces an earlier walk.
func (s *Simulator) beginPoll(switchIndex int) bool {
	rows := s.network.Tables(switchIndex)
	rows = rows[:min(int64(len(rows)), s.in.Operand)]
	if len(rows) == 0 {
		return false
	}
	s.devices[switchIndex].walkedRows = rows
	return s.replaceCondition(switchIndex)
}

// completeWalk ends the walk that `beginpoll` began on switchIndex, if there is one. It returns that walk's rows of
// tables, followed by those of currentRows with a later key, and the ID of the `beginpoll` as a parent.
func (s *Simulator) completeWalk(switchIndex int, tables events.TableSet, currentRows []events.Fact) (rows []events.Fact, parentIDs []int32) {
	d := &s.devices[switchIndex]
	walk := s.endCondition(d, events.BeginPoll, "")
	if walk == nil {
		return currentRows, nil
	}
	lastKey := d.walkedRows[len(d.walkedRows)-1].Key()
	walkedRows := slices.DeleteFunc(d.walkedRows, func(row events.Fact) bool { return !tables.Contains(row.Table) })
	laterRows := slices.DeleteFunc(currentRows, func(row events.Fact) bool { return row.Key().Compare(lastKey) <= 0 })
	d.walkedRows = nil
	return append(walkedRows, laterRows...), []int32{walk.ID.Input}
}
