package results

import "testing"

func TestCauseCoversRicherNetworksButNoOtherFault(t *testing.T) {
	for _, test := range []struct {
		known, found Cause
		expected     bool
	}{
		{"clock, host move", "clock, host move", true},
		{"host move", "MLAG, LAG, host move", true},
		{StaticCause, "stream", true},
		{"clock, host move", "host move", false},
		{"host move", "clock, host move", false},
		{"MLAG", "LAG", false},
		{"host move", StaticCause, false},
		{StaticCause, "", false},
		{"", StaticCause, false},
	} {
		if actual := test.known.Covers(test.found); actual != test.expected {
			t.Errorf("%q covers %q: got %t, expected %t", test.known, test.found, actual, test.expected)
		}
	}
}
