package runstore

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"

	"mmforge/internal/disk"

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
	return &fileLock{file: flock.New(r.Path(locksDir, name), flock.SetPermissions(0o644), flock.SetFlag(os.O_CREATE|os.O_RDWR|disk.Unpolled))} // NFS locks need write access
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

func (r *Run) underLock(imageID string, do func() error) error {
	unlock, err := r.lockPicture(imageID)
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

// Claim makes this process the one that runs the pipeline, until Release or Close. It fails with ErrBusy if another is.
func (r *Run) Claim() error { return r.claimWith(r.claim.file.TryLock) }

// Share is Claim for a cluster's workers, which exclude a local pipeline but not each other.
func (r *Run) Share() error { return r.claimWith(r.claim.file.TryRLock) }

// Release ends a Claim or a Share.
func (r *Run) Release() error { return r.claim.file.Unlock() }

func (r *Run) claimWith(try func() (bool, error)) error {
	unlock, err := r.trying.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if won, err := try(); won || err != nil {
		return err
	}
	return fmt.Errorf("%s: %w; wait for it, or watch it with `mmforge review --run-dir %s`", r.Dir, ErrBusy, r.Dir)
}

// Busy reports whether a process, this one included, has claimed or shares the pipeline.
func (r *Run) Busy() bool {
	if !disk.Exists(r.claim.file.Path()) {
		return false
	}
	if unlock, err := r.trying.lock(); err == nil { // where it can't be written, neither can the claim
		defer unlock()
	}
	probe := flock.New(r.claim.file.Path(), flock.SetFlag(os.O_RDWR))
	free, err := probe.TryLock()
	_ = probe.Unlock()
	return err == nil && !free
}
