package threads

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestSlackReachesThreadsThatWereAlreadyThere(t *testing.T) {
	var pinned, asked sync.WaitGroup
	allowed := make(chan struct{})
	for range 4 {
		pinned.Add(1)
		asked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			pinned.Done()
			<-allowed
			if slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0); err == nil && time.Duration(slack) != time.Millisecond {
				t.Errorf("a thread has a slack of %s", time.Duration(slack))
			}
		})
	}
	pinned.Wait()
	AllowSlack()
	close(allowed)
	asked.Wait()
}
