// Package dot writes a network, or the causal graph of a history, in Graphviz's DOT language.
//
// A name from a trace is used only as a label, never as a node ID or markup, so any name renders as plain text.
package dot

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/emicklei/dot"

	"github.com/falsepath/falsepath/cmd/internal/listing"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// WriteNetwork writes n to w as an undirected graph: managed switches are boxes, unmanaged ones are hexagons, and hosts
// are ovals. An edge has a port name at each end and its LAG, if any, in the middle. A link that blocks in VLAN 1 is
// dashed, and a peer link is bold. Failed links, suspended links and crashed switches are red.
func WriteNetwork(w io.Writer, n *fabric.Network) error {
	g := networkGraph{graph{dot.NewGraph(dot.Undirected)}, n, map[string]dot.Node{}}
	g.Attrs("ranksep", "1.2", "nodesep", "0.7") // leaves room for the port labels
	switchCount, hostCount := n.Size()
	for i := range switchCount {
		g.addSwitch(i, n.Switch(i))
	}
	for _, link := range n.Links() {
		g.addTrunk(link)
	}
	for i := range hostCount {
		g.addHost(switchCount+i, n.Host(i))
	}
	return g.writeDOT(w)
}

type networkGraph struct {
	graph
	network     *fabric.Network
	switchNodes map[string]dot.Node
}

func (g networkGraph) addSwitch(nodeIndex int, sw fabric.Switch) {
	node := g.addNode(nodeIndex, strings.Join(append([]string{sw.Name}, listing.ListSwitchAttributes(sw)...), "\n")).Box()
	if sw.Unmanaged {
		node.Attr("shape", "hexagon")
	}
	if sw.Crashed {
		node.Attr("color", "red")
	}
	g.switchNodes[sw.Name] = node
}

func (g networkGraph) addTrunk(near fabric.Port) {
	far, _ := g.network.LookupPort(near.Peer, near.PeerPort)
	edge := g.addLink(g.switchNodes[near.Switch], g.formatTrunkEnd(near), g.switchNodes[far.Switch], g.formatTrunkEnd(far))
	label := near.LAG
	if near.PeerLink {
		label = strings.TrimSpace(label + "\npeer link")
		edge.Attr("penwidth", "3").Attr("constraint", "false") // lets the two peers share a rank
	}
	if label != "" {
		edge.Label(escapeLabel(label))
	}
	if near.Down || near.Suspended || far.Suspended {
		edge.Dotted().Attr("color", "red")
	} else if g.network.IsBlocking(near.Switch, near.Name, 1) || g.network.IsBlocking(far.Switch, far.Name, 1) {
		edge.Dashed()
	}
}

func (g networkGraph) formatTrunkEnd(port fabric.Port) string {
	trunk, _ := g.network.LookupPort(port.Switch, cmp.Or(port.LAG, port.Name))
	if trunk.AllowedVLANs == events.AllVLANs {
		return port.Name
	}
	return port.Name + "\nallows " + trunk.AllowedVLANs.String()
}

func (g networkGraph) addHost(nodeIndex int, host fabric.Host) {
	lines := []string{host.Name}
	if host.VLAN != 1 {
		lines = append(lines, fmt.Sprintf("vlan %d", host.VLAN))
	}
	node := g.addNode(nodeIndex, strings.Join(append(lines, listing.ListHostAttributes(host)...), "\n"))
	for _, port := range listing.ListHostPorts(g.network, host) {
		edge := g.addLink(g.switchNodes[port.Switch], port.Name, node, "")
		if port.Endpoint != "" {
			edge.Label(escapeLabel("endpoint " + port.Endpoint))
		}
		if port.Suspended {
			edge.Dotted().Attr("color", "red")
		}
	}
}

// WriteCausalGraph writes list to w as a directed graph. Each event is a node labelled by formatLabel, whose text may have
// several lines, with an edge from each of its parents in list. Inputs are boxes, arrivals are ovals, and results are
// octagons, which are red if they fail the run.
func WriteCausalGraph(w io.Writer, list []events.Event, formatLabel func(events.Event) string) error {
	g := graph{dot.NewGraph(dot.Directed, dot.Strict)} // strict, so that a repeated parent gets one edge
	nodesByID := make(map[events.ID]dot.Node, len(list))
	for i, e := range list {
		node := g.addNode(i, formatLabel(e))
		switch {
		case e.Input != nil:
			node.Box()
		case e.Result != nil:
			node.Attr("shape", "octagon")
			if e.Result.Failed {
				node.Attr("color", "red")
			}
		}
		for _, id := range e.Meta().Parents {
			if parent, found := nodesByID[id]; found {
				g.Edge(parent, node)
			}
		}
		nodesByID[e.Meta().ID] = node
	}
	return g.writeDOT(w)
}

type graph struct{ *dot.Graph }

// addNode adds the node with the given index. The library sorts nodes by key as text, so the key is zero-padded.
func (g graph) addNode(index int, label string) dot.Node {
	return g.Node(fmt.Sprintf("%010d", index)).Label(escapeLabel(label))
}

// addLink adds an edge from near to far, labelled with the port at each end. farPort is empty for a host.
func (g graph) addLink(near dot.Node, nearPort string, far dot.Node, farPort string) dot.Edge {
	edge := g.Edge(near, far).Attr("fontsize", "9").Attr("labeldistance", "2.2").Attr("taillabel", escapeLabel(nearPort))
	if farPort != "" {
		edge.Attr("headlabel", escapeLabel(farPort))
	}
	return edge
}

func (g graph) writeDOT(w io.Writer) error {
	_, err := io.WriteString(w, g.String())
	return err
}

// escapeLabel escapes what the library's Go-style quoting does not: Graphviz decodes HTML entities even in a plain
// label, and supports only the escape sequences for a quote, a backslash and a newline.
func escapeLabel(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || unicode.IsPrint(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return utf8.RuneError
	}, strings.ReplaceAll(text, "&", "&amp;"))
}
