package runstore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"mmforge/internal/disk"
)

const (
	// EvolveCommand is the Command of a teacher's run.
	EvolveCommand = "evolve"

	evolutionFile  = "evolve.json"
	curriculumFile = "curriculum.jsonl"
)

// Measured is what the figure engine found in a problem's program.
type Measured struct {
	Asked  string   `json:"asked"`
	Value  float64  `json:"value"`
	Givens []string `json:"givens"`
}

// An Evolution is how far a teacher's run has come.
type Evolution struct {
	// Seeds counts the problems that it started from. It is 0 until all of them are stored.
	Seeds    int     `json:"seeds"`
	Rounds   []Round `json:"rounds"`
	Finished bool    `json:"finished"`
}

// A Round is one pass of the solver over the curriculum, and what the teacher made of its failures.
type Round struct {
	Number int    `json:"round"`
	Size   int    `json:"size"` // that the curriculum should reach
	Solver string `json:"solver"`
	Tried  int    `json:"tried"`
	Failed int    `json:"failed"`
	// Kept and Refused count its inventions, and Reached the curriculum, when it ended.
	Kept    int  `json:"kept"`
	Refused int  `json:"refused"`
	Reached int  `json:"reached"`
	Done    bool `json:"done"`
	// Note explains a round that ended short of its size.
	Note string `json:"note,omitempty"`
}

// Evolves reports whether the run is a teacher's.
func (m *Manifest) Evolves() bool { return m.Command == EvolveCommand }

// Evolution reads the rounds. It is empty for a run that has had none.
func (r *Run) Evolution() (e Evolution, err error) {
	data, err := os.ReadFile(r.Path(evolutionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return e, nil
	}
	if err == nil && json.Unmarshal(data, &e) != nil {
		err = fmt.Errorf("%s %w; remove it, and resume the run", r.Path(evolutionFile), ErrDamaged)
	}
	return e, err
}

// SaveEvolution writes the rounds.
func (r *Run) SaveEvolution(e Evolution) error {
	data, err := json.MarshalIndent(e, "", "  ")
	if err != nil {
		return err
	}
	return disk.Replace(r.Path(evolutionFile), append(data, '\n'))
}

// A Lesson is one line of the curriculum. Program and Image are paths from the listing's folder.
type Lesson struct {
	ImageID     string `json:"image_id"` // first, so that a line is found without parsing
	ID          string `json:"id"`
	ParentID    string `json:"parent_id"`
	Round       int    `json:"round"`
	Question    string `json:"question"`
	Answer      string `json:"answer"`
	Solution    string `json:"solution"`
	Diagnosis   string `json:"diagnosis"`
	Instruction string `json:"instruction"`
	Program     string `json:"program"`
	Image       string `json:"image"`
	Simulated   bool   `json:"simulated,omitempty"`
}

// CurriculumPath is the listing of the evolved problems that qualify, seeds included.
func (r *Run) CurriculumPath() string { return r.Path(Evolve.Folder(), curriculumFile) }

func (r *Run) lessons(imageID string) (lessons []Lesson, err error) {
	result, err := r.Result(imageID, Evolve)
	if result == nil {
		if errors.Is(err, ErrDamaged) { // a resume rebuilds it
			err = nil
		}
		return nil, err
	}
	for _, p := range result.Problems {
		if !p.Qualifies() {
			continue
		}
		if p.Program != "" {
			p.Program = path.Join(imageID, p.Program)
		}
		lessons = append(lessons, Lesson{imageID, p.ID, p.ParentID, p.Round, p.Question, p.Answer, p.Solution,
			p.Diagnosis, p.Instruction, p.Program, path.Join(imageID, p.Image), p.Simulated})
	}
	return lessons, nil
}

// ListCurriculum writes the listing anew from the folders, by round, and returns it.
func (r *Run) ListCurriculum() (all []Lesson, err error) {
	unlock, err := r.listing.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !disk.Exists(r.Path(Evolve.Folder())) {
		return nil, nil
	}
	var names []string
	if err := r.eachFolder(Evolve, func(imageID string) { names = append(names, imageID) }); err != nil {
		return nil, err
	}
	slices.Sort(names)
	for _, name := range names {
		lessons, err := r.lessons(name)
		if err != nil {
			return nil, err
		}
		all = append(all, lessons...)
	}
	slices.SortStableFunc(all, func(a, b Lesson) int { return cmp.Compare(a.Round, b.Round) })
	lines, err := EncodeLines(all...)
	if err != nil {
		return nil, err
	}
	return all, disk.Replace(r.CurriculumPath(), lines)
}

// relist brings one picture's lines of the listing up to date, if there is a listing. A line that comes back goes last.
func (r *Run) relist(imageID string) error {
	if !r.Manifest.Evolves() {
		return nil
	}
	unlock, err := r.listing.lock()
	if err != nil {
		return err
	}
	defer unlock()
	old, err := os.ReadFile(r.CurriculumPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lessons, failure := r.lessons(imageID)
	own, unencodable := EncodeLines(lessons...)
	if err := errors.Join(err, failure, unencodable); err != nil {
		return err
	}
	listing := make([]byte, 0, len(old)+len(own))
	for line := range bytes.Lines(old) {
		if id, _ := leadingID(line); id == imageID {
			line, own = own, nil
		}
		listing = append(listing, line...)
	}
	if listing = append(listing, own...); bytes.Equal(listing, old) {
		return nil
	}
	return disk.Replace(r.CurriculumPath(), listing)
}

// lacksFigure reports whether an evolved picture or program is gone, of which no other stage has a copy.
func (result *Result) lacksFigure() bool {
	return result.Stage == Evolve && slices.ContainsFunc(slices.Concat(result.Problems, result.Dropped), func(p Problem) bool {
		return !disk.Exists(result.PicturePath()) || !disk.Exists(filepath.Join(result.Dir, p.Program))
	})
}
