package export

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"mmforge/corpus"
	"mmforge/corpus/overlap"
	"mmforge/corpus/pixels"
	"mmforge/internal/disk"
	"mmforge/runstore"
)

// A source is a run that is being exported.
type source struct {
	*runstore.Run
	name   string
	ledger *runstore.Ledger
	spend  runstore.Spend
	busy   bool
	// seedMatches says, by picture, which benchmark row one of its seeds repeats.
	seedMatches map[string]string
	seedFiles   func() map[string]string // in the corpus, by picture
	prints      *pixels.Cache
}

func newSource(run *runstore.Run) *source {
	// Ingest has decoded most pictures already.
	return &source{Run: run, prints: pixels.OpenCache(run.Path(runstore.CacheDir), run.Manifest.Settings.SeedDir)}
}

func (s *source) open(benchmarks *overlap.Index) (err error) {
	s.name, s.busy, s.seedMatches = s.Name(), s.Busy(), map[string]string{}
	if s.ledger, err = s.Ledger(); err != nil {
		return err
	}
	if !s.busy { // a pipeline has done so itself
		if _, err := s.ledger.Repair(); err != nil && !errors.Is(err, os.ErrPermission) {
			return err
		}
	}
	if s.spend, err = s.Spend(); err != nil {
		return err
	}
	s.seedFiles = sync.OnceValue(func() map[string]string {
		files := map[string]string{}
		_ = s.EachChosen(nil, func(chosen runstore.Chosen) error { // a root that is not found goes by its name
			files[chosen.ImageID] = chosen.Path(s.Manifest.Settings.SeedDir)
			return nil
		})
		return files
	})
	if benchmarks == nil || s.Manifest.Seeds.Pictures == 0 {
		return nil
	}
	return s.EachChosen(nil, func(chosen runstore.Chosen) error {
		for _, seed := range chosen.Seeds {
			if match, found := benchmarks.Question(seed.Question); found {
				s.seedMatches[chosen.ImageID] = "its seed has the " + match.String()
			}
		}
		return nil
	})
}

func (s *source) close() {
	s.prints.Save()
	_ = s.Close() // nothing of the export is in it
}

// An original is a picture's file, as the first pass found it.
type original struct {
	source        *source
	imageID, path string
	*pixels.Print        // nil until it is examined, and if it is unreadable
	match         string // the benchmark row that it repeats
	unreadable    error
}

func (o *original) examine(file []byte, benchmarks *overlap.Index) {
	o.match = o.source.seedMatches[o.imageID]
	if o.Print, o.unreadable = o.source.prints.Of(file); o.unreadable != nil {
		return
	}
	match, found, err := benchmarks.Picture(file)
	if o.unreadable = err; found {
		o.match = match.String()
	}
}

// prepared is the picture as the models saw it.
func (o *original) prepared() (corpus.Picture, error) {
	file, err := o.read()
	switch {
	case err != nil:
		return corpus.Picture{}, err
	case !o.AsIs:
		return corpus.Prepare(file)
	}
	picture := corpus.Picture{Data: file, MIME: "image/png", Width: int(o.Width), Height: int(o.Height)}
	if o.JPEG {
		picture.MIME = "image/jpeg"
	}
	return picture, nil
}

func (o *original) read() (file []byte, err error) {
	file, err = disk.Read(o.path)
	if err != nil { // its folder may be between two renames
		err = o.source.Steadily(o.imageID, func() (err error) {
			file, err = disk.Read(o.path)
			return err
		})
	}
	if err != nil || pixels.DigestOf(file) != o.File {
		return nil, fmt.Errorf("a rerun replaced the picture %s during the export; export again", o.imageID)
	}
	return file, nil
}

// findRoot looks for the picture that evolved problems descend from: in the run, in those that it was evolved from, then in its corpus.
func (s *source) findRoot(imageID string, benchmarks *overlap.Index) *original {
	const mostAncestors = 20 // a moved run may name itself
	root := &original{source: s, imageID: imageID, match: s.seedMatches[imageID]}
	file, err := pictureIn(s.Run, imageID)
	for run, n := s.Run, 0; err != nil && run.Manifest.Settings.Evolve.FromRun != "" && n < mostAncestors; n++ {
		if run, err = runstore.Open(run.Manifest.Settings.Evolve.FromRun); err != nil {
			break
		}
		file, err = pictureIn(run, imageID)
		_ = run.Close() // it was only read
	}
	if err != nil {
		file, err = os.ReadFile(s.seedFiles()[imageID])
	}
	if err == nil {
		root.examine(file, benchmarks)
	}
	return root
}

func pictureIn(run *runstore.Run, imageID string) (file []byte, err error) {
	err = run.Steadily(imageID, func() (err error) {
		results, _ := run.Picture(imageID) // any stage that is whole will do
		file, err = os.ReadFile(results.Path())
		return err
	})
	return file, err
}

// readPicture returns the picture's problems, each as the last of the stages has it, and its file.
func (s *source) readPicture(imageID string, stages []runstore.Stage) (problems []runstore.Problem, o *original, file []byte, err error) {
	o = &original{source: s, imageID: imageID}
	err = s.Steadily(imageID, func() error {
		seen := map[string]bool{}
		for _, stage := range stages {
			result, err := s.Result(imageID, stage)
			if err != nil {
				return err
			}
			if result == nil {
				continue
			}
			for _, p := range result.Problems {
				if !seen[p.ID] {
					problems, seen[p.ID] = append(problems, p), true
				}
			}
			if file == nil {
				o.path = result.PicturePath()
				file, o.unreadable = disk.Read(o.path)
			}
		}
		return nil
	})
	if o.unreadable != nil {
		o.unreadable = fmt.Errorf("its file cannot be read (%w)", errors.Unwrap(o.unreadable))
	}
	return problems, o, file, err
}
