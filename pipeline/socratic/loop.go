// Package socratic is the teacher's loop: a solver tries the curriculum, and a teacher turns each problem that it
// always fails into new ones, by editing the figure's program. Only what the figure engine and a blind solve confirm is kept.
//
// Every problem has a folder of its own in the evolve stage, and the seeds are round 0. What is stored is never made
// again, and the rest follows from the journal's replies, so a resume pays only for calls that were never made.
package socratic

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mmforge/corpus/overlap"
	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// The steps that a job reports as its stage. The last four are the teacher's.
const (
	Solve      = "solve"
	Transcribe = "transcribe"
	Verify     = "verify"
	Analyze    = "analyze"
	Invent     = "invent"
	Qualify    = "qualify"
)

// A Solver takes the place of the run's. It is a server that this process has started, so it gets no key and costs nothing.
type Solver struct {
	BaseURL, Model string
	// Tag names its weights. It enters the journal's key, so attempts are replayed only for the same tag.
	Tag string
}

// A Hook runs after a round, and returns the next round's solver, or nil to keep the present one.
// A resume calls it again for the last round that was finished, and for no earlier one.
type Hook func(ctx context.Context, round int) (*Solver, error)

// A Loop runs the rounds of one run.
type Loop struct {
	*engine.Engine
	// AfterRound, if set before Run, is called after each round.
	AfterRound Hook

	run      *runstore.Run
	ledger   *runstore.Ledger
	family   *Family
	settings *config.Settings
	prompts  *prompts.Set
	matcher  *overlap.Index
	seeds    []seed // to be stored
	costs    *costs
	solver   atomic.Pointer[Solver]
	began    atomic.Int64 // the curriculum's size before this sitting's rounds

	mu    sync.Mutex
	state runstore.Evolution
	open  map[string]string // why jobs were left open, by picture
}

// Store returns the run that the loop works on.
func (l *Loop) Store() *runstore.Run { return l.run }

// Summary words how far the loop has come. It does no I/O.
func (l *Loop) Summary() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.state.Rounds) == 0 {
		return "storing the seeds"
	}
	round := l.state.Rounds[len(l.state.Rounds)-1]
	return fmt.Sprintf("round %d/%d · curriculum %d/%d · %d refused", round.Number, len(l.settings.Evolve.Goals()), l.family.Size(), round.Size, l.ledger.Funnel().Counts.Dropped)
}

// Progress is the engine's, counted in the problems that all rounds still have to add.
func (l *Loop) Progress() engine.Progress {
	p, goals, began := l.Engine.Progress(), l.settings.Evolve.Goals(), int(l.began.Load())
	if p.Done, p.Total, p.ETA = 0, 0, 0; began > 0 {
		p.Done, p.Total = max(l.family.Size()-began, 0), goals[len(goals)-1]-began
	}
	if p.Done > 0 && len(p.Jobs) > 0 {
		p.ETA = p.Elapsed / time.Duration(p.Done) * time.Duration(max(p.Total-p.Done, 0))
	}
	return p
}

// Say tells those who watch.
func (l *Loop) Say(format string, args ...any) {
	l.Publish(engine.Event{Kind: engine.Notice, Text: fmt.Sprintf(format, args...)})
}

func (l *Loop) save(change func(*runstore.Evolution)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.state)
	return engine.StoreFailure(l.run.SaveEvolution(l.state))
}

func (l *Loop) saveRound(round runstore.Round) error {
	return l.save(func(e *runstore.Evolution) { e.Rounds = append(e.Rounds[:round.Number-1], round) })
}

// roundsDone counts the rounds that need no more work. The last of them does if its size has been raised since.
func roundsDone(state runstore.Evolution, goals []int) (n int) {
	for n < min(len(state.Rounds), len(goals)) && state.Rounds[n].Done {
		n++
	}
	if n > 0 && n == len(state.Rounds) && goals[n-1] > state.Rounds[n-1].Size {
		n--
	}
	return n
}

// Run does the rounds that are left. The error wraps engine.ErrWorkLeft if another call could do more.
func (l *Loop) Run(ctx context.Context) (err error) {
	defer func() {
		_, failure := l.run.ListCurriculum()
		err = cmp.Or(err, engine.StoreFailure(failure))
	}()
	goals := l.settings.Evolve.Goals()
	done := roundsDone(l.state, goals)
	if err := l.save(func(e *runstore.Evolution) { e.Finished = false }); err != nil {
		return err
	}
	if err := l.plant(ctx); err != nil {
		return err
	}
	if err := l.rebuild(ctx); err != nil {
		return err
	}
	l.began.Store(int64(l.family.Size()))
	for ; ; done++ {
		if err := l.afterRound(ctx, done); err != nil {
			return err
		}
		if done == len(goals) {
			break
		}
		round, err := l.round(ctx, runstore.Round{Number: done + 1, Size: goals[done], Solver: l.solverName()})
		if err != nil {
			return err
		}
		if l.Say("%s", describe(round)); !round.Done {
			break
		}
	}
	return l.save(func(e *runstore.Evolution) { e.Finished = true })
}

// describe words a round that has ended.
func describe(r runstore.Round) string {
	return strings.TrimSuffix(fmt.Sprintf("round %d: the solver failed %d of %d; %d kept, %d refused; the curriculum has %d. %s",
		r.Number, r.Failed, r.Tried, r.Kept, r.Refused, r.Reached, r.Note), " ")
}

func (l *Loop) afterRound(ctx context.Context, number int) error {
	_, err := l.run.ListCurriculum()
	if err != nil || number == 0 || l.AfterRound == nil {
		return engine.StoreFailure(err)
	}
	next, err := l.AfterRound(ctx, number)
	if err != nil || next == nil {
		return err
	}
	l.solver.Store(next)
	return l.Serve(config.Solver, next.Model, next.BaseURL)
}

// solverName is what a record says of the solver that tried it.
func (l *Loop) solverName() string {
	solver := l.solver.Load()
	return strings.TrimSuffix(cmp.Or(solver.Model, l.settings.Solver.Model)+"@"+solver.Tag, "@")
}
