package socratic

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"mmforge/internal/config"
	"mmforge/internal/figure"
	"mmforge/internal/llm"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

const (
	programFile = "figure.star"
	pictureFile = "figure.png"
)

// A work is one job in progress.
type work struct {
	*Loop
	session  *engine.Session
	id       string
	revision int
	teacher  string          // in place of the run's
	picture  *engine.Picture // that the solver and the teacher see
}

// A refusal is why a problem is dropped.
type refusal struct {
	kind, reason string
	// advice, if set, lets the teacher try again. It is all that the teacher is told.
	advice string
}

func (r *refusal) Error() string { return r.reason }

// The kinds of refusal.
const (
	brokeRule       = "broke a rule"
	inBenchmark     = "in a benchmark"
	unreadable      = "unreadable picture"
	noReply         = "no usable reply"
	noProgram       = "no program"
	badProgram      = "program fails"
	underdetermined = "underdetermined"
	givenLeftOut    = "given left out"
	wrongAnswer     = "wrong answer"
	repeat          = "repeat"
	blindObjects    = "blind solve objects"
)

// settle marks the problem as dropped if the error is a refusal, and returns any other.
func settle(p *runstore.Problem, err error) error {
	if r, ok := errors.AsType[*refusal](err); ok {
		p.Status, p.DropKind, p.DropReason = "", r.kind, r.reason
		return nil
	}
	return err
}

// final turns a model's own failure to answer into a refusal. A service's fault says nothing about the problem, and stays.
func final(err error) error {
	gaveUp, ok := errors.AsType[*engine.GaveUp](err)
	if !ok {
		return err
	}
	if fault, ok := errors.AsType[*llm.Fault](gaveUp.Cause); ok && fault.Kind != llm.Length && fault.Kind != llm.Filtered {
		return err
	}
	return &refusal{kind: noReply, reason: err.Error()}
}

func (w *work) key(role config.Role, step string) engine.Question {
	return engine.Question{Role: role, Stage: string(runstore.Evolve), Revision: w.revision, Step: step, Picture: w.picture}
}

func (w *work) teacherName() string { return cmp.Or(w.teacher, w.settings.Teacher.Model) }

// ask hands the teacher's replies to read until it takes one. A step that has been answered stands even if its text
// has changed since, as it does when a sibling is reviewed; only a diagnosis belongs to the very attempts that it saw.
func (w *work) ask(ctx context.Context, name, step string, c prompts.Case, read func(reply string) bool) error {
	prompt, err := w.prompts.Teacher(name, figure.Reference(), c)
	if err != nil {
		return err
	}
	q := w.key(config.Teacher, step)
	q.Model, q.Instructions, q.Text, q.PromptHash = w.teacher, prompt.Instructions, prompt.Text, w.prompts.Hash(name)
	taken := false
	if name != prompts.Diagnose {
		err = w.session.Earlier(q, func(reply engine.Reply) error {
			taken = taken || reply.Fault == "" && read(reply.Text)
			return nil
		})
	}
	if taken || err != nil {
		return err
	}
	return final(w.session.Ask(ctx, q, func(reply engine.Reply) error {
		if !read(reply.Text) {
			return engine.Unusable("it lacks a tag that the " + name + " prompt asks for")
		}
		return nil
	}))
}

// ProgramOf reads the program of a stored problem. It is "" if there is none.
func ProgramOf(result *runstore.Result) (string, error) {
	p := ProblemOf(result)
	if p == nil || p.Program == "" {
		return "", nil
	}
	source, err := os.ReadFile(filepath.Join(result.Dir, filepath.Base(p.Program)))
	return string(source), err
}

func resultOf(p runstore.Problem) *runstore.Result {
	// A problem stays in the curriculum however often the solver is right.
	result := &runstore.Result{Stage: runstore.Evolve, Stamp: runstore.Stamp{Image: p.Image, Input: p.ParentID, Round: p.Round, MaxCorrect: config.MaxAttempts, CostUSD: p.CostUSD}}
	result.Stamp.Files = min(len(p.Image), 1) + min(len(p.Program), 1)
	if p.DropKind == "" {
		result.Problems = []runstore.Problem{p}
	} else {
		result.Dropped = []runstore.Problem{p}
	}
	return result
}

// store commits the job's problem, with all that the journal has paid for it in this revision.
// link is its picture in the run; without one, picture is the file.
func (w *work) store(p runstore.Problem, program, link string, picture []byte) error {
	calls, err := w.run.CallsOf(w.id)
	if err != nil {
		return err
	}
	p.CostUSD = 0
	for i := range calls {
		if calls[i].Revision == w.revision {
			p.CostUSD += calls[i].Cost()
		}
	}
	change := changeOf(p, program, picture)
	change.Link, change.Results[0].Stamp.Revision, change.Results[0].Stamp.Model = link, w.revision, w.teacher
	if err := w.run.Commit(change); err != nil {
		return engine.StoreFailure(err)
	}
	w.Publish(engine.Event{Kind: engine.Committed, Job: w.id, Stage: string(runstore.Evolve)})
	return cmp.Or(w.ledger.Refresh(), w.family.Refresh())
}

func changeOf(p runstore.Problem, program string, picture []byte) runstore.Change {
	files := map[string][]byte{}
	if p.Program = ""; program != "" {
		p.Program, files[programFile] = programFile, []byte(program)
	}
	if picture != nil {
		files[p.Image] = picture
	}
	return runstore.Change{ImageID: p.ImageID, Results: []*runstore.Result{resultOf(p)}, Files: files}
}
