package corpus

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"mmforge/internal/disk"
)

// ErrNameTaken means that images/ holds other bytes under a picture's name.
var ErrNameTaken = errors.New("another picture has this name")

// A Writer extends a corpus. New seeds appear all at once on Commit, after the existing ones, which keep their
// text. A Writer that dies before then leaves at most some pictures that no seed names.
type Writer struct {
	dir     string
	lock    *flock.Flock
	draft   *os.File
	buffer  *bufio.Writer
	written bool // the draft holds a seed
	added   bool
	stored  []string // the paths of the pictures that only this Writer has written
}

// Open creates the corpus if need be and waits for its lock. It calls waiting, if set, when another process has it.
func Open(ctx context.Context, dir string, waiting func()) (*Writer, error) {
	if err := os.MkdirAll(filepath.Join(dir, ImagesDir), 0o777); err != nil {
		return nil, fmt.Errorf("cannot create the corpus: %w: choose another --seed-dir", err)
	}
	w := &Writer{dir: dir, lock: flock.New(filepath.Join(dir, ".lock"), flock.SetPermissions(0o666))}
	locked, err := w.lock.TryLock()
	if err == nil && !locked {
		if waiting != nil {
			waiting()
		}
		_, err = w.lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the corpus in %s: %w", dir, err)
	}
	if err := w.startDraft(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Writer) startDraft() error {
	end, err := scan(w.dir, func(Seed, Entry) error { return nil })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if w.draft, err = os.Create(filepath.Join(w.dir, ".seeds.tmp")); err != nil {
		return err
	}
	w.buffer = bufio.NewWriterSize(w.draft, 1<<16)
	if w.written = end > 0; !w.written {
		return w.buffer.WriteByte('[')
	}
	old, err := os.Open(filepath.Join(w.dir, SeedFile))
	if err != nil {
		return err
	}
	defer old.Close()
	if info, err := old.Stat(); err == nil {
		_ = w.draft.Chmod(info.Mode()) // some file systems have no modes
	}
	_, err = io.CopyN(w.buffer, Text(old), end)
	return err
}

// AddPicture stores a file in images/. It never replaces one: other bytes under the name are ErrNameTaken.
func (w *Writer) AddPicture(name string, file []byte) error {
	entry, err := Locate(name)
	if err != nil {
		return err
	}
	target := entry.Path(w.dir)
	switch old, err := disk.Read(target); {
	case err == nil && bytes.Equal(old, file):
		return nil
	case err == nil:
		return fmt.Errorf("%s: %w: rename or remove it", target, ErrNameTaken)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	draft, err := disk.Open(filepath.Join(w.dir, ImagesDir, ".picture.tmp"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = draft.Write(file)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	w.stored = append(w.stored, target)
	return os.Rename(draft.Name(), target)
}

// syncPictures makes the stored pictures durable. Doing so in AddPicture would take several times as long.
func (w *Writer) syncPictures() error {
	const many = 256
	images := filepath.Join(w.dir, ImagesDir)
	if len(w.stored) == 0 || len(w.stored) > many && syncFileSystem(images) {
		return nil
	}
	var group errgroup.Group
	group.SetLimit(16)
	for _, path := range w.stored {
		group.Go(func() error {
			file, err := disk.Open(path, os.O_WRONLY)
			if err != nil {
				return err
			}
			return errors.Join(file.Sync(), file.Close())
		})
	}
	return errors.Join(group.Wait(), disk.SyncDir(images))
}

// AddSeed queues a seed for Commit.
func (w *Writer) AddSeed(seed Seed) error {
	if _, err := Locate(seed.Image); err != nil {
		return err
	}
	line := bytes.NewBufferString("\n  ")
	enc := json.NewEncoder(line)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(seed); err != nil {
		return err
	}
	if w.written {
		_ = w.buffer.WriteByte(',') // a bufio.Writer keeps its first error
	}
	w.written, w.added = true, true
	_, err := w.buffer.Write(bytes.TrimSuffix(line.Bytes(), []byte("\n")))
	return err
}

// Commit publishes the added seeds, once their pictures are durable. Only Close may follow it.
func (w *Writer) Commit() error {
	_, _ = w.buffer.WriteString("\n]\n")
	if err := errors.Join(w.syncPictures(), w.buffer.Flush(), w.draft.Sync(), w.draft.Close()); err != nil {
		return fmt.Errorf("cannot write the corpus, which is unchanged: %w", err)
	}
	w.stored = nil // even a Publish that fails may have made seeds name them
	if !w.added {
		return nil
	}
	return disk.Publish(w.draft.Name(), filepath.Join(w.dir, SeedFile))
}

// Close drops the seeds and pictures that were not committed, and releases the lock.
func (w *Writer) Close() {
	for _, path := range w.stored {
		_ = os.Remove(path)
	}
	if w.draft != nil {
		_ = w.draft.Close()
		_ = os.Remove(w.draft.Name())
	}
	_ = w.lock.Unlock()
}

// Add stores pictures, keyed by file name, and the seeds whose id the corpus lacks. It returns how many those were.
func Add(ctx context.Context, dir string, seeds []Seed, pictures map[string][]byte) (added int, err error) {
	w, err := Open(ctx, dir, nil)
	if err != nil {
		return 0, err
	}
	defer w.Close()
	known := map[string]bool{}
	if err := Each(dir, func(s Seed, _ Entry) error { known[s.ID] = true; return nil }); err != nil {
		return 0, err
	}
	for name, file := range pictures {
		if err := w.AddPicture(name, file); err != nil {
			return 0, err
		}
	}
	for _, seed := range seeds {
		if known[seed.ID] {
			continue
		}
		if err := w.AddSeed(seed); err != nil {
			return 0, err
		}
		added++
	}
	return added, w.Commit()
}
