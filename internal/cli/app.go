package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/themes"
	"mmforge/tui"
)

// hasScreen reports whether the app can be shown.
func hasScreen(cmd *cobra.Command) bool {
	return isTerminal(cmd.OutOrStdout()) && os.Getenv("TERM") != "dumb"
}

// appOptions reads the looks from the settings. It comes before any work starts, since a theme may not load.
func (f *settingsFlags) appOptions(cmd *cobra.Command, settings *config.Settings) (options tui.Options, err error) {
	options = tui.Options{Runs: runsDir, Launcher: &launcher{cmd, f.from}, Out: cmd.OutOrStdout()}
	if isTerminal(cmd.InOrStdin()) {
		options.In = cmd.InOrStdin()
	}
	if options.Theme, err = themes.Load(settings.Theme); err == nil {
		err = options.Graphics.Set(settings.Graphics)
	}
	if err != nil {
		return options, usageError{err}
	}
	return options, nil
}

// showApp returns when the operator quits. If the app did work, it prints that run's status and returns how the work ended.
func showApp(cmd *cobra.Command, options tui.Options) error {
	interrupt := make(chan struct{})
	onFirstInterrupt(cmd.Context(), func() { close(interrupt) })
	options.Interrupt = interrupt
	outcome, err := tui.Run(cmd.Context(), options)
	if outcome.Dir == "" {
		return err
	}
	return errors.Join(cmp.Or(err, outcome.Err), printStatus(cmd, outcome.Dir, false))
}

// openApp shows the app with no work running: on a run, or at home if dir is empty.
func (f *settingsFlags) openApp(cmd *cobra.Command, dir string) error {
	settings, err := f.load(nil)
	if err != nil {
		return err
	}
	options, err := f.appOptions(cmd, settings)
	if err != nil {
		return err
	}
	options.Dir = dir
	return showApp(cmd, options)
}

// A launcher starts what the operator asks for in the app. Of the command line it keeps only the key, the endpoint
// and the settings file: a run has saved the rest, and a flag like --force must not act twice.
type launcher struct {
	cmd  *cobra.Command
	from config.Sources
}

func (a *launcher) flags() *runFlags {
	return &runFlags{cmd: a.cmd, settingsFlags: &settingsFlags{set: pflag.NewFlagSet("", pflag.ContinueOnError), from: a.from}}
}

func (a *launcher) Settings() (*config.Settings, error) { return a.flags().load(nil) }

func (a *launcher) Propose(o tui.Order) (*tui.Offer, error) {
	if o.Key != "" {
		a.from.APIKey = o.Key
	}
	l, err := a.flags().propose(order{dir: o.Dir, span: pipeline.Whole, demo: o.Demo, rerun: o.Rerun, evolve: o.Evolve || evolves(o.Dir), adjust: o.Adjust})
	if err != nil {
		return nil, err
	}
	if err := l.Ready(); err != nil && (l.evolve || !l.rerun) { // a rerun of stages checks the roles that it needs
		l.close()
		return nil, err
	}
	start := func() (*tui.Crew, error) {
		s, err := l.start(true)
		if err != nil {
			l.close()
			return nil, err
		}
		return &s.Crew, nil
	}
	return &tui.Offer{Dir: l.dir, Plan: l.describe(), Empty: l.Empty(), Start: start, Close: l.close}, nil
}
