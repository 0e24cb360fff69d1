//go:build tools

package dot_test

import (
	"bytes"
	"encoding/xml"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/cmd/internal/dot"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
)

// svgImage holds the nodes and edges of the SVG that Graphviz renders.
type svgImage struct {
	Shapes []struct {
		Class string   `xml:"class,attr"`
		Texts []string `xml:"text"`
		Path  struct {
			Color  string `xml:"stroke,attr"`
			Dashes string `xml:"stroke-dasharray,attr"`
		} `xml:"path"`
	} `xml:"g>g"`
}

func renderSVG(t *testing.T, source *bytes.Buffer) (image svgImage) {
	t.Helper()
	var warnings bytes.Buffer
	graphviz := exec.CommandContext(t.Context(), "dot", "-Tsvg")
	graphviz.Stdin, graphviz.Stderr = source, &warnings
	svg, err := graphviz.Output()
	if err != nil {
		t.Fatalf("dot, from the graphviz package: %v\n%s", err, &warnings)
	}
	if err := xml.Unmarshal(svg, &image); err != nil {
		t.Fatal(err)
	}
	return image
}

// listLabels returns the sorted labels of the shapes of class, "node" or "edge". The texts of one shape are joined by "|".
func (image svgImage) listLabels(class string) (texts []string) {
	for _, shape := range image.Shapes {
		if shape.Class == class {
			texts = append(texts, strings.Join(shape.Texts, "|"))
		}
	}
	slices.Sort(texts)
	return texts
}

func parseScenario(t *testing.T, scenario string) (inputs []events.Input) {
	t.Helper()
	for in, err := range events.NewScenarioReader(strings.NewReader(scenario)).Inputs() {
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, *in)
	}
	return inputs
}

func renderNetwork(t *testing.T, scenario string) svgImage {
	t.Helper()
	network := fabric.New()
	for _, in := range parseScenario(t, scenario) {
		if _, err := network.Apply(&in); err != nil {
			t.Fatal(err)
		}
	}
	var source bytes.Buffer
	if err := dot.WriteNetwork(&source, network); err != nil {
		t.Fatal(err)
	}
	return renderSVG(t, &source)
}

func TestNamesRenderAsPlainText(t *testing.T) {
	for _, name := range []string{`<script>`, `<b>x</b>`, `a'b"c`, `x;--`, `tail\`, `\N\G\n\l`, `a&amp;b`, `"] n9 [`, `node`, `Zürich {1}`} {
		quoted := events.Quote(name)
		image := renderNetwork(t, "switch "+quoted+"\nhost "+quoted+" "+quoted+":"+quoted)
		if nodes, edges := image.listLabels("node"), image.listLabels("edge"); !slices.Equal(nodes, []string{name, name}) || !slices.Equal(edges, []string{name}) {
			t.Errorf("%s is rendered as the nodes %q and the ports %q", name, nodes, edges)
		}
	}
}

func TestNetworkShowsEachLinkAndItsState(t *testing.T) {
	image := renderNetwork(t, "switch a\nswitch b\nlink a:1 b:1\nlink a:2 b:2\nlink a:3 b:3\ndown a:3 b:3\nhost h a:4 vlan 7\nhost gone b\ndetach gone")
	if got, expected := image.listLabels("node"), []string{"a", "b", "gone", "h|vlan 7"}; !slices.Equal(got, expected) {
		t.Errorf("nodes %q, expected %q", got, expected)
	}
	var got []string
	for _, shape := range image.Shapes {
		if shape.Class == "edge" {
			got = append(got, shape.Texts[0]+" "+shape.Path.Color+" "+shape.Path.Dashes)
		}
	}
	if expected := []string{"1 black ", "2 black 5,2", "3 red 1,5", "4 black "}; !slices.Equal(got, expected) {
		t.Errorf("edges %q, expected %q", got, expected)
	}
}

func TestLAGMembersAreLabelledWithTheirLAG(t *testing.T) {
	image := renderNetwork(t, "switch a\nswitch b\nlink a:x b:x lag po1\nlink a:y b:y lag po1")
	if got, expected := image.listLabels("edge"), []string{"po1|x|x", "po1|y|y"}; !slices.Equal(got, expected) {
		t.Errorf("edges %q, expected %q", got, expected)
	}
}

func TestNetworkShowsPairsSegmentsAndEdgeDevices(t *testing.T) {
	image := renderNetwork(t, `switch a
		switch b
		switch hub unmanaged
		mlag a b
		link a:1 b:1
		link a:2 hub:1
		allow a:2 10,20-29
		host vm a:3 dual tagged
		endpoint esx a:3`)
	if got, expected := image.listLabels("node"), []string{"a|mlag primary with b", "b|mlag secondary with a", "hub|unmanaged", "vm|tagged"}; !slices.Equal(got, expected) {
		t.Errorf("nodes %q, expected %q", got, expected)
	}
	edges := strings.Join(image.listLabels("edge"), "\n")
	for _, expected := range []string{"peer link|1|1", "2|allows 10,20-29", "endpoint esx|3"} {
		if !strings.Contains(edges, expected) || len(image.listLabels("edge")) != 4 {
			t.Errorf("expected four edges, one with %q:\n%s", expected, edges)
		}
	}
}

func TestCausalGraphHasEdgesOnlyFromListedParents(t *testing.T) {
	list, err := collector.Trace(events.Header{}, parseScenario(t, "switch a\nswitch b\nlink a b\ndown a b")).ReadEvents()
	if err != nil {
		t.Fatal(err)
	}
	var source bytes.Buffer
	if err := dot.WriteCausalGraph(&source, list[1:], func(e events.Event) string { return "<" + string(e.Input.Kind) + ">\n\\" }); err != nil {
		t.Fatal(err)
	}
	image := renderSVG(t, &source)
	if got, expected := image.listLabels("node"), []string{`<down>|\`, `<link>|\`, `<switch>|\`}; !slices.Equal(got, expected) {
		t.Errorf("nodes %q, expected %q", got, expected)
	}
	if edgeCount := len(image.listLabels("edge")); edgeCount != 3 {
		t.Errorf("%d edges, expected 3: from b to the link and the down, and from the link to the down", edgeCount)
	}
}
