package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mmforge/internal/config"
	"mmforge/internal/train"
	"mmforge/pipeline/lessons"
	"mmforge/pipeline/socratic"
	"mmforge/runstore/export"
	"mmforge/tui"
)

// coachFlags are `evolve --train` and the flags that go with it.
type coachFlags struct {
	on    bool
	coach lessons.Coach
	own   *pflag.FlagSet // those that mean nothing without --train
}

func addCoachFlags(f *pflag.FlagSet) *coachFlags {
	c := &coachFlags{own: pflag.NewFlagSet("", pflag.ContinueOnError)}
	c.own.SortFlags = false
	f.BoolVar(&c.on, "train", false, "after each round, train the solver and serve the result for the next")
	c.own.StringVar(&c.coach.Options.Model, "train-model", "", "the solver's weights: a Hub name or a folder (default: --solver-model)")
	c.own.Float64Var(&c.coach.TestShare, "test-share", export.DefaultTestShare, "the share of seeds whose families are held out for eval")
	trainingFlags(c.own, &c.coach.Options, train.KindSolver)
	c.own.VisitAll(func(flag *pflag.Flag) { flag.Usage = "with --train: " + flag.Usage })
	f.AddFlagSet(c.own)
	return c
}

// check refuses a flag that would do nothing, such as --max-tokens by someone who means the solver's cap.
func (c *coachFlags) check() (err error) {
	c.own.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !c.on {
			err = usagef("--%s is a setting of training; add --train, or leave it out", flag.Name)
		}
	})
	return err
}

func (c *coachFlags) wanted() bool { return c != nil && c.on }

// prepare finds out, before a round is paid for, whether its training could start.
func (c *coachFlags) prepare(cmd *cobra.Command, settings *config.Settings) error {
	o := &c.coach.Options
	if o.Model == "" && settings.Solver.Model != config.Defaults().Solver.Model {
		o.Model = settings.Solver.Model
	}
	o.Seed, c.coach.Rounds = uint32(settings.Seed), len(settings.Evolve.Goals())
	o.OnStatus = progressTo(cmd) // until the work is shown
	return train.CheckSolver(cmd.Context(), *o)
}

// join has the crew train between rounds. The steps go to the app's charts, or else to the event stream.
func (c *coachFlags) join(crew *tui.Crew, loop *socratic.Loop, attended bool) {
	crew.Run = func(ctx context.Context) error { return c.coach.Run(ctx, loop) }
	o := &c.coach.Options
	if !attended {
		o.OnStatus = func(line string) { loop.Say("%s", line) }
		o.OnStep = func(step train.Step) { o.OnStatus(lessons.Describe(train.KindSolver, step)) }
		return
	}
	board := &tui.Training{Solver: true}
	board.Status("The solver is trained after each round.")
	crew.Training, c.coach.OnBegin, o.OnStep, o.OnStatus = board, board.Begin, board.Step, board.Status
}
