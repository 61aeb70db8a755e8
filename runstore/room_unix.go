//go:build unix

package runstore

import "golang.org/x/sys/unix"

// Room returns the free bytes on the run's disk, if its file system tells.
func (r *Run) Room() (bytes uint64, known bool) {
	var disk unix.Statfs_t
	if unix.Statfs(r.Dir, &disk) != nil || disk.Blocks == 0 {
		return 0, false
	}
	return disk.Bavail * uint64(disk.Bsize), true
}
