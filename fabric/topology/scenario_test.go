package topology_test

import (
	"slices"
	"testing"

	"github.com/falsepath/falsepath/fabric"
)

func TestScenarioKeepsOnlyTheNetwork(t *testing.T) {
	parsed := readTopology(t, "saved.scenario", `# tracer: baseline
@5s switch a
switch b blind
link a:Gi1 b:Gi2
poll a
down a b
allow a:Gi1 10,20-29
root b vlan 10
host h1 a vlan 10 tagged
host h2 b vlan 10
@90s poll a
move h2 a
query h1 h2
`)
	const expected = `switch a
switch b blind
link a:Gi1 b:Gi2
allow a:Gi1 10,20-29
root b vlan 10
host h1 a vlan 10 tagged
host h2 b vlan 10
move h2 a
`
	if actual := fabric.FormatScenario(parsed.Inputs); actual != expected {
		t.Errorf("got\n%sexpected\n%s", actual, expected)
	}
	expectedNotes := []string{"switches: 2, links: 1, hosts: 2", "left out, as lines that do not describe the network: down (1), poll (2), query (1)"}
	if !slices.Equal(parsed.Notes, expectedNotes) {
		t.Errorf("the notes are %q, expected %q", parsed.Notes, expectedNotes)
	}
}

func FuzzScenario(f *testing.F) { fuzzRead(f, "x.scenario", labScenario) }
