package runstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"mmforge/internal/disk"
)

const historyDir = "history"

// Versions lists the numbers of a picture's earlier states, oldest first.
func (r *Run) Versions(imageID string) ([]int, error) {
	entries, err := os.ReadDir(r.Path(historyDir, imageID))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// Earlier reads a picture as it was in one of its Versions.
func (r *Run) Earlier(imageID string, version int) (Picture, error) {
	return readPicture(func(stage Stage) string { return r.Path(historyDir, imageID, strconv.Itoa(version), stage.Folder()) })
}

// archive links all of a picture's files into its next version.
func (r *Run) archive(imageID string) error {
	versions, err := r.Versions(imageID)
	if err != nil {
		return err
	}
	draft := r.Path(historyDir, imageID, ".new")
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	for _, stage := range Stages {
		if from := r.Path(stage.Folder(), imageID); disk.Exists(from) {
			if err := linkFolder(from, filepath.Join(draft, stage.Folder())); err != nil {
				return err
			}
		}
	}
	next := slices.Max(append(versions, 0)) + 1
	if err := os.Rename(draft, r.Path(historyDir, imageID, strconv.Itoa(next))); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(draft))
}

func linkFolder(from, to string) error {
	entries, err := os.ReadDir(from)
	if err = errors.Join(err, os.MkdirAll(to, 0o755)); err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			if err := disk.LinkOrCopy(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
				return err
			}
		}
	}
	return disk.SyncDir(to)
}

// GoBack puts an earlier version of a picture back in force, where resumes leave it alone.
// What it replaces becomes a version in turn.
func (r *Run) GoBack(imageID string, version int) error {
	earlier, err := r.Earlier(imageID, version)
	if err != nil {
		return err
	}
	change := Change{ImageID: imageID, Link: earlier.Path(), Files: map[string][]byte{}}
	for _, stage := range Stages {
		if result := earlier[stage]; result != nil {
			result.Stamp.Kept, result.Stamp.Epoch = true, r.Manifest.Epochs[stage]
			change.Results = append(change.Results, result)
		}
	}
	if change.Results == nil {
		return fmt.Errorf("%s has no version %d", imageID, version)
	}
	if evolved := earlier[Evolve]; evolved != nil {
		for _, p := range slices.Concat(evolved.Problems, evolved.Dropped) {
			if isName(p.Program) {
				if change.Files[p.Program], err = os.ReadFile(filepath.Join(evolved.Dir, p.Program)); err != nil {
					return err
				}
			}
		}
	}
	if err := r.Commit(change); err != nil {
		return err
	}
	return r.relist(imageID)
}
