package socratic

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mmforge/internal/config"
	"mmforge/internal/figure"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// siblingsShown bounds the earlier inventions that a prompt lists.
const siblingsShown = 24

// An invention is a new problem in the making.
type invention struct {
	runstore.Problem
	program string
	drawn   *figure.Figure // nil while the program does not run
}

// invent takes one new problem through Analyze, Invent and Qualify, and stores it whether it is kept or refused.
func (w *work) invent(ctx context.Context, parentID string, round int) error {
	result, err := w.run.Result(ImageOf(parentID), runstore.Evolve)
	parent := ProblemOf(result)
	program, failure := ProgramOf(result)
	if err != nil || failure != nil || parent == nil {
		return &engine.GaveUp{Role: config.Teacher, Cause: fmt.Errorf("its parent can't be read: %w", cmp.Or(err, failure, errors.New("its folder is gone")))}
	}
	if w.picture, _, err = w.session.LoadPicture(ctx, result.PicturePath()); err != nil {
		return err
	}
	v := &invention{Problem: runstore.Problem{
		ImageID: w.id, SeedID: parent.SeedID, Category: parent.Category, Source: parent.Source, GenerateModel: w.teacherName(),
		Simulated: w.run.Manifest.Simulated, Status: runstore.Qualified, ParentID: parent.ID, RootID: parent.RootID, Round: round,
	}}
	c := prompts.Case{Question: parent.Question, Solution: parent.Solution, Answer: parent.Answer, Program: program, Mistake: parent.Mistake}
	c.Earlier = w.siblings(parent.ID)
	stored, _ := w.run.Result(w.id, runstore.Evolve)
	replaced := ProblemOf(stored)           // by a rerun
	if replaced != nil && c.Mistake == "" { // the solver has learnt the parent since
		c.Mistake = replaced.Diagnosis
	}
	err = w.write(ctx, v, c)
	if v.ID = runstore.ProblemID(w.id, v.Question); err == nil {
		err = w.qualify(ctx, v)
	}
	if err := settle(&v.Problem, err); err != nil {
		return err
	}
	if replaced != nil && replaced.DropKind == "" && v.DropKind == noReply { // the rerun has failed, and what it was to replace stays
		return &engine.GaveUp{Role: config.Teacher, Cause: errors.New(v.DropReason)}
	}
	var picture []byte
	if v.drawn != nil {
		v.Image, picture = pictureFile, v.drawn.PNG
	}
	return w.store(v.Problem, v.program, "", picture)
}

// siblings are the parent's latest inventions, as the teacher is told of them.
func (w *work) siblings(parentID string) (told []prompts.Sibling) {
	members := w.family.childrenOf(parentID)
	for _, m := range members[max(len(members)-siblingsShown, 0):] {
		sibling := prompts.Sibling{Question: m.Question, Change: m.Change, Refused: m.refusedFor}
		if sibling.Refused == "" && (m.ImageID == w.id || m.Decision == runstore.Reject) {
			sibling.Refused = "a reviewer did not want it"
		}
		told = append(told, sibling)
	}
	return told
}

// write is Analyze and Invent. It ends with a program that runs, and a question that states its givens.
func (w *work) write(ctx context.Context, v *invention, c prompts.Case) error {
	w.session.Enter(Analyze)
	if err := w.ask(ctx, prompts.Analyze, "analyze", c, func(reply string) (ok bool) {
		c.Analysis, ok = prompts.ParseAnalysis(reply)
		return ok
	}); err != nil {
		return err
	}
	v.Diagnosis, v.Change = c.Weakness, c.Change
	w.session.Enter(Invent)
	return w.repairing(c, "invent", func(c prompts.Case, step string) (_ string, err error) {
		var draft prompts.Invention
		if err := w.ask(ctx, prompts.Invent, step, c, func(reply string) (ok bool) {
			draft, ok = prompts.ParseInvention(reply)
			return ok
		}); err != nil {
			return "", err
		}
		v.program, v.Question, v.Solution, v.Instruction, v.Measured = draft.Program, draft.Question, draft.Solution, draft.Instruction, nil
		v.SetAnswer(draft.Answer)
		if v.drawn, err = draw(ctx, draft.Program); err == nil {
			v.Measured, err = measured(v.drawn), checkStated(v.drawn, draft.Question)
		}
		return draft.String(), err
	})
}

// qualify has the free checks first. A wrong answer never goes back: the teacher would fit a solution to the right one.
func (w *work) qualify(ctx context.Context, v *invention) (err error) {
	w.session.Enter(Qualify)
	if flaw := prompts.Flaw(v.Question, v.Answer); flaw != "" {
		return &refusal{kind: brokeRule, reason: flaw}
	}
	if err := checkAnswer(v.drawn, v.Answer, v.Solution); err != nil {
		return err
	}
	checkRepeat := func(claim bool) error {
		if other := w.family.repeated(&v.Problem, claim); other != "" {
			return &refusal{kind: repeat, reason: "it has the givens, the question and the answer of " + other}
		}
		return nil
	}
	if err := checkRepeat(false); err != nil {
		return err
	}
	if match := pipeline.BenchmarkMatch(w.matcher, v.drawn.PNG, v.Question); match != "" {
		return &refusal{kind: inBenchmark, reason: match}
	}
	key := w.key(config.Verify, "blind solve")
	if key.Picture, err = w.session.NewPicture(ctx, v.drawn.PNG); err != nil {
		return err
	}
	if err := pipeline.SolveBlind(ctx, w.session, w.prompts, key, &v.Problem); err != nil {
		return final(err)
	}
	blind := v.SecondSolve
	v.VerifyModel, v.VerifyReason = blind.Model, blind.Reason
	switch {
	case !blind.Valid:
		return &refusal{kind: blindObjects, reason: "the blind solve finds it invalid: " + blind.Reason}
	case !blind.NeedsImage:
		return &refusal{kind: blindObjects, reason: "the blind solve did not need the picture: " + blind.Reason}
	case blind.Verdict != runstore.Right:
		return &refusal{kind: blindObjects, reason: "the blind solve reaches another answer, " + blind.Answer}
	}
	return checkRepeat(true)
}
