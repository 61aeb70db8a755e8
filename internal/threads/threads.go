// Package threads keeps work that mostly waits for the network on one thread. With more, Go wakes another for
// nearly every piece of a reply, and that takes a tenth to a fifth more CPU.
package threads

import (
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"
)

// One thread is too few once goroutines have waited for it at so many looks in a row.
const (
	lookEvery = 25 * time.Millisecond
	busyLooks = 20
)

// Narrow runs the program on one thread until that is too few, or until widen is called. GOMAXPROCS, if set, overrides it.
func Narrow() (widen func()) {
	if os.Getenv("GOMAXPROCS") != "" {
		return func() {}
	}
	runtime.GOMAXPROCS(1)
	over := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		defer runtime.SetDefaultGOMAXPROCS()
		waiting := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
		looks := time.NewTicker(lookEvery)
		defer looks.Stop()
		for busy := 0; busy < busyLooks; busy++ {
			select {
			case <-over:
				return
			case <-looks.C:
			}
			if metrics.Read(waiting); waiting[0].Value.Uint64() == 0 {
				busy = -1
			}
		}
	})
	return func() {
		close(over)
		watching.Wait()
	}
}
