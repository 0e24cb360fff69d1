package dag

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// OrderValidator checks, one event at a time, that a history is in causal order. The zero value is ready to use.
type OrderValidator struct {
	inputIDs []int32 // ascending
	otherIDs map[events.ID]struct{}
	lastTime events.Time
}

// Add records the next event. It returns an error unless the event has a new id, is no earlier than the previous
// event, and follows all its parents.
func (v *OrderValidator) Add(event *events.Meta) error {
	id := event.ID
	lastIndex := len(v.inputIDs) - 1
	switch {
	case v.contains(id):
		return fmt.Errorf("event %v occurs twice", id)
	case id.Class == events.InputClass && lastIndex >= 0 && id.Input < v.inputIDs[lastIndex]:
		return fmt.Errorf("input %v comes after input %d: inputs ascend", id, v.inputIDs[lastIndex])
	case event.Time < v.lastTime && lastIndex >= 0:
		return fmt.Errorf("event %v goes back in time, from %v to %v", id, v.lastTime, event.Time)
	}
	for _, parent := range event.Parents {
		if !v.contains(parent) {
			return fmt.Errorf("event %v has the parent %v, which does not come before it", id, parent)
		}
	}
	v.lastTime = event.Time
	if id.Class == events.InputClass {
		v.inputIDs = append(v.inputIDs, id.Input)
		return nil
	}
	if v.otherIDs == nil {
		v.otherIDs = map[events.ID]struct{}{}
	}
	v.otherIDs[id] = struct{}{}
	return nil
}

func (v *OrderValidator) contains(id events.ID) (found bool) {
	if id.Class == events.InputClass {
		_, found = slices.BinarySearch(v.inputIDs, id.Input)
	} else {
		_, found = v.otherIDs[id]
	}
	return found
}
