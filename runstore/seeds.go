package runstore

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/goccy/go-json"

	"mmforge/corpus"
	"mmforge/internal/disk"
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
	if err := r.entryLines(Place{}, func(_ Place, line []byte) error {
		chosen = append(chosen, line...)
		return nil
	}); err != nil {
		return err
	}
	added, err := EncodeLines(entries...)
	if err != nil {
		return err
	}
	if err := disk.Replace(r.Path(seedsFile), append(chosen, added...)); err != nil {
		return err
	}
	r.Manifest.Seeds = Seeds{File: seedsFile, Pictures: r.Manifest.Seeds.Pictures + len(entries)}
	return nil
}

// A Place is where a picture stands among the chosen ones. The zero Place is the first.
type Place struct {
	Ordinal int
	Offset  int64
}

// A Chosen picture is one of the run's, with its seeds.
type Chosen struct {
	corpus.Entry
	Place
}

// EachChosen visits, in order, the chosen pictures whose id wanted accepts; nil accepts all.
func (r *Run) EachChosen(wanted func(imageID string) bool, visit func(Chosen) error) error {
	return r.EachChosenFrom(Place{}, wanted, visit)
}

// EachChosenFrom is EachChosen from a place on. It ends without error when visit returns fs.SkipAll.
func (r *Run) EachChosenFrom(from Place, wanted func(imageID string) bool, visit func(Chosen) error) error {
	err := r.entryLines(from, func(place Place, line []byte) error {
		if id, ok := leadingID(line); ok && wanted != nil && !wanted(id) {
			return nil
		}
		chosen := Chosen{Place: place}
		if err := json.Unmarshal(line, &chosen.Entry); err != nil || !isName(chosen.ImageID) || !filepath.IsLocal(chosen.Image) {
			return fmt.Errorf("%s line %d is damaged; restore the file from a copy", r.Path(seedsFile), place.Ordinal+1)
		}
		return visit(chosen)
	})
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return err
}

func (r *Run) entryLines(from Place, visit func(Place, []byte) error) error {
	ordinal, pictures := from.Ordinal, r.Manifest.Seeds.Pictures
	err := tail(r.Path(seedsFile), &from.Offset, func(line []byte, at int64) error {
		if ordinal++; ordinal > pictures {
			return nil
		}
		return visit(Place{ordinal - 1, at}, line)
	})
	if err == nil && ordinal < pictures {
		return fmt.Errorf("%s lists %d of the run's %d pictures; restore it from a copy", r.Path(seedsFile), ordinal, pictures)
	}
	return err
}

// isName reports whether a name from a file is safe as one element of a path.
func isName(name string) bool {
	return filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`) && !strings.HasPrefix(name, ".")
}
