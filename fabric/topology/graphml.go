package topology

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/falsepath/falsepath/events"
)

const maxEdges = 200_000

// graph holds the nodes and edges of a GraphML file, with nested graphs flattened.
type graph struct {
	nodes         []*graphNode
	edges         [][2]endpoint // by node id
	hyperedges    []string
	labelKeys     map[string]bool // the ids of the keys whose data is a node's label
	labelListKeys map[string]bool // the ids of the NodeLabels keys, whose data is a list of yFiles Label elements
}

type graphNode struct {
	id      string
	label   []byte
	isGroup bool // it contains a nested graph
	line    int
}

// openElement is an XML element whose end tag has not been read.
type openElement struct {
	node          *graphNode // the innermost enclosing node
	isLabel       bool
	isInLabelList bool // it is in the data of a NodeLabels key
}

func readGraphML(t *Topology, text []byte) error {
	g := graph{labelKeys: map[string]bool{}, labelListKeys: map[string]bool{}}
	if err := g.parse(text); err != nil {
		return err
	}
	nameByID, err := g.addSwitches(t)
	if err != nil {
		return err
	}
	err = g.addLinks(t, nameByID)
	t.addNote("left out, as hyperedges", g.hyperedges)
	return err
}

func (g *graph) parse(text []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = newCharsetReader
	stack := []openElement{{}}
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		switch token := token.(type) {
		case xml.StartElement:
			stack = append(stack, stack[len(stack)-1])
			err = g.handleStartElement(token, stack, line)
		case xml.EndElement:
			stack = stack[:len(stack)-1]
		case xml.CharData:
			if e := stack[len(stack)-1]; e.isLabel {
				e.node.label = append(e.node.label, token...)
			}
		}
		if syntaxErr, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New("it is not well-formed XML: " + syntaxErr.Msg)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return wrapLineError(line, err)
		}
	}
}

// newCharsetReader decodes r from the encoding label of the XML declaration. UTF-16 has a byte order mark, so
// events.ReadText has already decoded it.
func newCharsetReader(label string, r io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return r, nil
	}
	return charset.NewReaderLabel(label, r)
}

// handleStartElement processes tag, whose element is the top of stack.
func (g *graph) handleStartElement(tag xml.StartElement, stack []openElement, line int) error {
	attr := func(name string) string { return findAttribute(tag, name) }
	switch e, name := &stack[len(stack)-1], tag.Name.Local; {
	case len(stack)-1 > maxDepth:
		return errTooDeep
	case len(stack) == 2 && name != "graphml":
		return fmt.Errorf("it is not GraphML: its root is <%.40s>, not <graphml>", name)
	case name == "key" && strings.EqualFold(attr("attr.name"), "label"):
		if domain := cmp.Or(attr("for"), "all"); domain == "node" || domain == "all" {
			g.labelKeys[attr("id")] = true
		}
	case name == "key" && attr("attr.name") == "NodeLabels":
		g.labelListKeys[attr("id")] = true
	case name == "node" && len(g.nodes) == events.MaxSwitches:
		return fmt.Errorf("this node is one more than the limit of %d switches", events.MaxSwitches)
	case name == "node":
		*e = openElement{node: &graphNode{id: attr("id"), line: line}}
		g.nodes = append(g.nodes, e.node)
	case name == "edge" && len(g.edges) == maxEdges:
		return fmt.Errorf("this edge is one more than the limit of %d links", maxEdges)
	case name == "edge":
		g.edges = append(g.edges, [2]endpoint{{attr("source"), attr("sourceport"), line}, {attr("target"), attr("targetport"), line}})
	case name == "hyperedge":
		g.hyperedges = append(g.hyperedges, fmt.Sprint("line ", line))
	case e.node == nil:
	case name == "graph":
		e.node.isGroup = true
		*e = openElement{}
	case name == "data" && g.labelKeys[attr("key")], name == "NodeLabel": // yEd stores a label in NodeLabel
		e.isLabel = len(e.node.label) == 0
	case name == "data":
		e.isInLabelList = g.labelListKeys[attr("key")]
	case !e.isInLabelList || len(e.node.label) > 0:
	case name == "Label":
		e.node.label = []byte(attr("Text"))
	case name == "Label.Text":
		e.isLabel = true
	}
	return nil
}

func findAttribute(tag xml.StartElement, name string) string {
	for _, a := range tag.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// switchName returns the label of n with its whitespace collapsed, or its ID if it has no label.
func (n *graphNode) switchName() string {
	return cmp.Or(strings.Join(strings.Fields(string(n.label)), " "), n.id)
}

// addSwitches declares a switch for each node that is not a group. A label that several nodes share gets the node ID
// as a suffix.
func (g *graph) addSwitches(t *Topology) (nameByID map[string]string, err error) {
	useCounts := map[string]int{}
	for _, node := range g.nodes {
		if !node.isGroup {
			useCounts[node.switchName()]++
		}
	}
	var renamed, groups []string
	nameByID = map[string]string{}
	for _, node := range g.nodes {
		name := node.switchName()
		switch {
		case node.isGroup:
			groups = append(groups, events.Quote(name))
			continue
		case node.id == "" || nameByID[node.id] != "":
			return nil, wrapLineError(node.line, errors.New("this node needs an id that no other node has"))
		case useCounts[name] > 1:
			for useCounts[name] > 0 && len(name) <= events.MaxNameBytes {
				name += "-" + node.id
			}
			useCounts[name] = 1
			renamed = append(renamed, events.Quote(name))
		}
		nameByID[node.id] = name
		if err := t.addInput(events.Input{Kind: events.Switch, Switch: name}); err != nil {
			return nil, wrapLineError(node.line, err)
		}
	}
	t.addNote("these nodes share a label, so their names end in their ids", renamed)
	t.addNote("left out, as groups of other nodes", groups)
	return nameByID, nil
}

// addLinks declares a link for each edge. An endpoint keeps its port name unless an earlier edge uses that port.
func (g *graph) addLinks(t *Topology, nameByID map[string]string) error {
	var selfLoops, duplicatePorts, groupEdges []string
	isGroup := map[string]bool{}
	for _, node := range g.nodes {
		isGroup[node.id] = node.isGroup && nameByID[node.id] == ""
	}
	usedEndpoints := map[string]bool{}
	for _, edge := range g.edges {
		a, b := &edge[0], &edge[1]
		if isGroup[a.node] || isGroup[b.node] {
			groupEdges = append(groupEdges, fmt.Sprint("line ", a.line))
			continue
		}
		for _, end := range []*endpoint{a, b} {
			id := end.node
			end.node = nameByID[id]
			if end.node == "" {
				return wrapLineError(end.line, fmt.Errorf("the edge names %.40q, which is not the id of a node", id))
			}
			if usedEndpoints[end.String()] {
				duplicatePorts = append(duplicatePorts, end.String())
				end.port = ""
			}
		}
		if a.node == b.node {
			selfLoops = append(selfLoops, events.Quote(a.node))
			continue
		}
		if err := t.addInput(events.Input{Kind: events.Link, Switch: a.node, Port: a.port, Peer: b.node, PeerPort: b.port}); err != nil {
			return wrapLineError(a.line, err)
		}
		link := &t.Inputs[len(t.Inputs)-1]
		usedEndpoints[events.FormatEndpoint(link.Switch, link.Port)], usedEndpoints[events.FormatEndpoint(link.Peer, link.PeerPort)] = true, true
	}
	t.addNote("left out, as edges to a group", groupEdges)
	t.addNote("left out, as self-loops", selfLoops)
	t.addNote("these ports were already in use, so their additional edges have numbered ports", duplicatePorts)
	return nil
}
