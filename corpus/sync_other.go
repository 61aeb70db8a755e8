//go:build !linux

package corpus

// syncFileSystem has no system call to make here.
func syncFileSystem(string) bool { return false }
