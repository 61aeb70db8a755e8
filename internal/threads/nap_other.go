//go:build !linux

package threads

import "time"

// Only Linux takes naps: here no work ever looks lively.

func holdThread(time.Duration) {}

func cpuTime() time.Duration { return 0 }
