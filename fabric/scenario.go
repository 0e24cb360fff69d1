package fabric

import (
	"strings"

	"github.com/falsepath/falsepath/events"
)

// ScenarioFormatter formats the inputs of a history as scenario lines. It omits each time, port and VLAN that equals
// its default.
type ScenarioFormatter struct {
	network  *Network
	previous *events.Input
}

// NewScenarioFormatter returns a formatter for a scenario that starts from an empty network.
func NewScenarioFormatter() *ScenarioFormatter { return &ScenarioFormatter{network: New()} }

// FormatLine formats in, which must be the next input of the history.
func (f *ScenarioFormatter) FormatLine(in events.Input) string {
	line := f.network.omitDefaults(in).FormatLine(f.previous)
	_, _ = f.network.Apply(&in) // an inapplicable input is still formatted: the scenario reader reports the error
	f.previous = &in
	return line
}

// FormatScenario formats inputs as the text of a scenario file.
func FormatScenario(inputs []events.Input) string {
	var text strings.Builder
	formatter := NewScenarioFormatter()
	for _, in := range inputs {
		text.WriteString(formatter.FormatLine(in))
		text.WriteByte('\n')
	}
	return text.String()
}

// omitDefaults returns in without the ports and the VLAN that it would get by default if it were applied next.
func (n *Network) omitDefaults(in events.Input) events.Input {
	if in.Kind == events.Host && in.VLAN == defaultVLAN {
		in.VLAN = 0
	}
	switchIndex, hasSwitch := n.switchByName[in.Switch]
	if !hasSwitch || in.Port == "" || in.Kind == events.Allow || in.Kind == events.Endpoint {
		return in
	}
	peerIndex, hasPeer := n.switchByName[in.Peer]
	if in.Peer != "" && in.Kind != events.Link { // in names an existing link, and the default is the oldest one
		if hasPeer && n.findLink(switchIndex, peerIndex, "", "") == n.findLink(switchIndex, peerIndex, in.Port, in.PeerPort) {
			in.Port, in.PeerPort = "", ""
		}
		return in
	}
	if in.Port == n.defaultPortName(switchIndex, in.Dual) {
		in.Port = ""
	}
	if hasPeer && in.PeerPort == n.defaultPortName(peerIndex, false) {
		in.PeerPort = ""
	}
	return in
}
