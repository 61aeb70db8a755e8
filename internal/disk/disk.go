// Package disk writes files so that a crash leaves each one whole or as it was.
package disk

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

// Unpolled changes nothing for a file on disk, but saves Go four system calls at each opening to find that out.
const Unpolled = syscall.O_NONBLOCK

// Open is os.OpenFile for a file on disk that anyone may read.
func Open(path string, flag int) (*os.File, error) {
	return os.OpenFile(path, flag|Unpolled, 0o644)
}

var readingRooms = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// Read is os.ReadFile for small files by the million.
func Read(path string) ([]byte, error) {
	file, err := Open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	room := readingRooms.Get().(*[64 << 10]byte)
	defer readingRooms.Put(room)
	data := bytes.NewBuffer(room[:0])
	if _, err = data.ReadFrom(file); data.Cap() > len(room) { // a large file has moved to memory of its own
		return data.Bytes(), err
	}
	return bytes.Clone(data.Bytes()), err
}

// WriteNew creates a file and syncs it. Its name is durable only after SyncDir.
func WriteNew(path string, data []byte) error {
	file, err := Open(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	if len(data) > 0 {
		if _, err = file.Write(data); err == nil {
			err = file.Sync()
		}
	}
	return errors.Join(err, file.Close())
}

// Replace puts data at path whole and durably, or not at all. What a crash leaves behind has a dotted name.
func Replace(path string, data []byte) error {
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()[:10])
	err := WriteNew(draft, data)
	if err == nil {
		err = Publish(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// Publish renames a draft, which must be synced, into its place in the same folder, durably.
func Publish(draft, path string) error {
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the names in a folder durable.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" { // which can't sync a directory, and journals renames itself
		return nil
	}
	dir, err := Open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// LinkOrCopy shares the file where the file system allows it.
func LinkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return WriteNew(to, data)
}

// Exists reports false only if path is known to be absent.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
