package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// A task is what is wanted for one picture.
type task struct {
	runstore.Chosen
	span   Span
	passes int
	afresh bool   // a rerun: every stage of the span, with no replay
	model  string // for the span's first stage, in a rerun
	grant  *engine.Grant
	guard  func(imageID string) error // see runstore.Change.Guard
}

// A work is a task in progress. Each stage is one of its methods, from input records to a result.
type work struct {
	task
	*Forge
	session *engine.Session
	picture *engine.Picture
	overlap string            // the benchmark row that the picture matches
	stamps  [3]runstore.Stamp // the revision and model that each stage runs with
}

// job wraps a task for the engine. finished, if set, learns whether the task was done.
func (f *Forge) job(t task, finished func(trouble *runstore.Trouble)) engine.Job {
	standing := f.ledger.Of(t.ImageID)
	return engine.Job{
		ID: t.ImageID, Grant: t.grant, Started: standing.Started() && !t.afresh,
		Estimate: func() (float64, int) { return f.project(t, standing) },
		Do: func(ctx context.Context, session *engine.Session) error {
			w := &work{task: t, Forge: f, session: session}
			err := w.do(ctx)
			if errors.Is(err, runstore.ErrLeaseLost) {
				return nil // its successor finds every reply in the journal
			}
			var trouble *runstore.Trouble
			_, unreadable := errors.AsType[engine.Unreadable](err)
			_, gaveUp := errors.AsType[*engine.GaveUp](err)
			if unreadable || gaveUp {
				trouble = &runstore.Trouble{Cause: err.Error(), Unreadable: unreadable}
				f.Publish(engine.Event{Kind: engine.LeftOpen, Job: t.ImageID, Text: trouble.Cause})
				if err = nil; !t.afresh {
					err = cmp.Or(engine.StoreFailure(f.run.ReportTrouble(t.ImageID, *trouble)), f.ledger.Refresh())
				}
			}
			if err == nil && finished != nil {
				finished(trouble)
			}
			return err
		},
	}
}

func (w *work) do(ctx context.Context) error {
	stored, err := w.run.Picture(w.ImageID)
	if err != nil && !errors.Is(err, runstore.ErrDamaged) {
		return err
	}
	if err := w.ledger.Refresh(); err != nil {
		return err
	}
	w.chooseStamps(stored)
	change := runstore.Change{ImageID: w.ImageID, Link: stored.Path()}
	var input *runstore.Result
	var open error
	for _, stage := range runstore.Chain[:w.span.Through.Index()+1] {
		old := stored[stage]
		if stage.Index() < w.span.From.Index() || !w.afresh && w.recipes.need(stage, stampOf(old), stampOf(input), w.passes) == "" {
			if input = old; old == nil {
				return &engine.GaveUp{Role: RoleOf(stage), Cause: fmt.Errorf("its %s stage is not done", stage)}
			}
			continue
		}
		if err := w.loadPicture(ctx, &change); err != nil {
			return err
		}
		result, err := w.stage(ctx, stage, input)
		if result == nil {
			return err
		}
		// A finished result stays in force until a finished one can take its place.
		if open = err; open != nil && old != nil && (w.afresh || old.Stamp.Counts.Undetermined == 0) {
			return open
		}
		input, change.Results = result, append(change.Results, result)
		// Where later results exist, the new ones replace them together, once all are ready.
		if stage == w.span.Through || !slices.ContainsFunc(runstore.Chain[stage.Index()+1:], func(s runstore.Stage) bool { return stored[s] != nil }) {
			err = w.commit(&change)
		} else {
			err = w.run.WithReviews(w.ImageID, result)
		}
		if err != nil {
			return err
		}
	}
	if w.picture == nil { // the folders were further on than the log knew
		return cmp.Or(engine.StoreFailure(w.run.Mend(w.ImageID)), w.ledger.Refresh())
	}
	return cmp.Or(w.commit(&change), open)
}

func stampOf(result *runstore.Result) *runstore.Stamp {
	if result == nil {
		return nil
	}
	return &result.Stamp
}

// chooseStamps keeps each stage's revision and model, so that its calls are replayed, unless the user wants new ones.
func (w *work) chooseStamps(stored runstore.Picture) {
	standing := w.ledger.Of(w.ImageID)
	unused := standing.Revisions + 1
	for _, result := range stored {
		unused = max(unused, result.Stamp.Revision+1)
	}
	rerun := 0
	for at, stage := range runstore.Chain {
		stamp := &w.stamps[at]
		*stamp = runstore.Stamp{Image: path.Base(w.Image), Epoch: w.recipes.epochs[stage]}
		if latest := cmp.Or(stampOf(stored[stage]), standing.Latest(stage)); latest != nil {
			stamp.Revision, stamp.Model, stamp.Passes = latest.Revision, latest.Model, latest.Passes
			if rerun = max(rerun, latest.Rerun); latest.Epoch < stamp.Epoch {
				stamp.Revision = unused
			}
		}
		if w.afresh && at >= w.span.From.Index() {
			rerun = unused
		}
		// A rerun that was cut short between two commits has paid for calls of the later stages.
		stamp.Rerun, stamp.Revision = rerun, max(stamp.Revision, rerun)
		if stage == w.span.From && w.model != "" {
			if stamp.Model = w.model; w.model == cmp.Or(w.saved, w.recipes).settings.Of(RoleOf(stage)).Model {
				stamp.Model = ""
			}
		}
		stamp.Recipe = w.recipes.of(stage, stamp.Model)
		stamp.Kept = w.afresh && w.saved != nil && stamp.Recipe != w.saved.of(stage, stamp.Model)
	}
	w.stamps[0].Passes = max(w.stamps[0].Passes, w.passes)
	w.stamps[2].MaxCorrect = w.settings.MaxCorrect
}

// loadPicture prefers the run's own copy, so that a started picture needs no corpus.
func (w *work) loadPicture(ctx context.Context, change *runstore.Change) (err error) {
	if w.picture != nil {
		return nil
	}
	var file []byte
	w.picture, file, err = w.session.LoadPicture(ctx, cmp.Or(change.Link, w.Path(w.settings.SeedDir)))
	if err != nil {
		return err
	}
	w.overlap = benchmarkMatch(w.matcher, file, w.Seeds)
	if change.Link == "" {
		change.Files = map[string][]byte{w.stamps[0].Image: file}
	}
	return nil
}

// stage runs one stage. With a *GaveUp it may return a result too, in which some problems are undetermined.
func (w *work) stage(ctx context.Context, stage runstore.Stage, input *runstore.Result) (*runstore.Result, error) {
	w.session.Enter(string(stage))
	result := &runstore.Result{Stage: stage, Stamp: w.stamps[stage.Index()]}
	var err error
	switch stage {
	case runstore.Generate:
		result.Stamp.Input = w.picture.Digest
		result.Problems, err = w.generate(ctx)
	case runstore.Verify:
		result.Stamp.Input = input.Stamp.Output
		result.Problems, result.Dropped, err = w.verify(ctx, slices.Clone(input.Problems))
	default:
		result.Stamp.Input = input.Stamp.Output
		result.Problems, err = w.difficulty(ctx, slices.Clone(input.Problems))
	}
	if err != nil && result.Problems == nil {
		return nil, err
	}
	w.charge(result)
	return result, err
}

// charge shares the cost of the stage's calls among the problems that they were for.
func (w *work) charge(result *runstore.Result) {
	for _, call := range w.session.Used() {
		if call.Stage != string(result.Stage) {
			continue
		}
		result.Stamp.CostUSD += call.Cost()
		for _, problems := range [][]runstore.Problem{result.Problems, result.Dropped} {
			for i := range problems {
				if call.Problems == nil || slices.Contains(call.Problems, problems[i].ID) {
					problems[i].CostUSD += call.Cost() / float64(cmp.Or(len(call.Problems), len(result.Problems)))
				}
			}
		}
	}
}

func (w *work) commit(change *runstore.Change) error {
	if len(change.Results) == 0 {
		return nil
	}
	if w.guard != nil {
		change.Guard = func() error { return w.guard(w.ImageID) }
	}
	if err := w.run.Commit(*change); errors.Is(err, runstore.ErrLeaseLost) {
		return err
	} else if err != nil {
		return engine.StoreFailure(err)
	}
	err := w.ledger.Refresh()
	for _, result := range change.Results {
		w.Publish(engine.Event{Kind: engine.Committed, Job: w.ImageID, Stage: string(result.Stage)})
	}
	*change = runstore.Change{ImageID: w.ImageID, Link: change.Results[0].PicturePath()}
	return err
}

// question starts a question about the picture, within a stage's revision.
func (w *work) question(stage runstore.Stage, role config.Role, promptName, step string, prompt prompts.Prompt, problems ...string) engine.Question {
	stamp := &w.stamps[stage.Index()]
	q := engine.Question{
		Role: role, Stage: string(stage), Revision: stamp.Revision, Step: step, Problems: problems,
		Instructions: prompt.Instructions, Text: prompt.Text, PromptHash: w.prompts.Hash(promptName), Picture: w.picture,
	}
	if role == RoleOf(stage) {
		q.Model = stamp.Model
	}
	return q
}
