package runstore

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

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
	shapes   shapes
	funnel   Funnel
}

// Ledger reads the commit log.
func (r *Run) Ledger() (*Ledger, error) {
	ledger := &Ledger{run: r, pictures: map[string]*Standing{}, shapes: shapes{}}
	return ledger, ledger.Refresh()
}

// Refresh catches up with what any process has committed.
func (l *Ledger) Refresh() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if own := l.run.lastLogged.Load(); own != nil && own.from == l.offset { // no need to read them back
		for i := range own.commits {
			l.fold(&own.commits[i])
		}
		l.offset = own.to
	}
	return l.run.Commits(&l.offset, func(commit *Commit) error {
		l.fold(commit)
		return nil
	})
}

func (l *Ledger) fold(commit *Commit) {
	standing := l.pictures[commit.ImageID]
	if standing == nil {
		standing = new(Standing)
		l.pictures[strings.Clone(commit.ImageID)] = standing
	}
	switch {
	case commit.Dirty:
		standing.dirty = true
	case commit.Stage == "":
		standing.Trouble = commit.Trouble
	default:
		l.funnel.Add(commit.Stage, standing.Stamp(commit.Stage), -1)
		l.funnel.Add(commit.Stage, commit.Stamp, 1)
		at := commit.Stage.Index()
		if standing.present[at] = commit.Stamp != nil; standing.present[at] {
			standing.stamps[at], standing.Revisions = l.shapes.pack(*commit.Stamp), max(standing.Revisions, commit.Stamp.Revision)
		}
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
