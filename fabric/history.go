package fabric

import (
	"sort"

	"github.com/falsepath/falsepath/events"
)

// History is a network that can also be read as it was at any earlier time.
//
// It stores a shallow copy of the network for each time at which that changed, and the earlier values of each switch,
// port and host. So its size is proportional to the changes, and [History.At] copies no element.
type History struct {
	current *Network
	states  []*Network // in time order; the last one equals current
	// lastRead is the last earlier state that At returned. It is the only one that has a cached graph.
	lastRead *Network
}

// NewHistory returns the history of an empty network.
func NewHistory() *History {
	h := &History{current: New()}
	h.current.undoLog = &undoLog{}
	h.saveState()
	h.lastRead = h.states[0]
	return h
}

// Current returns the network after all inputs applied so far.
func (h *History) Current() *Network { return h.current }

// Apply applies the next input. It does not modify in.
func (h *History) Apply(in *events.Input) error {
	inputCopy := *in
	effect, err := h.current.Apply(&inputCopy)
	if err != nil || !effect.Changed {
		return err
	}
	h.saveState()
	return nil
}

// saveState stores the current state, in place of any other with the same time.
func (h *History) saveState() {
	state := *h.current
	state.isPast = true
	state.cachedGraph = nil
	if count := len(h.states); count > 1 && h.states[count-1].now == state.now {
		h.states = h.states[:count-1]
	}
	h.states = append(h.states, &state)
}

// At returns the network after the applied inputs whose time is at most t. The result is valid until the next Apply,
// and the caller must not apply inputs to it.
func (h *History) At(t events.Time) *Network {
	if t >= h.states[len(h.states)-1].now {
		return h.current
	}
	stateCount := sort.Search(len(h.states), func(i int) bool { return h.states[i].now > t })
	state := *h.states[max(stateCount-1, 0)]
	switch state.graphVersion {
	case h.current.graphVersion:
		state.cachedGraph = h.current.graph()
	case h.lastRead.graphVersion:
		state.cachedGraph = h.lastRead.cachedGraph
	}
	h.lastRead = &state
	return &state
}
