package topology_test

import (
	"slices"
	"testing"

	"github.com/falsepath/falsepath/fabric"
)

func TestHostOnTwoAdjacentSwitchesIsDualHomedInMLAGInputs(t *testing.T) {
	parsed := readTopology(t, "lab.yml", `topology:
  defaults: {kind: linux}
  nodes: {a: {kind: ceos}, b: {kind: ceos}, c: {kind: ceos}, same: , second: , neither: , apart: , third: , single: }
  links:
    - endpoints: [a:e1, b:e2]
    - endpoints: [b:e1, c:e1]
    - endpoints: [same:1, a:e5]
    - endpoints: [same:2, b:e5]
    - endpoints: [neither:1, a:e6]
    - endpoints: [neither:2, b:e7]
    - endpoints: [second:1, a:e2]
    - endpoints: [second:2, b:e8]
    - endpoints: [apart:1, a:e7]
    - endpoints: [apart:2, c:e7]
    - endpoints: [third:1, b:e6]
    - endpoints: [third:2, c:e6]
    - endpoints: [single:1, b:1]
`)
	const expected = `switch a
switch b
switch c
link a:e1 b:e2
link b:e1 c:e1
mlag a b
host same a:e5 dual
host second a:e8 dual
host apart a:e7
host third b:e6
host single b
host neither a dual
`
	if actual := fabric.FormatScenario(parsed.MLAGInputs); actual != expected {
		t.Errorf("got\n%sexpected\n%s", actual, expected)
	}
	if !slices.Contains(parsed.Notes, "left out, as a host's additional links: apart:2 to c:e7, third:2 to c:e6") {
		t.Errorf("the notes are %q", parsed.Notes)
	}
}
