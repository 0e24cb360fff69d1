package topology_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/topology"
)

const labFile = `name: campus
topology:
  defaults: {group: access}
  groups:
    access: {kind: nokia_srlinux}
    servers: &server {kind: linux}
  nodes:
    core: {<<: {kind: linux}, kind: ceos}
    edge:
    frr1: {kind: linux}
    frr2: {kind: linux}
    web: {group: servers}
    db: {<<: *server, image: postgres}
    pc: {<<: [*server, {kind: ceos}]}
    grafana: *server
  links:
    - endpoints: ["core:eth1", "edge:e1-1"]
    - endpoints: [core:eth2, edge:e1-2]
    - type: veth
      endpoints:
        - {node: core, interface: eth3}
        - {node: frr1, interface: eth1}
    - endpoints: ["frr1:eth2", "frr2:eth1"]
    - endpoints: ["pc:eth1", "frr2:eth2"]
    - endpoints: ["web:eth1", "edge:ethernet-1/3"]
    - endpoints: ["edge:e1-4", "db:eth1"]
    - endpoints: ["db:eth2", "core:eth4"]
    - endpoints: ["core:eth5", "host:uplink"]
    - {type: dummy, endpoint: {node: edge, interface: e1-9}}
    - endpoints: ["core:eth6", "core:eth7"]
`

const labScenario = `switch core
switch edge
switch frr1
switch frr2
link core:eth1 edge:e1-1
link core:eth2 edge:e1-2
link core:eth3 frr1:eth1
link frr1:eth2 frr2:eth1
host pc frr2:eth2
host web edge:ethernet-1/3
host db edge:e1-4
`

const topologyZooFile = `<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key attr.name="label" for="graph" id="d0"/>
  <key attr.name="label" for="edge" id="d1"/>
  <key attr.name="Country" for="node" id="d2"/>
  <key attr.name="label" for="node" id="d3"/>
  <graph edgedefault="undirected">
    <data key="d0">Alps</data>
    <edge source="0" target="1"><data key="d1">fibre</data></edge>
    <node id="0"><data key="d2">CH</data><data key="d3">Zürich
        West </data></node>
    <node id="1"><data key="d3">None</data></node>
    <node id="2"><data key="d3">None</data></node>
    <node id="3"><data key="d3">None-2</data></node>
    <node id="4"><data key="d3">A&amp;B: &quot;#1&quot;\</data></node>
    <node id="island"/>
    <edge source="1" target="0"/>
    <edge source="2" target="2"/>
    <edge source="2" target="3"/>
    <edge source="3" target="4"/>
  </graph>
</graphml>
`

const topologyZooScenario = `switch "Zürich West"
switch None-1
switch None-2-2
switch None-2
switch "A&B: \"#1\"\\"
switch island
link "Zürich West" None-1
link None-1 "Zürich West"
link None-2-2 None-2
link None-2 "A&B: \"#1\"\\"
`

const yEdFile = `<graphml xmlns:y="http://www.yworks.com/xml/graphml"><graph>
  <node id="n0"><data key="d6"><y:GroupNode><y:NodeLabel>rack</y:NodeLabel></y:GroupNode></data><graph>
    <node id="n0::n0"><data key="d6"><y:ShapeNode><y:NodeLabel>tor<y:LabelModel/></y:NodeLabel><y:NodeLabel>48 ports</y:NodeLabel></y:ShapeNode></data></node>
  </graph></node>
  <node id="spine"><port name="eth1"/></node>
  <edge source="spine" sourceport="eth1" target="n0::n0" targetport="up"/>
  <edge source="spine" sourceport="eth1" target="n0::n0"/>
  <hyperedge><endpoint node="spine"/></hyperedge>
</graph></graphml>`

const lineCardFile = `topology:
  defaults: {kind: nokia_srsim}
  nodes:
    card2: {network-mode: "container:card1"}
    card1: {network-mode: "container:chassis"}
    chassis:
    leaf: {network-mode: "container:external"}
    pc: {kind: linux}
  links:
    - endpoints: ["card1:e1", "leaf:e1"]
    - endpoints: ["card2:e2", "pc:eth1"]
    - endpoints: ["card1:e3", "card2:e4"]
`

const yEdLiveFile = `<graphml xmlns:y="urn:y" xmlns:x="urn:x"><key id="k" for="node" attr.name="NodeLabels"/><graph>
  <node id="n0"><data key="k"><x:List><y:Label> <y:Label.Text><![CDATA[core]]></y:Label.Text> </y:Label><y:Label Text="rack 4"/></x:List></data></node>
  <node id="n1"><port name="p"><data key="q"><y:Label Text="uplink"/></data></port><data key="k"><x:List><y:Label Text="tor"/></x:List></data></node>
  <node id="pod"><graph><node id="n2"/></graph></node>
  <edge source="n0" target="pod"/>
  <edge source="n0" target="n1"/>
</graph></graphml>`

var samples = []struct {
	name, text, scenario string
	notes                []string
}{
	{"campus.clab.yml", labFile, labScenario, []string{
		"switches: 4, links: 4, hosts: 3",
		"left out, as links to no other node: core:eth5, edge:e1-9, core:eth6",
		"the switches are of these kinds: ceos, linux, nokia_srlinux",
		"these nodes became hosts: web, db, pc",
		"left out, as nodes with no link: grafana",
		"left out, except that fuzz makes these hosts dual-homed for a tracer that asks for mlag: db:eth2 to core:eth4",
	}},
	{"Alps.GraphML", topologyZooFile, topologyZooScenario, []string{
		"switches: 6, links: 4, hosts: 0",
		"these nodes share a label, so their names end in their ids: None-1, None-2-2",
		"left out, as self-loops: None-2-2",
	}},
	{"cards.clab.yml", lineCardFile, "switch chassis\nswitch leaf\nlink chassis:e1 leaf:e1\nhost pc chassis:e2\n", []string{
		"switches: 2, links: 1, hosts: 1",
		"merged, as nodes that share a network namespace: card2 into chassis, card1 into chassis",
		"left out, as links to no other node: chassis:e3",
		"the switches are of these kinds: nokia_srsim",
		"these nodes became hosts: pc",
	}},
	{"live.graphml", yEdLiveFile, "switch core\nswitch tor\nswitch n2\nlink core tor\n", []string{
		"switches: 3, links: 1, hosts: 0",
		"left out, as groups of other nodes: pod",
		"left out, as edges to a group: line 5",
	}},
	{"yed.graphml", yEdFile, "switch tor\nswitch spine\nlink spine:eth1 tor:up\nlink spine tor\n", []string{
		"switches: 2, links: 2, hosts: 0",
		"left out, as groups of other nodes: rack",
		"these ports were already in use, so their additional edges have numbered ports: spine:eth1",
		"left out, as hyperedges: line 8",
	}},
}

func readTopology(t *testing.T, name, text string) *topology.Topology {
	t.Helper()
	parsed, err := topology.Read(name, strings.NewReader(text))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return parsed
}

func TestReadProducesScenarioAndNotes(t *testing.T) {
	for _, s := range samples {
		parsed := readTopology(t, s.name, s.text)
		if actual := fabric.FormatScenario(parsed.Inputs); actual != s.scenario {
			t.Errorf("%s gives\n%swant\n%s", s.name, actual, s.scenario)
		}
		if !slices.Equal(parsed.Notes, s.notes) {
			t.Errorf("%s has the notes\n%q, expected\n%q", s.name, parsed.Notes, s.notes)
		}
		checkRoundTrip(t, parsed)
	}
}

// checkRoundTrip checks that the inputs of parsed are unchanged after they are formatted as a scenario and parsed.
func checkRoundTrip(t *testing.T, parsed *topology.Topology) {
	t.Helper()
	network := fabric.New()
	n := 0
	for in, err := range events.NewScenarioReader(strings.NewReader(fabric.FormatScenario(parsed.Inputs))).Inputs() {
		if err == nil {
			_, err = network.Apply(in)
		}
		if err != nil || in.String() != parsed.Inputs[n].String() {
			t.Fatalf("%v is read back as %v, with the error %v", parsed.Inputs[n], in, err)
		}
		n++
	}
	if n != len(parsed.Inputs) {
		t.Fatalf("%d of %d inputs were read back", n, len(parsed.Inputs))
	}
}

func TestReadAcceptsEncodingsAndWhitespace(t *testing.T) {
	setEncoding := func(text, encoding string) string { return strings.Replace(text, "UTF-8", encoding, 1) }
	for _, s := range samples {
		utf16Text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(setEncoding(s.text, "UTF-16"))
		latin1Text, _ := charmap.ISO8859_1.NewEncoder().String(setEncoding(s.text, "ISO-8859-1"))
		for variant, text := range map[string]string{
			"BOM": "\uFEFF" + s.text, "UTF-16": utf16Text, "Latin-1": latin1Text,
			"CRLF":        strings.ReplaceAll(s.text, "\n", "\r\n"),
			"tabs":        strings.ReplaceAll(strings.ReplaceAll(s.text, "- type: veth\n      endpoints:\n        - {node: core, interface: eth3}\n        - {node: frr1, interface: eth1}", "- endpoints: [core:eth3, frr1:eth1]"), "  ", "\t"),
			"blank lines": strings.ReplaceAll(s.text, "\n", "  \n\n"),
		} {
			if actual := fabric.FormatScenario(readTopology(t, variant+" "+s.name, text).Inputs); actual != s.scenario {
				t.Errorf("%s with %s gives\n%s", s.name, variant, actual)
			}
		}
	}
}

func TestReadRejectsNetworkModeCycle(t *testing.T) {
	text := strings.Replace(lineCardFile, "container:chassis", "container:card2", 1)
	_, err := topology.Read("cards.yml", strings.NewReader(text))
	if err == nil || !strings.Contains(err.Error(), "line 4: the network-mode of card2 leads to a cycle") {
		t.Errorf("got the error %v", err)
	}
}

func repeatFormat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestReadRejectsInvalidFiles(t *testing.T) {
	const nodes = "topology:\n  nodes: {a: , b: }\n  links:\n"
	for _, c := range []struct{ name, text, expected string }{
		{"x.gml", "", "a topology's name ends in .graphml or .scenario or .yaml or .yml"},
		{"x.yml", "", "it has no topology.nodes"},
		{"x.yml", "services:\n  web: {}", "it has no topology.nodes"},
		{"x.yml", "topology:\n  nodes:\n    a: [", "line 4: it is not YAML"},
		{"x.yml", "topology:\n  nodes:\n    a: linux", "line 3: the node a is not a mapping"},
		{"x.yml", "topology:\n  nodes:\n    a:\n    a:", "line 4: \"a\" is given twice"},
		{"x.yml", "topology:\n  nodes: {a: }\n  links: none", "line 3: topology.links is not a list"},
		{"x.yml", nodes + "  - endpoints: [a:1, c:1]", "line 4: the link names c, which is not under nodes"},
		{"x.yml", nodes + "  - endpoints: [a:1, b]", "line 4: the endpoint b needs an interface"},
		{"x.yml", nodes + "  - endpoints: [a:1, b:1]\n  - endpoints: [a:1, b:2]", "line 5: the endpoint a:1 needs an interface that no other link uses"},
		{"x.yml", nodes + "  - endpoints: [a:1, b:1, b:2]", "line 4: a link has one or two endpoints"},
		{"x.yml", nodes + "  - endpoints: [a:1, b:1]\n  - endpionts: [a:2, b:2]", "line 5: a link has one or two endpoints"},
		{"x.yml", nodes + "  - endpoints: [a:1, b:1]\n  defaults: {kind: linux}", "it has no switch"},
		{"x.yml", "a0: &a0 [x]\n" + repeatFormat(30, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n"), "with its aliases expanded, it has more than 500000 values"},
		{"x.yml", "topology: &t {<<: *t}", "line 1: it nests more than 100 levels deep"},
		{"x.yml", strings.Repeat("[", 200) + strings.Repeat("]", 200), "line 1: it nests more than 100 levels deep"},
		{"x.yml", repeatFormat(101, "%%TAG !a%d! b%d\n"), "it has more than 100 %TAG directives"},
		{"x.yml", strings.Repeat("#", 1<<20+1), "larger than the limit of 1048576 bytes"},

		{"x.scenario", "# empty", "it has no switch"},
		{"x.scenario", "switch a\npoll b", "line 2: there is no switch b"},
		{"x.scenario", "switch a\nflap a", "line 2: unknown verb"},
		{"x.scenario", "switch a unmanaged", "it has no switch"},

		{"x.graphml", "", "it has no switch"},
		{"x.graphml", "<gexf/>", "line 1: it is not GraphML: its root is <gexf>"},
		{"x.graphml", strings.TrimSuffix(topologyZooFile, "</graphml>\n"), "line 22: it is not well-formed XML: unexpected EOF"},
		{"x.graphml", `<graphml><node id="a"/>` + "\n" + `<node id="a"/></graphml>`, "line 2: this node needs an id that no other node has"},
		{"x.graphml", `<graphml><node id="a"/>` + "\n" + `<edge source="a" target="b"/></graphml>`, `line 2: the edge names "b"`},
		{"x.graphml", `<graphml><node id="` + strings.Repeat("a", 256) + `"/></graphml>`, "is longer than 255 bytes"},
		{"x.graphml", `<!DOCTYPE g [<!ENTITY e SYSTEM "notes.txt">]><graphml><node id="&e;"/></graphml>`, "invalid character entity &e;"},
		{"x.graphml", "<graphml>" + strings.Repeat("<graph>", 100), "line 1: it nests more than 100 levels deep"},
		{"x.graphml", "<graphml>" + strings.Repeat("<node/>", events.MaxSwitches+1), "one more than the limit of 100000 switches"},
		{"x.graphml", "<graphml>" + strings.Repeat("<edge/>", 200_001), "one more than the limit of 200000 links"},
		{"x.graphml", strings.Repeat(" ", 16<<20+1), "larger than the limit of 16777216 bytes"},
	} {
		if _, err := topology.Read(c.name, strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s %.70q: got %v, expected %s", c.name, c.text, err, c.expected)
		}
	}
}

func TestLongNotesAreTruncated(t *testing.T) {
	parsed := readTopology(t, "x.graphml", `<graphml><node id="a"/>`+strings.Repeat(`<edge source="a" target="a"/>`, 20)+`</graphml>`)
	if expected := "left out, as self-loops: " + strings.Repeat("a, ", 16) + "and 4 more"; parsed.Notes[1] != expected {
		t.Errorf("got %q, expected %q", parsed.Notes[1], expected)
	}
}

func FuzzContainerlab(f *testing.F) { fuzzRead(f, "x.yml", labFile) }
func FuzzGraphML(f *testing.F)      { fuzzRead(f, "x.graphml", topologyZooFile, yEdFile) }

func fuzzRead(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := topology.Read(name, strings.NewReader(text)); err == nil {
			checkRoundTrip(t, parsed)
		}
	})
}
