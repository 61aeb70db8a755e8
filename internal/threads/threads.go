// Package threads spares work that mostly waits for the network the cost of waking up. Left alone, Go wakes one thread
// for nearly every piece of a reply, a second to help it and a third to watch them, which takes a third of the CPU.
package threads

import (
	"context"
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	lookEvery = 25 * time.Millisecond
	// One thread is too few once goroutines have waited for it at so many looks in a row.
	busyLooks = 20
	// Work that took this much CPU between two looks comes often enough to be worth gathering, a nap at a time.
	lively = lookEvery / 10
	nap    = 3 * time.Millisecond
)

// Narrow runs the program on one thread until that is too few, or until widen is called. GOMAXPROCS, if set, overrides it.
func Narrow() (widen func()) {
	if os.Getenv("GOMAXPROCS") != "" {
		return func() {}
	}
	runtime.GOMAXPROCS(1)
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		defer runtime.SetDefaultGOMAXPROCS()
		watch(ctx)
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// watch returns when one thread is too few.
func watch(ctx context.Context) {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	othersWait := func() bool {
		metrics.Read(runnable)
		return runnable[0].Value.Uint64() > 0
	}
	var before time.Duration
	for busy := 0; busy < busyLooks && ctx.Err() == nil; {
		next, used := time.Now().Add(lookEvery), cpuTime()
		for used-before > lively && time.Now().Before(next) {
			if !othersWait() {
				busy = 0
				holdThread(nap)
			}
			time.Sleep(50 * time.Microsecond) // unlike Gosched, this has the network polled
		}
		time.Sleep(time.Until(next))
		if before, busy = used, busy+1; !othersWait() {
			busy = 0
		}
	}
}
