// Package heap paces the garbage collector for a program whose live data ranges from a few megabytes to hundreds.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go's default lets garbage equal the live data: too frequent a collection when little is live, and twice the memory when much is.
const (
	leastGarbage = 24 << 20
	leastPercent = 15
	// Go collects no heap below this size times the percentage.
	smallestHeap = 4 << 20
)

// Pace sets, after each collection, how much garbage may gather before the next. GOGC, if set, overrides it.
func Pace() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percentFor(live[0].Value.Uint64() + live[1].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { Pace() }, struct{}{})
}

func percentFor(live uint64) int {
	return max(int(100*leastGarbage/max(live, smallestHeap)), leastPercent)
}
