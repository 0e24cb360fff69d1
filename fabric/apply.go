package fabric

import (
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/events"
)

// Effect describes what an input changed in the network.
type Effect struct {
	// SwitchIndex is the index of the switch that the input names, or 0 if it names none.
	SwitchIndex int
	// Changed is false if the input left the network unchanged.
	Changed bool
	// ActivatedFault reports whether the input activated a fault of the network, such as a link failure.
	ActivatedFault bool
	// EndedFaults holds the IDs of the inputs whose faults this input ended, by reverting them or by removing the
	// link that had them. It may contain duplicates.
	EndedFaults []int32

	// If isGlobal is set, any stp or mac row may have changed, and any other row of editedSwitches. Otherwise the
	// changes are limited to the mac rows of changedHost and the port rows of changedPorts, each of which may be none.
	isGlobal       bool
	editedSwitches switchFilter
	changedHost    int32
	changedPorts   [2]int32
}

// switchFilter is a Bloom filter of switch indexes: it may also contain indexes that were not added.
type switchFilter uint64

const allSwitches = ^switchFilter(0)

func (f *switchFilter) add(switchIndex int32) { *f |= 1 << (switchIndex % 64) }

func (f switchFilter) contains(switchIndex int32) bool { return f&(1<<(switchIndex%64)) != 0 }

// Apply applies in to the network. It fills in the omitted ports of in, and sets in.Parents to the earlier inputs
// that in depends on. If it returns an error, in is inapplicable and the network is unchanged.
func (n *Network) Apply(in *events.Input) (Effect, error) {
	in.Parents = nil
	if err := n.checkTime(in); err != nil {
		return Effect{}, err
	}
	c := change{Network: n, in: in, inputID: in.ID.Input, changedHost: none, changedPorts: [2]int32{none, none}}
	if err := c.resolveOperands(); err != nil {
		return Effect{}, err
	}
	if err := c.applyInput(); err != nil {
		return Effect{}, err
	}
	if c.mayHaveDownedPort && len(n.learningTrees) > 0 {
		c.flushInvalidRows()
	}
	if n.hasRemoteEffects {
		c.editedSwitches = allSwitches
	}
	n.now = in.Time
	c.Effect.SwitchIndex = int(c.switchIndex)
	c.Changed = c.isGlobal || c.changedHost != none || c.changedPorts[0] != none || in.Kind == events.Switch
	return c.Effect, nil
}

func (n *Network) checkTime(in *events.Input) error {
	const limit = events.MaxTime / 2 // so that a time plus a skew is still a valid time
	switch {
	case in.Time < n.now:
		return fmt.Errorf("the time goes back, from %v to %v", n.now, in.Time)
	case in.Time > limit || max(in.Operand, -in.Operand) > int64(limit):
		return errors.New("a time is past the limit of 125 years")
	}
	return nil
}

// change holds the state of one call of [Network.Apply].
type change struct {
	*Network
	Effect
	in      *events.Input
	inputID int32

	switchIndex, peerIndex, hostIndex int32 // in.Switch, in.Peer and in.Host, resolved

	mayHaveDownedPort bool // the input may have taken a port down or changed an stp row
}

// applyInput calls the handler of the input's kind. A handler returns any error before it modifies the network. Kinds
// without one affect only the collectors. The calls are direct, so that c stays on the stack.
func (c *change) applyInput() error {
	switch c.in.Kind {
	case events.Switch:
		return c.addSwitch()
	case events.Link:
		return c.addLink()
	case events.Host:
		return c.addHost()
	case events.Root:
		return c.setRoot()
	case events.MLAG:
		return c.addPair()
	case events.Allow:
		return c.allowVLANs()
	case events.Endpoint:
		return c.setEndpoint()
	case events.Send:
		return c.sendFrame()
	case events.Age:
		return c.ageRows()
	case events.MemberSTP:
		return c.enableMemberSTP()
	case events.Poll, events.Subscribe:
		return c.checkNotBlind()
	case events.Down, events.Up:
		return c.setLinkState()
	case events.Mute, events.Unmute:
		return c.setLLDPState()
	case events.Move:
		return c.moveHost()
	case events.Detach:
		return c.detachHost()
	case events.CrashKind, events.Restart:
		return c.setSwitchState()
	case events.Query:
		return c.checkQuery()
	default:
		return nil
	}
}

// resolveOperands resolves the names that the input uses, except one that it declares, and adds their declarations
// to its parents.
func (c *change) resolveOperands() (err error) {
	in := c.in
	if in.Host != "" && in.Kind != events.Host {
		c.hostIndex, err = c.resolveHost(in.Host)
		if err != nil {
			return err
		}
	}
	if in.Switch != "" && in.Kind != events.Switch {
		c.switchIndex, err = c.resolveSwitch(in.Switch)
		if err != nil {
			return err
		}
	}
	if in.Peer != "" {
		c.peerIndex, err = c.resolveSwitch(in.Peer)
	}
	return err
}

// resolveSwitch returns the index of the switch with the given name, and adds its declaration to the input's parents.
func (c *change) resolveSwitch(name string) (int32, error) {
	switchIndex, err := resolveName("switch", c.switchByName, name)
	if err != nil {
		return none, err
	}
	AddParent(c.in, c.switchAt(switchIndex).declaredBy)
	return switchIndex, c.checkManaged(switchIndex)
}

// resolveHost returns the index of the host with the given name, and adds its declaration to the input's parents.
func (c *change) resolveHost(name string) (int32, error) {
	hostIndex, err := resolveName("host", c.hostByName, name)
	if err != nil {
		return none, err
	}
	AddParent(c.in, c.hostAt(hostIndex).declaredBy)
	return hostIndex, nil
}

// resolveDestination is resolveHost for the destination of a query or a send, which must differ from its source.
func (c *change) resolveDestination() (int32, error) {
	dstIndex, err := c.resolveHost(c.in.Dst)
	if err != nil {
		return none, err
	}
	if dstIndex == c.hostIndex {
		return none, fmt.Errorf("a %s names two different hosts, not %s twice", c.in.Kind, events.Quote(c.in.Dst))
	}
	return dstIndex, nil
}

// declareName adds name to indexByName with the next free index, which it returns. It fails if name is a duplicate or
// indexByName already has maxCount entries.
func declareName(elementType, name string, indexByName map[string]int32, maxCount int) (int32, error) {
	if _, duplicate := indexByName[name]; duplicate {
		return none, fmt.Errorf("the %s %s is declared twice", elementType, events.Quote(name))
	}
	if len(indexByName) >= maxCount {
		return none, fmt.Errorf("this %s is one more than the limit of %d", elementType, maxCount)
	}
	index := int32(len(indexByName))
	indexByName[name] = index
	return index, nil
}

func (c *change) addSwitch() (err error) {
	in := c.in
	if _, isEndpoint := c.endpointNames[in.Switch]; isEndpoint {
		return fmt.Errorf("%s is an endpoint, so a switch cannot have its name", events.Quote(in.Switch))
	}
	c.switchIndex, err = declareName("switch", in.Switch, c.switchByName, events.MaxSwitches)
	if err != nil {
		return err
	}
	c.switches = appendDoubling(c.switches, device{
		name: in.Switch, ports: &portSet{}, trunks: &portSet{}, isBlind: in.Option == events.Blind, isUnmanaged: in.Option == events.Unmanaged,
		mlagPeer: none, declaredBy: c.inputID, crashedBy: none, pairedBy: none, memberSTPBy: none,
	})
	c.hasRemoteEffects = c.hasRemoteEffects || in.Option == events.Unmanaged
	c.invalidateGraph()
	return nil
}

// checkNotBlind returns an error if the input collects reports from a blind switch.
func (c *change) checkNotBlind() error {
	if c.switchAt(c.switchIndex).isBlind {
		return fmt.Errorf("the switch %s is blind, so %s cannot name it", events.Quote(c.in.Switch), c.in.Kind)
	}
	return nil
}

// markTopologyChanged records that the input may have changed any spanning tree.
func (c *change) markTopologyChanged() {
	c.invalidateGraph()
	c.isGlobal = true
	c.mayHaveDownedPort = true
	c.topologyChangedBy = c.inputID
}

// markHostChanged records that the input may have changed the mac rows of hostIndex.
func (c *change) markHostChanged(hostIndex int32) {
	c.isGlobal = c.isGlobal || c.changedHost != none && c.changedHost != hostIndex
	c.changedHost = hostIndex
}

// markPortChanged records that the input may have changed the port row of portIndex.
func (c *change) markPortChanged(portIndex int32) {
	for i, changed := range c.changedPorts {
		if changed == none || changed == portIndex {
			c.changedPorts[i] = portIndex
			return
		}
	}
	c.isGlobal = true
}

func (c *change) setSwitchState() error {
	if c.setFault(&c.editSwitch(c.switchIndex).crashedBy, c.in.Kind == events.CrashKind) {
		c.editedSwitches = allSwitches
		c.markTopologyChanged()
	}
	return nil
}

// checkQuery validates a query, and adds the declaration of its destination host to its parents.
func (c *change) checkQuery() error {
	if c.in.AsOf() > c.in.Time {
		return fmt.Errorf("at %v is later than the query, which is at %v", c.in.AsOf(), c.in.Time)
	}
	if c.in.ImportedQuery != nil {
		return nil
	}
	_, err := c.resolveDestination()
	return err
}
