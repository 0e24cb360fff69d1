package main

import "testing"

func TestGCPercentBoundsHeapGrowth(t *testing.T) {
	for liveBytes, expected := range map[uint64]int{0: 1600, 4 << 20: 1600, 64 << 20: 100, 160 << 20: 40, 64 << 30: 20} {
		if actual := computeGCPercent(liveBytes); actual != expected {
			t.Errorf("computeGCPercent(%d) = %d, expected %d", liveBytes, actual, expected)
		}
	}
}
