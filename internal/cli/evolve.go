package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mmforge/internal/config"
	"mmforge/internal/demo/starter"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return runEvolve(cmd, flags, false) }
	return cmd
}

func roundFlags(f *pflag.FlagSet, s *config.Settings) {
	f.IntVar(&s.Evolve.Rounds, "rounds", s.Evolve.Rounds, "rounds of the teacher's loop (default: one for each of --sizes)")
	f.IntSliceVar(&s.Evolve.Sizes, "sizes", slices.Clone(s.Evolve.Sizes), "the whole curriculum after each round, seeds included")
	f.IntVar(&s.Evolve.PerFailure, "per-failure", s.Evolve.PerFailure, "inventions from one failure in one round, at most")
	f.IntVar(&s.Evolve.Repairs, "repairs", s.Evolve.Repairs, "times that the figure engine's error goes back to the teacher")
}

// manifestOf returns that of the run in dir, or an empty one. Whoever goes on to open the run reports why it can't be.
func manifestOf(dir string) *runstore.Manifest {
	if dir != "" {
		if run, err := runstore.Open(dir); err == nil {
			_ = run.Close() // it wrote nothing
			return &run.Manifest
		}
	}
	return &runstore.Manifest{}
}

func evolves(dir string) bool { return manifestOf(dir).Evolves() }

// demoSizes give each of three rounds some inventions that are kept and some that are refused.
func demoSizes(seeds int) []int { return []int{seeds*3/2 + 1, seeds*2 + 2, seeds*5/2 + 3} }

const demoSeeds = 10

// proposeRounds is propose for a teacher's run.
func (f *runFlags) proposeRounds(o order) (*launch, error) {
	saved, given, adjust := manifestOf(o.dir), f.set.Changed, o.adjust
	isNew := saved.Command == ""
	if given("from-run") && manifestOf(f.set.Lookup("from-run").Value.String()).Simulated {
		o.demo = true // simulated problems never enter a real run
	}
	if o.dir == "" && !o.demo {
		o.dir = newRunDir(runstore.EvolveCommand)
	}
	o.evolve, o.span = true, pipeline.Whole
	o.adjust = func(s *config.Settings) {
		if given("sizes") && !given("rounds") {
			s.Evolve.Rounds = 0
		}
		if given("seed-dir") {
			s.Evolve.FromRun = ""
		}
		if given("attempts") && f.set.Lookup("from-run") == nil { // the demo has the flags of run
			s.Evolve.Attempts = s.Attempts
		}
		switch {
		case !isNew:
		case o.demo:
			s.Solver.Price, s.Teacher.Price = &config.Price{Input: 0.1, Output: 0.1}, &config.Price{Input: 0.3, Output: 1.2}
			if !given("num-images") {
				s.NumImages = demoSeeds
			}
			if !given("concurrency") {
				s.Concurrency = 2 * demoConcurrency
			}
			if !given("sizes") {
				all := len(starter.Seeds())
				s.Evolve.Sizes = demoSizes(map[bool]int{false: min(s.NumImages, all), true: all}[s.All])
			}
			if !given("from-run") {
				s.Evolve.FromRun = ""
			}
		case !given("num-images"):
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
	if was, is := &saved.Settings, pipeline.Portable(*l.settings); !saved.Simulated && l.rounds.Seeded() && (was.SeedDir != is.SeedDir || was.Evolve.FromRun != is.Evolve.FromRun ||
		was.All != is.All || was.NumImages != is.NumImages || was.Category != is.Category || was.Source != is.Source) {
		l.close()
		return nil, usagef("%s has its seeds already; leave out the flags that choose them, or name a new --run-dir", l.dir)
	}
	return l, nil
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
	l, err := f.proposeRounds(order{dir: o.Dir, rerun: o.Rerun, adjust: o.Adjust})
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

// writeRounds is the part of a status that a teacher's run has in place of the three stages.
func writeRounds(row func(name string, parts ...string), run *runstore.Run, s *pipeline.Status) {
	e, c := s.Evolution, s.Funnel.Counts
	row("seeds", pipeline.Count(e.Seeds, "problem"))
	for _, r := range e.Rounds {
		name := fmt.Sprintf("round %d", r.Number)
		if !r.Done && r.Note == "" {
			row(name, fmt.Sprintf("under way, towards %d", r.Size))
			continue
		}
		row(name, fmt.Sprintf("solver failed %d of %d", r.Failed, r.Tried), fmt.Sprintf("%d kept", r.Kept), fmt.Sprintf("%d refused", r.Refused), fmt.Sprintf("size %d of %d", r.Reached, r.Size))
		if r.Note != "" {
			row("", r.Note)
		}
	}
	row("curriculum", pipeline.Count(int(c.Qualified), "problem"), some(c.Disputed, "disputed"), some(c.Dropped, "dropped"), run.CurriculumPath())
	if s.State() == "unfinished" {
		row("left", some(int32(s.Lost), "missing folders"), "`mmforge evolve --run-dir "+run.Dir+"` resumes")
	}
}
