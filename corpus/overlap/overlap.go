// Package overlap finds pictures and questions that also occur in an evaluation set.
package overlap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"mmforge/corpus/ingest"
)

// A Match is the benchmark row that a picture or question repeats.
type Match struct {
	By        string // "picture" or "wording"
	Benchmark string // as it was given to Load
	Place     ingest.Place
	ID        string // the row's own, if it has one
}

func (m Match) String() string {
	text := fmt.Sprintf("same %s as %s: %s", m.By, m.Benchmark, m.Place)
	if m.ID != "" {
		text += " (id " + m.ID + ")"
	}
	return text
}

// Coverage says how much of a benchmark can be matched.
type Coverage struct {
	Benchmark       string
	Rows            int
	WithoutPictures int // rows whose picture is missing or unreadable
}

func (c Coverage) String() string {
	text := fmt.Sprintf("%s: %d rows", c.Benchmark, c.Rows)
	if c.WithoutPictures > 0 {
		text += fmt.Sprintf(", of which %d have no readable picture and match by wording only", c.WithoutPictures)
	}
	return text
}

// An Index holds benchmarks. Its methods are safe for concurrent use, and a nil Index matches nothing.
type Index struct {
	Coverage []Coverage
	rows     []Match
	pictures pictureIndex
	wordings wordingIndex
}

// Load reads benchmarks in any layout that ingest reads. Their answers are not needed.
// It returns nil for no benchmarks. Close removes the index's temporary file.
func Load(ctx context.Context, benchmarks ...string) (*Index, error) {
	if len(benchmarks) == 0 {
		return nil, nil
	}
	x := new(Index)
	for _, path := range benchmarks {
		if err := x.load(ctx, path); err != nil {
			x.Close()
			if errors.Is(err, context.Canceled) {
				return nil, err
			}
			return nil, fmt.Errorf("--exclude: %w (or convert the benchmark with `mmforge ingest --seed-dir DIR`, and exclude DIR)", err)
		}
	}
	x.wordings.finish()
	return x, nil
}

func (x *Index) load(ctx context.Context, path string) error {
	type digested struct {
		pictures []*storedPicture
		wording  wording
	}
	coverage := Coverage{Benchmark: path}
	questions := 0
	_, err := ingest.Process(ctx, ingest.Input{Path: path, Unlabelled: true, EveryPicture: true},
		func(row *ingest.Row) (d digested) {
			d.wording = wordingOf(row.Question)
			for _, file := range append(row.Pictures, row.Picture) {
				if g, err := grayOf(file); err == nil { // Coverage counts the rows with none
					d.pictures = append(d.pictures, storable(g))
				}
			}
			return d
		},
		func(row ingest.Row, d digested) (err error) {
			at := len(x.rows)
			x.rows = append(x.rows, Match{Benchmark: path, Place: row.Place, ID: strings.Clone(row.ID)})
			if coverage.Rows++; row.Question != "" {
				questions++
			}
			if d.pictures == nil {
				coverage.WithoutPictures++
			}
			picture := noPicture
			for _, p := range d.pictures {
				if picture, err = x.pictures.add(p, at); err != nil {
					return err
				}
			}
			x.wordings.add(d.wording, at, picture)
			return nil
		})
	if err == nil && questions == 0 && coverage.WithoutPictures == coverage.Rows {
		err = fmt.Errorf("no row of %s has a readable question or picture", path)
	}
	x.Coverage = append(x.Coverage, coverage)
	return err
}

// Picture finds a benchmark picture that file repeats, even rescaled or re-encoded. It fails if file is no picture.
func (x *Index) Picture(file []byte) (m Match, found bool, err error) {
	if x == nil {
		return m, false, nil
	}
	query, err := grayOf(file)
	if err != nil {
		return m, false, err
	}
	row, found, err := x.pictures.find(query)
	if !found {
		return m, false, err
	}
	m = x.rows[row]
	m.By = "picture"
	return m, true, nil
}

// Same reports whether one picture file repeats another, as Picture would.
func Same(file, other []byte) (bool, error) {
	a, errA := grayOf(file)
	b, errB := grayOf(other)
	if err := cmp.Or(errA, errB); err != nil {
		return false, err
	}
	return samePicture(a, b), nil
}

// Question finds a benchmark question with the same wording and numbers. Stock phrases such as "Find x" match nothing.
func (x *Index) Question(text string) (m Match, found bool) {
	if x == nil {
		return m, false
	}
	row, found := x.wordings.find(wordingOf(text))
	if found {
		m = x.rows[row]
		m.By = "wording"
	}
	return m, found
}

// Close releases the index.
func (x *Index) Close() {
	if x != nil {
		x.pictures.close()
	}
}
