package export

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mmforge/internal/disk"

	"github.com/gofrs/flock"
)

// ownDir marks a folder as an export. It holds the list of what was written, a lock, and work in progress.
const ownDir = ".mmforge-export"

// A folder is where an export goes.
type folder struct {
	dir, work, draft string
	contents         string              // the file that lists
	written          map[string][]string // each entry that an export made, with the fingerprints that it may have
	lock             *flock.Flock
	created          bool
}

func claimFolder(dir string) (*folder, error) {
	own := filepath.Join(dir, ownDir)
	f := &folder{dir: dir, work: filepath.Join(own, "work"), draft: filepath.Join(own, "work", "new"), contents: filepath.Join(own, "contents"),
		lock: flock.New(filepath.Join(own, "lock"), flock.SetPermissions(0o644)), written: map[string][]string{}}
	entries, err := os.ReadDir(dir)
	if f.created = errors.Is(err, fs.ErrNotExist); err != nil && !f.created {
		return nil, fmt.Errorf("cannot export into %s (%w); name a new folder", dir, errors.Unwrap(err))
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ownDir }) &&
		slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
		return nil, fmt.Errorf("%s is not empty, and no export made it; name a new folder", dir)
	}
	if err := os.MkdirAll(own, 0o755); err != nil {
		return nil, fmt.Errorf("cannot export into %s (%w); name another folder", dir, errors.Unwrap(err))
	}
	if won, err := f.lock.TryLock(); err != nil {
		return nil, err
	} else if !won {
		return nil, fmt.Errorf("another export is writing to %s; wait for it, or name another folder", dir)
	}
	if data, err := os.ReadFile(f.contents); err == nil && json.Unmarshal(data, &f.written) != nil || f.written == nil {
		f.written = map[string][]string{} // so nothing counts as ours
	}
	if _, err = f.replaceable(); err == nil {
		err = errors.Join(os.RemoveAll(f.work), os.MkdirAll(f.draft, 0o755))
	}
	if err != nil {
		f.release()
		return nil, err
	}
	return f, nil
}

// replaceable returns what the last export left, unless the user has changed any of it.
func (f *folder) replaceable() (names []string, err error) {
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		name := entry.Name()
		if known := f.written[name]; known != nil && err == nil {
			var now string
			if now, err = fingerprint(f.dir, name); err == nil && !slices.Contains(known, now) {
				return nil, fmt.Errorf("%s has changed since it was exported; move or delete it, or name a new folder", filepath.Join(f.dir, name))
			}
			names = append(names, name)
		}
	}
	return names, err
}

// fingerprint covers an entry's names and bytes. Pictures count by their size, which spares reading them.
func fingerprint(dir, name string) (string, error) {
	sum := sha256.New()
	err := fs.WalkDir(os.DirFS(dir), name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || slices.Contains([]string{".DS_Store", "Thumbs.db"}, entry.Name()) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		fmt.Fprintf(sum, "%q %d\n", path, info.Size())
		if !info.Mode().IsRegular() || filepath.Ext(path) == ".png" || filepath.Ext(path) == ".jpg" {
			return nil
		}
		file, err := os.Open(filepath.Join(dir, path))
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(sum, file)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)[:16]), err
}

// fingerprintNew adds the entries of dir that sums lacks.
func fingerprintNew(dir string, sums map[string]string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); sums[name] == "" && err == nil {
			sums[name], err = fingerprint(dir, name)
		}
	}
	return err
}

// publish swaps the draft, whose entries have the given fingerprints, for the last export, and leaves the user's other files alone.
// All that is old leaves before anything new arrives, so a crash never mixes two splits.
func (f *folder) publish(sums map[string]string) error {
	old, err := f.replaceable()
	if err != nil {
		return err
	}
	names, fresh := slices.Sorted(maps.Keys(sums)), map[string][]string{}
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(f.dir, name)); err == nil && !slices.Contains(old, name) {
			return fmt.Errorf("%s is in the way, and no export made it; move it, or name a new folder", filepath.Join(f.dir, name))
		}
		fresh[name], f.written[name] = []string{sums[name]}, append(f.written[name], sums[name])
	}
	if err := f.list(f.written); err != nil {
		return err
	}
	for _, name := range old {
		if err := os.Rename(filepath.Join(f.dir, name), filepath.Join(f.work, "old-"+name)); err != nil {
			return err
		}
	}
	for _, name := range slices.Backward(names) { // the card comes last
		if err := os.Rename(filepath.Join(f.draft, name), filepath.Join(f.dir, name)); err != nil {
			return err
		}
	}
	return f.list(fresh)
}

func (f *folder) list(entries map[string][]string) error {
	data, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	return disk.Replace(f.contents, data)
}

// release leaves no trace of a first export that failed.
func (f *folder) release() {
	_ = os.RemoveAll(f.work)
	_, err := os.Stat(f.contents)
	_ = f.lock.Unlock()
	if errors.Is(err, fs.ErrNotExist) {
		_ = os.RemoveAll(filepath.Dir(f.contents))
		if f.created {
			_ = os.Remove(f.dir)
		}
	}
}
