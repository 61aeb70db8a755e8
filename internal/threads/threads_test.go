package threads

import (
	"runtime"
	"sync"
	"testing"
)

func TestTheThreadsComeBack(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	runtime.SetDefaultGOMAXPROCS()
	all := runtime.GOMAXPROCS(0)

	widen := Narrow()
	narrowed := runtime.GOMAXPROCS(0)
	if widen(); narrowed != 1 || runtime.GOMAXPROCS(0) != all {
		t.Fatalf("%d threads became %d, then %d", all, narrowed, runtime.GOMAXPROCS(0))
	}

	defer Narrow()()
	var busy sync.WaitGroup
	for range 3 {
		busy.Go(func() {
			for runtime.GOMAXPROCS(0) < all { // spinning is the load, and ends only if it gets more threads
			}
		})
	}
	busy.Wait()
}
