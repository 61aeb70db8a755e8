package runstore

import (
	"crypto/sha256"
	"encoding/hex"
)

// A Status is what the difficulty stage found. A review never changes it.
type Status string

// The statuses.
const (
	Qualified    Status = "qualified"
	Solved       Status = "solved"
	Disputed     Status = "disputed"
	Undetermined Status = "undetermined"
	Exhausted    Status = "exhausted"
	TooHard      Status = "too_hard"
	Unverified   Status = "unverified"
)

// A Problem is one line of a stage's files. It gains fields as it moves on.
type Problem struct {
	ID              string    `json:"id"`
	ImageID         string    `json:"image_id"`
	Image           string    `json:"image"` // the picture's name, in the record's own folder
	SeedID          string    `json:"seed_id"`
	Category        string    `json:"category,omitempty"`
	Source          string    `json:"source,omitempty"`
	Question        string    `json:"question"`
	Solution        string    `json:"solution"`
	Answer          string    `json:"answer"`
	ReferenceAnswer string    `json:"reference_answer"`
	Templates       Templates `json:"gen_templates"`
	GenerateModel   string    `json:"generate_model"`
	Pass            int       `json:"pass,omitempty"`
	EditOf          string    `json:"edit_of,omitempty"` // the problem whose question a reviewer rewrote into this one
	Simulated       bool      `json:"simulated,omitempty"`
	CostUSD         float64   `json:"cost_usd"` // its own calls and its share of batches, as far as prices are known

	VerifyModel      string `json:"verify_model,omitempty"`
	VerifySkipped    string `json:"verify_skipped,omitempty"` // why the verifier never saw it
	VerifyReason     string `json:"verify_reason,omitempty"`
	AnswerCorrected  bool   `json:"answer_corrected"`
	OriginalAnswer   string `json:"original_answer,omitempty"`
	OriginalSolution string `json:"original_solution,omitempty"`
	DropKind         string `json:"drop_kind,omitempty"` // one of a few words, for counting
	DropReason       string `json:"drop_reason,omitempty"`

	TargetModel  string       `json:"target_model,omitempty"`
	Status       Status       `json:"status,omitempty"`
	StatusReason string       `json:"status_reason,omitempty"`
	Attempts     []Attempt    `json:"attempts,omitzero"`
	Difficulty   *float64     `json:"difficulty,omitempty"`
	SecondSolve  *SecondSolve `json:"second_solve,omitempty"`
	BlindAttempt *Attempt     `json:"without_picture,omitempty"`
	Review       *Reviewed    `json:"review,omitempty"`

	ParentID    string `json:"parent_id,omitempty"`
	RootID      string `json:"root_id,omitempty"` // the picture that an evolved problem descends from
	Round       int    `json:"round,omitempty"`
	Diagnosis   string `json:"diagnosis,omitempty"`
	Instruction string `json:"instruction,omitempty"`
	Program     string `json:"program,omitempty"` // the figure program's name, in the record's own folder
	// Change is the edit that made the problem from its parent. Mistake is the first wrong step of its own attempts.
	Change   string    `json:"change,omitempty"`
	Mistake  string    `json:"mistake,omitempty"`
	Measured *Measured `json:"measured,omitempty"`
}

// Templates is the triple that a problem was written to.
type Templates struct {
	Transform string `json:"transform"`
	Type      string `json:"type"`
	Style     string `json:"style"`
}

// A Verdict says how an attempt compares with the problem's answer.
type Verdict string

// The verdicts. Only a regrade after a review, which calls no judge, leaves one unsure.
const (
	Right  Verdict = "right"
	Wrong  Verdict = "wrong"
	Unsure Verdict = "unsure"
)

// ByRules is the grader of a comparison that needed no model.
const ByRules = "rules"

// A Grade is a verdict and who gave it: ByRules, or the judge model's name.
type Grade struct {
	Verdict  Verdict `json:"verdict"`
	GradedBy string  `json:"graded_by"`
}

// An Attempt is one usable reply to a problem.
type Attempt struct {
	Reply  string `json:"reply"`
	Answer string `json:"answer"`
	Grade
}

// A SecondSolve is the verify prompt again, for one problem alone. Its grade compares its answer with the problem's.
type SecondSolve struct {
	Model      string `json:"model"`
	Solution   string `json:"solution"`
	Answer     string `json:"answer"`
	Valid      bool   `json:"valid"`
	NeedsImage bool   `json:"needs_image"`
	Reason     string `json:"reason"`
	Grade
}

// ProblemID derives an id from a problem's content, so that no other problem can inherit it.
func ProblemID(imageID, question string) string {
	return imageID + "-" + Fingerprint(question)[:10]
}

// Fingerprint is a short hash of the parts.
func Fingerprint(parts ...string) string {
	joined := scratch()
	defer recycle(joined)
	for _, part := range parts {
		joined.WriteString(part)
		joined.WriteByte(0)
	}
	sum := sha256.Sum256(joined.Bytes())
	return hex.EncodeToString(sum[:8])
}

// SetAnswer keeps the two names of the answer equal.
func (p *Problem) SetAnswer(answer string) {
	p.Answer, p.ReferenceAnswer = answer, answer
}

// SetAttempts stores the attempts with the share of them that failed.
func (p *Problem) SetAttempts(attempts []Attempt) {
	p.Attempts, p.Difficulty = append([]Attempt{}, attempts...), nil
	if len(attempts) > 0 {
		p.Difficulty = new(1 - float64(TimesRight(attempts))/float64(len(attempts)))
	}
}

// TimesRight counts the attempts that are not known to be wrong.
func TimesRight(attempts []Attempt) (n int) {
	for _, attempt := range attempts {
		if attempt.Verdict != Wrong {
			n++
		}
	}
	return n
}

// Qualifies reports whether the problem belongs in qualified.jsonl.
func (p *Problem) Qualifies() bool {
	if p.Review == nil {
		return p.Status == Qualified
	}
	return p.Acceptable() && p.Review.Decision == Accept && !p.Review.TargetSolved
}

// Acceptable reports whether a reviewer may accept the problem.
func (p *Problem) Acceptable() bool {
	return p.Status == Qualified || p.Status == Disputed
}
