package export

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"sync"

	"mmforge/corpus/ingest"
	"mmforge/corpus/overlap"
	"mmforge/runstore"
)

const pixelsCache = "export-pixels.json"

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

	mu     sync.Mutex
	pixels map[string]string // by the file's digest
	grown  bool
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
	if !s.ReadCache(pixelsCache, &s.pixels) || s.pixels == nil {
		s.pixels = map[string]string{}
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
	if s.grown {
		s.WriteCache(pixelsCache, s.pixels)
	}
	_ = s.Close() // nothing of the export is in it
}

// An original is a picture's file, as the first pass found it.
type original struct {
	source        *source
	imageID, path string
	file, pixels  string // digests
	match         string // the benchmark row that it repeats
	unreadable    error
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

func (o *original) examine(file []byte, benchmarks *overlap.Index) {
	s := o.source
	o.file, o.match = digestOf(file), s.seedMatches[o.imageID]
	s.mu.Lock()
	o.pixels = s.pixels[o.file]
	s.mu.Unlock()
	if _, err := hex.DecodeString(o.pixels); err != nil || len(o.pixels) != len(o.file) { // it becomes a file's name
		if o.pixels, o.unreadable = ingest.PixelDigest(file); o.unreadable != nil {
			return
		}
		s.mu.Lock()
		s.pixels[o.file], s.grown = o.pixels, true
		s.mu.Unlock()
	}
	match, found, err := benchmarks.Picture(file)
	if o.unreadable = err; found {
		o.match = match.String()
	}
}

func (o *original) read() (file []byte, err error) {
	file, err = os.ReadFile(o.path)
	if err != nil { // its folder may be between two renames
		err = o.source.Steadily(o.imageID, func() (err error) {
			file, err = os.ReadFile(o.path)
			return err
		})
	}
	if err != nil || digestOf(file) != o.file {
		return nil, errors.New("a rerun replaced the picture during the export; export again")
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
				file, o.unreadable = os.ReadFile(o.path)
			}
		}
		return nil
	})
	if o.unreadable != nil {
		o.unreadable = fmt.Errorf("its file cannot be read (%w)", errors.Unwrap(o.unreadable))
	}
	return problems, o, file, err
}
