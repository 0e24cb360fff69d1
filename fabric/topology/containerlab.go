package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/falsepath/falsepath/events"
)

// labNode is a node of a containerlab file.
type labNode struct {
	name, kind string
	container  string // X, if its network-mode is container:X
	line       int
	linked     bool
	neighbors  map[*labNode]bool
}

// externalNodes lists the node names that containerlab provides without a declaration.
var externalNodes = []string{"host", "mgmt-net", "macvlan"}

func readContainerlab(t *Topology, text []byte) error {
	file, err := parseYAML(text)
	if err != nil {
		return err
	}
	nodes, byName, err := parseLabNodes(file.lookup("topology"))
	if err != nil {
		return err
	}
	nodes, err = mergeLabNodes(t, nodes, byName)
	if err != nil {
		return err
	}
	nodeLinks, err := parseLabLinks(t, file.lookup("topology").lookup("links"), byName)
	if err != nil {
		return err
	}
	isHost, err := addSwitches(t, nodes)
	if err != nil {
		return err
	}
	additionalLinks, err := addLabLinks(t, nodeLinks, isHost)
	if err != nil {
		return err
	}
	return addDualHosts(t, additionalLinks)
}

// parseLabNodes returns the nodes of lab in file order, each with its own or inherited kind.
func parseLabNodes(lab value) (nodes []*labNode, byName map[string]*labNode, err error) {
	if lab.lookup("nodes").Kind != yaml.MappingNode {
		return nil, nil, errors.New("it has no topology.nodes, so it is not a containerlab file")
	}
	groupKinds := map[string]string{}
	defaults := lab.lookup("defaults")
	for _, group := range slices.Backward(lab.lookup("groups").entries()) {
		groupKinds[group.key.Value] = group.value.lookup("kind").Value
	}
	defaultKind := cmp.Or(groupKinds[defaults.lookup("group").Value], defaults.lookup("kind").Value)
	byName = map[string]*labNode{}
	for _, e := range lab.lookup("nodes").entries() {
		node := &labNode{name: e.key.Value, line: e.key.Line, neighbors: map[*labNode]bool{}}
		if !e.value.isKindOrNull(yaml.MappingNode) {
			return nil, nil, wrapLineError(node.line, fmt.Errorf("the node %s is not a mapping of settings", events.Quote(node.name)))
		}
		node.kind = cmp.Or(e.value.lookup("kind").Value, groupKinds[e.value.lookup("group").Value], defaultKind)
		if container, isShared := strings.CutPrefix(e.value.lookup("network-mode").Value, "container:"); isShared {
			node.container = strings.TrimSpace(container)
		}
		if byName[node.name] == nil {
			nodes = append(nodes, node)
			byName[node.name] = node
		}
	}
	return nodes, byName, nil
}

// mergeLabNodes returns nodes without those that share the network namespace of another node, as line cards do. It maps
// their names in byName to the node that owns the namespace.
func mergeLabNodes(t *Topology, nodes []*labNode, byName map[string]*labNode) (owners []*labNode, err error) {
	var merged []string
	for _, node := range nodes {
		owner := node
		for depth := 0; owner.container != "" && byName[owner.container] != nil; depth++ {
			if depth == len(nodes) {
				return nil, wrapLineError(node.line, fmt.Errorf("the network-mode of %s leads to a cycle of containers", events.Quote(node.name)))
			}
			owner = byName[owner.container]
		}
		if owner == node {
			owners = append(owners, node)
			continue
		}
		byName[node.name] = owner
		merged = append(merged, events.Quote(node.name)+" into "+events.Quote(owner.name))
	}
	t.addNote("merged, as nodes that share a network namespace", merged)
	return owners, nil
}

// parseLabEndpoints returns the one or two endpoints of link. Each is "node:interface", or a mapping with those keys.
func parseLabEndpoints(link value) (ends []endpoint, err error) {
	values := link.lookup("endpoints").items()
	if single := link.lookup("endpoint"); single != missingValue {
		values = append(values, single)
	}
	if len(values) == 0 || len(values) > 2 {
		return nil, wrapLineError(link.Line, errors.New(`a link has one or two endpoints, as in endpoints: ["a:e1-1", "b:e1-1"]`))
	}
	for _, v := range values {
		node, port, _ := strings.Cut(v.Value, ":")
		if v.Kind == yaml.MappingNode {
			node, port = v.lookup("node").Value, v.lookup("interface").Value
		}
		ends = append(ends, endpoint{strings.TrimSpace(node), strings.TrimSpace(port), v.Line})
	}
	return ends, nil
}

// parseLabLinks returns the links between two different nodes, and adds a note to t about the others.
func parseLabLinks(t *Topology, links value, nodes map[string]*labNode) (nodeLinks [][2]endpoint, err error) {
	if !links.isKindOrNull(yaml.SequenceNode) {
		return nil, wrapLineError(links.Line, errors.New("topology.links is not a list"))
	}
	var omitted []string
	usedEndpoints := map[string]bool{}
	for _, link := range links.items() {
		endpoints, err := parseLabEndpoints(link)
		if err != nil {
			return nil, err
		}
		var ends []endpoint
		for _, end := range endpoints {
			node := nodes[end.node]
			if node != nil {
				end.node = node.name // differs for a merged node
			}
			switch {
			case node == nil && slices.Contains(externalNodes, end.node):
			case node == nil:
				return nil, wrapLineError(end.line, fmt.Errorf("the link names %s, which is not under nodes", events.Quote(end.node)))
			case end.port == "" || usedEndpoints[end.String()]:
				return nil, wrapLineError(end.line, fmt.Errorf("the endpoint %v needs an interface that no other link uses", end))
			default:
				node.linked = true
				usedEndpoints[end.String()] = true
				ends = append(ends, end)
			}
		}
		if len(ends) == 2 && ends[0].node != ends[1].node {
			a, b := nodes[ends[0].node], nodes[ends[1].node]
			a.neighbors[b], b.neighbors[a] = true, true
			nodeLinks = append(nodeLinks, [2]endpoint(ends))
		} else if len(ends) > 0 {
			omitted = append(omitted, ends[0].String())
		}
	}
	t.addNote("left out, as links to no other node", omitted)
	return nodeLinks, nil
}

// isHost reports whether n is a linux node with one neighbor, or with several of which none is a linux node.
func (n *labNode) isHost() bool {
	isLinux := func(n *labNode) bool { return strings.EqualFold(n.kind, "linux") }
	return isLinux(n) && (len(n.neighbors) == 1 || len(n.neighbors) > 1 && !slices.ContainsFunc(slices.Collect(maps.Keys(n.neighbors)), isLinux))
}

// addSwitches declares each linked node that is not a host, and returns the set of the names of the hosts.
func addSwitches(t *Topology, nodes []*labNode) (isHost map[string]bool, err error) {
	var hosts, unlinked []string
	isHost = map[string]bool{}
	kinds := map[string]bool{}
	for _, node := range nodes {
		switch {
		case !node.linked:
			unlinked = append(unlinked, events.Quote(node.name))
		case node.isHost():
			hosts = append(hosts, events.Quote(node.name))
			isHost[node.name] = true
		default:
			kinds[events.Quote(cmp.Or(node.kind, "none"))] = true
			if err := t.addInput(events.Input{Kind: events.Switch, Switch: node.name}); err != nil {
				return nil, wrapLineError(node.line, err)
			}
		}
	}
	t.addNote("the switches are of these kinds", slices.Sorted(maps.Keys(kinds))) // reveals a misspelled "linux"
	t.addNote("these nodes became hosts", hosts)
	t.addNote("left out, as nodes with no link", unlinked)
	return isHost, nil
}

// addLabLinks declares the trunks among nodeLinks, and attaches each host by its first link. It returns the other
// links between a host and a switch.
func addLabLinks(t *Topology, nodeLinks [][2]endpoint, isHost map[string]bool) (additional []hostLink, err error) {
	var betweenHosts []string
	for _, link := range nodeLinks {
		a, b := link[0], link[1]
		if isHost[a.node] {
			a, b = b, a
		}
		in := events.Input{Kind: events.Link, Switch: a.node, Port: a.port, Peer: b.node, PeerPort: b.port}
		switch _, isAttached := t.network.HostIndex(b.node); {
		case isHost[a.node]:
			betweenHosts = append(betweenHosts, b.String()+" to "+a.String())
			continue
		case isAttached:
			additional = append(additional, hostLink{hostEnd: b, switchEnd: a})
			continue
		case isHost[b.node]:
			in = events.Input{Kind: events.Host, Host: b.node, Switch: a.node, Port: a.port}
		}
		if err := t.addInput(in); err != nil {
			return nil, wrapLineError(a.line, err)
		}
	}
	t.addNote("left out, as links between two hosts", betweenHosts)
	return additional, nil
}
