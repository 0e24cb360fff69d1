// Package collector simulates the telemetry of a fabric: polls, streams, and the faults that affect their delivery.
//
// The simulator is a pure function from inputs to arrivals, so any list of applicable inputs yields a feasible
// history. It also defines which faults are active, and whether each report was delivered, held or dropped.
package collector

import (
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// Simulator is the state of a network and of its collectors.
type Simulator struct {
	network        *fabric.Network
	networkFaults  []*events.Input // the inputs that activated the active faults of network
	devices        []device        // by switch index
	diffedSwitches []int           // the sorted indexes of the devices whose differ is up to date or pending
	pendingDiffers []int           // those of diffedSwitches whose differ is yet to be created

	// The state of the current call of Apply.
	in       *events.Input
	arrivals []events.Arrival
	details  *Details // nil unless the caller asked for them
}

// device is the collectors' state for one switch.
type device struct {
	conditions   []*events.Input // the inputs that activated its subscription and its active delivery faults
	stream, poll channel
	transport    events.Transport // its profile and restart count
	hasReported  bool
	walkedRows   []events.Fact // the rows that an active `beginpoll` has read

	differ    *fabric.TableDiffer // nil until the network changes after the switch is subscribed or backdated
	changedAt events.Time         // when its tables last changed, by its own clock; valid once it is backdated
	changedBy int32               // the ID of the input that made that change
}

// New returns a simulator of an empty network.
func New() *Simulator { return &Simulator{network: fabric.New()} }

// Network returns the true network. The caller must not apply inputs to it.
func (s *Simulator) Network() *fabric.Network { return s.network }

// Apply applies in, and returns the arrivals that it causes. Like [fabric.Network.Apply], it fills in the ports and
// parents of in. idle reports that in changed no state, collected no report and did not involve the tracer.
func (s *Simulator) Apply(in *events.Input) (arrivals []events.Arrival, idle bool, err error) {
	if err := s.checkProfileInput(in); err != nil {
		return nil, false, err
	}
	s.createPendingDiffers(in)
	effect, err := s.network.Apply(in)
	if err != nil {
		return nil, false, err
	}
	s.in = in
	s.arrivals = nil
	s.updateNetworkFaults(effect)
	s.countRestart(effect)
	hadEffect := false
	if handle := handlers[in.Kind]; handle != nil {
		hadEffect = handle(s, effect.SwitchIndex)
	}
	if effect.Changed {
		s.streamChanges(effect)
	}
	return s.arrivals, !hadEffect && !effect.Changed, nil
}

// handler applies the current input to the collectors of switchIndex, and reports whether it had an effect.
type handler func(s *Simulator, switchIndex int) bool

// handlers maps a kind of input to its handler. A delivery fault that is only switched on and off needs no entry:
// see defaultHandler.
var handlers = addDefaultHandlers(map[events.Kind]handler{
	events.Switch:    (*Simulator).addDevice,
	events.CrashKind: (*Simulator).endSessions,
	events.Profile:   (*Simulator).setProfile,
	events.BeginPoll: (*Simulator).beginPoll,
	events.Poll:      (*Simulator).pollSwitch,
	events.Subscribe: (*Simulator).subscribe,
	events.Heartbeat: (*Simulator).sendHeartbeat,
	events.Release:   (*Simulator).releaseQueue,
	events.Lose:      (*Simulator).replaceCondition,
	events.Skew:      (*Simulator).setSkew,
	events.Backdate:  (*Simulator).startBackdating,
})

// addDefaultHandlers adds the default handler of each kind that has no entry in byKind, and returns byKind.
func addDefaultHandlers(byKind map[events.Kind]handler) map[events.Kind]handler {
	for _, kind := range events.Kinds() {
		if byKind[kind] == nil {
			byKind[kind] = defaultHandler(kind)
		}
	}
	return byKind
}

// defaultHandler derives the handler of kind from its grammar row. It returns nil if kind affects only the network.
func defaultHandler(kind events.Kind) handler {
	category := kind.Verb().Category
	revertedKind := kind.Reverts()
	switch {
	case category == events.TracerCategory, category == events.QueryCategory:
		return func(*Simulator, int) bool { return true }
	case category != events.DeliveryCategory && category != events.CollectionCategory:
		return nil
	case revertedKind != "":
		return func(s *Simulator, switchIndex int) bool { return s.revertCondition(switchIndex, revertedKind) }
	}
	return (*Simulator).activateCondition
}

func (s *Simulator) addDevice(int) bool {
	s.devices = append(s.devices, device{stream: newChannel(events.Streamed), poll: newChannel(events.Polled)})
	return true
}

func (s *Simulator) pollSwitch(switchIndex int) bool {
	if s.network.Switch(switchIndex).Crashed {
		return false
	}
	facts, parentIDs := s.completeWalk(switchIndex, s.in.Tables, s.network.SelectTables(switchIndex, s.in.Tables))
	report := events.Report{Facts: facts, Tables: s.in.Tables, Complete: s.in.Option == ""}
	if !report.Complete {
		report.Facts = report.Facts[:min(int64(len(report.Facts)), s.in.Operand)]
	}
	s.sendDump(switchIndex, &s.devices[switchIndex].poll, report, parentIDs...)
	return true
}

// setSkew replaces the clock offset of switchIndex. An offset of 0 ends the fault.
func (s *Simulator) setSkew(switchIndex int) bool {
	d := &s.devices[switchIndex]
	switch offset := events.Time(s.in.Operand); offset {
	case d.clockOffset():
		return false
	case 0:
		return s.endCondition(d, events.Skew, "") != nil
	}
	return s.replaceCondition(switchIndex)
}

// clockOffset returns the difference between the device's clock and the true time.
func (d *device) clockOffset() events.Time {
	if skew := d.findCondition(events.Skew, ""); skew != nil {
		return events.Time(skew.Operand)
	}
	return 0
}
