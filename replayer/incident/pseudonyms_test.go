package incident

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
)

func TestPseudonymsDifferFromOriginalsAndPreserveOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		names := []string{"sw01", "SWx02", "p01", "px03_", "9", "10"}
		macs := []events.MAC{0, 0x0a0000000001, 0x0a0001000002}
		for range 20 {
			names = append(names, strings.Repeat(string(rune('a'+random.IntN(5))), 1+random.IntN(5)))
			macs = append(macs, events.MAC(random.Uint64N(1<<48)))
		}
		inc := &Incident{Switches: names}
		for i, name := range names {
			facts := []events.Fact{{Table: events.MACTable, MAC: macs[i%len(macs)], Port: name}}
			inc.Reports = append(inc.Reports, telemetry.Report{Switch: name, Facts: facts})
		}
		a := newAnonymizer(inc)
		checkPseudonyms(t, names, a.mapSwitch, strings.Compare)
		checkPseudonyms(t, names, a.mapPort, strings.Compare)
		checkPseudonyms(t, names, a.mapPort, events.ComparePorts)
		checkPseudonyms(t, macs, a.mapMAC, cmp.Compare)
	}
}

// checkPseudonyms checks that no pseudonym is one of originals, and that the pseudonyms preserve the order of compare.
func checkPseudonyms[T comparable](t *testing.T, originals []T, getPseudonym func(T) T, compare func(a, b T) int) {
	t.Helper()
	for _, a := range originals {
		if slices.Contains(originals, getPseudonym(a)) {
			t.Fatalf("%v became %v, which is an original", a, getPseudonym(a))
		}
		for _, b := range originals {
			if (compare(a, b) < 0) != (compare(getPseudonym(a), getPseudonym(b)) < 0) {
				t.Fatalf("%v and %v became %v and %v", a, b, getPseudonym(a), getPseudonym(b))
			}
		}
	}
}
