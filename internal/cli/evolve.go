package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/pipeline/lessons"
	"mmforge/pipeline/socratic"
	"mmforge/runstore"
	"mmforge/tui"
)

func evolveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evolve",
		Short: "Have a teacher turn a solver's failures into new problems with new figures",
		Long: `The solver tries every problem of the curriculum. Where all its attempts are wrong, the teacher finds the mistake
and edits the figure's program into a problem about that weakness. An invention is kept only if its answer is the one
that the figure measures and a blind solve reaches. On an existing --run-dir it resumes, and pays for no reply twice.`,
		Example: `  mmforge evolve --sizes 400,1000,2500 --dry-run
  mmforge evolve --from-run output/first --sizes 200 --solver-model doubao-seed-2-0-pro
  mmforge evolve --run-dir output/evolved --sizes 400,1000,2500,5000 --solver-url http://localhost:8000/v1`,
	}
	flags := addWorkFlags(cmd, runstore.EvolveCommand, func(f *pflag.FlagSet, s *config.Settings) {
		f.StringVar(&s.Evolve.FromRun, "from-run", s.Evolve.FromRun, "start from this run's qualified problems, in place of a corpus")
		f.IntVar(&s.Evolve.Attempts, "attempts", s.Evolve.Attempts, "tries that the solver gets; it has failed if all are wrong")
	}, seedFlags, roundFlags, modelFlags(socratic.Roles...))
	flags.addSolverURL()
	cmd.MarkFlagsMutuallyExclusive("seed-dir", "from-run")
	cmd.Flag("num-images").DefValue = "all"
	flags.coach = addCoachFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := flags.coach.check(); err != nil {
			return err
		}
		return runEvolve(cmd, flags, false)
	}
	return cmd
}

func roundFlags(f *pflag.FlagSet, s *config.Settings) {
	f.IntVar(&s.Evolve.Rounds, "rounds", s.Evolve.Rounds, "rounds of the teacher's loop (default: one for each of --sizes)")
	f.IntSliceVar(&s.Evolve.Sizes, "sizes", slices.Clone(s.Evolve.Sizes), "the whole curriculum after each round, seeds included")
	f.IntVar(&s.Evolve.PerFailure, "per-failure", s.Evolve.PerFailure, "inventions from one failure in one round, at most")
	f.IntVar(&s.Evolve.Repairs, "repairs", s.Evolve.Repairs, "times that the figure engine's error goes back to the teacher")
}

// proposeRounds is propose for a teacher's run.
func (f *runFlags) proposeRounds(o order) (*launch, error) {
	saved, adjust := manifestOf(o.dir), o.adjust
	isNew := saved.Command == ""
	if f.set.Changed("from-run") && manifestOf(f.set.Lookup("from-run").Value.String()).Simulated {
		o.demo = true // simulated problems never enter a real run
	}
	o.evolve, o.span = true, pipeline.Whole
	o.adjust = func(s *config.Settings) {
		f.settleRoundFlags(s)
		if isNew && o.demo {
			f.demoRounds(s)
		} else if isNew && !f.set.Changed("num-images") {
			s.All = true
		}
		if adjust != nil {
			adjust(s)
		}
	}
	l, err := f.propose(o)
	if err != nil || isNew {
		return l, err
	}
	switch {
	case !saved.Simulated && l.rounds.Seeded() && !sameSeeds(saved.Settings, pipeline.Portable(*l.settings)):
		err = usagef("%s has its seeds already; leave out the flags that choose them, or name a new --run-dir", l.dir)
	case !o.rerun && l.rounds.Rounds > 0 && !f.set.Changed("train") && lessons.Coached(l.run):
		err = fmt.Errorf("%s trains its solver between rounds; resume it with `mmforge evolve --train` and the same training flags, or go on untrained with --train=false", l.dir)
	default:
		return l, nil
	}
	l.close()
	return nil, err
}

// settleRoundFlags lets a flag overrule the saved or filed setting that would otherwise contradict it.
func (f *runFlags) settleRoundFlags(s *config.Settings) {
	given := f.set.Changed
	if given("sizes") && !given("rounds") {
		s.Evolve.Rounds = 0
	}
	if given("seed-dir") {
		s.Evolve.FromRun = ""
	}
	if given("attempts") && f.set.Lookup("from-run") == nil { // demo and rerun have the flags of run
		s.Evolve.Attempts = s.Attempts
	}
}

func sameSeeds(a, b config.Settings) bool {
	return a.SeedDir == b.SeedDir && a.Evolve.FromRun == b.Evolve.FromRun && a.All == b.All && a.NumImages == b.NumImages &&
		a.Category == b.Category && a.Source == b.Source
}

func runEvolve(cmd *cobra.Command, flags *runFlags, demo bool) error {
	l, err := flags.proposeRounds(order{dir: flags.dir, demo: demo})
	if err != nil {
		return err
	}
	defer l.close()
	if err := l.rounds.Ready(); err != nil && !flags.dryRun {
		return err
	}
	if goOn, err := flags.announce(l, pipeline.Whole); !goOn {
		return err
	}
	if !flags.coach.wanted() {
		return flags.watchRounds(cmd, l, (*socratic.Loop).Run)
	}
	if err := flags.coach.prepare(cmd.Context(), l.settings); err != nil {
		return err
	}
	return flags.watchRounds(cmd, l, flags.coach.run)
}

func rerunEvolved(cmd *cobra.Command, flags *runFlags, request pipeline.Rerun) error {
	if request.Stage != runstore.Evolve {
		return usagef("--stage is %q, and a run of evolve has only the stage evolve", request.Stage)
	}
	l, err := flags.proposeRounds(order{dir: flags.dir, rerun: true})
	if err != nil {
		return err
	}
	defer l.close()
	plan := []string{fmt.Sprintf("rerun %s; estimated cost %s", pipeline.Count(len(request.Images), "picture"), socratic.RerunCost(l.settings, len(request.Images)))}
	if flags.dryRun {
		printLines(cmd.OutOrStdout(), plan)
		return nil
	}
	printLines(cmd.ErrOrStderr(), plan)
	return flags.watchRounds(cmd, l, func(loop *socratic.Loop, ctx context.Context) error { return loop.Rerun(ctx, request) })
}

type loopWork func(*socratic.Loop, context.Context) error

// watchRounds is watch for a teacher's run.
func (f *runFlags) watchRounds(cmd *cobra.Command, l *launch, work loopWork) error {
	inApp := !f.headless && hasScreen(cmd)
	var options tui.Options
	var err error
	if inApp {
		if options, err = f.appOptions(cmd, l.settings); err != nil {
			return err
		}
	}
	crew, err := l.loopCrew(inApp, work)
	if err != nil {
		return err
	}
	if inApp {
		if options.Dir, options.Crew = l.dir, crew; f.coach.wanted() {
			crew.Training = f.coach.showCharts()
		}
		return showApp(cmd, options)
	}
	err = followPlainly(cmd, crew.Control, l.loop.Summary, crew.Run)
	l.close()
	return errors.Join(err, printStatus(cmd, l.dir, false))
}

func (l *launch) loopCrew(attended bool, work loopWork) (*tui.Crew, error) {
	loop, err := l.rounds.Start(engine.Options{Attended: attended})
	if err != nil {
		l.close()
		return nil, err
	}
	l.loop, l.run = loop, loop.Store()
	return &tui.Crew{Control: loop, Run: func(ctx context.Context) error { return work(loop, ctx) }, Rerun: loop.Rerun, Close: l.close}, nil
}

// offerRounds answers the app's order to resume a teacher's run, or to rerun in it.
func (f *runFlags) offerRounds(o tui.Order) (*tui.Offer, error) {
	l, err := f.proposeRounds(order{dir: o.Dir, demo: o.Demo, rerun: o.Rerun, adjust: o.Adjust})
	if err != nil {
		return nil, err
	}
	if err := l.rounds.Ready(); err != nil {
		l.close()
		return nil, err
	}
	return &tui.Offer{Dir: l.dir, Plan: l.describe(pipeline.Whole), Empty: l.rounds.Empty(), Close: l.close,
		Start: func() (*tui.Crew, error) { return l.loopCrew(true, (*socratic.Loop).Run) }}, nil
}
