// Package engine is the one way to call models for a run: it schedules jobs, journals and replays their calls,
// retries faults, holds the budget, and reports progress. It knows nothing of what the jobs are for.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/runstore"
)

// Options are an engine's choices that are no user's settings.
type Options struct {
	// Attended means that a person can press a key, so a fault that only they can mend pauses the work.
	Attended bool
	// RetryWait is the first wait after a fault; half a second if zero.
	RetryWait time.Duration
	Client    llm.Options
	// Room tells the free bytes on the run's disk; the run's own Room if nil.
	Room func() (bytes uint64, known bool)
}

// An Engine runs jobs for one run. It is safe for concurrent use.
type Engine struct {
	run      *runstore.Run
	settings *config.Settings
	options  Options
	client   *llm.Client
	stopping chan struct{}
	Events

	pictureBytes, decoders *semaphore.Weighted

	mu       sync.Mutex
	changed  sync.Cond
	models   map[roleModel]*model
	sessions map[string]*Session
	window   window
	inFlight map[string]int // calls, by stage
	spend    runstore.Spend
	purse    purse
	meter    meter
	paused   bool
	cause    error // of a pause or a stop that the user did not ask for
	stopped  bool
}

type roleModel struct {
	role config.Role
	name string
}

// A model is one model in one role, with what this engine has seen of it.
type model struct {
	*llm.Model
	role   config.Role
	manner string
	costs  callCosts
	health health
}

// New returns an engine that has read what the run has spent so far.
func New(run *runstore.Run, settings *config.Settings, options Options) (*Engine, error) {
	spend, err := run.Spend()
	if err != nil {
		return nil, err
	}
	options.RetryWait = cmp.Or(options.RetryWait, 500*time.Millisecond)
	if options.Room == nil {
		options.Room = lately(run.Room)
	}
	e := &Engine{
		run: run, settings: settings, options: options, client: llm.NewClient(options.Client), stopping: make(chan struct{}),
		pictureBytes: semaphore.NewWeighted(maxPictureBytes), decoders: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		models: map[roleModel]*model{}, sessions: map[string]*Session{}, inFlight: map[string]int{}, spend: spend,
		purse: purse{limit: settings.Budget, spent: Spent(spend, settings)},
	}
	e.changed.L = &e.mu
	concurrency := 0
	for _, role := range config.Roles {
		concurrency = max(concurrency, settings.Of(role).Concurrency)
	}
	e.window.open(concurrency)
	return e, nil
}

// Close releases the connections and ends the event streams.
func (e *Engine) Close() {
	e.client.Close()
	e.closeEvents()
}

// Ready reports why the roles can't be called: a missing key, or a budget with no price to count it by.
func Ready(settings *config.Settings, roles ...config.Role) error {
	for _, role := range roles {
		model, err := settings.Model(role)
		if err != nil {
			return err
		}
		if model.Price == nil && settings.Budget > 0 {
			return fmt.Errorf("--budget can't be held, since the price of %s is unknown; set price under [%s] in %s", model.Name, role, config.FileName)
		}
	}
	return nil
}

// model returns the role's model, or the named one in its place.
func (e *Engine) model(role config.Role, name string) (*model, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if known := e.models[roleModel{role, name}]; known != nil {
		return known, nil
	}
	return e.resolve(role, name)
}

func (e *Engine) resolve(role config.Role, name string) (*model, error) {
	settings := e.settings.WithModel(role, name)
	if err := Ready(settings, role); err != nil {
		return nil, err
	}
	resolved, err := settings.Model(role)
	m := &model{Model: resolved, role: role, manner: settings.Of(role).Manner()}
	e.models[roleModel{role, name}] = m
	return m, err
}

// Pause starts no new call until Resume. Calls in flight land.
func (e *Engine) Pause() {
	e.update(func() { e.paused = true })
}

// Resume goes on after a pause, whatever caused it.
func (e *Engine) Resume() {
	e.update(func() {
		if e.stopped {
			return
		}
		e.paused, e.cause = false, nil
		for _, m := range e.models {
			m.health.forgive()
		}
	})
}

// Stop starts no new call, for good. Calls in flight land and are journalled.
func (e *Engine) Stop() {
	e.update(func() { e.stop(ErrInterrupted) })
}

// SetBudget changes the limit on the run's whole spending.
func (e *Engine) SetBudget(usd float64) {
	e.update(func() { e.purse.limit = usd })
}

func (e *Engine) stop(cause error) {
	if !e.stopped {
		e.stopped, e.cause = true, cmp.Or(e.cause, cause)
		close(e.stopping)
	}
}

// halt meets a fault that only a person can mend. The caller holds the lock.
func (e *Engine) halt(cause error) {
	if e.cause != nil {
		return
	}
	e.Publish(Event{Kind: Halted, Text: cause.Error()})
	if e.options.Attended {
		e.paused, e.cause = true, cause
	} else {
		e.stop(cause)
	}
}

func (e *Engine) callsInFlight() (total int) {
	for _, calls := range e.inFlight {
		total += calls
	}
	return total
}

// update changes the engine's state under its lock, and wakes whoever waits for a change.
func (e *Engine) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	e.meter.setRunning(len(e.sessions) > 0 && !e.paused)
	e.changed.Broadcast()
}

// await blocks, with the lock held, until the engine is not paused and ready holds.
func (e *Engine) await(ctx context.Context, ready func() bool) error {
	watching := false
	for {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case e.stopped:
			return errStopped
		case !e.paused && ready():
			return nil
		case !watching:
			watching = true
			defer context.AfterFunc(ctx, func() { e.update(func() {}) })()
		}
		e.changed.Wait()
	}
}

// Until blocks until ready holds or no job is in progress. ready gets the number in progress, and must not call the engine.
func (e *Engine) Until(ctx context.Context, ready func(jobs int) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	_ = e.await(ctx, func() bool { return len(e.sessions) == 0 || ready(len(e.sessions)) }) // Each reports why the work ended
}

// The ways in which work ends early.
var (
	// ErrInterrupted is what Each returns after Stop.
	ErrInterrupted = errors.New("interrupted; every reply so far is kept, and the same command resumes")
	// ErrWorkLeft is wrapped by every error after which the same command can go on.
	ErrWorkLeft = errors.New("the same command resumes")

	errStopped    = errors.New("the work was stopped")
	errOverBudget = errors.New("the budget is spent")
)
