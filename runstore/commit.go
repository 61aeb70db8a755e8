package runstore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mmforge/internal/disk"
)

// A Commit is one line of the commit log: something about a picture changed.
type Commit struct {
	ImageID string `json:"image_id"`
	// Stage has the result that Stamp describes, or none if that is nil.
	Stage Stage  `json:"stage,omitempty"`
	Stamp *Stamp `json:"stamp,omitempty"`
	// Dirty announces a change to existing folders. The picture's next stage line ends it.
	Dirty bool `json:"dirty,omitempty"`
	// Trouble is why work on the picture was left open. The picture's next stage line clears it.
	Trouble *Trouble `json:"trouble,omitempty"`
}

// Trouble is why a picture could not be finished.
type Trouble struct {
	Cause string `json:"cause"`
	// Unreadable means that its file is missing or corrupt, which no retry mends.
	Unreadable bool `json:"unreadable,omitempty"`
}

// Commits visits the log from *offset on, and moves *offset along. See ErrLogShrank.
func (r *Run) Commits(offset *int64, visit func(*Commit) error) error {
	return tailRecords(r.commits.path, offset, func(commit *Commit) error {
		if !isName(commit.ImageID) || commit.Stage != "" && commit.Stage.Index() < 0 {
			return nil
		}
		return visit(commit)
	})
}

// logged is commits with their place in the log.
type logged struct {
	commits  []Commit
	from, to int64
}

// log keeps the commits and their stamps, which must not change afterwards.
func (r *Run) log(durable bool, commits ...Commit) error {
	lines, err := EncodeLines(commits...)
	if err != nil {
		return err
	}
	end, err := r.commits.append(lines, durable)
	if err == nil {
		r.lastLogged.Store(&logged{commits, end - int64(len(lines)), end})
	}
	return err
}

// ReportTrouble records why work on a picture was left open.
func (r *Run) ReportTrouble(imageID string, trouble Trouble) error {
	return r.log(false, Commit{ImageID: imageID, Trouble: &trouble})
}

// A Change is new results for one picture, in stage order.
type Change struct {
	ImageID string
	Results []*Result
	// Link is the picture's file in the run. Without one, the picture is among Files.
	Link string
	// Files go into the first result's folder, by name.
	Files map[string][]byte
	// Guard, if set, runs under the picture's lock and may refuse the change.
	Guard func() error
}

// Commit stores the results, each whole or not at all, with the picture's reviews applied.
// What they replace goes to the history, and so do later stages that hold problems which are now gone.
func (r *Run) Commit(change Change) error {
	if !isName(change.ImageID) {
		return fmt.Errorf("%q is not a picture's id", change.ImageID)
	}
	return r.underLock(change.ImageID, func() error {
		if change.Guard != nil {
			if err := change.Guard(); err != nil {
				return err
			}
		}
		return r.commit(change)
	})
}

func (r *Run) commit(change Change) error {
	id := change.ImageID
	reviews, err := r.Reviews(id)
	if err != nil {
		return err
	}
	for _, result := range change.Results {
		result.apply(reviews)
		result.Stamp.At = time.Now().UTC().Truncate(time.Second)
	}
	var retired []Stage
	first := change.Results[0].Stage
	replacing := slices.ContainsFunc(append([]Stage{first}, first.later()...), func(s Stage) bool { return disk.Exists(r.Path(s.Folder(), id)) })
	if replacing {
		if retired, err = r.makeWay(change); err != nil {
			return err
		}
	}
	var commits []Commit
	// Later stages go first, so that no crash leaves qualified problems whose source is gone.
	for _, stage := range slices.Backward(retired) {
		if err := r.swap(id, stage, ""); err != nil {
			return err
		}
		commits = append(commits, Commit{ImageID: id, Stage: stage})
	}
	for _, result := range change.Results {
		draft, err := r.draft(id, result, change.Link, change.Files)
		if err != nil {
			return err
		}
		if result.Dir = r.Path(result.Stage.Folder(), id); replacing {
			err = r.swap(id, result.Stage, draft)
		} else {
			err = disk.Publish(draft, result.Dir)
		}
		if err != nil {
			return err
		}
		change.Link, change.Files = result.PicturePath(), nil
		commits = append(commits, Commit{ImageID: id, Stage: result.Stage, Stamp: new(result.Stamp)})
	}
	return r.log(false, commits...)
}

// makeWay keeps what the change replaces, and returns the later stages that can't stay.
func (r *Run) makeWay(change Change) (retired []Stage, err error) {
	current, err := r.Picture(change.ImageID)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return nil, err
	}
	worthKeeping := err != nil || slices.ContainsFunc(change.Results, func(next *Result) bool {
		old := current[next.Stage]
		return old != nil && (old.Stamp.Revision != next.Stamp.Revision || old.Stamp.Recipe != next.Stamp.Recipe || old.Stamp.Input != next.Stamp.Input)
	})
	last := change.Results[len(change.Results)-1]
	for _, stage := range last.Stage.later() {
		if later := current[stage]; later != nil && (retired != nil || !later.follows(last)) {
			retired = append(retired, stage)
		}
		if current[stage] != nil {
			last = current[stage]
		}
	}
	if err := r.log(true, Commit{ImageID: change.ImageID, Dirty: true}); err != nil {
		return nil, err
	}
	if worthKeeping || retired != nil {
		return retired, r.archive(change.ImageID)
	}
	return nil, nil
}

// follows reports whether every problem of the result is still in the stage before, with the answer it was tried on.
func (result *Result) follows(before *Result) bool {
	return !slices.ContainsFunc(slices.Concat(result.Problems, result.Dropped), func(p Problem) bool {
		at := indexOf(before.Problems, p.ID)
		return at < 0 || before.Stage == Verify && before.Problems[at].Answer != p.unreviewed().Answer
	})
}

// draft builds the result's folder under a dotted name.
func (r *Run) draft(imageID string, result *Result, link string, extra map[string][]byte) (dir string, err error) {
	dir = r.Path(result.Stage.Folder(), ".new-"+imageID)
	if os.Mkdir(dir, 0o755) != nil { // the first of its stage, or the remains of a crash
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
			return "", err
		}
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir) // gives a full disk its room back
		}
	}()
	write := func(name string, data []byte) error {
		if name != stampFile && !isName(name) {
			return fmt.Errorf("%q can't be a file's name", name)
		}
		return disk.WriteNew(filepath.Join(dir, name), data)
	}
	if name := result.Stamp.Image; name != "" && extra[name] == nil {
		err = disk.LinkOrCopy(link, filepath.Join(dir, name))
	}
	for name, data := range extra {
		err = cmp.Or(err, write(name, data))
	}
	return dir, cmp.Or(err, result.render(write), disk.SyncDir(dir))
}

func (r *Run) asidePath(imageID string, stage Stage) string {
	return r.Path(stage.Folder(), ".old-"+imageID)
}

// swap puts the draft, or nothing, in the place of a picture's stage folder.
func (r *Run) swap(imageID string, stage Stage, draft string) error {
	place, aside := r.Path(stage.Folder(), imageID), r.asidePath(imageID, stage)
	replacing := disk.Exists(place)
	if replacing {
		if err := errors.Join(os.RemoveAll(aside), os.Rename(place, aside)); err != nil {
			return err
		}
	}
	if draft != "" {
		if err := os.Rename(draft, place); err != nil {
			return err
		}
	}
	if err := disk.SyncDir(filepath.Dir(place)); err != nil || !replacing {
		return err
	}
	if err := os.RemoveAll(aside); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
