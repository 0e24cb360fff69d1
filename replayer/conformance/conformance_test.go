package conformance

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// naiveTracer implements no capability, except that it translates LAG members if resolvesLAGs is set. It locates each
// host by its only MAC row on an access port, and searches the LLDP links that are not blocked.
type naiveTracer struct {
	resolvesLAGs bool
	rows         map[string]map[events.Key]events.Fact // by switch
}

func (n *naiveTracer) Reset(context.Context, []string) error {
	n.rows = map[string]map[events.Key]events.Fact{}
	return nil
}

func (n *naiveTracer) Reboot(ctx context.Context) error { return n.Reset(ctx, nil) }

func (n *naiveTracer) Ingest(_ context.Context, reports []*events.Report) error {
	for _, report := range reports {
		if report.Heartbeat {
			continue
		}
		if report.Complete || n.rows[report.Switch] == nil {
			n.rows[report.Switch] = map[events.Key]events.Fact{}
		}
		for _, fact := range report.Facts {
			fact.NeighborIndex = 0
			n.rows[report.Switch][fact.Key()] = fact
			if fact.Deleted {
				delete(n.rows[report.Switch], fact.Key())
			}
		}
	}
	return nil
}

// locateHost returns a hop whose in and out ports are both the access port of mac.
func (n *naiveTracer) locateHost(vlan events.VLAN, mac events.MAC) (location events.Hop, isUnique bool) {
	count := 0
	for name, rows := range n.rows {
		port := rows[events.Key{Table: events.MACTable, VLAN: vlan, MAC: mac}].Port
		if rows[events.Key{Table: events.PortTable, Port: port}].Access {
			location = events.Hop{Switch: name, In: port, Out: port}
			count++
		}
	}
	return location, count == 1
}

func (n *naiveTracer) resolvePort(vlan events.VLAN, name, port string) (logicalPort string, isBlocked bool) {
	isBlocked = n.rows[name][events.Key{Table: events.STPTable, VLAN: vlan, Port: port}].Blocking
	if member, found := n.rows[name][events.Key{Table: events.LAGTable, Port: port}]; found && n.resolvesLAGs {
		return member.Bundle, isBlocked
	}
	return port, isBlocked
}

func (n *naiveTracer) Query(_ context.Context, q events.Question) (events.Answer, error) {
	src, hasSrc := n.locateHost(q.VLAN, q.Src)
	dst, hasDst := n.locateHost(q.VLAN, q.Dst)
	for queue := []events.Path{{src}}; hasSrc && hasDst && len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		last := &path[len(path)-1]
		if last.Switch == dst.Switch {
			last.Out = dst.Out
			return events.Answer{Termination: events.Reached, Hops: path}, nil
		}
		for _, link := range n.rows[last.Switch] {
			out, isOutBlocked := n.resolvePort(q.VLAN, last.Switch, link.Port)
			in, isInBlocked := n.resolvePort(q.VLAN, link.Neighbor, link.NeighborPort)
			if link.Table == events.LLDPTable && !isOutBlocked && !isInBlocked && !slices.Contains(path.Switches(), link.Neighbor) {
				last.Out = out
				queue = append(queue, append(slices.Clone(path), events.Hop{Switch: link.Neighbor, In: in}))
			}
		}
	}
	return events.Answer{Termination: events.NoSource}, nil
}

// limitedPlayer overrides the limits of a Player.
type limitedPlayer struct {
	trace.Player
	limits events.Limits
}

func (p limitedPlayer) Info() trace.Info { return trace.Info{Limits: p.limits} }

func openNaivePlayer(limits events.Limits, resolvesLAGs bool) trace.Player {
	return limitedPlayer{trace.Stepwise(trace.Info{}, &naiveTracer{resolvesLAGs: resolvesLAGs}), limits}
}

func TestEachCapabilityHasACheckThatANaiveTracerFails(t *testing.T) {
	for _, info := range events.Capabilities {
		t.Run(string(info.Capability), func(t *testing.T) {
			index := slices.IndexFunc(checks, func(c check) bool { return len(c.capabilities) > 0 && c.capabilities[0] == info.Capability })
			if index < 0 || checks[index].Hint == "" {
				t.Fatal("the capability has no check with a hint")
			}
			c := checks[index]
			if reason := c.findSkipReason(events.Limits{}); !strings.Contains(reason, `"`+string(info.Capability)+`": true`) {
				t.Errorf("the skip reason is %q", reason)
			}
			var limits events.Limits
			for _, capability := range c.capabilities {
				limits = limits.With(capability, true)
			}
			outcome, err := c.runScenario(t.Context(), openNaivePlayer(limits, info.Capability != events.LAGCapability), 0)
			if err != nil || outcome.Status != Failed {
				t.Errorf("got %+v, %v", outcome, err)
			}
		})
	}
}

func TestNaiveTracerPassesWithoutCapabilities(t *testing.T) {
	for _, limits := range []events.Limits{{NoPast: true, LAG: true}, {NoPast: true, NoPoll: true}, {NoPast: true, NoStream: true}} {
		err := RunChecks(t.Context(), openNaivePlayer(limits, true), func(context.Context) (trace.Player, error) {
			return openNaivePlayer(limits, true), nil
		}, func(o Outcome) {
			if o.Status == Failed || o.Status == Skipped && o.SkipReason == "" {
				t.Errorf("with the limits %+v, got %+v", limits, o)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
