package cli

import (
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
	cmd.RunE = func(*cobra.Command, []string) error {
		if err := flags.coach.check(); err != nil {
			return err
		}
		return flags.work(order{dir: flags.dir, span: pipeline.Whole, evolve: true})
	}
	return cmd
}

func roundFlags(f *pflag.FlagSet, s *config.Settings) {
	f.IntVar(&s.Evolve.Rounds, "rounds", s.Evolve.Rounds, "rounds of the teacher's loop (default: one for each of --sizes)")
	f.IntSliceVar(&s.Evolve.Sizes, "sizes", slices.Clone(s.Evolve.Sizes), "the whole curriculum after each round, seeds included")
	f.IntVar(&s.Evolve.PerFailure, "per-failure", s.Evolve.PerFailure, "inventions from one failure in one round, at most")
	f.IntVar(&s.Evolve.Repairs, "repairs", s.Evolve.Repairs, "times that the figure engine's error goes back to the teacher")
}

// evolvesSimulated reports whether --from-run names a simulated run.
func (f *runFlags) evolvesSimulated() bool {
	return f.set.Changed("from-run") && manifestOf(f.set.Lookup("from-run").Value.String()).Simulated
}

// fitRounds lets a flag overrule the saved or filed setting that would contradict it, and gives a new run its seeds.
func (f *runFlags) fitRounds(s *config.Settings, l *launch) {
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
	switch {
	case l.run != nil:
	case l.demo:
		f.demoRounds(s)
	case !given("num-images"):
		s.All = true
	}
}

// rounds is the course of a teacher's run.
type rounds struct {
	*socratic.Proposal
	launch *launch
	flags  *runFlags
}

func (f *runFlags) proposeRounds(l *launch, request pipeline.Launch) (*rounds, error) {
	proposal, err := socratic.Propose(f.cmd.Context(), request)
	if err != nil {
		return nil, err
	}
	l.onClose(proposal.Close)
	switch {
	case l.run == nil:
	case !l.demo && proposal.Seeded() && !sameSeeds(l.run.Manifest.Settings, pipeline.Portable(*l.settings)):
		return nil, usagef("%s has its seeds already; leave out the flags that choose them, or name a new --run-dir", l.dir)
	case !l.rerun && proposal.Rounds > 0 && !f.set.Changed("train") && lessons.Coached(l.run):
		return nil, fmt.Errorf("%s trains its solver between rounds; resume it with `mmforge evolve --train` and the same training flags, or go on untrained with --train=false", l.dir)
	}
	return &rounds{proposal, l, f}, nil
}

func sameSeeds(a, b config.Settings) bool {
	return a.SeedDir == b.SeedDir && a.Evolve.FromRun == b.Evolve.FromRun && a.All == b.All && a.NumImages == b.NumImages &&
		a.Category == b.Category && a.Source == b.Source
}

func (r *rounds) Describe() []string {
	lines := r.Proposal.Describe()
	if r.flags.coach.wanted() && r.Rounds > 0 {
		lines = append(lines, "after each round the solver is trained on this machine, and served for the next")
	}
	return lines
}

func (r *rounds) roles() []config.Role { return socratic.Roles }

func (r *rounds) size() (pipeline.Estimate, int) { return r.Estimate, r.Inventions }

func (r *rounds) costOf(request pipeline.Rerun) (pipeline.Estimate, error) {
	return socratic.RerunCost(r.launch.settings, len(request.Images)), r.Check(request)
}

func (r *rounds) start(attended bool) (*shift, error) {
	l, coach := r.launch, r.flags.coach
	if coach.wanted() {
		if err := coach.prepare(r.flags.cmd, l.settings); err != nil {
			return nil, err
		}
	}
	loop, err := r.Start(engine.Options{Attended: attended})
	if err != nil {
		return nil, err
	}
	l.hold(loop.Store())
	l.onClose(loop.Close)
	crew := tui.Crew{Control: loop, Run: loop.Run, Rerun: loop.Rerun, Close: l.close}
	if coach.wanted() {
		coach.join(&crew, loop, attended)
	}
	return &shift{crew, loop.Summary}, nil
}
