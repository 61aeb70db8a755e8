// Package socratic is the teacher's loop: a solver tries the curriculum, and a teacher turns each problem that it
// always fails into new ones, by editing the figure's program. Only what the figure engine and a blind solve confirm is kept.
//
// Every problem has a folder of its own in the evolve stage, and the seeds are round 0. What is stored is never made
// again, and the rest follows from the journal's replies, so a resume pays only for calls that were never made.
package socratic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mmforge/corpus/overlap"
	"mmforge/internal/config"
	"mmforge/pipeline"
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

// patience is how many inventions in a row may be refused before their parent is left alone for the round.
const patience = 3

// A Solver takes the place of the run's. It is a server that this process has started, so it gets no key and costs nothing.
type Solver struct {
	BaseURL, Model string
	// Tag names its weights. It enters the journal's key, so attempts are replayed only for the same tag.
	Tag string
}

// A Hook runs after a round, with the curriculum as of that round. Its lessons' paths start at the folder of
// Run.CurriculumPath. It returns the next round's solver, or nil to keep the present one.
// A resume calls it again for the last round that was finished, and for no earlier one.
type Hook func(ctx context.Context, round int, curriculum []runstore.Lesson) (*Solver, error)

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

func (l *Loop) say(format string, args ...any) {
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
		if l.say("%s", Describe(round)); !round.Done {
			break
		}
	}
	return l.save(func(e *runstore.Evolution) { e.Finished = true })
}

// Describe words a round that has ended.
func Describe(r runstore.Round) string {
	return strings.TrimSuffix(fmt.Sprintf("round %d: the solver failed %d of %d; %d kept, %d refused; the curriculum has %d. %s",
		r.Number, r.Failed, r.Tried, r.Kept, r.Refused, r.Reached, r.Note), " ")
}

func (l *Loop) afterRound(ctx context.Context, number int) error {
	curriculum, err := l.run.ListCurriculum()
	if err != nil || number == 0 || l.AfterRound == nil {
		return engine.StoreFailure(err)
	}
	next, err := l.AfterRound(ctx, number, slices.DeleteFunc(curriculum, func(lesson runstore.Lesson) bool { return lesson.Round > number }))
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

// round leaves Done unset if the solver failed nothing, since another solver can then take the round up.
func (l *Loop) round(ctx context.Context, round runstore.Round) (runstore.Round, error) {
	if err := cmp.Or(l.saveRound(round), l.family.Refresh()); err != nil {
		return round, err
	}
	var curriculum []*Member
	for _, m := range l.family.Members() {
		if m.Qualifies && m.Round < round.Number {
			curriculum = append(curriculum, m)
		}
	}
	if len(curriculum) >= round.Size {
		round.Reached, round.Done, round.Note = len(curriculum), true, fmt.Sprintf("That is its size of %d already.", round.Size)
		return round, l.saveRound(round)
	}
	if err := l.solveAll(ctx, curriculum); err != nil {
		return round, err
	}
	var failures []*Member
	solved := 0
	for _, m := range curriculum {
		switch m = l.family.member(m.ImageID); {
		case m == nil || m.Solver != round.Solver:
		case m.Solved:
			solved++
		case m.Failed && m.Qualifies:
			failures = append(failures, m)
		}
	}
	// The newest come first: they are the edge of what the solver can do, and the older ones have had their turn.
	slices.SortStableFunc(failures, func(a, b *Member) int { return cmp.Compare(b.Round, a.Round) })
	round.Tried, round.Failed = len(curriculum), len(failures)
	if err := l.saveRound(round); err != nil {
		return round, err
	}
	err := l.teach(ctx, round, failures)
	if round.Reached = l.family.Size(); err == nil && round.Reached < round.Size {
		err = l.leftOpen()
	}
	for _, m := range l.family.Members() {
		switch {
		case m.Round != round.Number:
		case m.Refusal == "":
			round.Kept++
		default:
			round.Refused++
		}
	}
	if err == nil {
		round.Done, round.Note = len(failures) > 0, l.explain(round, solved)
		l.forgetOpen()
	}
	return round, cmp.Or(err, l.saveRound(round))
}

func (l *Loop) explain(round runstore.Round, solved int) string {
	switch {
	case round.Tried == 0:
		return "No seed is usable, so there is nothing to teach from; each one's dropped.jsonl says why."
	case solved == round.Tried:
		return fmt.Sprintf("There were no failures to teach from: the solver got every problem right within %s. Use harder seeds, fewer --attempts or another --solver-model.",
			pipeline.Count(l.settings.Evolve.Attempts, "attempt"))
	case round.Failed == 0:
		return fmt.Sprintf("There were no failures to teach from: the solver got %d right, and on the other %d it gave no answer, or the teacher could not confirm the problem. `mmforge review` shows why.",
			solved, round.Tried-solved)
	case round.Reached < round.Size:
		return fmt.Sprintf("That is short of %d: each failure has had its %s (--per-failure), or %d refused in a row.",
			round.Size, pipeline.Count(l.settings.Evolve.PerFailure, "invention"), patience)
	}
	return ""
}

func (l *Loop) solveAll(ctx context.Context, curriculum []*Member) error {
	var jobs []engine.Job
	for _, m := range curriculum {
		if m.Solver != l.solverName() || !m.Solved && (!m.Failed || m.Attempts != l.settings.Evolve.Attempts) {
			jobs = append(jobs, l.job(m.ImageID, &l.costs.study, func(ctx context.Context, w *work) error { return w.study(ctx) }))
		}
	}
	return l.all(ctx, jobs)
}

func (l *Loop) all(ctx context.Context, jobs []engine.Job) error {
	defer l.Expect(len(jobs))()
	return l.Each(ctx, slices.Values(jobs))
}

// teach gives each failure a first invention, then a second, and so on, and starts one only while the curriculum
// could still fall short. So it makes the same inventions however the calls are timed, and none too many.
func (l *Loop) teach(ctx context.Context, round runstore.Round, failures []*Member) error {
	defer l.Expect(max(round.Size-l.family.Size(), 0))()
	var underWay atomic.Int64
	busy, refusals := make([]atomic.Bool, len(failures)), make([]int, len(failures))
	full := func() bool { return l.family.Size() >= round.Size }
	return l.Each(ctx, func(yield func(engine.Job) bool) {
		for try := 1; try <= l.settings.Evolve.PerFailure; try++ {
			for i, parent := range failures {
				if refusals[i] >= patience {
					continue
				}
				l.Until(ctx, func(int) bool { return full() || !busy[i].Load() && int(underWay.Load())+l.family.Size() < round.Size })
				if full() {
					return
				}
				if try > 1 && !busy[i].Load() {
					switch last := l.family.member(inventionID(parent, round.Number, try-1)); {
					case last == nil: // left open
						refusals[i] = patience
					case last.Refusal != "":
						refusals[i]++
					default:
						refusals[i] = 0
					}
				}
				id := inventionID(parent, round.Number, try)
				if now := l.family.member(parent.ImageID); now == nil || now.ID != parent.ID || !now.Qualifies {
					refusals[i] = patience // a review or a rerun has taken it away
				}
				if refusals[i] >= patience || l.family.member(id) != nil {
					continue
				}
				underWay.Add(1)
				busy[i].Store(true)
				job := l.job(id, &l.costs.invent, func(ctx context.Context, w *work) error { return w.invent(ctx, parent.ID, round.Number) })
				do := job.Do
				job.Do = func(ctx context.Context, session *engine.Session) error {
					defer busy[i].Store(false)
					defer underWay.Add(-1)
					err := do(ctx, session)
					if m := l.family.member(id); m != nil && m.Refusal != "" {
						l.Expect(1) // one more takes its place
					}
					return err
				}
				if !yield(job) {
					return
				}
			}
		}
	})
}

// inventionID begins with the seed's id, so that a family's folders lie together.
func inventionID(parent *Member, round, try int) string {
	root := parent.ImageID
	if parent.Round > 0 {
		root = root[:max(strings.LastIndex(root, "_r"), 0)]
	}
	return fmt.Sprintf("%s_r%d-%s-%02d", root, round, runstore.Fingerprint(parent.ID)[:8], try)
}

// job wraps work on one picture. Work that a service's faults cut short is left open, and ends no other.
func (l *Loop) job(id string, average *engine.Average, do func(context.Context, *work) error) engine.Job {
	return engine.Job{ID: id, Estimate: average.Estimate, Do: func(ctx context.Context, session *engine.Session) error {
		w := &work{Loop: l, session: session, id: id}
		if latest := l.ledger.Of(id).Latest(runstore.Evolve); latest != nil {
			w.revision, w.teacher = latest.Revision, latest.Model
		}
		err := do(ctx, w)
		_, unreadable := errors.AsType[engine.Unreadable](err)
		if _, gaveUp := errors.AsType[*engine.GaveUp](err); gaveUp || unreadable {
			l.Publish(engine.Event{Kind: engine.LeftOpen, Job: id, Text: err.Error()})
			l.mu.Lock()
			defer l.mu.Unlock()
			l.open[id] = err.Error()
			return nil
		}
		if err == nil {
			average.Add(session.Cost())
		}
		return err
	}}
}

// leftOpen words the jobs that could not be finished, among the given ones if there are any.
func (l *Loop) leftOpen(among ...string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var ids []string
	for id := range l.open {
		if among == nil || slices.Contains(among, id) {
			ids = append(ids, id)
		}
	}
	if ids == nil {
		return nil
	}
	first := slices.Min(ids)
	return fmt.Errorf("%s left open (%s: %s); %w", pipeline.Count(len(ids), "problem"), first, l.open[first], engine.ErrWorkLeft)
}

func (l *Loop) forgetOpen(among ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id := range l.open {
		if among == nil || slices.Contains(among, id) {
			delete(l.open, id)
		}
	}
}
