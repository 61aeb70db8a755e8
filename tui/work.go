package tui

import (
	"context"
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"mmforge/pipeline/engine"
)

// hire takes a crew on. It is let go, and the run's claim with it, when its last job ends.
func (a *app) hire(crew *Crew) {
	s := a.run
	s.claimed.Store(true)
	s.crew, s.halt, s.progress = crew, "", engine.Progress{State: engine.Running}
	a.watchProgress(crew, 0)
	a.watchNotices(crew.Control.Subscribe())
}

// watchProgress also moves the spinners, so that both take one frame.
func (a *app) watchProgress(crew *Crew, wait time.Duration) {
	s := a.run
	fetch(a, func() (engine.Progress, error) {
		if err := sleep(s.ctx, wait); err != nil {
			return engine.Progress{}, err
		}
		return crew.Control.Progress(), nil
	}, func(progress engine.Progress, err error) {
		if err != nil || s.crew != crew {
			return
		}
		s.progress = progress
		a.ticks++
		if progress.State == engine.Paused && progress.Cause != s.halt && progress.Cause != "" {
			a.offerToGoOn(progress.Cause)
		}
		s.halt = progress.Cause
		a.watchProgress(crew, tick)
	})
}

func (a *app) watchNotices(events <-chan engine.Event) {
	ctx := a.run.ctx
	fetch(a, func() (string, error) {
		for {
			select {
			case event, open := <-events:
				if !open || event.Kind == engine.Notice {
					return event.Text, nil
				}
			case <-ctx.Done():
				return "", nil
			}
		}
	}, func(text string, _ error) {
		if text != "" {
			a.say(text)
			a.watchNotices(events)
		}
	})
}

// startJob has the crew do something in the background. then runs once the index has its results.
func (a *app) startJob(job func(context.Context) error, then func(error)) {
	s, done := a.run, make(chan error, 1)
	s.jobs++
	s.running.Go(func() { done <- engine.Recovered(func() error { return job(s.ctx) }) })
	crew := s.crew
	var last engine.Progress
	fetch(a, func() (any, error) {
		err := <-done
		last = crew.Control.Progress()
		return nil, err
	}, func(_ any, err error) {
		s.jobs--
		if a.quitting && err != nil {
			a.outcome = Outcome{s.store.Dir, err}
		} else if a.outcome.Dir != s.store.Dir { // a rerun that failed has been shown, and has left no work
			a.outcome = Outcome{Dir: s.store.Dir}
		}
		idle, x := s.jobs == 0, s.index
		if idle {
			last.Jobs, last.InFlight = nil, nil
			s.crew, s.progress = nil, last
		}
		catchUp := s.ready && !a.quitting
		await(a, func() (any, error) {
			if idle {
				crew.Close()
				s.claimed.Store(false)
			}
			if catchUp {
				_, _ = x.CatchUp(s.ctx) // follow reports a failure
			}
			return nil, nil
		}, func(any, error) {
			if catchUp {
				s.now = x.Snapshot()
			}
			then(err)
			if idle {
				a.afterWork()
			}
		})
	})
}

func (a *app) afterWork() {
	switch s := a.run; {
	case a.quitting:
		a.do(tea.Quit)
	case s.newKey != "":
		a.toast.text = ""
		a.propose(Order{Dir: s.store.Dir, Key: s.newKey}, nil)
		s.newKey = ""
	}
}

// runAll starts the work that the crew was hired for.
func (a *app) runAll() {
	s := a.run
	s.ended = nil
	a.startJob(s.crew.Run, func(err error) {
		s.ended, a.outcome = err, Outcome{s.store.Dir, err}
		if counts := s.funnel().Counts; !a.fail(err) && s.ready {
			a.say("Done: " + dotted(counted(counts.Generated, "problem"), some(counts.Qualified, "qualified"), some(counts.Disputed, "disputed")) + "." +
				only(counts.Qualified+counts.Disputed > 0 && a.top() == s.tabs[0].screen, " Press tab to review them."))
		}
	})
}

// withCrew runs start once there is a crew that can rerun. Only now are a key and the run's claim needed.
func (a *app) withCrew(start func(*Crew)) {
	s := a.run
	if s.crew != nil {
		start(s.crew)
		return
	}
	a.waiting = "Getting ready"
	a.noteClaim(true)
	await(a, func() (*Crew, error) {
		offer, err := a.options.Launcher.Propose(Order{Dir: s.store.Dir, Rerun: true})
		if err != nil {
			return nil, err
		}
		return offer.Start()
	}, func(crew *Crew, err error) {
		if a.noteClaim(err == nil); !a.fail(err) {
			a.hire(crew)
			start(crew)
		}
	})
}

// offerToGoOn meets a fault that only a person can mend: a wrong key, an unknown model, an empty balance.
func (a *app) offerToGoOn(cause string) {
	s, crew, key := a.run, a.run.crew, secretField("New key", "optional; it is never saved")
	a.confront(&form{title: "Paused: the work needs you", verb: "go on", fields: []*field{key},
		intro: func(p *page) {
			p.text(p.Warning, strings.TrimSuffix(cause, "; "+engine.ErrWorkLeft.Error()))
			p.gap()
			p.text(p.Text, "No call goes out, and nothing is lost. Mend the cause and go on, or give another key. esc leaves the run paused.")
		},
		submit: func(f *form) error {
			switch {
			case s.crew != crew:
			case key.value() == "":
				a.goOn()
			case !s.resumable():
				return errors.New("this run takes a new key only from its command; quit, and run that again with --api-key")
			default:
				s.newKey = key.value()
				crew.Control.Stop()
			}
			a.dismiss(f)
			return nil
		}})
}

func (a *app) goOn() {
	a.run.crew.Control.Resume()
	a.run.progress.State, a.run.halt = engine.Running, ""
}

func paused(a *app, _ screen) bool { return a.working() && a.run.progress.State == engine.Paused }

// workMark stands beside whatever is being worked on.
func (a *app) workMark() string {
	if a.run.progress.State == engine.Paused {
		return "‖"
	}
	return a.spinner()
}

func notLive[S any](a *app, _ S) string { return only(!a.run.live(), "No work is running.") }

const elsewhere = "Another process is running this run's pipeline. You can review meanwhile; steer it from there."

// whyNoCrew says why no new crew can be hired.
func (s *session) whyNoCrew() string {
	switch {
	case s.busy:
		return elsewhere
	case !s.resumable():
		return "This run was made by `mmforge " + s.manifest().Command + "`; use that command for more work on it."
	}
	return ""
}

func workKeys() section {
	return bind("The work",
		action[screen]{keys: "p", hint: "go on", help: "go on after a pause", when: paused, run: func(a *app, _ screen) { a.goOn() }},
		action[screen]{keys: "p", hint: "pause", help: "pause: start no new call", when: func(a *app, _ screen) bool { return a.run != nil },
			whyNot: func(a *app, _ screen) string {
				if a.run.busy {
					return elsewhere
				}
				return only(!a.working(), "No work is running.")
			},
			run: func(a *app, _ screen) {
				a.run.crew.Control.Pause()
				a.run.progress.State = engine.Paused
			}},
		action[screen]{keys: "R", help: "resume: do what is missing or stale, after showing its cost", when: inRun[screen],
			whyNot: func(a *app, _ screen) string {
				if a.working() {
					return "Work is running already."
				}
				return a.run.whyNoCrew()
			},
			run: func(a *app, _ screen) { a.resume(a.run.store.Dir, a.run.budget()) }},
	)
}
