package runstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Decision is what a reviewer did.
type Decision string

// The decisions. Rewrite retires a problem in favour of a new one with another question.
const (
	Accept  Decision = "accept"
	Reject  Decision = "reject"
	Rewrite Decision = "rewrite"
	undo    Decision = "undo"
)

// A Review is one line of reviews.jsonl.
type Review struct {
	ID        string    `json:"id"`
	At        time.Time `json:"at"`
	ImageID   string    `json:"image_id"`
	ProblemID string    `json:"problem_id,omitempty"`
	// Judged is the answer that the pipeline had given the problem. Under another, the review does not apply.
	Judged   string   `json:"judged_answer,omitempty"`
	Decision Decision `json:"decision"`
	Note     string   `json:"note,omitempty"`
	// Sample marks a problem that the spot check drew, as opposed to one that the reviewer chose.
	Sample bool `json:"sample,omitempty"`
	// Question comes with Rewrite. Answer and Solution, where set, replace the problem's.
	Question string `json:"question,omitempty"`
	Answer   string `json:"answer,omitempty"`
	Solution string `json:"solution,omitempty"`
	Undoes   string `json:"undoes,omitempty"`
}

// ErrNothingToUndo means that no review is in force.
var ErrNothingToUndo = errors.New("there is no review to undo")

type reviewLog struct {
	log       sharedLog
	mu        sync.Mutex
	offset    int64
	inForce   []*Review
	byPicture map[string][]*Review
}

func (l *reviewLog) catchUp() error {
	if l.byPicture == nil {
		l.byPicture = map[string][]*Review{}
	}
	return tailRecords(l.log.path, &l.offset, func(review *Review) error {
		own := l.byPicture[review.ImageID]
		if review.Decision == undo {
			undone := func(other *Review) bool { return other.ID == review.Undoes }
			l.inForce, l.byPicture[review.ImageID] = slices.DeleteFunc(l.inForce, undone), slices.DeleteFunc(slices.Clone(own), undone)
		} else if isName(review.ImageID) {
			l.inForce, l.byPicture[review.ImageID] = append(l.inForce, review), append(own, review)
		}
		return nil
	})
}

// Reviews returns a picture's reviews that nobody has undone, oldest first. The caller must not change them.
func (r *Run) Reviews(imageID string) ([]*Review, error) {
	r.reviews.mu.Lock()
	defer r.reviews.mu.Unlock()
	err := r.reviews.catchUp()
	return r.reviews.byPicture[imageID], err
}

// Decide records a review of the problem as the reviewer saw it, and brings the picture's files in line.
// The caller sets Decision and, where they apply, Note, Sample, Question, Answer and Solution.
func (r *Run) Decide(seen Problem, review Review) error {
	review.ImageID, review.ProblemID, review.Judged = seen.ImageID, seen.ID, seen.unreviewed().Answer
	review.Question, review.Answer = strings.TrimSpace(review.Question), strings.TrimSpace(review.Answer)
	return r.review(review, func(picture Picture) error {
		problems := picture.Problems()
		at := indexOf(problems, seen.ID)
		if at < 0 || problems[at].unreviewed().Answer != review.Judged {
			return errors.New("a rerun has just changed this problem; look at it again")
		}
		switch p := &problems[at]; {
		case review.Decision == Accept && !p.Acceptable():
			return errors.New("only a qualified or disputed problem can be accepted")
		case review.Decision == Reject && p.Status == "":
			return errors.New("only a problem that the target has tried can be rejected")
		case review.Decision == Rewrite && picture[Generate] == nil:
			return errors.New("an evolved question is tied to its figure's program; reject it or rerun it instead")
		case review.Decision == Rewrite && (review.Question == "" || indexOf(problems, ProblemID(seen.ImageID, review.Question)) >= 0):
			return errors.New("the new question must differ from those that the picture already has")
		case !slices.Contains([]Decision{Accept, Reject, Rewrite}, review.Decision):
			return fmt.Errorf("%q is no decision", review.Decision)
		}
		return nil
	})
}

// Undo takes back the latest review that is in force, whichever process made it, and returns it.
func (r *Run) Undo() (Review, error) {
	r.reviews.mu.Lock()
	err := r.reviews.catchUp()
	var last Review
	if n := len(r.reviews.inForce); n > 0 {
		last = *r.reviews.inForce[n-1]
	} else if err == nil {
		err = ErrNothingToUndo
	}
	r.reviews.mu.Unlock()
	if err != nil {
		return last, err
	}
	return last, r.review(Review{ImageID: last.ImageID, Decision: undo, Undoes: last.ID}, func(Picture) error { return nil })
}

func (r *Run) review(review Review, allowed func(Picture) error) error {
	return r.underLock(review.ImageID, func() error {
		picture, err := r.Picture(review.ImageID)
		if err != nil {
			return err
		}
		if err := allowed(picture); err != nil {
			return err
		}
		review.ID, review.At = uniqueName(), time.Now().UTC().Truncate(time.Second)
		line, err := EncodeLines(review)
		if err != nil {
			return err
		}
		if err := r.log(true, Commit{ImageID: review.ImageID, Dirty: true}); err != nil {
			return err
		}
		if _, err := r.reviews.log.append(line, true); err != nil {
			return err
		}
		return r.applyReviews(review.ImageID)
	})
}
