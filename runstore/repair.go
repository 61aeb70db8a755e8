package runstore

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"mmforge/internal/disk"
)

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
		found := make(map[*Standing]bool, l.funnel.Pictures[stage.Index()])
		err := l.run.eachFolder(stage, func(imageID string) {
			if standing := l.pictures[imageID]; standing != nil && standing.Has(stage) {
				found[standing] = true
			} else {
				doubtful[imageID] = true
			}
		})
		if err != nil {
			return nil, err
		}
		for imageID, standing := range l.pictures {
			if standing.dirty || standing.Has(stage) && !found[standing] {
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

// eachFolder visits the pictures that have a folder in the stage.
func (r *Run) eachFolder(stage Stage, visit func(imageID string)) error {
	dir, err := os.Open(r.Path(stage.Folder()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		entries, err := dir.ReadDir(1024)
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				visit(entry.Name())
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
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
