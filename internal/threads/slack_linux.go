package threads

import (
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"kernel.org/pub/linux/libs/security/libcap/psx"
)

// AllowSlack lets the kernel wake each thread up to a millisecond late, for good, and child processes too.
// Go's monitor thread asks to be woken every 20 µs while anything runs, which is a seventh of a run's CPU.
// Call it before any connection is open: psx ends a process whose threads it can't list.
func AllowSlack() { allowSlack() }

var allowSlack = sync.OnceFunc(func() {
	// In a container, /proc may be missing, or number the processes otherwise.
	if self, _ := os.Readlink("/proc/self"); self == strconv.Itoa(os.Getpid()) {
		_, _, _ = psx.Syscall3(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0) // a refusal only costs CPU
	}
})
