package runstore

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"mmforge/internal/config"
	"mmforge/internal/disk"
)

// FormatVersion is the layout that this release writes. It opens every earlier one.
const FormatVersion = 1

const (
	manifestFile = "run.json"
	commitsFile  = "commits.jsonl"
	reviewsFile  = "reviews.jsonl"
	// CacheDir holds what can be deleted.
	CacheDir = ".cache"
	// PromptsDir holds the run's own copy of its prompts.
	PromptsDir = "prompts"
)

// ErrNoRun means that a folder holds no run.
var ErrNoRun = errors.New("is not a run folder")

// A Manifest is run.json.
type Manifest struct {
	FormatVersion int               `json:"format_version"`
	Created       time.Time         `json:"created"`
	Command       string            `json:"command"` // the one that resumes it: run, evolve or eval
	Simulated     bool              `json:"simulated"`
	Settings      config.Settings   `json:"settings"`
	Prompts       map[string]string `json:"prompt_hashes"`
	Seeds         Seeds             `json:"seeds"`
	// Epochs counts each stage's uses of --force. A result from an earlier epoch is stale.
	Epochs map[Stage]int `json:"epochs,omitempty"`
}

// A Run is an open run folder. It is safe for concurrent use, except that Manifest is changed only before work starts.
type Run struct {
	Dir      string
	Manifest Manifest

	claim        *fileLock
	trying       *fileLock // around each try of the claim, since Busy takes it for an instant, which must not look like a pipeline
	listing      *fileLock
	pictureLocks [pictureLocks]*fileLock
	commits      sharedLog
	lastLogged   atomic.Pointer[logged]
	reviews      reviewLog
	journal      journalWriter
	calls        callIndex
}

func newRun(dir string) *Run {
	r := &Run{Dir: dir}
	r.claim, r.trying, r.listing = r.newLock("pipeline"), r.newLock("trying"), r.newLock("curriculum")
	for i := range r.pictureLocks {
		r.pictureLocks[i] = r.newLock(strconv.Itoa(i))
	}
	r.commits = sharedLog{path: r.Path(commitsFile), lock: r.newLock("commits")}
	r.reviews.log = sharedLog{path: r.Path(reviewsFile), lock: r.newLock("reviews")}
	return r
}

// Open opens a run for reading and reviewing. The error wraps ErrNoRun if dir holds none.
func Open(dir string) (*Run, error) {
	r := newRun(dir)
	data, err := os.ReadFile(r.Path(manifestFile))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%s %w (it has no %s); name one that `mmforge run` made, such as output/run_<timestamp>", dir, ErrNoRun, manifestFile)
	}
	if err != nil {
		return nil, err
	}
	r.Manifest.Settings = config.Defaults()
	err = json.Unmarshal(data, &r.Manifest)
	switch version := r.Manifest.FormatVersion; {
	case version > FormatVersion:
		return nil, fmt.Errorf("%s has format version %d, and this mmforge reads up to %d; upgrade mmforge", dir, version, FormatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s does not parse (%w); undo the edit or restore it from a copy", r.Path(manifestFile), err)
	case version < 1:
		return nil, fmt.Errorf("%s is not mmforge's (it has no format_version); name another folder", r.Path(manifestFile))
	}
	return r, nil
}

// Vacant reports why dir, which holds no run, can't take a new one.
func Vacant(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; name a new folder with --run-dir", err)
	}
	r := newRun(dir)
	if disk.Exists(r.Path(journalDir)) && !disk.Exists(r.Path(manifestFile)) {
		return fmt.Errorf("%s holds a run that has lost its %s; restore that file from a copy, or name a new folder with --run-dir", dir, manifestFile)
	}
	unfinished := disk.Exists(r.claim.file.Path()) // a start that died before it had written run.json
	for _, entry := range entries {
		if !unfinished && !strings.HasPrefix(entry.Name(), ".") {
			return fmt.Errorf("%s %w and is not empty; name a new folder with --run-dir", dir, ErrNoRun)
		}
	}
	return nil
}

// Create claims dir, which must be new or empty, for a run. The run exists once SaveManifest has been called.
func Create(dir string, manifest Manifest) (*Run, error) {
	if err := Vacant(dir); err != nil {
		return nil, err
	}
	r := newRun(dir)
	if err := r.Claim(); err != nil {
		return nil, err
	}
	if disk.Exists(r.Path(manifestFile)) {
		return nil, errors.Join(fmt.Errorf("another process has just started a run in %s; run the command again to resume it", dir), r.Close())
	}
	r.Manifest = manifest
	r.Manifest.FormatVersion, r.Manifest.Created = FormatVersion, time.Now().UTC().Truncate(time.Second)
	return r, nil
}

// SaveManifest writes run.json.
func (r *Run) SaveManifest() error {
	data, err := json.MarshalIndent(r.Manifest, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if old, err := os.ReadFile(r.Path(manifestFile)); err == nil && bytes.Equal(old, data) {
		return nil // and readers' caches stay good
	}
	return disk.Replace(r.Path(manifestFile), data)
}

// Close releases the run's files and its claim.
func (r *Run) Close() error {
	r.journal.close()
	return errors.Join(r.commits.close(), r.reviews.log.close(), r.claim.file.Unlock())
}

// Name is the run folder's own name.
func (r *Run) Name() string {
	absolute, _ := filepath.Abs(r.Dir)
	return filepath.Base(absolute)
}

// Path joins names under the run folder.
func (r *Run) Path(names ...string) string {
	return filepath.Join(append([]string{r.Dir}, names...)...)
}

// CachePath returns where a reader may keep a file that it can rebuild.
func (r *Run) CachePath(name string) (string, error) {
	return r.Path(CacheDir, name), os.MkdirAll(r.Path(CacheDir), 0o755)
}

// ReadCache fills value from the named cache, and reports whether it could.
func (r *Run) ReadCache(name string, value any) bool {
	data, err := os.ReadFile(r.Path(CacheDir, name))
	return err == nil && json.Unmarshal(data, value) == nil
}

// WriteCache keeps value for ReadCache. A run that can't be written to is only slower to read.
func (r *Run) WriteCache(name string, value any) {
	path, _ := r.CachePath(name)
	if data, err := json.Marshal(value); err == nil {
		_ = disk.Replace(path, data)
	}
}

// Version changes whenever the run's settings, prompts or results do. It costs a few stats.
func (r *Run) Version() string {
	names := []string{manifestFile, commitsFile}
	for _, stage := range Stages {
		names = append(names, stage.Folder())
	}
	prompts, _ := os.ReadDir(r.Path(PromptsDir))
	for _, prompt := range prompts {
		names = append(names, filepath.Join(PromptsDir, prompt.Name()))
	}
	for i, name := range names {
		if info, err := os.Stat(r.Path(name)); err == nil {
			names[i] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	return Fingerprint(names...)
}

// uniqueName sorts by time, and differs between processes and machines.
func uniqueName() string {
	return time.Now().UTC().Format("20060102T150405.000") + "-" + strings.ToLower(rand.Text()[:6])
}
