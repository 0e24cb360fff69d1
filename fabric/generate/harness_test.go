package generate_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
)

// The digests are those of the histories behind the published sweeps.
func TestHarnessHistoriesAreStable(t *testing.T) {
	for expected, config := range map[string]generate.Config{
		"8eeb76dc7645": {},
		"096cee319d9a": {Fabric: generate.Fabric{Switches: new(16), Hosts: new(9), VLANs: new(3), Blind: new(0.3), MultiHostPorts: new(0.4), ExtraLinks: new(0.05)}},
		"2a411f727cca": {Inputs: 400, Fabric: generate.Fabric{Switches: new(4), STP: new(generate.CST), Blind: new(0.1)}},
		"948e779b18dc": {Inputs: 1000, Fabric: generate.Fabric{Hosts: new(2), VLANs: new(3), MultiHostPorts: new(0.5)}},
	} {
		config.Limits = events.NewModelLimits(events.ModelVersion)
		digest := sha256.New()
		for seed := range uint64(20) {
			for _, in := range fabrictest.ReadInputs(t, generate.HarnessTrace(&config, seed, 10)) {
				fmt.Fprintln(digest, int64(in.Time), in.Kind, in.Switch, in.Port, in.Peer, in.PeerPort, in.Host, in.Dst, in.VLAN, in.Source, in.Option, in.Operand)
			}
		}
		if actual := fmt.Sprintf("%.6x", digest.Sum(nil)); actual != expected {
			t.Errorf("the digest is %s, expected %s", actual, expected)
		}
	}
}
