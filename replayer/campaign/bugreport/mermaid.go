package bugreport

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/timeline"
)

// The maximum numbers of switches and of claimed hops in a diagram.
const (
	maxDiagramSwitches = 24
	maxDiagramHops     = 100
)

// Mermaid's default maxTextSize and maxEdges. It renders an error in place of a diagram that exceeds either.
const (
	mermaidMaxLength = 50_000
	mermaidMaxEdges  = 500
)

// diagram is a Mermaid flowchart. Node IDs are numbers, so names appear only in labels.
type diagram struct {
	strings.Builder
	ids          map[string]string           // by the node's shape and label
	switches     map[string]timeline.Element // by name
	truePaths    []events.Path
	vlanBit      uint16 // of the query's VLAN, in the masks of a timeline.Port
	edgeCount    int
	edgesByStyle map[string][]string // edge indexes, by style

	linkBudget   int // how many more links off the true path may be drawn
	omittedLinks int
}

const (
	truthStyle   = "stroke:#0f9d8a,stroke-width:4px"
	claimedStyle = "stroke:#e0482b,stroke-width:2px"
)

// renderMermaid returns the diagram for q in at most maxLength bytes, and within Mermaid's own limits. It omits links
// that are off the true path until the diagram fits, and returns a placeholder if the paths alone are too large.
func renderMermaid(s *timeline.Timeline, q *timeline.Query, maxLength int) string {
	for linkBudget := mermaidMaxEdges; ; linkBudget = linkBudget * 3 / 4 {
		d := buildDiagram(s, q, linkBudget)
		if d.Len() < min(maxLength, mermaidMaxLength) && d.edgeCount < mermaidMaxEdges {
			return d.String()
		}
		if linkBudget == 0 {
			return "flowchart LR\n    n0[" + quoteLabel("too large to draw here, see falsepath report") + "]\n"
		}
	}
}

// buildDiagram draws the network that q asks about, with the true paths on its links and the tracer's beside them.
// It draws at most linkBudget links that are off the true paths.
func buildDiagram(s *timeline.Timeline, q *timeline.Query, linkBudget int) *diagram {
	d := &diagram{
		ids: map[string]string{}, switches: map[string]timeline.Element{}, edgesByStyle: map[string][]string{}, linkBudget: linkBudget,
		truePaths: append([]events.Path{q.Truth}, q.OtherTruePaths...), vlanBit: 1 << slices.Index(s.VLANs, q.VLAN),
	}
	d.WriteString("flowchart LR\n")
	elements := s.ListElementsAt(q.AsOfStep)
	learnedPorts := map[string][]string{} // by host
	for _, element := range elements {
		switch element.Kind {
		case events.Switch:
			d.switches[element.Near.Switch] = element
		case timeline.LearnedRow:
			learnedPorts[element.Host] = append(learnedPorts[element.Host], element.Near.Switch+":"+element.Near.Port)
		}
	}
	for _, element := range elements {
		switch {
		case element.Kind == events.Switch && element.Down:
			fmt.Fprintf(d, "    style %s stroke-dasharray:4,opacity:0.5\n", d.ensureSwitchNode(element.Near.Switch))
		case element.Kind == events.Switch:
			d.ensureSwitchNode(element.Near.Switch)
		case element.Kind == events.Link:
			d.addLink(element)
		case element.Kind == events.Host && (element.Host == q.Src || element.Host == q.Dst):
			d.addHost(element, element.Host == q.Src, learnedPorts[element.Host])
		}
	}
	d.addClaimedPath(q)
	if d.omittedLinks > 0 {
		d.ensureNode("[" + quoteLabel(fmt.Sprintf("links not drawn, %d in all", d.omittedLinks)) + "]")
	}
	for _, style := range []string{truthStyle, claimedStyle} {
		if edges := d.edgesByStyle[style]; edges != nil {
			fmt.Fprintf(d, "    linkStyle %s %s\n", strings.Join(edges, ","), style)
		}
	}
	return d
}

// addHost adds the source or the destination of the query, with an edge for each of its ports. learnedPorts are the
// ports that have a learned row for it.
func (d *diagram) addHost(host timeline.Element, isSource bool, learnedPorts []string) {
	for _, port := range []timeline.Port{host.Near, host.Far} {
		if port.Switch == "" {
			continue
		}
		text := port.Port + textIf(host.Tagged, " tagged") + textIf(port.Endpoint != "", " via "+port.Endpoint) + textIf(port.Suspended, " suspended")
		if host.Silent {
			text += ", silent, learned on " + cmp.Or(strings.Join(learnedPorts, " "), "no port")
		}
		line := "---"
		if port.Suspended {
			line = "-.-"
		}
		style := selectStyle(slices.ContainsFunc(d.truePaths, func(path events.Path) bool { return endsAtPort(path, isSource, port) }))
		if isSource {
			d.addEdge(d.ensureHostNode(host.Host), line, text, d.ensureSwitchNode(port.Switch), style)
		} else {
			d.addEdge(d.ensureSwitchNode(port.Switch), line, text, d.ensureHostNode(host.Host), style)
		}
	}
}

// endsAtPort reports whether port is the first port of path if isSource is set, and otherwise whether it is the last.
func endsAtPort(path events.Path, isSource bool, port timeline.Port) bool {
	switch {
	case len(path) == 0:
		return false
	case isSource:
		return matchesEnd(path[0].Switch, path[0].In, port)
	}
	last := path[len(path)-1]
	return matchesEnd(last.Switch, last.Out, port)
}

func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// matchesEnd reports whether port of switch sw is e. An imported true path has no ports, and an empty port matches any.
func matchesEnd(sw, port string, e timeline.Port) bool {
	return sw == e.Switch && (port == "" || port == cmp.Or(e.LAG, e.Port))
}

// isOnTruePath reports whether a true path leaves through from and enters the next switch through to. Paths omit
// unmanaged switches, so an end on one matches any hop.
func (d *diagram) isOnTruePath(from, to timeline.Port) bool {
	for _, path := range d.truePaths {
		for i := 1; i < len(path); i++ {
			leaves := d.switches[from.Switch].Unmanaged || matchesEnd(path[i-1].Switch, path[i-1].Out, from)
			enters := d.switches[to.Switch].Unmanaged || matchesEnd(path[i].Switch, path[i].In, to)
			if leaves && enters {
				return true
			}
		}
	}
	return false
}

func selectStyle(onTruePath bool) string {
	if onTruePath {
		return truthStyle
	}
	return ""
}

// addLink adds the link p. A link of a true path is oriented along it, so that the path reads from left to right.
func (d *diagram) addLink(p timeline.Element) {
	if d.isOnTruePath(p.Far, p.Near) {
		p.Near, p.Far = p.Far, p.Near
	}
	onTruePath := d.isOnTruePath(p.Near, p.Far)
	if !onTruePath {
		if d.linkBudget == 0 {
			d.omittedLinks++
			return
		}
		d.linkBudget--
	}
	line := "---"
	text := describeEnd(p.Near, d.vlanBit) + " - " + describeEnd(p.Far, d.vlanBit) + textIf(p.PeerLink, ", peer link")
	if p.Down {
		text += ", down"
	}
	discardedVLANMask := p.Near.BlockedVLANMask | p.Far.BlockedVLANMask | p.Near.PrunedVLANMask | p.Far.PrunedVLANMask
	if p.Down || p.Near.Suspended || p.Far.Suspended || discardedVLANMask&d.vlanBit != 0 {
		line = "-.-"
		onTruePath = false
	}
	d.addEdge(d.ensureSwitchNode(p.Near.Switch), line, text, d.ensureSwitchNode(p.Far.Switch), selectStyle(onTruePath))
}

func describeEnd(e timeline.Port, vlanBit uint16) string {
	text := e.Switch + ":" + e.Port
	if e.LAG != "" {
		text += " in " + e.LAG
	}
	if e.OneWayLLDP {
		text += " muted"
	}
	if e.Suspended {
		text += " suspended"
	}
	if e.AllowedVLANs != events.AllVLANs {
		text += " allows " + e.AllowedVLANs.String()
	}
	if e.BlockedVLANMask&vlanBit != 0 {
		text += " blocks"
	}
	return text
}

func (d *diagram) addClaimedPath(q *timeline.Query) {
	from := d.ensureHostNode(q.Src)
	for _, hop := range q.Claimed[:min(len(q.Claimed), maxDiagramHops)] {
		to := d.ensureSwitchNode(hop.Switch)
		d.addEdge(from, "-->", "", to, claimedStyle)
		from = to
	}
	destination := d.ensureHostNode(q.Dst)
	if q.Reached {
		d.addEdge(from, "-->", "", destination, claimedStyle)
	}
}

func (d *diagram) ensureSwitchNode(name string) string {
	switch sw := d.switches[name]; {
	case sw.Unmanaged:
		return d.ensureNode("{{" + quoteLabel(name+", unmanaged") + "}}")
	case sw.MLAGPeer != "":
		return d.ensureNode("[" + quoteLabel(name+", MLAG with "+sw.MLAGPeer) + "]")
	}
	return d.ensureNode("[" + quoteLabel(name) + "]")
}

func (d *diagram) ensureHostNode(name string) string {
	return d.ensureNode("([" + quoteLabel(name) + "])")
}

func (d *diagram) ensureNode(shape string) string {
	if d.ids[shape] == "" {
		d.ids[shape] = fmt.Sprintf("n%d", len(d.ids))
		fmt.Fprintf(d, "    %s%s\n", d.ids[shape], shape)
	}
	return d.ids[shape]
}

func (d *diagram) addEdge(from, line, text, to, style string) {
	if text != "" {
		line += "|" + quoteLabel(text) + "|"
	}
	fmt.Fprintf(d, "    %s %s %s\n", from, line, to)
	d.edgesByStyle[style] = append(d.edgesByStyle[style], strconv.Itoa(d.edgeCount))
	d.edgeCount++
}

// quoteLabel quotes text. Mermaid parses a label as Markdown, HTML and its own syntax, so each character that is special
// in any of them is written as a numeric entity.
func quoteLabel(text string) string {
	var quoted strings.Builder
	for i, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || i > 0 && strings.ContainsRune(" -,/", r) {
			quoted.WriteRune(r)
		} else {
			fmt.Fprintf(&quoted, "#%d;", r)
		}
	}
	return `"` + quoted.String() + `"`
}
