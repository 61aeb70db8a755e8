package runstore

import "golang.org/x/sys/windows"

// Room returns the free bytes on the run's disk, if its file system tells.
func (r *Run) Room() (bytes uint64, known bool) {
	dir, err := windows.UTF16PtrFromString(r.Dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(dir, &bytes, nil, nil)
	}
	return bytes, err == nil
}
