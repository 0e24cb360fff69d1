package events_test

import (
	"encoding/json/v2"
	"testing"

	"github.com/falsepath/falsepath/events"
)

func TestParseVLANSetReturnsTheCanonicalForm(t *testing.T) {
	for text, expected := range map[string]string{
		"ALL": "all", "None": "none", "7": "7", "20-29,10": "10,20-29", "3,1,2,2": "1-3", "5-9,6-7,10": "5-10", "1-99,100-4094": "all",
	} {
		if set, err := events.ParseVLANSet(text); err != nil || set.String() != expected {
			t.Errorf("ParseVLANSet(%q) = %q, %v; expected %q", text, set, err, expected)
		}
	}
	for _, text := range []string{"", "0", "4095", "9-3", "1,,2", "1-2-3", "65537", "ten", "10,"} {
		if set, err := events.ParseVLANSet(text); err == nil {
			t.Errorf("ParseVLANSet(%q) = %q, expected an error", text, set)
		}
	}
}

func TestVLANSetContainsExactlyItsMembers(t *testing.T) {
	set := events.NewVLANSet(21, 10, 20, 22)
	for vlan := events.VLAN(1); vlan <= events.MaxVLAN; vlan++ {
		expected := vlan == 10 || vlan >= 20 && vlan <= 22
		if set.Contains(vlan) != expected || !events.AllVLANs.Contains(vlan) || events.NewVLANSet().Contains(vlan) {
			t.Fatalf("VLAN %d has the wrong membership in %v, in all or in none", vlan, set)
		}
	}
}

func TestEachCapabilitySetsItsOwnJSONKey(t *testing.T) {
	for _, info := range events.Capabilities {
		limits := events.Limits{}.With(info.Capability, true)
		text, err := json.Marshal(limits)
		if expected := `{"` + string(info.Capability) + `":true}`; err != nil || string(text) != expected || !limits.Has(info.Capability) {
			t.Errorf("%s: got %s (%v), expected %s", info.Capability, text, err, expected)
		}
	}
}

func TestModel2LinesRoundTripAndNeedTheirCapability(t *testing.T) {
	for line, expected := range map[string]events.Capability{
		"switch a blind":                    "",
		"switch a unmanaged":                events.SharedSegmentsCapability,
		"mlag a b":                          events.MLAGCapability,
		"host h a:1 vlan 10 dual":           events.MLAGCapability,
		"host h a tagged":                   events.EdgeDevicesCapability,
		"host h a silent":                   events.LearningCapability,
		"move h a dual":                     events.MLAGCapability,
		"endpoint phone a:1":                events.EdgeDevicesCapability,
		"allow a:1 all":                     events.AllowedVLANsCapability,
		"allow a:po1 10,20-29":              events.AllowedVLANsCapability,
		"send g h":                          events.LearningCapability,
		"age a":                             events.LearningCapability,
		"poll a tables lldp,mac truncate 3": events.TablePollsCapability,
		"memberstp a":                       events.MemberSTPCapability,
	} {
		in, err := events.ParseLine(line, nil)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if missing := events.NewModelLimits(1).MissingCapability(in); in.String() != line || missing != expected {
			t.Errorf("%s is formatted as %q and needs %q, expected %q", line, in, missing, expected)
		}
	}
	for _, line := range []string{"switch a blind unmanaged", "allow a 10", "endpoint phone a", "poll a tables arp", "host h a dual dual"} {
		if _, err := events.ParseLine(line, nil); err == nil {
			t.Errorf("%s was accepted", line)
		}
	}
}
