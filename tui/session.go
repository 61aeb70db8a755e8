package tui

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"mmforge/pipeline/engine"
	"mmforge/runstore"
	"mmforge/runstore/index"
	"mmforge/tui/chart"
)

const (
	// pollInterval is how often an open run is looked at, which costs a few stats while nothing happens.
	pollInterval = 250 * time.Millisecond
	// A catch-up is followed by a rest so many times as long, which leaves a busy machine to the work and the keys.
	restFactor, longestRest = 30, 2 * time.Second
)

// A session is one open run.
type session struct {
	ctx    context.Context
	cancel context.CancelFunc
	name   string
	store  *runstore.Run
	opened func() (*index.Index, error)
	index  *index.Index    // nil until it is open
	now    *index.Snapshot // nil until then too
	ready  bool            // the index has caught up once
	busy   bool            // another process has the run's claim
	broken error           // why the index can't be read

	tabs      []tab
	tab       int
	problems  *browser
	evolution runstore.Evolution // of a teacher's run

	claimed  atomic.Bool // by this process
	crew     *Crew       // nil while this process does no work
	jobs     int
	running  sync.WaitGroup
	progress engine.Progress // the last crew's
	halt     string          // the cause that the operator has been told
	newKey   string          // to resume with, once the crew has stopped
	ended    error           // why the last work ended early
	rerun    []string        // the pictures of the last rerun
}

type tab struct {
	name   string
	screen screen
}

// enter opens a run: on its dashboard if a crew is at work, and else on its problems.
func (a *app) enter(store *runstore.Run, crew *Crew) {
	s := &session{store: store, name: store.Name(), problems: &browser{}}
	s.ctx, s.cancel = context.WithCancel(a.ctx)
	s.tabs = []tab{
		{"Dashboard", &dashboard{following: true}}, {"Problems", s.problems}, {"Spot check", newSpotCheck()},
		{"Insight", &insight{}}, {"Activity", &activity{}},
	}
	if store.Manifest.Evolves() {
		s.tabs[0] = tab{"Evolve", newLineage(store, a.inputs)}
	}
	if crew != nil && crew.Training != nil {
		s.tabs = append(s.tabs, tab{"Training", crew.Training})
	}
	a.run, a.screens, a.dialogs = s, nil, nil
	if crew != nil {
		a.hire(crew)
		a.runAll()
	} else if a.home == nil && !store.Manifest.Evolves() {
		a.show(s.problems)
	}
	s.opened = sync.OnceValues(func() (*index.Index, error) {
		if err := s.ctx.Err(); err != nil {
			return nil, err
		}
		return index.Open(store)
	})
	fetch(a, s.opened, func(x *index.Index, err error) {
		if s.index, s.broken = x, err; err == nil {
			s.now = x.Snapshot()
			a.follow(0)
		}
	})
}

// follow waits for the run to change, whichever process changes it.
func (a *app) follow(wait time.Duration) {
	s, last, wasBusy, ready := a.run, a.run.now, a.run.busy, a.run.ready
	known, evolution := s.evolution, s.evolution
	var took time.Duration
	fetch(a, func() (busy bool, err error) {
		for ; ; wait = pollInterval {
			if err := sleep(s.ctx, wait); err != nil {
				return false, err
			}
			busy = !s.claimed.Load() && s.store.Busy() && !s.claimed.Load() // it may change hands meanwhile
			if s.store.Manifest.Evolves() {
				if evolution, err = s.store.Evolution(); err != nil {
					return busy, err
				}
			}
			start := time.Now()
			now, err := s.index.CatchUp(s.ctx)
			if took = time.Since(start); err != nil || now != last || busy != wasBusy || !ready || !reflect.DeepEqual(evolution, known) {
				return busy, err
			}
		}
	}, func(busy bool, err error) {
		if s.broken = err; err != nil {
			if s.ready {
				a.fail(err)
			}
			a.follow(20 * pollInterval)
			return
		}
		s.now, s.busy, s.ready, s.evolution = s.index.Snapshot(), busy, true, evolution
		a.follow(min(max(pollInterval, restFactor*took), longestRest))
	})
}

// leave goes back home.
func (a *app) leave() {
	s := a.run
	a.run, a.screens, a.home = nil, nil, &home{cursor: a.home.cursor, runs: a.home.runs}
	fetch(a, func() (any, error) { s.close(); return nil, nil }, func(any, error) {})
}

func (s *session) close() {
	s.cancel()
	s.running.Wait()
	if s.crew != nil {
		s.crew.Close()
	}
	if x, err := s.opened(); err == nil {
		_ = x.Close() // it is a cache
	}
	_ = s.store.Close() // all that it wrote is synced
}

func (a *app) showTab(at int) {
	a.screens, a.run.tab = nil, (at+len(a.run.tabs))%len(a.run.tabs)
}

// show goes to the tab that holds a screen.
func (a *app) show(s screen) {
	for at, tab := range a.run.tabs {
		if tab.screen == s {
			a.showTab(at)
		}
	}
}

func (s *session) manifest() *runstore.Manifest {
	if s.now == nil {
		return &s.store.Manifest
	}
	return s.now.Manifest
}

func (s *session) funnel() runstore.Funnel {
	if s.now == nil {
		return runstore.Funnel{}
	}
	return s.now.Funnel
}

// spend is the crew's or the index's, whichever is newer.
func (s *session) spend() runstore.Spend {
	if s.now != nil && s.now.Spend.Total.Calls >= s.progress.Spend.Total.Calls {
		return s.now.Spend
	}
	return s.progress.Spend
}

func (s *session) budget() float64 {
	if s.crew != nil && s.progress.Budget > 0 {
		return s.progress.Budget
	}
	return s.manifest().Settings.Budget
}

func (s *session) inFlight() (calls int) {
	for _, n := range s.progress.InFlight {
		calls += n
	}
	return calls
}

// live reports whether any process is at work on the run.
func (s *session) live() bool { return s.crew != nil || s.busy }

func (s *session) large() bool { return s.now != nil && s.now.Pictures > 10_000 }

// seeded reports whether the run's pictures come from a corpus, and so go through the three stages.
func (s *session) seeded() bool { return s.manifest().Seeds.Pictures > 0 }

// resumable reports whether the app can hire a crew for the run.
func (s *session) resumable() bool { return s.seeded() || s.manifest().Evolves() }

// unfinished goes by the funnel. Only a resume's plan, which reads the whole commit log, also knows what is stale.
func (s *session) unfinished() bool {
	funnel, manifest := s.funnel(), s.manifest()
	if manifest.Evolves() {
		return !s.evolution.Finished
	}
	if goal := manifest.Settings.UntilQualified; goal > 0 && int(funnel.Counts.Qualified) >= goal {
		return false
	}
	return s.ended != nil || funnel.Counts.Undetermined > 0 || funnel.Pictures[runstore.Difficulty.Index()] < manifest.Seeds.Pictures
}

// indexing stands in for every view until the index has caught up.
type indexing struct{}

func (indexing) refresh(*app) {}

func (indexing) draw(a *app, area rect) {
	if err := a.run.broken; err != nil {
		a.notice(area, "The run can't be read", err.Error())
	} else if a.ticks > 1 { // most runs open before anyone could read this
		a.drawIndexing(area, a.run.index)
	}
}

func (a *app) drawIndexing(area rect, x *index.Index) {
	s, detail := a.styles, "reading the logs"
	var done, total int
	if x != nil {
		done, total = x.Progress()
	}
	if total > 0 {
		detail = fmt.Sprintf("%s of %s", number(done), counted(total, "picture"))
	}
	a.centre(area, s.Accent.Render(a.spinner())+s.Strong.Render(" Indexing the run"), "", chart.Progress(s, s.Accent, share(done, total), 48), s.Faint.Render(detail),
		"", s.Faint.Render("This is done once. If you quit, it goes on from here next time."))
}
