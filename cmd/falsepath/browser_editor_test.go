//go:build browser

package main

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// getSwitchPositions returns the coordinates of each switch in the editor's picture, by name.
func (b browserTab) getSwitchPositions() map[string]string {
	b.Helper()
	return b.evaluate[map[string]string](`Object.fromEntries([...document.querySelectorAll("#draft .switch")].map((e) =>
		[e.dataset.name, e.getBBox().x + "," + e.getBBox().y]))`)
}

func (b browserTab) assertSwitchPositions(expected map[string]string) {
	b.Helper()
	if actual := b.getSwitchPositions(); !maps.Equal(actual, expected) {
		b.Errorf("the switches are at %v, expected %v", actual, expected)
	}
}

func (b browserTab) setValue(selector, value string) {
	b.Helper()
	b.evaluate[bool](fmt.Sprintf(`Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event("change"))`, selector, value))
}

func (b browserTab) dragLink(from, to string) {
	b.Helper()
	b.do(chromedp.DragAndDrop(chromedp.CSS("#draft [data-name="+from+"]"), chromedp.CSS("#draft [data-name="+to+"]")))
}

func TestBrowserEditorKeepsItsDrawingOnReload(t *testing.T) { runOnEachScheme(t, checkEditorStorage) }

func checkEditorStorage(b browserTab) {
	b.openScenario(lateAndLost)
	b.openEditor()
	original := b.getTexts("#draft-text")
	b.submit("#add-switch", "extra")
	b.click("#add-link button")
	edited, positions := b.getTexts("#draft-text"), b.getSwitchPositions()
	b.reload()
	b.assertTexts("#draft-text", edited...)
	b.assertSwitchPositions(positions)

	b.click("#reset")
	b.assertTexts("#draft-text", original...)
	b.click("#undo")
	b.assertTexts("#draft-text", edited...)
	b.click("#reset")
	b.reload()
	b.assertTexts("#draft-text", original...)

	b.requireCondition(`Storage.prototype.setItem = () => { throw new DOMException("", "QuotaExceededError"); }`)
	b.submit("#add-switch", "extra")
	b.assertTexts("#draft-note", "The browser refuses storage, so a reload loses this drawing.")
}

func TestBrowserEditorMovesSwitchesOnlyOnRequest(t *testing.T) {
	b := newBrowserTab(t)
	b.openReport()
	const switchCount = 6
	for index := range switchCount {
		earlier := b.getSwitchPositions()
		b.submit("#add-switch", "")
		name := fmt.Sprintf("s%d", index+1)
		earlier[name] = b.getSwitchPositions()[name]
		b.assertSwitchPositions(earlier)
	}
	positions := b.getSwitchPositions()
	for high := range switchCount {
		for low := range high {
			b.dragLink(fmt.Sprintf("s%d", low+1), fmt.Sprintf("s%d", high+1))
		}
	}
	b.assertTexts("#draft-size", "6 switches, 15 links, 0 hosts")
	b.assertSwitchPositions(positions)
	b.assertNoOverlaps("#draft", true)
	b.saveScreenshot("editor-mesh")

	b.click("#arrange")
	if maps.Equal(b.getSwitchPositions(), positions) {
		t.Error("Arrange moves no switch")
	}
	b.click("#undo")
	b.assertSwitchPositions(positions)
}

func TestBrowserEditorSaysWhyItHasNoQuery(t *testing.T) {
	b := newBrowserTab(t)
	b.openReport()
	b.submit("#add-switch", "")
	b.assertTexts("#query-note", "The scenario has no query: a query needs two hosts in one VLAN, and there is no host.")
	b.submit("#add-host", "")
	b.setValue("#add-host [name=vlan]", "20")
	b.submit("#add-host", "")
	b.assertTexts("#query-note", "The scenario has no query: a query needs two hosts in one VLAN, and h1 is alone in VLAN 1, h2 is alone in VLAN 20.")
	b.saveScreenshot("editor-no-query")
	b.submit("#add-host", "")
	b.assertTexts("#query-note", "Some VLANs have no query: a query needs two hosts in one VLAN, and h1 is alone in VLAN 1.")
	b.click("#ports li:first-child button")
	b.assertTexts("#query-note", "")
}

func TestBrowserEditorAddsModel2Features(t *testing.T) {
	b := newBrowserTab(t)
	b.openReport()
	b.submit("#add-switch", "b")
	b.submit("#add-switch", "a")
	b.click("#add-pair")
	b.click("#add-host [name=dual]")
	b.submit("#add-host", "nas")
	b.submit("#add-switch", "edge")
	b.click("#add-pair")
	b.assertTexts("#problem", "b is paired with a already.")
	b.submit("#add-host", "pc")
	b.setValue("#add-switch [name=type]", "unmanaged")
	b.submit("#add-switch", "desk")
	b.dragLink("desk", "a")
	b.dragLink("edge", "desk")
	for _, invalid := range []string{"0", "4095", "9-3", "1 2", "1,", "x"} {
		b.setValue("#ports [name=vlans]", invalid)
		b.click("#ports form button")
		b.assertTexts("#problem", "Allowed VLANs are all, none, or a list from 1 to 4094 such as 10,20-29.")
	}
	b.setValue("#ports [name=vlans]", "")
	b.do(chromedp.SendKeys(chromedp.CSS("#ports [name=vlans]"), "20-29, 1"+kb.Enter))
	b.assertNoOverlaps("#draft", true)
	b.saveScreenshot("editor-model2")
	b.download("#save")
	for _, line := range []string{"switch desk unmanaged", "mlag a b", "link b:1 a:1", "host nas a:2 dual", "host pc edge:1", "allow edge:2 20-29,1"} {
		if saved := b.readFile("topology.scenario"); !strings.Contains(saved, line+"\n") {
			t.Errorf("the scenario lacks %q:\n%s", line, saved)
		}
	}
	if output := b.runFalsepath("replay", "topology.scenario", "--tracer", "guarded"); !strings.Contains(output, ": success") {
		t.Errorf("expected a success, got %s", output)
	}
}
