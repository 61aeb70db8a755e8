package runstore

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"mmforge/internal/answer"
	"mmforge/internal/disk"
)

// Reviewed is the review in force, as a record shows it.
type Reviewed struct {
	Decision Decision  `json:"decision"`
	At       time.Time `json:"at"`
	Note     string    `json:"note,omitempty"`
	Sample   bool      `json:"sample,omitempty"`
	// Before is set where the reviewer changed the answer or the solution.
	Before *Unreviewed `json:"before,omitempty"`
	// TargetSolved means that, by the reviewer's answer, the target was right too often for the problem to qualify.
	TargetSolved bool `json:"target_solved,omitempty"`
}

// Unreviewed is what a reviewer's edit replaced.
type Unreviewed struct {
	Answer   string  `json:"answer"`
	Solution string  `json:"solution"`
	Grades   []Grade `json:"grades,omitempty"`
}

// unreviewed returns the problem as the pipeline left it.
func (p Problem) unreviewed() Problem {
	if p.Review != nil && p.Review.Before != nil {
		before := p.Review.Before
		p.SetAnswer(before.Answer)
		p.Solution = before.Solution
		attempts := slices.Clone(p.Attempts)
		for i := range min(len(attempts), len(before.Grades)) {
			attempts[i].Grade = before.Grades[i]
		}
		p.SetAttempts(attempts)
	}
	p.Review = nil
	return p
}

// apply makes the result show exactly the given reviews, whichever it showed before.
func (result *Result) apply(reviews []*Review) {
	defer result.Seal()
	if len(reviews) == 0 && !showsReviews(result.Problems) && !showsReviews(result.Dropped) {
		return
	}
	withdrawn := func(p Problem) bool {
		return p.EditOf != "" && !slices.ContainsFunc(reviews, func(review *Review) bool {
			return review.Decision == Rewrite && review.ProblemID == p.EditOf && review.Question == p.Question
		})
	}
	result.Problems = slices.DeleteFunc(slices.Clone(result.Problems), withdrawn)
	result.Dropped = slices.DeleteFunc(slices.Clone(result.Dropped), withdrawn)
	if result.Stage == Generate {
		for _, review := range reviews {
			result.addRewrite(review)
		}
	}
	if result.Stage.hasQualified() {
		for i, p := range result.Problems {
			result.Problems[i] = p.unreviewed().reviewed(reviews, result.Stamp.MaxCorrect)
		}
	}
}

func showsReviews(problems []Problem) bool {
	for i := range problems {
		if problems[i].Review != nil || problems[i].EditOf != "" {
			return true
		}
	}
	return false
}

// WithReviews adds to a result that is not yet stored what the picture's reviews will add, such as rewritten questions.
func (r *Run) WithReviews(imageID string, result *Result) error {
	reviews, err := r.Reviews(imageID)
	result.apply(reviews)
	return err
}

func (result *Result) addRewrite(review *Review) {
	parent := indexOf(result.Problems, review.ProblemID)
	if review.Decision != Rewrite || parent < 0 {
		return
	}
	p := result.Problems[parent]
	p.ID, p.EditOf, p.CostUSD = ProblemID(p.ImageID, review.Question), p.ID, 0
	p.Question, p.Solution = review.Question, review.Solution
	p.SetAnswer(cmp.Or(review.Answer, review.Judged))
	if indexOf(result.Problems, p.ID) < 0 {
		result.Problems = append(result.Problems, p)
	}
}

func (p Problem) reviewed(reviews []*Review, maxCorrect int) Problem {
	newAnswer, newSolution := p.Answer, ""
	var shown Reviewed
	for _, review := range reviews {
		if review.ProblemID != p.ID || review.Decision != Rewrite && review.Judged != p.Answer {
			continue
		}
		shown = Reviewed{Decision: review.Decision, At: review.At, Note: review.Note, Sample: shown.Sample || review.Sample}
		if review.Decision == Rewrite {
			continue
		}
		if review.Answer != "" && review.Answer != newAnswer {
			newAnswer, newSolution = review.Answer, ""
		}
		newSolution = cmp.Or(review.Solution, newSolution)
	}
	if shown.Decision == "" {
		return p
	}
	p.Review = &shown
	if newAnswer == p.Answer && cmp.Or(newSolution, p.Solution) == p.Solution {
		return p
	}
	shown.Before = &Unreviewed{Answer: p.Answer, Solution: p.Solution}
	p.Solution = cmp.Or(newSolution, p.solutionFor(newAnswer))
	attempts := slices.Clone(p.Attempts)
	for i, attempt := range attempts {
		shown.Before.Grades = append(shown.Before.Grades, attempt.Grade)
		if !sameAnswer(newAnswer, p.Answer) {
			attempts[i].Grade = GradeByRules(newAnswer, attempt.Answer)
		}
	}
	p.SetAnswer(newAnswer)
	p.SetAttempts(attempts)
	shown.TargetSolved = TimesRight(attempts) > maxCorrect
	return p
}

// solutionFor returns a stored solution that arrives at the answer, or "": one that argues for another would teach it.
func (p Problem) solutionFor(wanted string) string {
	switch {
	case sameAnswer(wanted, p.Answer):
		return p.Solution
	case p.SecondSolve != nil && sameAnswer(wanted, p.SecondSolve.Answer):
		return p.SecondSolve.Solution
	case p.AnswerCorrected && sameAnswer(wanted, p.OriginalAnswer):
		return p.OriginalSolution
	}
	return ""
}

func sameAnswer(a, b string) bool {
	return a == b || GradeByRules(a, b).Verdict == Right
}

// GradeByRules compares a given answer with the reference, with no model.
func GradeByRules(reference, given string) Grade {
	switch answer.Compare(reference, given).Verdict {
	case answer.Equal:
		return Grade{Right, ByRules}
	case answer.Different:
		return Grade{Wrong, ByRules}
	default:
		return Grade{Unsure, ByRules}
	}
}

// applyReviews rewrites those of a picture's files that differ from its reviews, and logs every stage. The caller holds its lock.
func (r *Run) applyReviews(imageID string) error {
	picture, err := r.Picture(imageID)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	reviews, err := r.Reviews(imageID)
	if err != nil {
		return err
	}
	var commits []Commit
	for _, stage := range Stages {
		commit := Commit{ImageID: imageID, Stage: stage}
		if result := picture[stage]; result != nil && !result.lacksFigure() {
			result.apply(reviews)
			if err := result.rewrite(); err != nil {
				return err
			}
			if source := picture.Path(); source != "" && result.Stamp.Image != "" && !disk.Exists(result.PicturePath()) {
				if err := disk.LinkOrCopy(source, result.PicturePath()); err != nil {
					return err
				}
			}
			commit.Stamp = &result.Stamp
		}
		commits = append(commits, commit)
	}
	if err := r.relist(imageID); err != nil {
		return err
	}
	return r.log(false, commits...)
}

func (result *Result) rewrite() error {
	return result.render(func(name string, data []byte) error {
		path := filepath.Join(result.Dir, name)
		if old, err := disk.Read(path); err == nil && bytes.Equal(old, data) {
			return nil
		}
		return disk.Replace(path, data)
	})
}
