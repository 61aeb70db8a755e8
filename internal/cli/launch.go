package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/pipeline/socratic"
	"mmforge/runstore"
)

// runFlags are the flags of the commands that run stages.
type runFlags struct {
	*settingsFlags
	coach                        *coachFlags // only evolve has them
	cmd                          *cobra.Command
	dir, prompts                 string
	headless, dryRun, yes, force bool
}

func addRunFlags(cmd *cobra.Command, more ...flagGroup) *runFlags {
	f := addWorkFlags(cmd, "run", append([]flagGroup{seedFlags, stageFlags, stageModelFlags}, more...)...)
	f.set.StringVar(&f.preset, "preset", "", "rl: 8 attempts, of which 1 to 3 are right")
	return f
}

// addWorkFlags adds what every command that pays for a run's work takes. prefix begins a new folder's name.
func addWorkFlags(cmd *cobra.Command, prefix string, groups ...flagGroup) *runFlags {
	f := &runFlags{cmd: cmd}
	// The benchmarks after the first of one --exclude arrive as arguments.
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !f.set.Changed("exclude") {
			return noFolderArgument(cmd, args)
		}
		for _, benchmark := range args {
			_ = f.set.Set("exclude", benchmark) // any text is a valid value
		}
		return nil
	}
	cmd.Flags().StringVar(&f.dir, "run-dir", "", "the run's folder (default "+runsDir+"/"+prefix+"_<timestamp>)")
	f.settingsFlags = addSettingsFlags(cmd, append(groups, limitFlags, lookFlags)...)
	f.set.StringVar(&f.prompts, "prompts", "", "a folder whose templates replace those of the same name")
	f.set.BoolVar(&f.dryRun, "dry-run", false, "print the plan and its cost, and do nothing")
	f.set.BoolVarP(&f.yes, "yes", "y", false, "start a large run with no budget without asking")
	f.set.BoolVar(&f.headless, "headless", false, "plain progress lines in place of the dashboard")
	return f
}

// An order is what a command or the app wants run.
type order struct {
	dir    string // "" for a new folder
	span   pipeline.Span
	demo   bool
	rerun  bool
	evolve bool
	remote bool                   // workers may have the run, so it is not claimed yet
	adjust func(*config.Settings) // over the flags; may be nil
}

// command names the one that makes such a run.
func (o order) command() string {
	switch {
	case o.demo:
		return "demo"
	case o.evolve:
		return runstore.EvolveCommand
	}
	return "run"
}

// A launch is an order that has been checked and costed. Whatever becomes of it, it must be closed.
type launch struct {
	*pipeline.Proposal
	dir      string
	settings *config.Settings
	run      *runstore.Run // nil for a new run, until it starts
	forge    *pipeline.Forge
	demo     *simulation
	// For a teacher's run, these stand in the place of Proposal and forge.
	rounds *socratic.Proposal
	loop   *socratic.Loop
}

// propose claims an existing run, but changes nothing.
func (f *runFlags) propose(o order) (_ *launch, err error) {
	l := &launch{dir: o.dir}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	if l.dir == "" {
		l.dir = newRunDir(o.command())
	}
	f.dir = l.dir
	l.run, err = runstore.Open(l.dir)
	if mayCreate := o.span.From == runstore.Generate && !o.rerun; err != nil && (!mayCreate || !errors.Is(err, runstore.ErrNoRun)) {
		return nil, err
	}
	if l.run != nil {
		if err := l.claim(o, f.dryRun); err != nil {
			return nil, err
		}
	}
	simulated := o.demo || l.run != nil && l.run.Manifest.Simulated
	l.settings, err = f.load(l.run, func(s *config.Settings) {
		if simulated && l.run == nil {
			f.demoDefaults(s)
		}
		if o.adjust != nil {
			o.adjust(s)
		}
	})
	if err != nil {
		return nil, err
	}
	request := pipeline.Launch{
		Dir: l.dir, Run: l.run, Settings: l.settings, Span: o.span, Prompts: f.prompts, Force: f.force, Once: o.rerun,
		Reselect: slices.ContainsFunc([]string{"all", "num-images"}, f.set.Changed),
	}
	if simulated {
		if l.demo, err = startSimulation(l.settings, o.evolve); err != nil {
			return nil, err
		}
		request.Simulator = l.demo.URL
	}
	if o.evolve {
		l.rounds, err = socratic.Propose(f.cmd.Context(), request)
		return l, err
	}
	l.Proposal, err = pipeline.Propose(f.cmd.Context(), request)
	return l, err
}

func (l *launch) claim(o order, dryRun bool) error {
	switch manifest := &l.run.Manifest; {
	case o.demo && !manifest.Simulated:
		return fmt.Errorf("%s is a real run, and simulated results must not enter it; leave out --run-dir, or resume it with `mmforge run`", l.dir)
	case o.evolve != manifest.Evolves(), !o.evolve && manifest.Seeds.Pictures == 0:
		return fmt.Errorf("%s was made by `mmforge %s`; resume it with that command", l.dir, manifest.Command)
	case dryRun, o.remote:
		return nil
	}
	return l.run.Claim()
}

// start writes the run's settings and returns its forge. attended means that the app is showing it.
func (l *launch) start(attended bool) (forge *pipeline.Forge, err error) {
	if l.forge, err = l.Start(engine.Options{Attended: attended}); err != nil {
		return nil, err
	}
	l.run = l.forge.Store()
	return l.forge, nil
}

func (l *launch) close() {
	if l.loop != nil {
		l.loop.Close()
	}
	if l.rounds != nil {
		l.rounds.Close()
	}
	if l.forge != nil {
		l.forge.Close()
	}
	if l.run != nil {
		_ = l.run.Close() // all that it wrote is synced
	}
	if l.Proposal != nil {
		l.Close()
	}
	if l.demo != nil {
		l.demo.Close()
	}
	*l = launch{dir: l.dir, settings: l.settings} // a large run's ledger need not outlive it
}

// describe says what the launch will do, a line for each fact.
func (l *launch) describe(span pipeline.Span) []string {
	var lines []string
	if l.demo != nil {
		lines = append(lines, "simulated: no model is called, and no money is spent")
	}
	lines = append(lines, overruled(l.settings, l.dir)...)
	if l.rounds != nil {
		return append(lines, l.rounds.Describe()...)
	}
	plan := l.Plan
	if n := len(l.Repaired); n > 0 {
		lines = append(lines, fmt.Sprintf("checked %s that a crash or a change by hand had touched, such as %s; what is missing is rebuilt from the journal",
			pipeline.Count(n, "picture"), l.Repaired[0]))
	}
	lines = append(lines, l.Excluded...)
	if plan.Waiting > 0 {
		lines = append(lines, fmt.Sprintf("%s must go through %s first", pipeline.Count(plan.Waiting, "picture"), runstore.Chain[span.From.Index()-1]))
	}
	if plan.Pictures == 0 {
		return append(lines, l.dir+": nothing to do")
	}
	lines = append(lines, plan.Redone()...)
	work := fmt.Sprintf("%s: %s to do (%s)", l.dir, pipeline.Count(plan.Pictures, "picture"), stagesLeft(plan))
	cost := "estimated cost " + l.Estimate.String()
	switch {
	case l.settings.UntilQualified > 0 && span == pipeline.Whole:
		cost += fmt.Sprintf(" for each whole pass; it stops once %d qualify", l.settings.UntilQualified)
		if estimate, pictures := l.GoalCost(); pictures > 0 && estimate.Unpriced == "" {
			cost += ", which may take " + runstore.Dollars(estimate.Likely) + " in all"
		}
	case plan.Redone() != nil:
		cost += ", less the calls that the journal already holds"
	}
	if l.settings.Budget > 0 {
		cost += "; the budget is " + runstore.Dollars(l.settings.Budget)
	}
	return append(lines, work, cost)
}

// overruled words, in one line or none, the settings of the file that the run in dir has its own for.
func overruled(settings *config.Settings, dir string) []string {
	if settings.Overruled() == nil {
		return nil
	}
	return []string{fmt.Sprintf("the run keeps its own %s, not those of the settings file; to change them, edit %s",
		strings.Join(settings.Overruled(), ", "), filepath.Join(dir, "run.json"))}
}

// large reports whether a person should confirm the cost.
func (l *launch) large() bool {
	switch {
	case l.demo != nil:
		return false
	case l.rounds != nil:
		return isLarge(l.settings, l.rounds.Estimate, l.rounds.Inventions)
	}
	if estimate, pictures := l.GoalCost(); pictures > 0 {
		return isLarge(l.settings, estimate, pictures)
	}
	return isLarge(l.settings, l.Estimate, l.Plan.Pictures)
}
