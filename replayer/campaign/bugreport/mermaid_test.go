package bugreport

import (
	"regexp"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/replayer/timeline"
)

func TestDiagramMarksEveryTruePathAcrossASegmentAndAPair(t *testing.T) {
	const scenario = `switch a
		switch b
		switch c
		switch d
		switch hub unmanaged
		mlag c d
		link a:1 hub:1
		link b:1 hub:2
		link b:2 c:1 lag po1
		link b:3 d:1 lag po1
		link c:2 d:2
		allow a:1 1-9
		host pc a:2 silent
		host vm c:3 dual tagged
		endpoint esx c:3
		send pc vm`
	var inputs []events.Input
	for in, err := range events.NewScenarioReader(strings.NewReader(scenario)).Inputs() {
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, *in)
	}
	drawn, err := timeline.Build(collector.Trace(events.Header{}, inputs), timeline.Options{MaxSteps: 100, MaxSwitches: 10})
	if err != nil {
		t.Fatal(err)
	}
	newPath := func(peer string) events.Path {
		return events.Path{{Switch: "a", In: "2", Out: "1"}, {Switch: "b", In: "1", Out: "po1"}, {Switch: peer, In: "po1", Out: "3"}}
	}
	query := &timeline.Query{Src: "pc", Dst: "vm", VLAN: 1, AsOfStep: len(drawn.Steps) - 1, Truth: newPath("c"), OtherTruePaths: []events.Path{newPath("d")}}
	diagram := strings.ReplaceAll(renderMermaid(drawn, query, mermaidMaxLength), "#58;", ":")
	for _, expected := range []string{`{{"hub, unmanaged"}}`, "c, MLAG with d", "c:2 - d:2, peer link", "a:1 allows 1-9", "3 tagged via esx", "silent, learned on a:2 b:1"} {
		if !strings.Contains(diagram, expected) {
			t.Errorf("the diagram lacks %q:\n%s", expected, diagram)
		}
	}
	// Every edge except the peer link, which has index 4, is on a true path.
	if got := regexp.MustCompile(`linkStyle (\S+)`).FindStringSubmatch(diagram)[1]; got != "0,1,2,3,5,6,7" {
		t.Errorf("the edges of the true paths are %s:\n%s", got, diagram)
	}
}
