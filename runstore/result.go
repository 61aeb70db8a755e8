package runstore

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/goccy/go-json"

	"mmforge/internal/disk"
)

const (
	stampFile     = ".stamp.json"
	problemsFile  = "problems.jsonl"
	droppedFile   = "dropped.jsonl"
	qualifiedFile = "qualified.jsonl"
)

// ErrDamaged means that a stage's folder is there, but not as it was written.
var ErrDamaged = errors.New("is damaged")

// A Result is what one stage made of one picture.
type Result struct {
	Stage    Stage
	Stamp    Stamp
	Problems []Problem
	Dropped  []Problem
	Dir      string // where it lies, once it is stored
}

// A Picture is the results that one picture has, by stage.
type Picture map[Stage]*Result

// Picture reads a picture's results. It is empty for a picture that has none.
// If a stage is damaged, the others come back beside an error that wraps ErrDamaged.
func (r *Run) Picture(imageID string) (Picture, error) {
	if !isName(imageID) {
		return nil, fmt.Errorf("%q is not a picture's id", imageID)
	}
	return readPicture(func(stage Stage) string { return r.Path(stage.Folder(), imageID) })
}

// Result reads one stage of a picture, or returns nil if it has none.
func (r *Run) Result(imageID string, stage Stage) (*Result, error) {
	if !isName(imageID) {
		return nil, fmt.Errorf("%q is not a picture's id", imageID)
	}
	return readResult(r.Path(stage.Folder(), imageID), stage)
}

func readPicture(dirOf func(Stage) string) (Picture, error) {
	picture := Picture{}
	var failures error
	for _, stage := range Stages {
		result, err := readResult(dirOf(stage), stage)
		if result != nil {
			picture[stage] = result
		}
		failures = errors.Join(failures, err)
	}
	return picture, failures
}

func readResult(dir string, stage Stage) (*Result, error) {
	if !disk.Exists(dir) {
		return nil, nil
	}
	result := &Result{Stage: stage, Dir: dir}
	stamp, err := disk.Read(filepath.Join(dir, stampFile))
	if err == nil {
		err = json.Unmarshal(stamp, &result.Stamp)
	}
	if err == nil {
		result.Problems, err = ReadLines[Problem](filepath.Join(dir, problemsFile))
	}
	if err == nil && stage.hasDropped() {
		result.Dropped, err = ReadLines[Problem](filepath.Join(dir, droppedFile))
	}
	if err == nil && result.Stamp.Image != "" && !isName(result.Stamp.Image) {
		err = errors.New("its stamp names a picture elsewhere")
	}
	if err == nil && result.records() < result.Stamp.Records {
		err = fmt.Errorf("it has %d of its %d records", result.records(), result.Stamp.Records)
	}
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
		return result, nil
	case !disk.Exists(dir):
		return nil, nil
	case unreadable && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	return nil, fmt.Errorf("%s %w (%w); resume the run to rebuild it from the journal", dir, ErrDamaged, err)
}

// PicturePath is the picture's file beside the result.
func (result *Result) PicturePath() string {
	return filepath.Join(result.Dir, result.Stamp.Image)
}

// Path returns one of the picture's files in the run, or "" if it has none.
func (p Picture) Path() string {
	for _, stage := range Stages {
		if result := p[stage]; result != nil && result.Stamp.Image != "" && disk.Exists(result.PicturePath()) {
			return result.PicturePath()
		}
	}
	return ""
}

// Problems returns each of the picture's problems once, as the last stage that holds it has it.
func (p Picture) Problems() []Problem {
	var latest []Problem
	for _, stage := range Stages {
		if p[stage] == nil {
			continue
		}
		for _, problem := range slices.Concat(p[stage].Problems, p[stage].Dropped) {
			if at := indexOf(latest, problem.ID); at >= 0 {
				latest[at] = problem
			} else {
				latest = append(latest, problem)
			}
		}
	}
	return latest
}

func indexOf(problems []Problem, id string) int {
	for i := range problems {
		if problems[i].ID == id {
			return i
		}
	}
	return -1
}

// Seal derives the stamp's counts and output from the records.
func (result *Result) Seal() {
	parts := make([]string, 0, 5*len(result.Problems))
	result.Stamp.Records, result.Stamp.LastYield = result.records(), 0
	for i := range result.Problems {
		p := &result.Problems[i]
		if p.Qualifies() {
			result.Stamp.LastYield = max(result.Stamp.LastYield, p.Pass)
		}
		parts = append(parts, p.ID, p.Answer, p.Solution, p.OriginalAnswer, p.VerifyModel)
	}
	result.Stamp.Counts, result.Stamp.Output = result.count(), Fingerprint(parts...)
}

func (result *Result) records() (n int) {
	for _, problems := range [][]Problem{result.Problems, result.Dropped} {
		for i := range problems {
			if problems[i].EditOf == "" {
				n++
			}
		}
	}
	return n
}

// render hands the files of a sealed result to write, the stamp last. The bytes are valid only during each call.
func (result *Result) render(write func(name string, data []byte) error) error {
	lines := scratch()
	defer recycle(lines)
	result.Stamp.Bytes = 0
	for _, name := range result.Stage.lists() {
		problems := result.Problems
		if name == droppedFile {
			problems = result.Dropped
		}
		for i := range problems {
			if name == qualifiedFile && !problems[i].Qualifies() {
				continue
			}
			if err := appendLine(lines, &problems[i]); err != nil {
				return err
			}
		}
		result.Stamp.Bytes += int64(lines.Len())
		if err := write(name, lines.Bytes()); err != nil {
			return err
		}
		lines.Reset()
	}
	if err := appendLine(lines, &result.Stamp); err != nil {
		return err
	}
	return write(stampFile, lines.Bytes())
}
