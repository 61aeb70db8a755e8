//go:build !(linux || darwin) || race

package figure

// limitProcess leaves the work to watchMemory and the deadline: Windows has no rlimits, and the race detector cannot live within them.
func limitProcess() error { return nil }
