package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	gcHeadroomBytes = 64 << 20
	minGCPercent    = 20
	// The runtime's minimum heap goal is 4 MiB * GOGC/100, which this value makes equal to gcHeadroomBytes.
	maxGCPercent = 100 * gcHeadroomBytes / (4 << 20)
)

// tuneGC makes each collection start when the heap has grown by gcHeadroomBytes or minGCPercent of the live heap,
// whichever is more, unless GOGC is set. A trial allocates much and retains little, so GOGC=100 would collect hundreds
// of times a second, and yet double the memory of a long trace.
func tuneGC() {
	if os.Getenv("GOGC") == "" {
		updateGCPercent(struct{}{})
	}
}

// updateGCPercent sets GOGC from the live heap, and schedules itself to run again after the next collection.
func updateGCPercent(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(computeGCPercent(samples[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), updateGCPercent, struct{}{}) // an object with a pointer is never batched with live ones
}

func computeGCPercent(liveBytes uint64) int {
	return int(min(maxGCPercent, max(minGCPercent, 100*gcHeadroomBytes/max(1, liveBytes))))
}
