package runstore

import (
	"slices"
	"time"
)

// A Stage is one folder of results. The first three follow each other; a picture that the teacher drew has only Evolve.
type Stage string

// The stages.
const (
	Generate   Stage = "generate"
	Verify     Stage = "verify"
	Difficulty Stage = "difficulty"
	Evolve     Stage = "evolve"
)

// Stages lists every stage in order, and Chain those that a seed's picture goes through.
var (
	Stages = []Stage{Generate, Verify, Difficulty, Evolve}
	Chain  = Stages[:3:3]
)

// Index is the stage's place in Stages, or -1.
func (s Stage) Index() int { return slices.Index(Stages, s) }

// Folder is the stage's folder in a run.
func (s Stage) Folder() string {
	return [...]string{"1_generate", "2_verify", "3_difficulty", "4_evolve"}[s.Index()]
}

// later lists the stages that follow it.
func (s Stage) later() []Stage { return Chain[min(s.Index()+1, len(Chain)):] }

// lists names the files of problems that a result of the stage has.
func (s Stage) lists() []string {
	return stageLists[s.Index()]
}

var stageLists = [...][]string{{problemsFile}, {problemsFile, droppedFile}, {problemsFile, qualifiedFile}, {problemsFile, droppedFile, qualifiedFile}}

func (s Stage) hasDropped() bool   { return slices.Contains(s.lists(), droppedFile) }
func (s Stage) hasQualified() bool { return slices.Contains(s.lists(), qualifiedFile) }

// A Stamp says how a result came about. It lies beside the result, and the commit log repeats it.
type Stamp struct {
	Image string    `json:"image"` // the picture's file name
	At    time.Time `json:"at"`
	// Revision counts reruns. Calls are replayed within a revision, never across.
	Revision int `json:"revision,omitempty"`
	Epoch    int `json:"epoch,omitempty"`
	// Rerun is the revision of the latest rerun that reached this stage. The later stages made their calls under it too.
	Rerun int `json:"rerun,omitempty"`
	// Recipe names the models, prompts and settings; Input is the Output of the stage before.
	Recipe string `json:"recipe"`
	Input  string `json:"input"`
	Output string `json:"output"`
	// Model was chosen for this picture in place of the run's.
	Model string `json:"model,omitempty"`
	// Kept marks a result that the user went back to, which no change of recipe makes stale.
	Kept       bool    `json:"kept,omitempty"`
	Passes     int     `json:"passes,omitempty"`
	Round      int     `json:"round,omitempty"` // of an evolved picture, whose Input is its parent
	Files      int     `json:"files,omitempty"` // how many of picture and program it has
	MaxCorrect int     `json:"max_correct,omitempty"`
	CostUSD    float64 `json:"cost_usd"`
	Counts     Counts  `json:"counts"`
	// LastYield is the latest pass of which a problem qualifies.
	LastYield int `json:"last_yield,omitempty"`
	// Records leaves out reviewers' rewrites, and Bytes sums the .jsonl files. They show what was lost since.
	Records int   `json:"records,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`
}

// Counts is the funnel, or one result's part of it.
type Counts struct {
	Generated     int32 `json:"generated,omitempty"`
	Verified      int32 `json:"verified,omitempty"` // kept by stage 2, VerifySkipped included
	VerifySkipped int32 `json:"verify_skipped,omitempty"`
	Corrected     int32 `json:"corrected,omitempty"`
	Dropped       int32 `json:"dropped,omitempty"`
	Qualified     int32 `json:"qualified,omitempty"` // after review
	Solved        int32 `json:"solved,omitempty"`
	Disputed      int32 `json:"disputed,omitempty"` // and not yet settled
	Undetermined  int32 `json:"undetermined,omitempty"`
	Exhausted     int32 `json:"exhausted,omitempty"`
	TooHard       int32 `json:"too_hard,omitempty"`
	Unverified    int32 `json:"unverified,omitempty"`
	Accepted      int32 `json:"accepted,omitempty"`
	Rejected      int32 `json:"rejected,omitempty"`
	Sampled       int32 `json:"sampled,omitempty"`
	SampledSound  int32 `json:"sampled_sound,omitempty"`
}

func (c *Counts) fields() [16]*int32 {
	return [...]*int32{
		&c.Generated, &c.Verified, &c.VerifySkipped, &c.Corrected, &c.Dropped, &c.Qualified, &c.Solved, &c.Disputed,
		&c.Undetermined, &c.Exhausted, &c.TooHard, &c.Unverified, &c.Accepted, &c.Rejected, &c.Sampled, &c.SampledSound,
	}
}

// Add adds other, times a factor: -1 takes it away again.
func (c *Counts) Add(other Counts, times int32) {
	theirs := other.fields()
	for i, mine := range c.fields() {
		*mine += times * *theirs[i]
	}
}

func (result *Result) count() (c Counts) {
	c.Dropped = int32(len(result.Dropped))
	if result.Stage == Generate || result.Stage == Evolve {
		c.Generated = int32(len(result.Problems)) + c.Dropped
	}
	tick := func(counter *int32, holds bool) {
		if holds {
			*counter++
		}
	}
	for i := range result.Problems {
		p := &result.Problems[i]
		if result.Stage.hasDropped() {
			c.Verified++
			tick(&c.VerifySkipped, p.VerifySkipped != "")
			tick(&c.Corrected, p.AnswerCorrected)
		}
		tick(&c.Qualified, p.Qualifies())
		tick(&c.Solved, p.Status == Solved)
		tick(&c.Disputed, p.Status == Disputed && p.Review == nil)
		tick(&c.Undetermined, p.Status == Undetermined)
		tick(&c.Exhausted, p.Status == Exhausted)
		tick(&c.TooHard, p.Status == TooHard)
		tick(&c.Unverified, p.Status == Unverified)
		if review := p.Review; review != nil && result.Stage.hasQualified() {
			tick(&c.Accepted, review.Decision == Accept)
			tick(&c.Rejected, review.Decision != Accept)
			tick(&c.Sampled, review.Sample && p.Status == Qualified)
			tick(&c.SampledSound, review.Sample && p.Status == Qualified && review.Decision == Accept && review.Before == nil)
		}
	}
	return c
}
