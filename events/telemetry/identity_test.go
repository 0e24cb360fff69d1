package telemetry

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const rowHeader = "time,switch,source,complete,table,vlan,mac,port,role,up,neighbor,neighbor_port,state,bundle,deleted\n"

// buildRows returns CSV for lines of the form "SECONDS SWITCH SOURCE TABLE VALUE...". A poll is complete.
func buildRows(lines ...string) string {
	formats := map[string]string{
		"port": ",,%s,%s,%s,,,,,", "lldp": ",,%s,,,%s,%s,,,", "stp": "%s,,%s,,,,,%s,,", "mac": "%s,0200.0000.00%s,%s,,,,,,,",
		"lag": ",,%s,,,,,,%s,", "-mac": "%s,0200.0000.00%s,,,,,,,,true", "-lldp": ",,%s,,,,,,,true",
	}
	var text strings.Builder
	text.WriteString(rowHeader)
	for _, line := range lines {
		words := strings.Fields(line)
		var values []any
		for _, word := range words[4:] {
			values = append(values, word)
		}
		fmt.Fprintf(&text, "2025-03-14T09:00:%sZ,%s,%s,%t,%s,", words[0], words[1], words[2], words[2] == "poll", strings.TrimPrefix(words[3], "-"))
		fmt.Fprintf(&text, formats[words[3]]+"\n", values...)
	}
	return text.String()
}

// formatInterpretation returns formatImport of text, followed by what the summary says about names and topology.
func formatInterpretation(options Options, text string) string {
	_, summary, _ := importTexts(options, text)
	return fmt.Sprintf("%sjoined %v\nambiguous %v\ninferred %q", formatImport(options, text), summary.Aliases, summary.Ambiguous, summary.Inferred)
}

func TestPortSpellingsAreJoined(t *testing.T) {
	for full, short := range map[string]string{
		"GigabitEthernet1/0/1": "gi1/0/1", "TenGigE0/0/0/1": "Te0/0/0/1", "TwentyFiveGigE1/0/1": "Twe1/0/1", "Port-Channel10": "Po10",
		"Bundle-Ether4": "BE4", "Ethernet1/1": "Eth1/1", "ethernet-1/12": "e1-12", "xe-0/0/2": "xe-0/0/2.0", "1": "1.0", "Management1": "mgmt1",
	} {
		actual := formatInterpretation(Options{}, buildRows("00 a poll port "+full+" access up", "00 a poll mac 1 01 "+short))
		if !strings.Contains(actual, "vlan 1 = port "+full+"\n") || !strings.Contains(actual, fmt.Sprintf("joined [{a %s %s}]", short, full)) {
			t.Errorf("expected %s to resolve to %s, got\n%s", short, full, actual)
		}
	}
}

func TestRowsAreInterpreted(t *testing.T) {
	pair := []string{
		"00 a poll port po1 trunk up", "00 a poll port po9 trunk up", "00 a poll lag 1 po1", "00 a poll lag 9 po9", "00 a poll lldp 9 b 9",
		"00 b poll port po1 trunk up", "00 b poll port po9 trunk up", "00 b poll lag 1 po1", "00 b poll lag 9 po9",
	}
	withPair := func(lines ...string) []string { return append(lines, pair...) }
	hostLAGs := withPair("00 a poll port po2 access up", "00 a poll lag 2 po2", "00 a poll mac 1 01 po2",
		"00 b poll port po2 access up", "00 b poll lag 2 po2", "00 b poll mac 1 01 po2")
	twoDomains := []string{"00 sw1.east poll port 1 trunk up", "00 sw1.west poll port 1 trunk up", "01 sw1 stream port 1 trunk down"}
	for name, test := range map[string]struct {
		options  Options
		rows     []string
		expected string
	}{
		"case and domain": {rows: []string{"00 a poll lldp 1 B.example.com 1", "00 b poll port 1 trunk up"}, expected: "lldp 1 = b:1"},
		"one dump under two names": {rows: []string{"00 A poll port 1 access up", "00 a poll mac 1 01 1"},
			expected: "a poll, received 0s later\n  port 1 = access up\n  mac"},
		"chassis ID":        {rows: []string{"00 a poll lldp Gi1 00:1c:73:00:00:02 Gi2", "00 b poll lldp Gig2 a Gig1"}, expected: "{ 00:1c:73:00:00:02 b}"},
		"two domains":       {rows: twoDomains, expected: "joined []\nambiguous [{ [sw1 sw1.east sw1.west]}]"},
		"stated alias":      {Options{Aliases: map[string]string{"sw1": "sw1.west"}}, twoDomains, "joined [{ sw1 sw1.west}]\nambiguous []"},
		"stated port alias": {Options{Aliases: map[string]string{"a:517": "ge-0/0/1"}}, []string{"00 b poll lldp 517 a 517"}, "lldp 517 = a:ge-0/0/1"},
		"unused alias":      {Options{Aliases: map[string]string{"sw9": "sw1"}}, twoDomains, "error: no row has a switch or port named sw9"},
		"pinned name":       {Options{Aliases: map[string]string{"A": "A"}}, []string{"00 a poll port 1 trunk up", "01 A stream port 1 trunk up"}, "joined []"},
		"neighbors":         {rows: []string{"00 a poll lldp 1 a.lab 1"}, expected: "joined []"},
		"two port types": {rows: []string{"00 a poll port TwoGigabitEthernet1 access up", "00 a poll port TwentyFiveGigE1 access up", "00 a poll mac 1 01 Tw1"},
			expected: "joined []\nambiguous [{a [Tw1 "},
		"original names": {Options{OriginalNames: true}, []string{"00 a poll port Ethernet1 access up", "00 a poll mac 1 01 Et1"}, "= port Et1\njoined [{a Et1 Ethernet1}]"},
		"verbatim":       {Options{Verbatim: true}, []string{"00 a poll port Ethernet1 trunk up", "00 a poll mac 1 01 Et1"}, "joined []\nambiguous []\ninferred []"},

		"LAG to two switches": {rows: withPair("00 c poll lag 1 po1", "00 c poll lag 2 po1", "00 c poll lldp 1 a 1", "00 c poll lldp 2 b 1"),
			expected: "mlag po1 = b shared\n  mlag po9 = b peer-link"},
		"dual-homed host": {rows: hostLAGs, expected: "a and b are an MLAG pair: both have one host on po2"},
		"host that moved": {rows: append([]string{"01 a stream mac 1 01 po9"}, hostLAGs...), expected: "inferred []"},
		"stated pair":     {Options{MLAGPairs: [][2]string{{"A", "b"}}}, pair, "mlag po1 = a shared"},
		"unknown peer":    {Options{MLAGPairs: [][2]string{{"a", "z"}}}, pair, "error: the MLAG peer z matches 0"},
		"edge trunk":      {rows: withPair("00 a poll mac 1 01 po1", "00 b poll mac 1 01 po9"), expected: "port po1 = trunk up edge"},
		"uplink without LLDP": {rows: []string{"00 a poll port 1 trunk up", "00 a poll mac 1 01 1", "00 b poll port 1 trunk up", "00 b poll mac 1 01 1"},
			expected: "inferred []"},
		"trunk without a dump": {rows: []string{"00 a stream port 1 trunk up", "00 a stream mac 1 01 1"}, expected: "inferred []"},
		"phone":                {rows: []string{"00 a poll port 1 access up", "00 a poll lldp 1 phone 1"}, expected: "phone is an endpoint"},
		"shared segment":       {rows: []string{"00 a poll lldp 1 b 1", "00 a poll lldp 1 c 1", "01 b poll lldp 1 a 1"}, expected: "lldp 1 index 1 = a:1"},
		"segment delete":       {rows: []string{"00 a poll lldp 1 b 1", "00 a poll lldp 1 c 1", "01 a stream -lldp 1"}, expected: "lldp 1 index 2 = gone"},

		"device port state":   {rows: []string{"00 a poll port 1 access lowerLayerDown"}, expected: "port 1 = access down"},
		"STP disabled":        {rows: []string{"00 a stream stp 1 1 disabled"}, expected: "stp 1 vlan 1 = gone"},
		"VLAN 0":              {rows: []string{"00 a poll port 1 access up", "00 a poll mac 0 01 CPU"}, expected: "up\nnote: 1 rows of VLAN 0"},
		"MAC twice in a dump": {rows: []string{"00 a poll mac 1 01 1", "00 a poll mac 1 01 2"}, expected: "= port 2\nnote: 1 mac rows that a later row"},
		"order within a millisecond": {rows: []string{"00.0004 a stream mac 1 01 1", "00.0001 a stream -mac 1 01"},
			expected: "= gone\n2025-03-14T09:00:00.000Z a stream update, received 0s later\n  mac 02:00:00:00:00:01 vlan 1 = port 1"},
		"order across sources": {rows: []string{"00.0004 a poll mac 1 01 1", "00.0001 a stream -mac 1 01"}, expected: "= gone\n2025-03-14T09:00:00.000Z a poll"},
	} {
		if actual := formatInterpretation(test.options, buildRows(test.rows...)); !strings.Contains(actual, test.expected) {
			t.Errorf("%s: got\n%s\nexpected %s", name, actual, test.expected)
		}
	}
}

func TestDefaultTimeReplacesTheColumn(t *testing.T) {
	options := Options{Defaults: map[string]string{"table": "lldp", "source": "stream", "time": "2025-03-14T09:00:00Z"}}
	const expected = "2025-03-14T09:00:00.000Z a stream update, received 0s later\n  lldp 1 = b:2\n"
	if actual := formatImport(options, "switch,port,neighbor,neighbor_port\na,1,b,2\n"); actual != expected {
		t.Errorf("got\n%sexpected\n%s", actual, expected)
	}
}

// Each switch is polled under one name, and its dump lists each port once, so all of these names are distinct, however
// similar. Stream rows under further spellings must not chain two of them together.
func TestDistinctNamesAreNeverJoined(t *testing.T) {
	switchNames := []string{"sw1", "SW1", "sw1.east", "sw1.west", "sw1.east.example.com", "sw10", "10.0.0.1", "10.0.0.2", "10"}
	portNames := []string{"1", "1.0", "1.1", "e1", "eth1", "Et1", "Ethernet1", "Ethernet1/1", "Te1", "Tw1", "Twe1", "TwoGigabitEthernet1", "Po1", "port1"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var rows []string
		isDistinct := map[string]bool{}
		for _, i := range random.Perm(len(switchNames))[:3] {
			isDistinct[" "+switchNames[i]] = true
			for _, j := range random.Perm(len(portNames))[:4] {
				isDistinct[switchNames[i]+" "+portNames[j]] = true
				rows = append(rows, fmt.Sprintf("0%d %s poll port %s access up", i, switchNames[i], portNames[j]))
			}
		}
		for i := range 4 {
			rows = append(rows, fmt.Sprintf("1%d %s stream mac 1 01 %s", i, switchNames[random.IntN(len(switchNames))], portNames[random.IntN(len(portNames))]))
		}
		reports, summary, err := importTexts(Options{}, buildRows(rows...))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		resolved := map[string]bool{}
		for _, report := range reports[:3] {
			resolved[" "+report.Switch] = true
			for _, fact := range report.Facts {
				resolved[report.Switch+" "+fact.Port] = true
			}
		}
		if len(resolved) != len(isDistinct) {
			t.Fatalf("seed %d: %d distinct names became %d: %v", seed, len(isDistinct), len(resolved), summary.Aliases)
		}
	}
}
