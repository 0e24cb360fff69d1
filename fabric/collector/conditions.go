package collector

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// A condition is a state that lasts from one input until a later one ends it: a fault or a subscription. It is
// represented by a copy of the input that activated it. A device has at most one for each kind and source.

// ActiveFaults returns the inputs that activated the faults that are active, in ID order. It includes the faults of
// the network and those of delivery, which [events.Verb.Category] distinguishes. The caller must not modify the inputs.
func (s *Simulator) ActiveFaults() []*events.Input {
	faults := slices.Clone(s.networkFaults)
	for i := range s.devices {
		for _, condition := range s.devices[i].conditions {
			if condition.Kind != events.Subscribe {
				faults = append(faults, condition)
			}
		}
	}
	slices.SortFunc(faults, func(a, b *events.Input) int { return cmp.Compare(a.ID.Input, b.ID.Input) })
	return faults
}

// findCondition returns the input that activated the device's condition of kind on source, or nil if there is none.
// source is empty for a kind that takes no source.
func (d *device) findCondition(kind events.Kind, source events.Source) *events.Input {
	for _, condition := range d.conditions {
		if condition.Kind == kind && condition.Source == source {
			return condition
		}
	}
	return nil
}

// activateCondition activates the current input's condition on switchIndex. It returns false if that is already active.
func (s *Simulator) activateCondition(switchIndex int) bool {
	d := &s.devices[switchIndex]
	if d.findCondition(s.in.Kind, s.in.Source) != nil {
		return false
	}
	d.conditions = append(d.conditions, new(*s.in))
	s.details.recordActivation()
	return true
}

// replaceCondition activates the current input's condition on switchIndex, after it ends any of the same kind and source.
func (s *Simulator) replaceCondition(switchIndex int) bool {
	s.endCondition(&s.devices[switchIndex], s.in.Kind, s.in.Source)
	return s.activateCondition(switchIndex)
}

// revertCondition ends the condition of kind on switchIndex and the current input's source, and makes the input that
// activated it a parent of the current one. It returns false if the condition is not active.
func (s *Simulator) revertCondition(switchIndex int, kind events.Kind) bool {
	ended := s.endCondition(&s.devices[switchIndex], kind, s.in.Source)
	if ended == nil {
		return false
	}
	fabric.AddParent(s.in, ended.ID.Input)
	return true
}

// endCondition ends the condition of kind on source, and returns the input that activated it, or nil if there is none.
func (s *Simulator) endCondition(d *device, kind events.Kind, source events.Source) *events.Input {
	ended := d.findCondition(kind, source)
	if ended != nil {
		d.conditions = slices.DeleteFunc(d.conditions, func(condition *events.Input) bool { return condition == ended })
		s.details.recordEnd(ended)
	}
	return ended
}

// updateNetworkFaults applies effect, which is that of the current input, to the list of the network's faults.
func (s *Simulator) updateNetworkFaults(effect fabric.Effect) {
	for _, inputID := range effect.EndedFaults {
		index := slices.IndexFunc(s.networkFaults, func(fault *events.Input) bool { return fault.ID.Input == inputID })
		if index >= 0 {
			s.details.recordEnd(s.networkFaults[index])
			s.networkFaults = slices.Delete(s.networkFaults, index, index+1)
		}
	}
	if effect.ActivatedFault {
		s.networkFaults = append(s.networkFaults, new(*s.in))
		s.details.recordActivation()
	}
}
