package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// dryProblems is how many problems may be asked for, in whole passes that yield nothing, before the yield counts as dried up.
// At a yield of one in twenty, that happens by chance less than once in a hundred times.
const dryProblems = 100

func (r *recipes) hasGoal(span Span) bool { return r.settings.UntilQualified > 0 && span == Whole }

// next plans the next sweep. Short of a goal, that is a further pass once the last is whole, unless the yield has dried up.
// It rests on the results alone, so a resume, a status and the run itself agree.
func (r *recipes) next(run *runstore.Run, ledger *runstore.Ledger, span Span) (*Plan, error) {
	plan, err := r.plan(run, ledger, span, r.settings.Passes)
	if err != nil || !r.hasGoal(span) || plan.GoalMet || plan.untried() {
		return plan, err
	}
	passes, pictures, lastYield := wholePasses(ledger)
	if pictures == 0 {
		return plan, nil
	}
	if pictures*r.settings.PerImage*(passes-lastYield) >= dryProblems || passes >= config.MaxPasses {
		plan.DriedUp = true
		return plan, nil
	}
	return r.plan(run, ledger, span, passes+1)
}

// GoalCost guesses what the rest of --until-qualified will cost, and how many pictures' work that is, counting each pass.
// Both are zero where no goal is open. Until the run has a yield of its own, it assumes one in six.
func (p *Proposal) GoalCost() (Estimate, int) {
	if !p.recipes.hasGoal(p.launch.Span) || p.Plan.GoalMet || p.Plan.DriedUp {
		return Estimate{}, 0
	}
	var funnel runstore.Funnel
	if p.ledger != nil {
		funnel = p.ledger.Funnel()
	}
	settings, qualified := p.recipes.settings, float64(funnel.Counts.Qualified)
	tried := float64(funnel.Pictures[2]) / float64(max(funnel.Pictures[0], 1)) * float64(funnel.Counts.Generated)
	problems := (float64(settings.UntilQualified) - qualified) * (tried + 6) / (qualified + 1)
	n := int(math.Ceil(problems / float64(settings.PerImage*settings.Passes)))
	return p.Forecast.Cost([3]int{n, n, n}), n
}

// wholePasses returns how many passes all pictures have had, how many pictures take passes, and the latest pass to yield.
// A picture that fails does not hold the others back, unless all do.
func wholePasses(ledger *runstore.Ledger) (passes, pictures, lastYield int) {
	var sound, failing []int
	for _, id := range ledger.ImageIDs() {
		standing := ledger.Of(id)
		written, tried := standing.Stamp(runstore.Generate), standing.Stamp(runstore.Difficulty)
		switch {
		case written == nil || tried == nil || written.Kept:
			continue
		case standing.Trouble == nil:
			sound = append(sound, written.Passes)
		default:
			failing = append(failing, written.Passes)
		}
		lastYield = max(lastYield, tried.LastYield)
	}
	if sound == nil {
		sound = failing
	}
	if sound == nil {
		return 0, 0, 0
	}
	return slices.Min(sound), len(sound), lastYield
}

// runToGoal takes pictures, then further passes over them, until enough problems qualify or the yield dries up.
func (f *Forge) runToGoal(ctx context.Context, plan *Plan) error {
	for {
		if err := f.sweep(ctx, plan, Whole, f.shortOfGoal(ctx)); err != nil {
			return err
		}
		next, err := f.plan(Whole)
		switch {
		case err != nil || next.GoalMet && !next.untried():
			return err
		case next.untried() && (next.Passes != plan.Passes || next.Pictures != plan.Pictures):
			plan = next
			continue
		case next.DriedUp && !plan.DriedUp:
			f.Publish(engine.Event{Kind: engine.Notice, Text: DriedUp(f.Funnel(), f.settings)})
		}
		return f.leftOpen(plan)
	}
}

// shortOfGoal returns a sweep's more, which holds a picture back while those in progress are likely to reach the goal.
func (f *Forge) shortOfGoal(ctx context.Context) func() bool {
	goal, before, started := int32(f.settings.UntilQualified), f.Funnel().Counts.Qualified, 0
	return func() bool {
		f.Until(ctx, func(running int) bool {
			now := f.Funnel().Counts.Qualified
			yield := float64(now-before+1) / float64(max(started-running, 0)+1)
			return float64(now)+float64(running)*yield < float64(goal)
		})
		started++
		return f.Funnel().Counts.Qualified < goal
	}
}

// DriedUp words the end of a run that falls short of its goal.
func DriedUp(funnel runstore.Funnel, settings *config.Settings) string {
	return fmt.Sprintf("the yield dried up at %d of %d qualified problems; add pictures to the corpus and pass --all, or raise --passes",
		funnel.Counts.Qualified, settings.UntilQualified)
}
