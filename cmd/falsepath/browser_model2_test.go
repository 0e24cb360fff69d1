//go:build browser

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const mlagFabric = `switch core1
switch core2
switch edge
mlag core1 core2
link core1:48 core2:48
link core1:1 edge:1 lag po1:po1
link core2:1 edge:2 lag po1:po1
host pc edge:3
host nas core1:5 dual
`

// featureCases has a scenario for each feature of model 2. The editor must reproduce fabric, and the page must draw
// counts elements for each selector after inputs.
var featureCases = []struct {
	name, fabric, inputs string
	counts               map[string]int
}{
	{"mlag", mlagFabric, "poll core1\npoll core2\npoll edge\nquery pc nas",
		map[string]int{".mlag-pair": 1, ".peer-link": 1, ".bundle": 1, ".link.access": 3, ".true-path": 1, ".other-true-path": 1, ".ghost": 0}},
	{"split-mlag", mlagFabric, "down core1 core2\npoll core1\npoll core2\npoll edge\nquery pc nas",
		map[string]int{".suspended": 2, ".link.down": 3, ".true-path": 1, ".other-true-path": 0}},
	{"allowed-vlans", "switch a\nswitch b\nswitch c blind\nlink a:1 b:1 lag po1:po2\nlink a:2 b:2 lag po1:po2\nlink b:3 c:1\n" +
		"host h1 a:3 vlan 30\nhost h2 b:4 vlan 30\nallow b:po2 10,20-29\nallow b:3 30\nmemberstp a\n", "poll a\npoll b\nquery h1 h2",
		map[string]int{".pruned": 2, ".link.blocked": 2, ".switch.blind": 1, ".true-path": 0}},
	{"segment", "switch a\nswitch b\nswitch c\nswitch desk unmanaged\nlink a:1 desk:1\nlink b:1 desk:2\nlink c:1 desk:3\nhost h1 a:2\nhost h2 c:2\n",
		"poll a\npoll b\npoll c\nquery h1 h2", map[string]int{".switch.unmanaged.crossed": 1, ".claimed-path": 4}},
	{"edge-device", "switch a\nswitch b\nlink a:1 b:1\nhost pc a:2\nhost vm b:2 tagged\nendpoint esx b:2\n",
		"poll a\npoll b\npoll b tables mac,lldp\nquery pc vm", map[string]int{".edge-trunk": 1, ".claimed-path": 3}},
	{"learning", "switch a\nswitch b\nswitch c\nlink a:1 b:1\nlink b:2 c:1\nhost pc b:3\nhost sensor a:2 silent\n",
		"send sensor pc\nmove sensor c:2\npoll a\npoll b\npoll c\nquery pc sensor", map[string]int{".host.silent": 1, ".learned": 1, ".true-path": 0}},
}

func TestBrowserDrawsAndEditsEachModel2Feature(t *testing.T) {
	b := newBrowserTab(t)
	for _, feature := range featureCases {
		b.writeFile("case.scenario", feature.fabric+feature.inputs)
		b.openReport("case.scenario", "--tracer", "guarded")
		for selector, count := range feature.counts {
			if got := len(b.getTexts("#fabric " + selector)); got != count {
				t.Errorf("%s: there are %d of %s, expected %d", feature.name, got, selector, count)
			}
		}
		b.assertNoOverlaps("#fabric", true)
		b.saveScreenshot(feature.name)

		b.click("nav a[href='#editor']")
		b.do(chromedp.WaitVisible(chromedp.CSS("#draft svg")))
		saved := b.getTexts("#draft-text")[0]
		for line := range strings.Lines(strings.Replace(feature.fabric, "sensor a:2", "sensor c:2", 1)) {
			if !slices.Contains(slices.Collect(strings.Lines(saved)), line) {
				t.Errorf("%s: the editor's scenario lacks %q:\n%s", feature.name, line, saved)
			}
		}
		b.writeFile("saved.scenario", saved)
		b.runFalsepath("replay", "saved.scenario", "--tracer", "guarded")
	}
}
