// Package pipeline is the three stages: generate, verify and difficulty. It decides what each picture needs,
// has the engine do it, and stores the results. It knows no terminal.
package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"mmforge/corpus/overlap"
	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// A Forge runs the stages of one run.
type Forge struct {
	*engine.Engine
	run      *runstore.Run
	ledger   *runstore.Ledger
	settings *config.Settings
	prompts  *prompts.Set
	recipes  *recipes
	saved    *recipes // the run's own, where they may differ
	forecast Forecast
	matcher  *overlap.Index // of the benchmarks to stay clear of
}

// A Span is the stages from one to another.
type Span struct{ From, Through runstore.Stage }

// Whole is all three stages.
var Whole = Span{runstore.Generate, runstore.Difficulty}

// Stages lists the span's stages in order.
func (s Span) Stages() []runstore.Stage {
	return runstore.Chain[s.From.Index() : s.Through.Index()+1]
}

// Roles lists those that the span may call.
func (s Span) Roles(settings *config.Settings) []config.Role {
	var roles []config.Role
	for _, stage := range s.Stages() {
		switch {
		case stage == runstore.Generate:
			roles = append(roles, config.Generate)
		case stage == runstore.Verify && settings.Screen:
			roles = append(roles, config.Verify, config.Judge, config.Target)
		case stage == runstore.Verify && !settings.SkipVerify:
			roles = append(roles, config.Verify, config.Judge)
		case stage == runstore.Difficulty && (settings.SkipVerify || settings.NoConfirm && !settings.CheckPicture):
			roles = append(roles, config.Target, config.Judge)
		case stage == runstore.Difficulty:
			roles = append(roles, config.Target, config.Judge, config.Confirm)
		}
	}
	return roles
}

// Store returns the run that the forge works on.
func (f *Forge) Store() *runstore.Run { return f.run }

// Settings returns those that the forge works by. The caller must not change them.
func (f *Forge) Settings() *config.Settings { return f.settings }

// Funnel returns the run's counts as of the forge's last commit. It does no I/O.
func (f *Forge) Funnel() runstore.Funnel { return f.ledger.Funnel() }

// Forecast returns what a picture is expected to cost, by now. It does no I/O.
func (f *Forge) Forecast() Forecast { return f.forecast.Learn(f.Funnel()) }

// Run does whatever is missing or stale in the span. It may be called again, and beside Rerun.
// The error wraps engine.ErrWorkLeft if another call could do more.
func (f *Forge) Run(ctx context.Context, span Span) error {
	plan, err := f.plan(span)
	if err != nil {
		return err
	}
	if f.recipes.hasGoal(span) {
		return f.runToGoal(ctx, plan)
	}
	if err := f.sweep(ctx, plan, span, nil); err != nil {
		return err
	}
	return f.leftOpen(plan)
}

func (f *Forge) plan(span Span) (*Plan, error) {
	if err := f.ledger.Refresh(); err != nil {
		return nil, err
	}
	return f.recipes.next(f.run, f.ledger, span)
}

// sweep works through the plan's pictures. Before each one that is not half done, more may end the sweep.
func (f *Forge) sweep(ctx context.Context, plan *Plan, span Span, more func() bool) error {
	defer f.Expect(plan.Pictures)()
	_, noCorpus := os.Stat(f.settings.SeedDir)
	var unreadable error
	enough, stranded := false, 0
	err := f.Each(ctx, func(yield func(engine.Job) bool) {
		for _, turn := range []turn{halfDone, fresh, troubled} {
			if !plan.turnsUsed[turn] || enough || unreadable != nil {
				continue
			}
			unreadable = f.run.EachChosen(func(id string) bool { return plan.turns[id] == turn }, func(chosen runstore.Chosen) error {
				if standing := f.ledger.Of(chosen.ImageID); noCorpus != nil && !standing.Started() && !standing.Unreadable() {
					stranded++
					return nil
				}
				enough = turn != halfDone && more != nil && !more() || !yield(f.job(task{Chosen: chosen, span: span, passes: plan.Passes}, nil))
				if enough {
					return fs.SkipAll
				}
				return nil
			})
		}
	})
	if err = cmp.Or(unreadable, err); err == nil && stranded > 0 && (more == nil || more()) {
		err = fmt.Errorf("%s can't be started, since the corpus is no longer in %s; name its folder with --seed-dir", Count(stranded, "picture"), f.settings.SeedDir)
	}
	return err
}

// leftOpen words what the planned pictures still lack. An unreadable picture is no reason to come back.
func (f *Forge) leftOpen(plan *Plan) error {
	var open, unreadable []string
	for id := range plan.turns {
		switch trouble := f.ledger.Of(id).Trouble; {
		case trouble == nil:
		case trouble.Unreadable:
			unreadable = append(unreadable, id)
		default:
			open = append(open, id)
		}
	}
	switch {
	case len(open) > 0:
		first := slices.Min(open)
		return fmt.Errorf("%s left open (%s: %s); %w", Count(len(open), "picture"), first, f.ledger.Of(first).Trouble.Cause, engine.ErrWorkLeft)
	case len(unreadable) > 0 && len(unreadable) == f.run.Manifest.Seeds.Pictures:
		return fmt.Errorf("no picture could be read (%s); mend the corpus, or name it with --seed-dir", f.ledger.Of(slices.Min(unreadable)).Trouble.Cause)
	}
	return nil
}

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
