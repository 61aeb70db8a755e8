package runstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mmforge/corpus"
)

const seedsFile = "seeds.jsonl"

// Seeds says where the chosen seeds are listed. They have a file of their own so that run.json stays small.
type Seeds struct {
	File     string `json:"file"`
	Pictures int    `json:"pictures"`
}

// Choose adds pictures to the run, after those it has. SaveManifest makes them count.
func (r *Run) Choose(entries []corpus.Entry) error {
	var chosen []byte
	if err := r.entryLines(func(_ int, line []byte) error {
		chosen = append(chosen, line...)
		return nil
	}); err != nil {
		return err
	}
	added, err := encodeLines(entries...)
	if err != nil {
		return err
	}
	if err := ReplaceFile(r.Path(seedsFile), append(chosen, added...)); err != nil {
		return err
	}
	r.Manifest.Seeds = Seeds{File: seedsFile, Pictures: r.Manifest.Seeds.Pictures + len(entries)}
	return nil
}

// A Chosen picture is one of the run's, with its seeds and its place among them.
type Chosen struct {
	corpus.Entry
	Ordinal int
}

// EachChosen visits, in order, the chosen pictures whose id wanted accepts; nil accepts all.
func (r *Run) EachChosen(wanted func(imageID string) bool, visit func(Chosen) error) error {
	return r.entryLines(func(ordinal int, line []byte) error {
		if id, ok := leadingID(line); ok && wanted != nil && !wanted(id) {
			return nil
		}
		chosen := Chosen{Ordinal: ordinal}
		if err := json.Unmarshal(line, &chosen.Entry); err != nil || !isName(chosen.ImageID) || !filepath.IsLocal(chosen.Image) {
			return fmt.Errorf("%s line %d is damaged; restore the file from a copy", r.Path(seedsFile), ordinal+1)
		}
		return visit(chosen)
	})
}

func (r *Run) entryLines(visit func(ordinal int, line []byte) error) error {
	ordinal, pictures := 0, r.Manifest.Seeds.Pictures
	err := tail(r.Path(seedsFile), new(int64), func(line []byte, _ int64) error {
		if ordinal++; ordinal > pictures {
			return nil
		}
		return visit(ordinal-1, line)
	})
	if err == nil && ordinal < pictures || errors.Is(err, os.ErrNotExist) && !exists(r.Path(seedsFile)) {
		return fmt.Errorf("%s lists %d of the run's %d pictures; restore it from a copy", r.Path(seedsFile), ordinal, pictures)
	}
	return err
}

// isName reports whether a name from a file is safe as one element of a path.
func isName(name string) bool {
	return filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`) && !strings.HasPrefix(name, ".")
}
