package threads

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// holdThread sleeps without telling Go's scheduler, so that nothing that arrives meanwhile wakes the process.
func holdThread(d time.Duration) {
	length := unix.NsecToTimespec(int64(d))
	_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&length)), 0, 0) // a signal may cut it short
}

// cpuTime is what the process has used.
func cpuTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // with none, there are no naps
	return time.Duration(used.Nano())
}
