package socratic

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// Rerun has the teacher make each invention afresh from its parent, and the solver try each seed afresh.
// It works during Run or apart from it. What it replaces goes to the history, and stays in force if the rerun fails.
func (l *Loop) Rerun(ctx context.Context, request pipeline.Rerun) error {
	if err := cmp.Or(l.ledger.Refresh(), l.family.Refresh(), engine.Ready(l.settings.WithModel(config.Teacher, request.Model), Roles...)); err != nil {
		return err
	}
	var jobs []engine.Job
	for _, id := range request.Images {
		m := l.family.member(id)
		if m == nil {
			return l.noPicture(id)
		}
		jobs = append(jobs, l.job(id, &l.costs.invent, func(ctx context.Context, w *work) error {
			w.revision, w.teacher = l.ledger.Of(id).Revisions+1, cmp.Or(request.Model, w.teacher)
			if m.Round == 0 {
				return w.study(ctx)
			}
			return w.invent(ctx, m.ParentID, m.Round)
		}))
	}
	l.forgetOpen(request.Images...)
	err := cmp.Or(l.Each(ctx, slices.Values(jobs)), l.leftOpen(request.Images...))
	for _, id := range request.Images {
		if m := l.family.member(id); err == nil && m != nil && m.Refusal != "" {
			l.Say("%s is refused: %s", id, m.Refusal)
		}
	}
	_, failure := l.run.ListCurriculum()
	return cmp.Or(err, engine.StoreFailure(failure))
}

// Check reports why a rerun can't be done.
func (p *Proposal) Check(request pipeline.Rerun) error {
	for _, id := range request.Images {
		if !p.loop.ledger.Of(id).Has(runstore.Evolve) {
			return p.loop.noPicture(id)
		}
	}
	return nil
}

func (l *Loop) noPicture(id string) error {
	return fmt.Errorf("the run has no picture %q; its ids are the folder names in %s", id, l.run.Path(runstore.Evolve.Folder()))
}
