package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/runstore"
)

// An order is what a command or the app wants run.
type order struct {
	dir    string // "" for a new folder
	span   pipeline.Span
	demo   bool // it is simulated
	rerun  bool // of single pictures, which leaves the run's settings alone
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

// A course is work that has been checked and costed: the three stages, or a teacher's rounds.
type course interface {
	// Ready reports why the work can't start, such as a missing key.
	Ready() error
	Empty() bool
	// Describe says what the work will do, a line for each fact.
	Describe() []string
	roles() []config.Role
	// size is the cost, and the number of pictures or problems that stands for it where a price is unknown.
	size() (pipeline.Estimate, int)
	// costOf reports why a rerun can't be done, or else what it will cost.
	costOf(pipeline.Rerun) (pipeline.Estimate, error)
	// start writes the run's settings. attended means that the app is showing it.
	start(attended bool) (*shift, error)
}

// A launch is an order with its course. Whatever becomes of it, it must be closed.
type launch struct {
	order
	course
	settings *config.Settings
	run      *runstore.Run // nil for a new run, until it starts
	closers  []func()
}

// propose claims an existing run, but changes nothing.
func (f *runFlags) propose(o order) (_ *launch, err error) {
	if o.evolve && f.evolvesSimulated() {
		o.demo = true // simulated problems never enter a real run
	}
	if o.dir == "" {
		o.dir = newRunDir(o.command())
	}
	f.dir = o.dir
	l := &launch{order: o}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	if err := l.open(f.dryRun); err != nil {
		return nil, err
	}
	if l.settings, err = f.load(l.run, func(s *config.Settings) { f.fit(s, l) }); err != nil {
		return nil, err
	}
	request := pipeline.Launch{
		Dir: l.dir, Run: l.run, Settings: l.settings, Span: l.span, Prompts: f.prompts, Force: f.force, Once: l.rerun,
		Reselect: f.set.Changed("all") || f.set.Changed("num-images"),
	}
	if l.demo {
		if request.Simulator, err = l.simulate(); err != nil {
			return nil, err
		}
	}
	if l.evolve {
		l.course, err = f.proposeRounds(l, request)
	} else {
		l.course, err = proposeStages(f.cmd.Context(), l, request)
	}
	return l, err
}

// fit gives the settings the defaults of the launch's kind of run, and then the order's own changes.
func (f *runFlags) fit(s *config.Settings, l *launch) {
	if l.demo && l.run == nil {
		f.demoDefaults(s)
	}
	if l.evolve {
		f.fitRounds(s, l)
	}
	if l.adjust != nil {
		l.adjust(s)
	}
}

// open takes the run, if there is one. A simulated run stays simulated.
func (l *launch) open(dryRun bool) error {
	run, err := runstore.Open(l.dir)
	if errors.Is(err, runstore.ErrNoRun) && l.span.From == runstore.Generate && !l.rerun {
		return nil
	} else if err != nil {
		return err
	}
	l.hold(run)
	switch manifest := &run.Manifest; {
	case l.demo && !manifest.Simulated:
		return fmt.Errorf("%s is a real run, and simulated results must not enter it; leave out --run-dir, or resume it with `mmforge %s`", l.dir, manifest.Command)
	case l.evolve != manifest.Evolves(), !l.evolve && manifest.Seeds.Pictures == 0:
		return fmt.Errorf("%s was made by `mmforge %s`; resume it with that command", l.dir, manifest.Command)
	}
	if l.demo = run.Manifest.Simulated; dryRun || l.remote {
		return nil
	}
	return run.Claim()
}

// hold keeps the run open until the launch is closed.
func (l *launch) hold(run *runstore.Run) {
	if l.run == nil {
		l.run = run
		l.onClose(func() { _ = run.Close() }) // all that it wrote is synced
	}
}

func (l *launch) onClose(release func()) { l.closers = append(l.closers, release) }

// close may be called more than once.
func (l *launch) close() {
	for _, release := range slices.Backward(l.closers) {
		release()
	}
	l.closers, l.course, l.run = nil, nil, nil // a large run's ledger need not outlive it
}

// describe says what the launch will do, a line for each fact.
func (l *launch) describe() (lines []string) {
	if l.demo {
		lines = append(lines, "simulated: no model is called, and no money is spent")
	}
	return slices.Concat(lines, overruled(l.settings, l.dir), l.Describe())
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
	estimate, pictures := l.size()
	return !l.demo && isLarge(l.settings, estimate, pictures)
}
