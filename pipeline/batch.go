package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync"

	"mmforge/corpus/overlap"
	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// A Ref names a picture to another process.
type Ref struct {
	ID string
	runstore.Place
	// From is the first stage that it needs, and Revisions the highest revision that it had then.
	From      runstore.Stage
	Revisions int `json:",omitempty"`
}

// A Batch is some pictures' work, handed to this process by another.
type Batch struct {
	Pictures []Ref
	Span     Span
	// Afresh makes it a rerun, with Model as in Rerun. A picture that has had a new revision since is left alone.
	Afresh bool
	Model  string
	Grant  *engine.Grant
	Lease  runstore.Lease
}

// Join returns a forge for a run that others work on too, by the run's own settings and the worker's endpoints.
// The caller closes it with Leave.
func Join(ctx context.Context, run *runstore.Run, worker *config.Settings, options engine.Options) (*Forge, error) {
	set, err := PromptsOf(run)
	if err != nil {
		return nil, err
	}
	if !maps.Equal(set.Hashes(), run.Manifest.Prompts) {
		return nil, errors.New("its prompts are not those that the run was submitted with; use one release everywhere, and submit again after editing prompts")
	}
	settings := run.Manifest.Settings.ServedBy(worker)
	f := &Forge{run: run, settings: settings, prompts: set, forecast: guess(settings)}
	f.recipes = &recipes{settings: settings, prompts: set, epochs: run.Manifest.Epochs}
	if f.ledger, err = run.Ledger(); err != nil {
		return nil, err
	}
	if f.Engine, err = engine.New(run, settings, options); err != nil {
		return nil, err
	}
	f.matcher, err = overlap.Load(ctx, settings.Exclude...)
	return f, err
}

// Leave closes a forge from Join, and its run.
func (f *Forge) Leave() error {
	f.Close()
	f.matcher.Close()
	return f.run.Close()
}

// Refresh catches up with what other processes have committed.
func (f *Forge) Refresh() error { return f.ledger.Refresh() }

// Next returns up to n pictures from a place on that need work, and where to go on, or nil at the end.
func (f *Forge) Next(from runstore.Place, n int) (refs []Ref, next *runstore.Place, err error) {
	if err := f.ledger.Refresh(); err != nil {
		return nil, nil, err
	}
	var first runstore.Stage
	err = f.run.EachChosenFrom(from, func(id string) bool {
		first = f.firstNeed(f.ledger.Of(id), Whole, f.settings.Passes)
		return first != ""
	}, func(chosen runstore.Chosen) error {
		if len(refs) == n {
			next = &chosen.Place
			return fs.SkipAll
		}
		refs = append(refs, Ref{ID: chosen.ImageID, Place: chosen.Place, From: first})
		return nil
	})
	return refs, next, err
}

// Refs checks a rerun, and names its pictures.
func (f *Forge) Refs(request Rerun) ([]Ref, error) {
	if err := f.ledger.Refresh(); err != nil {
		return nil, err
	}
	tasks, err := request.tasks(f.run, f.ledger)
	refs := make([]Ref, len(tasks))
	for i, t := range tasks {
		refs[i] = Ref{t.ImageID, t.Place, request.Stage, f.ledger.Of(t.ImageID).Revisions}
	}
	return refs, err
}

// CostOf sums what all processes have ever journalled for the pictures.
func (f *Forge) CostOf(pictures []Ref) (usd float64, err error) {
	for _, ref := range pictures {
		calls, err := f.run.CallsOf(ref.ID)
		if err != nil {
			return 0, err
		}
		for i := range calls {
			usd += calls[i].Cost()
		}
	}
	return usd, nil
}

// Work does a batch, and returns the ids of the pictures that it had to leave open.
func (f *Forge) Work(ctx context.Context, batch Batch) (open []string, err error) {
	if err := f.ledger.Refresh(); err != nil {
		return nil, err
	}
	guard := func(imageID string) error { return f.run.Holds(imageID, batch.Lease) }
	var tasks []task
	for _, ref := range batch.Pictures {
		if batch.Afresh && f.ledger.Of(ref.ID).Revisions > ref.Revisions {
			continue
		}
		t := task{span: batch.Span, passes: f.settings.Passes, afresh: batch.Afresh, model: batch.Model, grant: batch.Grant, guard: guard}
		if err := f.run.EachChosenFrom(ref.Place, nil, func(chosen runstore.Chosen) error { t.Chosen = chosen; return fs.SkipAll }); err != nil {
			return nil, err
		}
		if t.ImageID != ref.ID {
			return nil, fmt.Errorf("%s is not where the run's list of seeds had it", ref.ID)
		}
		if err := f.run.Take(ref.ID, batch.Lease); err != nil {
			return nil, engine.StoreFailure(err)
		}
		defer f.run.Return(ref.ID, batch.Lease) //nolint:errcheck // a lease that stays yields to any later one
		tasks = append(tasks, t)
	}
	var mu sync.Mutex
	err = f.each(ctx, tasks, func(id string, trouble *runstore.Trouble) {
		mu.Lock()
		defer mu.Unlock()
		if trouble != nil {
			open = append(open, id)
		}
	})
	return open, err
}
