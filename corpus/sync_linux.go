package corpus

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncFileSystem makes all that was written to dir's file system durable, and reports whether it could.
func syncFileSystem(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd())) == nil
}
