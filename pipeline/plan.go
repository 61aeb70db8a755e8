package pipeline

import (
	"fmt"
	"maps"
	"slices"

	"mmforge/runstore"
)

// A turn orders pictures: half-done ones first, and last those that failed before, which may fail again.
type turn int8

const (
	halfDone turn = iota + 1
	fresh
	troubled
)

// A Plan is the work that a run has left.
type Plan struct {
	Pictures int
	// Stages counts the pictures that need each stage, and Stale, by reason, those among them that have a result.
	Stages [3]int
	Stale  [3]map[string]int
	// Waiting counts pictures that lack a stage before the span, and Unreadable those among Pictures with a bad file.
	Waiting, Unreadable int

	// Passes is how many each picture is to have. GoalMet and DriedUp say why --until-qualified wants no more.
	Passes           int
	GoalMet, DriedUp bool

	turns     map[string]turn
	turnsUsed [troubled + 1]bool
}

// plan reads no picture's folder: the ledger knows enough.
func (r *recipes) plan(run *runstore.Run, ledger *runstore.Ledger, span Span, passes int) (*Plan, error) {
	plan := &Plan{Passes: passes, turns: map[string]turn{}}
	plan.GoalMet = r.hasGoal(span) && int(ledger.Funnel().Counts.Qualified) >= r.settings.UntilQualified
	err := run.EachChosen(func(id string) bool {
		plan.add(id, r, ledger.Of(id), span)
		return false
	}, nil)
	return plan, err
}

// untried reports whether some picture needs work that has not failed before.
func (p *Plan) untried() bool { return p.turnsUsed[halfDone] || p.turnsUsed[fresh] }

func (p *Plan) add(id string, r *recipes, standing runstore.Standing, span Span) {
	passes := p.Passes
	if p.GoalMet { // only what is half done or stale is still wanted
		if passes = 0; !standing.Started() || standing.Trouble != nil {
			return
		}
	}
	var before *runstore.Stamp
	if at := span.From.Index(); at > 0 {
		if before = standing.Stamp(runstore.Chain[at-1]); before == nil {
			p.Waiting++
			return
		}
	}
	first := ""
	for _, stage := range span.Stages() {
		stamp := standing.Stamp(stage)
		why := r.need(stage, stamp, before, passes)
		if before = stamp; why == "" && first == "" {
			continue
		}
		if why == "" {
			why = newInput
		}
		if first == "" {
			first = why
		}
		at := stage.Index()
		p.Stages[at]++
		if why != missing && why != unfinished {
			if p.Stale[at] == nil {
				p.Stale[at] = map[string]int{}
			}
			p.Stale[at][why]++
		}
	}
	turn := halfDone
	switch {
	case first == "":
		return
	case standing.Trouble != nil:
		turn = troubled
		if standing.Unreadable() {
			p.Unreadable++
		}
	case !standing.Started() || first == morePasses:
		turn = fresh
	}
	p.Pictures++
	p.turns[id], p.turnsUsed[turn] = turn, true
}

// Redone says, a line for each stage and reason, which finished work is stale.
func (p *Plan) Redone() []string {
	var lines []string
	for at, reasons := range p.Stale {
		for _, why := range slices.Sorted(maps.Keys(reasons)) {
			lines = append(lines, fmt.Sprintf("%s is stale for %s (%s)", runstore.Chain[at], Count(reasons[why], "picture"), why))
		}
	}
	return lines
}
