//go:build (linux || darwin) && !race

package figure

import (
	"runtime"
	"syscall"
)

func limitProcess() error {
	seconds := uint64(cpuLimit.Seconds())
	if err := lower(syscall.RLIMIT_CPU, seconds); err != nil || runtime.GOOS != "linux" {
		return err // Only Linux counts the Go heap as data.
	}
	return lower(syscall.RLIMIT_DATA, memoryLimit)
}

func lower(resource int, limit uint64) error {
	var present syscall.Rlimit
	if err := syscall.Getrlimit(resource, &present); err != nil {
		return err
	}
	limit = min(limit, present.Max)
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit})
}
