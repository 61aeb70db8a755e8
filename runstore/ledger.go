package runstore

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	"mmforge/internal/disk"
)

// A Standing is what the commit log says of one picture.
type Standing struct {
	stamps  [4]*Stamp // the latest that each stage has had
	present [4]bool
	Trouble *Trouble
	// Revisions is the highest revision that any of its results has ever had.
	Revisions int
	dirty     bool
}

// Stamp returns the stage's stamp, or nil if the picture has no such result. The caller must not change it.
func (s Standing) Stamp(stage Stage) *Stamp {
	if !s.present[stage.Index()] {
		return nil
	}
	return s.Latest(stage)
}

// Latest is Stamp, but outlives the result's folder, so that the same revision and model can rebuild it.
func (s Standing) Latest(stage Stage) *Stamp { return s.stamps[stage.Index()] }

// Lost reports whether the picture has had a result in the stage, and has none now.
func (s Standing) Lost(stage Stage) bool { return s.Stamp(stage) == nil && s.Latest(stage) != nil }

// Started reports whether the picture has ever had a result.
func (s Standing) Started() bool { return s.stamps != [4]*Stamp{} }

// Unreadable reports whether the picture's file was missing or corrupt when it was last tried.
func (s Standing) Unreadable() bool { return s.Trouble != nil && s.Trouble.Unreadable }

// A Funnel sums a run's results.
type Funnel struct {
	Counts Counts
	// Pictures counts those that have a result, and CostUSD sums what these results cost, by Stage.Index.
	Pictures [4]int
	CostUSD  [4]float64
}

// Add adds a result's stamp, times a factor: -1 takes it away again.
func (f *Funnel) Add(stage Stage, stamp *Stamp, times int) {
	if stamp != nil {
		f.Counts.Add(stamp.Counts, int32(times))
		f.Pictures[stage.Index()] += times
		f.CostUSD[stage.Index()] += float64(times) * stamp.CostUSD
	}
}

// A Ledger is the commit log, folded: every picture's standing, without a read of its folders.
type Ledger struct {
	run      *Run
	mu       sync.Mutex
	offset   int64
	pictures map[string]*Standing
	funnel   Funnel
}

// Ledger reads the commit log.
func (r *Run) Ledger() (*Ledger, error) {
	ledger := &Ledger{run: r, pictures: map[string]*Standing{}}
	return ledger, ledger.Refresh()
}

// Refresh catches up with what any process has committed.
func (l *Ledger) Refresh() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.run.Commits(&l.offset, func(commit *Commit) error {
		l.fold(commit)
		return nil
	})
}

func (l *Ledger) fold(commit *Commit) {
	standing := l.pictures[commit.ImageID]
	if standing == nil {
		standing = new(Standing)
		l.pictures[commit.ImageID] = standing
	}
	switch {
	case commit.Dirty:
		standing.dirty = true
	case commit.Stage == "":
		standing.Trouble = commit.Trouble
	default:
		if stamp := commit.Stamp; stamp != nil {
			stamp.Recipe, stamp.Image, stamp.At = unique.Make(stamp.Recipe).Value(), "", time.Time{} // there may be millions
			standing.Revisions = max(standing.Revisions, stamp.Revision)
		}
		l.funnel.Add(commit.Stage, standing.Stamp(commit.Stage), -1)
		l.funnel.Add(commit.Stage, commit.Stamp, 1)
		at := commit.Stage.Index()
		standing.stamps[at], standing.present[at] = cmp.Or(commit.Stamp, standing.stamps[at]), commit.Stamp != nil
		standing.Trouble, standing.dirty = nil, false
	}
}

// Of returns a picture's standing, which is zero if nothing has happened to it.
func (l *Ledger) Of(imageID string) Standing {
	l.mu.Lock()
	defer l.mu.Unlock()
	if standing := l.pictures[imageID]; standing != nil {
		return *standing
	}
	return Standing{}
}

// Funnel returns the sums over all pictures.
func (l *Ledger) Funnel() Funnel {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.funnel
}

// ImageIDs lists, sorted, the pictures that the log mentions.
func (l *Ledger) ImageIDs() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.pictures))
}

// Repair brings the log back in line with the folders, after a crash or a change by hand.
// It returns the pictures that it had to look at. It is safe while other processes write.
func (l *Ledger) Repair() ([]string, error) { return l.repair(false) }

// Audit is Repair that also looks into every folder, for files that are gone or have another size.
func (l *Ledger) Audit() ([]string, error) { return l.repair(true) }

func (l *Ledger) repair(audit bool) ([]string, error) {
	doubtful, err := l.doubtful(audit)
	if err != nil {
		return nil, err
	}
	for _, imageID := range doubtful {
		if err := l.run.Mend(imageID); err != nil {
			return nil, err
		}
	}
	return doubtful, l.Refresh()
}

func (l *Ledger) doubtful(audit bool) ([]string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	doubtful := map[string]bool{}
	for _, stage := range Stages {
		names, err := folderNames(l.run.Path(stage.Folder()))
		if err != nil {
			return nil, err
		}
		for name := range names {
			if standing := l.pictures[name]; standing == nil || standing.Stamp(stage) == nil {
				doubtful[name] = true
			}
		}
		for imageID, standing := range l.pictures {
			if standing.dirty || standing.Stamp(stage) != nil && !names[imageID] {
				doubtful[imageID] = true
			}
		}
	}
	if audit {
		for _, imageID := range l.altered() {
			doubtful[imageID] = true
		}
	}
	return slices.Sorted(maps.Keys(doubtful)), nil
}

func folderNames(path string) (map[string]bool, error) {
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names[entry.Name()] = true
		}
	}
	return names, err
}

// Mend finishes what a crash left half done for one picture, and logs its folders as they are.
// A damaged result is logged as missing, so that a resume rebuilds it.
func (r *Run) Mend(imageID string) error {
	return r.underLock(imageID, func() error {
		for _, stage := range Stages {
			if place, aside := r.Path(stage.Folder(), imageID), r.asidePath(imageID, stage); disk.Exists(aside) && !disk.Exists(place) {
				if err := os.Rename(aside, place); err != nil {
					return err
				}
			}
		}
		return r.applyReviews(imageID)
	})
}
