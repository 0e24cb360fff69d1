package conformance

import (
	"testing"

	"github.com/falsepath/falsepath/events"
)

func TestSkipReasonOfACollectorCanBeFollowed(t *testing.T) {
	poller := events.Limits{NoStream: true, WallClock: true}
	for expected, c := range map[string]check{
		"needs a collector with [gnmi]":                                 {source: events.Streamed},
		"the collector's protocol has no rows for mlag":                 {capabilities: []events.Capability{events.MLAGCapability}},
		`needs "lag": true in hello, or that setting in collector.toml`: {capabilities: []events.Capability{events.LAGCapability}},
	} {
		if actual := c.findSkipReason(poller); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
