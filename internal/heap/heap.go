// Package heap paces the garbage collector for a program whose live data ranges from a few megabytes to hundreds.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// Go's default lets garbage equal the live data: too frequent a collection when little is live, and twice the memory when much is.
const (
	usualGarbage = 24 << 20
	leastPercent = 15
	// Stacks are the slowest thing to scan, and thousands of calls have one each. So much garbage for each byte of them
	// keeps the collector's share of the CPU level.
	garbagePerStack = 2
	// Go collects no heap below this size times the percentage.
	smallestHeap = 4 << 20
)

var allowed atomic.Uint64

// Pace sets, after each collection, how much garbage may gather before the next. GOGC, if set, overrides it.
func Pace() {
	adjust()
	runtime.AddCleanup(new(*byte), func(struct{}) { Pace() }, struct{}{})
}

// Allow lets more garbage gather than usual, for work that makes much of it.
func Allow(bytes uint64) {
	allowed.Store(bytes)
	adjust()
}

func adjust() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(live)
	objects, stacks := live[0].Value.Uint64(), live[1].Value.Uint64()
	percent := 100 * max(allowed.Load(), usualGarbage, garbagePerStack*stacks) / max(objects+stacks, smallestHeap)
	debug.SetGCPercent(max(int(percent), leastPercent))
}
