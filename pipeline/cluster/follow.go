package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mmforge/internal/llm"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

const (
	followInterval = 500 * time.Millisecond
	askTimeout     = 3 * time.Second
	staffingEvery  = 20 // looks
)

// watch is what a remote has last seen.
type watch struct {
	stopOnce sync.Once

	mu        sync.Mutex
	progress  engine.Progress
	since     time.Time
	startedAt int // pictures that were done then
	lastError time.Time
	complaint string
}

// Progress returns the run as last seen. It does no I/O.
func (r *Remote) Progress() engine.Progress {
	r.watch.mu.Lock()
	defer r.watch.mu.Unlock()
	progress := r.watch.progress
	progress.State, progress.Errors = cmp.Or(progress.State, engine.Running), r.RecentErrors()
	return progress
}

// follow watches until the workflow ends or, given a ticket, until that order is done. It outlasts a server's restart.
func (r *Remote) follow(ctx context.Context, ticket string) error {
	for looks, ticks := 1, time.Tick(followInterval); ; looks++ {
		select {
		case <-ticks:
		case <-r.detached:
			return ErrDetached
		case <-ctx.Done():
			return ErrDetached
		}
		ask, cancel := context.WithTimeout(ctx, askTimeout)
		state, end, trouble := r.ask(ask, looks%staffingEvery == 0)
		cancel()
		if err := r.look(state, end != nil, trouble); err != nil {
			return err
		}
		switch {
		case end != nil:
			return end()
		case state == nil:
		case state.Cause != "" && !r.Attended:
			return fmt.Errorf("the run is paused: %s; once that is mended, %w", strings.TrimSuffix(state.Cause, ", "+engine.ErrWorkLeft.Error()), engine.ErrWorkLeft)
		case ticket != "" && !slices.Contains(state.Tickets, ticket):
			return nil
		}
	}
}

// ask returns the workflow's state, or its result if it has ended, and whatever stands in the run's way.
func (r *Remote) ask(ctx context.Context, staffing bool) (state *view, end func() error, trouble string) {
	open, err := r.Open(ctx)
	if err != nil {
		return nil, nil, "Temporal does not answer; the run goes on when it does"
	}
	if !open {
		var result ending
		err := wrap(r.connection.GetWorkflow(ctx, r.id, "").Get(ctx, &result))
		if result.OverBudget {
			err = engine.OverBudget{Limit: r.forge.Settings().Budget, Spent: result.Spent}
		}
		return nil, func() error { return err }, ""
	}
	if staffing {
		if missing, _ := r.unstaffed(ctx); missing != "" {
			trouble = noWorker(missing)
		}
	}
	// Workers answer queries, so there may be no answer for a while.
	if answer, err := r.connection.QueryWorkflow(ctx, r.id, "", stateQuery); err == nil {
		_ = answer.Get(&state)
	}
	return state, nil, trouble
}

// look reads the run folder, and adds up what the workers say there.
func (r *Remote) look(state *view, ended bool, trouble string) error {
	run := r.forge.Store()
	spend, err := run.Spend()
	if err = cmp.Or(err, r.forge.Refresh()); err != nil {
		return err
	}
	notices := readNotices(r.dir)
	w := &r.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	done := r.forge.Funnel().Pictures[runstore.Difficulty.Index()]
	if w.since.IsZero() {
		w.since, w.startedAt = time.Now(), done
	}
	p := engine.Progress{
		State: w.progress.State, Cause: w.progress.Cause, Elapsed: time.Since(w.since), Done: done - w.startedAt, Total: run.Manifest.Seeds.Pictures - w.startedAt,
		Jobs: map[string]string{}, InFlight: map[string]int{}, Spend: spend, Budget: r.forge.Settings().Budget,
	}
	switch {
	case ended:
		p.State, p.Cause = engine.Idle, ""
	case state != nil && state.Paused:
		p.State, p.Cause = engine.Paused, state.Cause
	case state != nil:
		p.State, p.Cause = engine.Running, ""
	}
	if p.Done > 0 && !ended {
		p.ETA = p.Elapsed * time.Duration(p.Total-p.Done) / time.Duration(p.Done)
	}
	for _, n := range notices {
		add(&p, &n.Progress)
	}
	r.relayErrors(notices)
	if p.Cause != "" && p.Cause != w.progress.Cause {
		r.Publish(engine.Event{Kind: engine.Halted, Text: p.Cause})
	}
	if trouble != "" && trouble != w.complaint {
		r.Publish(engine.Event{Kind: engine.Notice, Text: trouble})
	}
	if p.Done != w.progress.Done {
		w.complaint = ""
		r.Publish(engine.Event{Kind: engine.Committed})
	}
	w.progress, w.complaint = p, cmp.Or(trouble, w.complaint)
	return nil
}

// relayErrors publishes the workers' errors that are new since the last look. The caller holds the watch's lock.
func (r *Remote) relayErrors(notices []notice) {
	w := &r.watch
	seen := w.lastError
	for _, n := range notices {
		for _, event := range n.Progress.Errors {
			if !event.At.After(seen) || !event.At.After(w.since) || event.Kind == engine.Halted {
				continue
			}
			if r.Publish(event); event.At.After(w.lastError) {
				w.lastError = event.At
			}
		}
	}
}

// add counts one worker's progress into the run's. Lanes to one model at one host become one.
func add(total, worker *engine.Progress) {
	maps.Copy(total.Jobs, worker.Jobs)
	for stage, calls := range worker.InFlight {
		total.InFlight[stage] += calls
	}
	for _, lane := range worker.Lanes {
		at := slices.IndexFunc(total.Lanes, func(other llm.Lane) bool { return other.Model == lane.Model && other.Host == lane.Host })
		if at < 0 {
			total.Lanes = append(total.Lanes, lane)
			continue
		}
		sum := &total.Lanes[at]
		sum.InFlight += lane.InFlight
		sum.Waiting += lane.Waiting
		sum.Limit += lane.Limit
		sum.Ceiling += lane.Ceiling
		sum.Why = cmp.Or(sum.Why, lane.Why)
	}
}
