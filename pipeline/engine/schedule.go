package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"sync"

	"mmforge/runstore"
)

// A Job is the work on one picture or problem. Its ID keys the journal, and no two jobs with one ID run at once.
type Job struct {
	ID string
	// Estimate projects the job's cost from so many finished jobs; from none, it is a guess. It must not call the engine.
	// It is needed under a budget, which starts only jobs that can be finished.
	Estimate func() (usd float64, samples int)
	// Started marks a job that has been paid for in part. It gets the last of a budget, where a new one would not.
	Started bool
	// Grant, if set, pays for the job. Whoever gave it has judged that the job fits.
	Grant *Grant
	// Do returns an error only for what should end all work, such as a full disk, or an error of Ask that is no GaveUp.
	Do func(context.Context, *Session) error
}

// Each runs the jobs, a bounded number at a time and earlier ones first, and returns once all that started have ended.
// Several calls may share an engine.
func (e *Engine) Each(ctx context.Context, jobs iter.Seq[Job]) error {
	var (
		running sync.WaitGroup
		short   error // guarded by e.mu
	)
	for job := range jobs {
		session, err := e.begin(ctx, job)
		if err != nil {
			e.update(func() { short = err })
			break
		}
		running.Go(func() {
			reserveStack(0)
			err := Recovered(func() error { return job.Do(ctx, session) })
			session.release()
			e.update(func() {
				e.end(session, err == nil)
				switch {
				case err == nil:
				case errors.Is(err, errOverBudget), errors.Is(err, errStopped), ctx.Err() != nil:
					short = err
				default:
					e.stop(err)
					e.cause, short = err, err
				}
			})
		})
	}
	running.Wait()

	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case short == nil:
		return nil
	case ctx.Err() != nil:
		return ErrInterrupted
	case e.stopped:
		return e.cause
	case errors.Is(short, errStopped):
		return ErrInterrupted
	}
	over, _ := errors.AsType[OverBudget](short)
	return OverBudget{e.purse.limit, e.purse.spent, over.Next}
}

// OverBudget is the error of work that the budget could not pay for.
// Next, if known, is the projected cost of the job that did not fit.
type OverBudget struct{ Limit, Spent, Next float64 }

func (o OverBudget) Error() string {
	why := runstore.Dollars(o.Spent) + " is spent"
	if o.Next > 0 {
		why += ", and the next picture would cost about " + runstore.Dollars(o.Next)
	}
	return fmt.Sprintf("the budget of %s allows no more (%s); raise --budget, and %v", runstore.Dollars(o.Limit), why, ErrWorkLeft)
}

func (OverBudget) Unwrap() error { return ErrWorkLeft }

// Recovered turns a panic into an error, so that the process can still clean up, and restore the terminal.
// Every goroutine that a job starts should run under it.
func Recovered(do func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("internal error, please report it: %v: %s", failure, debug.Stack())
		}
	}()
	return do()
}

// begin waits until the job has room and its projected cost fits the budget.
func (e *Engine) begin(ctx context.Context, job Job) (*Session, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	purse := &e.purse
	if job.Grant != nil {
		purse = &job.Grant.purse
	}
	var mean, reserve float64
	err := e.await(ctx, func() bool {
		if len(e.sessions) >= e.window.size || e.sessions[job.ID] != nil {
			return false
		}
		if purse.limit > 0 && job.Grant == nil {
			var samples int
			mean, samples = job.Estimate()
			reserve = WithMargin(mean, samples)
		}
		return len(e.sessions) == 0 || job.Grant != nil || purse.fits(purse.promised+reserve)
	})
	if err != nil {
		return nil, err
	}
	if !job.Started && job.Grant == nil && !purse.fits(mean) {
		return nil, OverBudget{Next: mean}
	}
	e.meter.begun++
	session := &Session{engine: e, id: job.ID, priority: int64(e.meter.begun), purse: purse, promised: reserve}
	e.sessions[job.ID] = session
	purse.promised += reserve
	e.meter.setRunning(true)
	return session, nil
}

func (e *Engine) end(session *Session, finished bool) {
	delete(e.sessions, session.id)
	e.window.adjust(e.callsInFlight())
	session.purse.promised -= session.promised
	if finished {
		e.meter.done++
		e.meter.doneCalls += session.liveCalls
	}
}

// An Average learns what jobs of one kind cost, starting from a guess. It is safe for concurrent use.
type Average struct {
	Guess float64

	mu      sync.Mutex
	sum     float64
	samples int
}

// Add counts a finished job.
func (a *Average) Add(usd float64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sum, a.samples = a.sum+usd, a.samples+1
}

// Estimate serves as a Job's.
func (a *Average) Estimate() (usd float64, samples int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.samples == 0 {
		return a.Guess, 0
	}
	return a.sum / float64(a.samples), a.samples
}
