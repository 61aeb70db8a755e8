package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// A Rerun asks for one stage afresh, and then for what follows it.
type Rerun struct {
	Images []string
	Stage  runstore.Stage
	// Model takes the place of the run's in that stage, for these pictures, from now on.
	Model string
}

func (r Rerun) span() Span { return Span{r.Stage, runstore.Difficulty} }

func (r Rerun) ready(settings *config.Settings) error {
	return engine.Ready(settings.WithModel(RoleOf(r.Stage), r.Model), r.span().Roles(settings)...)
}

// tasks checks the request against the run.
func (r Rerun) tasks(run *runstore.Run, ledger *runstore.Ledger) ([]task, error) {
	if !slices.Contains(runstore.Chain, r.Stage) {
		return nil, fmt.Errorf("there is no stage %q; choose generate, verify or difficulty", r.Stage)
	}
	unknown := map[string]bool{}
	for _, id := range r.Images {
		unknown[id] = true
	}
	var tasks []task
	err := run.EachChosen(func(id string) bool { return unknown[id] }, func(chosen runstore.Chosen) error {
		delete(unknown, chosen.ImageID)
		if at := r.Stage.Index(); at > 0 && !ledger.Of(chosen.ImageID).Has(runstore.Chain[at-1]) {
			return fmt.Errorf("%s has not been through %s yet; rerun that stage, or resume the run", chosen.ImageID, runstore.Chain[at-1])
		}
		tasks = append(tasks, task{Chosen: chosen, span: r.span(), passes: run.Manifest.Settings.Passes, afresh: true, model: r.Model})
		return nil
	})
	for _, id := range r.Images {
		if unknown[id] && err == nil {
			err = fmt.Errorf("the run has no picture %q; its ids are the folder names in %s", id, run.Path(runstore.Generate.Folder()))
		}
	}
	return tasks, err
}

// Rerun does the request, during Run or apart from it. A picture whose rerun fails keeps what it had.
// What a rerun replaces becomes the picture's latest version in the run's history.
func (f *Forge) Rerun(ctx context.Context, request Rerun) error {
	if err := f.ledger.Refresh(); err != nil {
		return err
	}
	tasks, err := request.tasks(f.run, f.ledger)
	if err != nil {
		return err
	}
	if err := request.ready(f.settings); err != nil {
		return err
	}
	var mu sync.Mutex
	var failures []string
	err = f.each(ctx, tasks, func(id string, trouble *runstore.Trouble) {
		mu.Lock()
		defer mu.Unlock()
		if trouble != nil {
			failures = append(failures, id+": "+trouble.Cause)
		}
	})
	if err == nil && failures != nil {
		err = fmt.Errorf("the rerun failed for %s (%s), and the earlier results stay in force; %w", Count(len(failures), "picture"), failures[0], engine.ErrWorkLeft)
	}
	return err
}

// Finish does what the given pictures lack, such as verify and difficulty for a question that a reviewer rewrote.
func (f *Forge) Finish(ctx context.Context, images ...string) error {
	tasks, err := Rerun{Images: images, Stage: runstore.Generate}.tasks(f.run, f.ledger)
	plan := &Plan{turns: map[string]turn{}}
	for i := range tasks {
		tasks[i].afresh, plan.turns[tasks[i].ImageID] = false, halfDone
	}
	if err == nil {
		err = f.each(ctx, tasks, func(string, *runstore.Trouble) {})
	}
	if err != nil {
		return err
	}
	return f.leftOpen(plan)
}

func (f *Forge) each(ctx context.Context, tasks []task, finished func(id string, trouble *runstore.Trouble)) error {
	defer f.Expect(len(tasks))()
	return f.Each(ctx, func(yield func(engine.Job) bool) {
		for _, t := range tasks {
			if !yield(f.job(t, func(trouble *runstore.Trouble) { finished(t.ImageID, trouble) })) {
				return
			}
		}
	})
}
