package cli

import (
	"context"

	"github.com/spf13/pflag"

	"mmforge/internal/config"
	"mmforge/internal/train"
	"mmforge/pipeline/engine"
	"mmforge/pipeline/lessons"
	"mmforge/pipeline/socratic"
	"mmforge/runstore/export"
	"mmforge/tui"
)

// coachFlags are `evolve --train` and the flags that go with it.
type coachFlags struct {
	on    bool
	coach lessons.Coach
}

func addCoachFlags(f *pflag.FlagSet) *coachFlags {
	c := &coachFlags{}
	f.BoolVar(&c.on, "train", false, "after each round, train the solver and serve the result for the next")
	f.StringVar(&c.coach.Options.Model, "train-model", "", "with --train, the solver's weights: a Hub name or a folder (default: --solver-model)")
	f.Float64Var(&c.coach.TestShare, "test-share", export.DefaultTestShare, "with --train, the share of seeds whose families are held out for eval")
	trainingFlags(f, &c.coach.Options, train.KindSolver)
	return c
}

func (c *coachFlags) wanted() bool { return c != nil && c.on }

// prepare finds out, before a round is paid for, whether its training could start.
func (c *coachFlags) prepare(ctx context.Context, settings *config.Settings) error {
	o := &c.coach.Options
	if o.Model == "" && settings.Solver.Model != config.Defaults().Solver.Model {
		o.Model = settings.Solver.Model
	}
	o.Seed, c.coach.Rounds = uint32(settings.Seed), len(settings.Evolve.Goals())
	return train.CheckSolver(ctx, *o)
}

// showCharts sends the steps to the app, in place of the event stream.
func (c *coachFlags) showCharts() *tui.Training {
	board := &tui.Training{Solver: true}
	board.Status("The solver is trained after each round.")
	c.coach.OnBegin, c.coach.Options.OnStep, c.coach.Options.OnStatus = board.Begin, board.Step, board.Status
	return board
}

func (c *coachFlags) run(loop *socratic.Loop, ctx context.Context) error { //nolint:revive // a loopWork
	if o := &c.coach.Options; o.OnStep == nil {
		o.OnStatus = func(line string) { loop.Publish(engine.Event{Kind: engine.Notice, Text: line}) }
		o.OnStep = func(step train.Step) { o.OnStatus(lessons.Describe(train.KindSolver, step)) }
	}
	return c.coach.Run(ctx, loop)
}
