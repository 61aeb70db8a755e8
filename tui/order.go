package tui

import (
	"mmforge/internal/config"
	"mmforge/runstore"
)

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
			a.offer = offer
			a.confront(&question{title: "Start?", verb: "start", lines: offer.Plan, yes: func() { a.accept(offer) }, no: func() { a.decline(offer) }})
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
