package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
)

// inBackground runs work off the UI thread, and then the step that it returns. The app does not end before the work does.
func (a *app) inBackground(work func() step) {
	a.do(func() tea.Msg {
		a.busy.RLock()
		defer a.busy.RUnlock()
		if a.ctx.Err() != nil {
			return nil
		}
		return work()
	})
}

// fetch reads off the UI thread, and hands over the result unless the operator has left the run by then.
func fetch[T any](a *app, read func() (T, error), then func(T, error)) {
	run := a.run
	a.inBackground(func() step {
		value, err := read()
		return func() {
			if a.run == run {
				then(value, err)
			}
		}
	})
}

// chore is fetch for long work whose progress is on the screen, which is redrawn meanwhile.
func chore[T any](a *app, work func() (T, error), then func(T, error)) {
	run := a.run
	a.chores++
	a.inBackground(func() step {
		value, err := work()
		return func() {
			if a.chores--; a.run == run {
				then(value, err)
			}
		}
	})
}

// await is fetch, but input waits for it: a key typed ahead acts on what the keys before it have brought about.
func await[T any](a *app, read func() (T, error), then func(T, error)) {
	a.holds++
	a.inBackground(func() step {
		value, err := read()
		return func() {
			if a.holds--; a.holds == 0 {
				a.waiting = ""
			}
			then(value, err)
		}
	})
}

// read is await if the operator asked for it, and else fetch.
func read[T any](a *app, asked bool, read func() (T, error), then func(T, error)) {
	if asked {
		await(a, read, then)
	} else {
		fetch(a, read, then)
	}
}

// A loader keeps a screen's reads in order: the last one started is the one that counts.
type loader struct {
	reads   int
	loading bool
	version int64 // of the index, at the last read
	loaded  bool
}

func (l *loader) outdated(a *app) bool { return !l.loaded || l.version != a.run.now.Version }

// load reads for a screen. Input waits if the operator asked for it, or has nothing to look at yet.
func load[T any](a *app, l *loader, asked bool, get func() (T, error), then func(T)) {
	l.reads++
	reads := l.reads
	asked = asked || !l.loaded
	l.loading, l.loaded, l.version = true, true, a.run.now.Version
	read(a, asked, get, func(value T, err error) {
		if l.reads != reads {
			return
		}
		if l.loading = false; !a.fail(err) {
			then(value)
		}
	})
}

func (a *app) after(wait time.Duration, then step) {
	a.do(func() tea.Msg {
		if sleep(a.ctx, wait) != nil {
			return nil
		}
		return then
	})
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// tick is the time between two frames of whatever moves.
const tick = 150 * time.Millisecond

// keepTicking animates only while something moves, so that an idle app sleeps.
func (a *app) keepTicking() {
	moving := a.waiting != "" || a.chores > 0 || a.run != nil && !a.run.ready
	if a.ticking || !moving || a.working() {
		return
	}
	a.ticking = true
	a.after(tick, func() {
		a.ticking = false
		a.ticks++
	})
}

func (a *app) spinner() string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[a.ticks%len(frames)])
}
