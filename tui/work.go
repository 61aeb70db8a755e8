package tui

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

const progressInterval = 200 * time.Millisecond

// hire takes a crew on. It is let go, and the run's claim with it, when its last job ends.
func (a *app) hire(crew *Crew) {
	s := a.run
	s.claimed.Store(true)
	s.crew, s.halt, s.progress = crew, "", engine.Progress{State: engine.Running}
	a.watchProgress(crew, 0)
	a.watchNotices(crew.Control.Subscribe())
}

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
		if progress.State == engine.Paused && progress.Cause != s.halt && progress.Cause != "" {
			a.offerToGoOn(progress.Cause)
		}
		s.halt = progress.Cause
		a.watchProgress(crew, progressInterval)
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

// propose shows what an order would do and cost, and starts it on a yes. from is the form that it came from, if any.
func (a *app) propose(order Order, from *form) {
	a.waiting = "Working out the plan and its cost"
	a.noteClaim(true)
	await(a, func() (*Offer, error) { return a.options.Launcher.Propose(order) }, func(offer *Offer, err error) {
		switch a.noteClaim(err == nil); {
		case err != nil && from != nil:
			from.problem = err.Error()
		case a.fail(err):
		case offer.Empty:
			a.dialogs = nil
			a.decline(offer)
			a.say("The run has nothing left to do.")
		case order.Demo:
			a.accept(offer)
		default:
			a.offer, a.held = offer, nil // no key typed ahead agrees to a price
			a.open(&question{title: "Start?", verb: "start", lines: offer.Plan, yes: func() { a.accept(offer) }, no: func() { a.decline(offer) }})
		}
	})
}

// noteClaim keeps the app's own claim on the open run from looking like another process's.
func (a *app) noteClaim(held bool) {
	if a.run != nil {
		a.run.claimed.Store(held)
	}
}

func (a *app) decline(offer *Offer) {
	a.offer = nil
	await(a, func() (any, error) { offer.Close(); return nil, nil }, func(any, error) { a.noteClaim(false) })
}

func (a *app) accept(offer *Offer) {
	a.offer, a.waiting = nil, "Starting"
	var store *runstore.Run
	atHome := a.run == nil
	await(a, func() (*Crew, error) {
		crew, err := offer.Start()
		if err == nil && atHome {
			if store, err = runstore.Open(offer.Dir); err != nil {
				crew.Close()
			}
		}
		return crew, err
	}, func(crew *Crew, err error) {
		switch a.noteClaim(err == nil); {
		case a.fail(err):
		case atHome:
			a.enter(store, crew)
		default:
			a.dialogs = nil
			a.hire(crew)
			a.runAll()
		}
	})
}

// resume asks for a new budget first where there is one, since that is what most often stopped the run.
func (a *app) resume(dir string, budget float64) {
	if budget == 0 {
		a.propose(Order{Dir: dir}, nil)
		return
	}
	limit := budgetField(budget)
	a.open(&form{title: "Resume", verb: "see the plan", fields: []*field{limit}, submit: func(f *form) error {
		usd, err := limit.amount()
		if err == nil {
			a.propose(Order{Dir: dir, Adjust: func(s *config.Settings) { s.Budget = usd }}, f)
		}
		return err
	}})
}

func budgetField(usd float64) *field {
	return lineField("Budget", only(usd > 0, strconv.FormatFloat(usd, 'f', -1, 64)), "none; USD for the whole run")
}

func (f *field) amount() (float64, error) {
	text := strings.TrimSpace(strings.TrimPrefix(f.value(), "$"))
	usd, err := strconv.ParseFloat(text, 64)
	if text != "" && (err != nil || !(usd >= 0)) {
		return 0, fmt.Errorf("%q is no amount; write one like 20 or 7.50, or nothing for no limit", text)
	}
	return usd, nil
}

// offerToGoOn meets a fault that only a person can mend: a wrong key, an unknown model, an empty balance.
func (a *app) offerToGoOn(cause string) {
	s, crew, key := a.run, a.run.crew, secretField("New key", "optional; it is never saved")
	a.held = nil
	a.open(&form{title: "Paused: the work needs you", verb: "go on", fields: []*field{key},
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
