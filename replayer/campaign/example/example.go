// Package example is a tracer in Go. Its test shows how to run a campaign on one from `go test`.
//
// The tracer is naive on purpose. It keeps its rows in memory, and the last report to arrive overwrites them.
package example

import (
	"context"
	"maps"

	"github.com/falsepath/falsepath/events"
)

// Tracer implements trace.Tracer.
type Tracer struct {
	switches []string
	rows     map[string]map[events.Key]events.Fact // by switch
}

// Reset deletes all rows.
func (t *Tracer) Reset(_ context.Context, switches []string) error {
	t.switches, t.rows = switches, map[string]map[events.Key]events.Fact{}
	for _, name := range switches {
		t.rows[name] = map[events.Key]events.Fact{}
	}
	return nil
}

// Ingest applies each report to its switch's rows.
func (t *Tracer) Ingest(_ context.Context, reports []*events.Report) error {
	for _, report := range reports {
		rows := t.rows[report.Switch]
		if report.Complete {
			clear(rows)
		}
		for _, fact := range report.Facts {
			rows[fact.Key()] = fact
		}
		maps.DeleteFunc(rows, func(_ events.Key, fact events.Fact) bool { return fact.Deleted })
	}
	return nil
}

// Query finds the source on an access port, and walks from there.
func (t *Tracer) Query(_ context.Context, q events.Question) (events.Answer, error) {
	for _, name := range t.switches {
		if port, access := t.findHostPort(name, q.VLAN, q.Src); access {
			return t.walk(events.Hop{Switch: name, In: port}, q), nil
		}
	}
	return events.Answer{Termination: events.NoSource}, nil
}

func (t *Tracer) walk(hop events.Hop, q events.Question) events.Answer {
	var path events.Path
	for range t.switches {
		out, access := t.findHostPort(hop.Switch, q.VLAN, q.Dst)
		link, linked := t.rows[hop.Switch][events.Key{Table: events.LLDPTable, Port: out}]
		switch path = append(path, events.Hop{Switch: hop.Switch, In: hop.In, Out: out}); {
		case out == "":
			return events.Answer{Termination: events.Flood, Hops: path}
		case access:
			return events.Answer{Termination: events.Reached, Hops: path}
		case !linked:
			return events.Answer{Termination: events.DeadEnd, Hops: path}
		}
		hop = events.Hop{Switch: link.Neighbor, In: link.NeighborPort}
	}
	return events.Answer{Termination: events.Loop, Hops: path}
}

// findHostPort returns the port on which a switch has a host, or "" if it has none.
func (t *Tracer) findHostPort(name string, vlan events.VLAN, host events.MAC) (port string, access bool) {
	port = t.rows[name][events.Key{Table: events.MACTable, VLAN: vlan, MAC: host}].Port
	return port, t.rows[name][events.Key{Table: events.PortTable, Port: port}].Access
}
