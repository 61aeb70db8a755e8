package runstore

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	locksDir = ".locks"
	// Pictures share this many locks, so that a run of millions needs no file for each.
	pictureLocks = 64
)

// ErrBusy means that another process is running the run's pipeline.
var ErrBusy = errors.New("another process is running this run's pipeline")

// A fileLock excludes goroutines and processes alike, and dies with its process.
type fileLock struct {
	mu   sync.Mutex
	file *flock.Flock
}

func (r *Run) newLock(name string) *fileLock {
	return &fileLock{file: flock.New(r.Path(locksDir, name), flock.SetPermissions(0o644))}
}

func (l *fileLock) lock() (unlock func(), err error) {
	l.mu.Lock()
	if err = l.file.Lock(); errors.Is(err, os.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(l.file.Path()), 0o755); err == nil {
			err = l.file.Lock()
		}
	}
	if err != nil {
		l.mu.Unlock()
		return nil, err
	}
	return func() {
		_ = l.file.Unlock()
		l.mu.Unlock()
	}, nil
}

func (r *Run) lockPicture(imageID string) (unlock func(), err error) {
	return r.pictureLocks[crc32.ChecksumIEEE([]byte(imageID))%pictureLocks].lock()
}

// Claim makes this process the one that runs the pipeline, until Close. It fails with ErrBusy if another is.
func (r *Run) Claim() error {
	if err := os.MkdirAll(r.Path(locksDir), 0o755); err != nil {
		return err
	}
	// Busy holds the lock for an instant, which must not look like a pipeline.
	for range 5 {
		if won, err := r.claim.file.TryLock(); won || err != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return fmt.Errorf("%s: %w; wait for it, or watch it with `mmforge review --run-dir %s`", r.Dir, ErrBusy, r.Dir)
}

// Busy reports whether a process, this one included, has claimed the pipeline.
func (r *Run) Busy() bool {
	probe := flock.New(r.claim.file.Path(), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	_ = probe.Unlock()
	return err == nil && !free
}
