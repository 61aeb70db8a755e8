// Package tui is the terminal app: home, the live dashboard, browsing, review and charts.
//
// One root model routes messages. A screen or a dialog is a plain struct in a file of its own, with its rows of
// the key table. It changes only inside Update, and does its I/O through fetch and await.
package tui

import (
	"context"
	"errors"
	"io"

	tea "charm.land/bubbletea/v2"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
	"mmforge/themes"
	"mmforge/tui/picture"
)

// Options say what the app opens on.
type Options struct {
	// Dir is the run to open. Without one the app opens on the list of the runs in Runs.
	Dir, Runs string
	// Crew, if set, is at work on Dir. The app calls its Run and, in the end, its Close.
	Crew     *Crew
	Launcher Launcher
	Theme    themes.Choice
	Graphics picture.Mode
	In       io.Reader // nil for the controlling terminal
	Out      io.Writer
	// Interrupt asks the app to quit once calls in flight have landed.
	Interrupt <-chan struct{}
}

// A Crew holds a run's claim, and does its paid work. Results reach the app through the run's folder alone.
type Crew struct {
	Control engine.Control
	Run     func(context.Context) error
	// Rerun and Finish work beside Run. They are nil where the work has no such thing.
	Rerun  func(context.Context, pipeline.Rerun) error
	Finish func(ctx context.Context, images ...string) error
	Close  func()
	// Remote means that the work goes on elsewhere after Control.Stop.
	Remote bool
	// Training, if set, is trained between rounds, and has a view of its own.
	Training *Training
}

// An Order asks for work on a run.
type Order struct {
	Dir  string // "" for a new run
	Demo bool
	// Evolve makes a new run a teacher's.
	Evolve bool
	// Rerun asks for a crew that will only rerun and finish single pictures.
	Rerun bool
	// Key, if set, is the main endpoint's from now on.
	Key    string
	Adjust func(*config.Settings) // may be nil
}

// An Offer is an order that has been checked and costed. The app calls Start or Close, and only one of them.
type Offer struct {
	Dir   string
	Plan  []string
	Empty bool // there is nothing to do
	Start func() (*Crew, error)
	Close func()
}

// A Launcher starts work. The app asks for none, and so needs no key, until the operator does.
type Launcher interface {
	// Settings are those that a new run starts from.
	Settings() (*config.Settings, error)
	Propose(Order) (*Offer, error)
}

// An Outcome is how the last work that the app did on a run ended. Dir is empty if it did none.
type Outcome struct {
	Dir string
	Err error
}

// Run shows the app until the operator quits or ctx ends. However it ends, the terminal is restored and no work goes on.
func Run(ctx context.Context, options Options) (Outcome, error) {
	a, err := newApp(ctx, options)
	if err != nil {
		return Outcome{}, err
	}
	_, err = tea.NewProgram(a, options.program(ctx)...).Run()
	a.close()
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		err = nil
	}
	return a.outcome, err
}

func (options Options) program(ctx context.Context) []tea.ProgramOption {
	settings := []tea.ProgramOption{
		tea.WithContext(ctx), tea.WithOutput(options.Out), tea.WithoutSignalHandler(), tea.WithFPS(120), options.Graphics.ProgramOption(),
	}
	if options.In != nil {
		settings = append(settings, tea.WithInput(options.In))
	}
	return settings
}

func newApp(ctx context.Context, options Options) (*app, error) {
	a := &app{options: options, styles: options.Theme.Styles(true)}
	a.ctx, a.cancel = context.WithCancel(ctx)
	a.gallery = picture.NewGallery(options.Graphics, a.styles)
	if options.Dir == "" {
		a.home = &home{}
		return a, nil
	}
	store, err := runstore.Open(options.Dir)
	if err != nil {
		a.cancel()
		return nil, err
	}
	a.enter(store, options.Crew)
	return a, nil
}
