package tui

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"mmforge/pipeline/engine"
	"mmforge/themes"
	"mmforge/tui/picture"
)

// A screen fills the space between the header and the key hints.
type screen interface {
	// refresh starts reading whatever the screen lacks. It is called after every message.
	refresh(a *app)
	draw(a *app, area rect)
}

// A dialog lies over the screen, and takes all keys.
type dialog interface {
	// box returns what to frame. The body is at most as large as the room.
	box(a *app, room rect) (title string, body []string, width int)
}

type app struct {
	ctx     context.Context
	cancel  context.CancelFunc
	options Options
	outcome Outcome

	styles        *themes.Styles
	gallery       *picture.Gallery
	width, height int
	canvas        canvas
	frame         tea.View

	home    *home    // nil if the app was opened on a run
	run     *session // nil at home
	screens []screen // over home, or over the run's tab
	dialogs []dialog
	offer   *Offer // awaiting an answer

	cmds    []tea.Cmd
	busy    sync.RWMutex // shared by all work in the background
	chores  int          // long jobs that show their progress
	holds   int          // reads and writes that input must wait for
	held    []tea.Msg    // that input
	waiting string       // what for, if it may take long
	slow    bool         // it may take more than a frame, so the key is acknowledged first
	inputs  int
	dragged *zone
	pointer tea.Mouse

	toast     toast
	ticking   bool
	ticks     int
	showLaTeX bool
	quitting  bool
}

// A step is a message that carries its own handling, so that screens need no message types.
type step func()

func (a *app) Init() tea.Cmd {
	a.do(tea.RequestBackgroundColor)
	a.do(a.gallery.Init())
	a.do(func() tea.Msg {
		select {
		case <-a.options.Interrupt:
			return step(a.stopAndQuit)
		case <-a.ctx.Done():
			return nil
		}
	})
	_, cmd := a.Update(nil)
	return cmd
}

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	redraw := true
	switch msg := msg.(type) {
	case step:
		msg()
	case tea.WindowSizeMsg:
		a.width, a.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		a.styles = a.options.Theme.Styles(msg.IsDark())
		a.gallery.SetStyles(a.styles)
	case picture.OpenedMsg:
		a.fail(msg.Err)
	case tea.KeyPressMsg, tea.PasteMsg, tea.MouseMsg:
		if key, ok := msg.(tea.KeyPressMsg); ok && key.String() == interruptKey {
			a.press(key)
		} else {
			a.held = append(a.held, msg)
		}
		redraw = false
	default:
		a.typeInto(msg)
	}
	a.top().refresh(a)
	for len(a.held) > 0 && a.holds == 0 {
		next := a.held[0]
		a.held = a.held[1:]
		a.input(next)
		a.top().refresh(a)
	}
	a.keepTicking()
	a.do(a.gallery.Update(msg))
	if redraw || a.holds == 0 || a.waiting != "" || a.slow { // else the result is an instant away
		a.frame, a.slow = a.draw(), false
	}
	a.do(a.gallery.Update(nil)) // loads what the frame has just asked for
	cmds := a.cmds
	a.cmds = nil
	return a, tea.Batch(cmds...)
}

// View is drawn in Update, since drawing tells the gallery which pictures to load.
func (a *app) View() tea.View { return a.frame }

func (a *app) input(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		a.inputs++
		a.press(msg)
	case tea.MouseMsg:
		a.point(msg)
	default:
		a.typeInto(msg)
	}
}

func (a *app) do(cmd tea.Cmd) {
	if cmd != nil {
		a.cmds = append(a.cmds, cmd)
	}
}

// top is the screen in sight.
func (a *app) top() screen {
	switch {
	case len(a.screens) > 0:
		return a.screens[len(a.screens)-1]
	case a.run == nil:
		return a.home
	case !a.run.ready:
		return indexing{}
	}
	return a.run.tabs[a.run.tab].screen
}

// focus is what keys go to.
func (a *app) focus() any {
	if len(a.dialogs) > 0 {
		return a.dialogs[len(a.dialogs)-1]
	}
	return a.top()
}

func (a *app) push(s screen) { a.screens = append(a.screens, s) }
func (a *app) pop()          { a.screens = a.screens[:max(len(a.screens)-1, 0)] }
func (a *app) open(d dialog) { a.dialogs = append(a.dialogs, d) }

// confront opens a dialog that no key typed ahead may answer, such as one that names a price.
func (a *app) confront(d dialog) {
	a.held = nil
	a.open(d)
}

func (a *app) dismiss(d dialog) {
	a.dialogs = slices.DeleteFunc(a.dialogs, func(other dialog) bool { return other == d })
}

// A toast is a message over the foot of the screen.
type toast struct {
	text   string
	bad    bool
	number int
}

func (a *app) say(text string) { a.flash(toast{text: text}) }

// flash shows a message for a few seconds.
func (a *app) flash(t toast) {
	number := a.toast.number + 1
	a.toast = toast{t.text, t.bad, number}
	a.after(5*time.Second, func() {
		if a.toast.number == number {
			a.toast.text = ""
		}
	})
}

// fail shows the error, if there is one, until the next key.
func (a *app) fail(err error) (failed bool) {
	if err != nil && !errors.Is(err, context.Canceled) {
		a.toast = toast{text: err.Error(), bad: true, number: a.toast.number + 1}
	}
	return err != nil
}

func (a *app) working() bool { return a.run != nil && a.run.crew != nil }

func (a *app) quit() {
	if !a.working() || a.quitting {
		a.do(tea.Quit)
		return
	}
	then := "Calls in flight will land first. Nothing is lost, and a resume goes on from here."
	if a.run.crew.Remote {
		then = "The run goes on in the cluster, and the same command attaches again. To stop its calls, pause it first."
	}
	a.open(&question{title: "Quit while work is running?", verb: "quit", yes: a.stopAndQuit, lines: []string{then}})
}

// stopAndQuit lets calls in flight land. Asked again, it leaves at once.
func (a *app) stopAndQuit() {
	if !a.working() || a.quitting {
		a.do(tea.Quit)
		return
	}
	a.quitting, a.dialogs = true, nil
	a.run.crew.Control.Stop()
}

// close ends all work once the program has ended.
func (a *app) close() {
	a.cancel()
	a.busy.Lock()
	defer a.busy.Unlock()
	if a.offer != nil {
		a.offer.Close()
	}
	if a.working() {
		a.outcome = Outcome{a.run.store.Dir, engine.ErrInterrupted}
	}
	if a.run != nil {
		a.run.close()
	}
}
