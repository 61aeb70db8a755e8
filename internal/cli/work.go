package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"mmforge/tui"
)

// runFlags are the flags of the commands that pay for a run's work.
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

// work is a command that starts or resumes a run.
func (f *runFlags) work(o order) error {
	l, err := f.propose(o)
	if err != nil {
		return err
	}
	defer l.close()
	if !f.dryRun {
		if err := l.Ready(); err != nil {
			return err
		}
	}
	if goOn, err := f.announce(l); !goOn {
		return err
	}
	return f.watch(l, l.start)
}

// announce prints the plan, and reports whether to go on with it.
func (f *runFlags) announce(l *launch) (bool, error) {
	if !showPlan(f.cmd, f.dryRun, l.describe()) {
		return false, nil
	}
	if !l.large() || f.yes {
		return true, nil
	}
	// A cluster's workers have endpoints of their own.
	err := askToSpend(f.cmd, !l.remote && allLocal(l.settings, l.roles()))
	return err == nil, err
}

// A shift is work that is ready to run, in the app or with plain lines.
type shift struct {
	tui.Crew
	summary func() string // words its progress
}

// watch starts the work, shows it until it ends, and prints the run's status.
func (f *runFlags) watch(l *launch, start func(attended bool) (*shift, error)) error {
	if f.headless || !hasScreen(f.cmd) {
		s, err := start(false)
		if err != nil {
			return err
		}
		err = followPlainly(f.cmd, s.Control, s.summary, s.Run)
		l.close()
		return errors.Join(err, printStatus(f.cmd, l.dir, false))
	}
	options, err := f.appOptions(f.cmd, l.settings)
	if err != nil {
		return err
	}
	s, err := start(true)
	if err != nil {
		return err
	}
	options.Dir, options.Crew = l.dir, &s.Crew
	return showApp(f.cmd, options)
}
