package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mmforge/runstore"
)

// The states that are no runstore.Status, and the name for every state but rejected.
const (
	untried  = "untried"
	rejected = "rejected"
	All      = "all"
)

const qualified = string(runstore.Qualified)

// Statuses lists what a Filter can ask for. Each problem has one, after review.
func Statuses() []string {
	return []string{qualified, string(runstore.Solved), string(runstore.Disputed), string(runstore.TooHard), string(runstore.Exhausted),
		string(runstore.Undetermined), string(runstore.Unverified), untried, rejected}
}

func stateOf(p *runstore.Problem) string {
	switch {
	case p.Qualifies():
		return qualified
	case p.Review != nil && p.Review.Decision != runstore.Accept:
		return rejected
	case p.Review != nil && p.Review.TargetSolved:
		return string(runstore.Solved)
	case p.Status != "":
		return string(p.Status)
	case p.VerifySkipped != "":
		return string(runstore.Unverified)
	}
	return untried
}

// A Filter chooses problems. Its zero value chooses the qualified ones.
type Filter struct {
	Statuses   []string
	Difficulty *Band
	Accepted   bool // only those that a reviewer accepted
}

// A Band is a range of difficulty, both ends included.
type Band struct{ From, To float64 }

func (b Band) String() string { return fmt.Sprintf("%v-%v", b.From, b.To) }

// ParseBand reads "0.5-0.9", "0.5-", "-0.9" or "1". It returns nil for "".
func ParseBand(text string) (*Band, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	from, to, isRange := strings.Cut(strings.NewReplacer("..", "-", ":", "-", "–", "-").Replace(text), "-")
	if !isRange {
		to = from
	}
	band := Band{0, 1}
	valid := true
	for end, typed := range map[*float64]string{&band.From: from, &band.To: to} {
		if typed = strings.TrimSpace(typed); typed != "" {
			value, err := strconv.ParseFloat(typed, 64)
			*end, valid = value, valid && err == nil
		}
	}
	if valid && 0 <= band.From && band.From <= band.To && band.To <= 1 {
		return &band, nil
	}
	return nil, fmt.Errorf("%q is no band of difficulty; give the share of failed attempts, between 0 and 1, such as 0.5-0.9", text)
}

func (f Filter) validate() error {
	for _, status := range f.Statuses {
		if status != All && !slices.Contains(Statuses(), status) {
			return fmt.Errorf("there is no status %q; choose %s or %s", status, strings.Join(Statuses(), ", "), All)
		}
	}
	return nil
}

func (f Filter) wants(state string) bool {
	if len(f.Statuses) == 0 {
		return state == qualified
	}
	return slices.Contains(f.Statuses, state) || state != rejected && slices.Contains(f.Statuses, All)
}

func (f Filter) onlyQualified() bool {
	return !slices.ContainsFunc(f.Statuses, func(status string) bool { return status != qualified })
}

func (f Filter) chooses(p *runstore.Problem) bool {
	const slack = 1e-9 // 1 - 7/10 is a little over 0.3
	band := f.Difficulty
	return f.wants(stateOf(p)) && (!f.Accepted || accepted(p)) &&
		(band == nil || p.Difficulty != nil && *p.Difficulty >= band.From-slack && *p.Difficulty <= band.To+slack)
}

func accepted(p *runstore.Problem) bool {
	return p.Review != nil && p.Review.Decision == runstore.Accept
}

// stagesOf names a picture's results that are worth reading, the later stage first. A rejection counts, as it holds for copies too.
func (f Filter) stagesOf(standing runstore.Standing) (stages []runstore.Stage) {
	for _, stage := range []runstore.Stage{runstore.Evolve, runstore.Difficulty} {
		if stamp := standing.Stamp(stage); stamp != nil && (stamp.Counts.Qualified+stamp.Counts.Rejected > 0 || !f.onlyQualified()) {
			stages = append(stages, stage)
		}
	}
	if standing.Has(runstore.Verify) && (f.wants(untried) || f.wants(string(runstore.Unverified))) {
		stages = append(stages, runstore.Verify)
	}
	return stages
}

func (f Filter) describe() string {
	text := qualified
	if len(f.Statuses) > 0 {
		text = strings.Join(f.Statuses, ", ")
	}
	text = "status " + text
	if f.Difficulty != nil {
		text += ", difficulty " + f.Difficulty.String()
	}
	if f.Accepted {
		text += ", accepted in review"
	}
	return text
}
