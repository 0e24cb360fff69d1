package console

import (
	"context"

	"github.com/falsepath/falsepath/cmd/internal/listing"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
)

// simulation is the true network and its collectors after a prefix of the history. The zero value is the empty prefix.
type simulation struct {
	simulator *collector.Simulator
	position  int // how many entries it has applied
}

// getSimulator advances the simulation to the current position. A simulator cannot run backwards, so it restarts if
// the position is an earlier one.
func (c *Console) getSimulator() (*collector.Simulator, error) {
	if c.header.Imported {
		return nil, newUsageError("an imported trace has no true network to show or change: try believes, paths or sql")
	}
	s := &c.simulation
	if s.simulator == nil || s.position > c.position {
		*s = simulation{simulator: collector.New()}
	}
	for ; s.position < c.position; s.position++ {
		if in := c.entries[s.position].Input; in != nil {
			if _, _, err := s.simulator.Apply(new(*in)); err != nil {
				return nil, newUsageError("input %v (%v): %w", in.ID, in, err)
			}
		}
	}
	return s.simulator, nil
}

func (c *Console) getNetwork() (*fabric.Network, error) {
	simulator, err := c.getSimulator()
	if err != nil {
		return nil, err
	}
	return simulator.Network(), nil
}

// newHostLabeler returns a labeler of the hosts that are declared before the current position.
func (c *Console) newHostLabeler() *listing.HostLabeler {
	var hosts listing.HostLabeler
	for _, e := range c.entries[:c.position] {
		hosts.ObserveEvent(e.Event)
	}
	return &hosts
}

func (c *Console) showNetwork(context.Context, []string) error {
	n, err := c.getNetwork()
	if err != nil {
		return err
	}
	rows := listing.ListNetwork(n)
	if len(rows) == 0 {
		c.printLine("there is no switch yet")
	}
	c.printTable(rows)
	return nil
}

func (c *Console) showTables(_ context.Context, args []string) error {
	n, err := c.getNetwork()
	if err != nil {
		return err
	}
	switchIndex, found := n.SwitchIndex(args[0])
	if !found {
		return newUsageError("there is no switch %s here: net lists them", events.Quote(args[0]))
	}
	facts := n.Tables(switchIndex)
	hosts := c.newHostLabeler()
	for _, fact := range facts {
		c.printLine("%v%s", fact, hosts.FormatLabel(fact.Key()))
	}
	switch sw := n.Switch(switchIndex); {
	case sw.Unmanaged:
		c.printLine("it has no row: it is unmanaged")
	case len(facts) == 0:
		c.printLine("it has no row%s", textIf(sw.Crashed, ": it has crashed"))
	}
	return nil
}

// showHeld prints the active delivery faults, and then the reports that are queued.
func (c *Console) showHeld(context.Context, []string) error {
	simulator, err := c.getSimulator()
	if err != nil {
		return err
	}
	for _, fault := range simulator.ActiveFaults() {
		if fault.Kind.Verb().Category == events.DeliveryCategory {
			c.printLine("%s", listing.FormatEvent(events.Event{Input: fault}))
		}
	}
	hosts := c.newHostLabeler()
	heldCount := 0
	switchCount, _ := simulator.Network().Size()
	for switchIndex := range switchCount {
		for _, a := range simulator.HeldReports(switchIndex) {
			r := &a.Report
			c.printLine("%-10v %9v    %s's %s is held back, %s", a.ID, a.GeneratedAt, events.Quote(r.Switch), r.DescribeKind(), formatCount(len(r.Facts), "fact"))
			heldCount++
			if !r.Complete {
				hosts.WriteFacts(c.Out, r.Facts)
			}
		}
	}
	if heldCount == 0 {
		c.printLine("no report is held back")
	}
	return nil
}
