package socratic

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// patience is how many inventions in a row may be refused before their parent is left alone for the round.
const patience = 3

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
	return l.Each(ctx, slices.Values(jobs))
}

// teach gives each failure a first invention, then a second, and so on, and starts one only while the curriculum
// could still fall short. So it pays for none too many, and a resume starts those that were under way.
func (l *Loop) teach(ctx context.Context, round runstore.Round, failures []*Member) error {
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
					return do(ctx, session)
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
