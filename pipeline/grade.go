package pipeline

import (
	"context"

	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// ErrNoAnswer makes the reply that was being graded unusable: it is never a wrong answer.
const ErrNoAnswer = engine.Unusable("it gives no answer")

// Grade compares a given answer with the reference: by rules, and by the judge where they are unsure.
// key gives the judge's call its Stage, Revision, Step and Problems.
// The error is an engine.Unusable if the judge finds no answer in what was given.
func Grade(ctx context.Context, session *engine.Session, set *prompts.Set, key engine.Question, question, reference, given string) (runstore.Grade, error) {
	if grade := runstore.GradeByRules(reference, given); grade.Verdict != runstore.Unsure {
		return grade, nil
	}
	return Judge(ctx, session, set, key, question, reference, given)
}

// Judge is Grade without the rules.
func Judge(ctx context.Context, session *engine.Session, set *prompts.Set, key engine.Question, question, reference, given string) (grade runstore.Grade, err error) {
	prompt, err := set.Judge(question, reference, given)
	if err != nil {
		return grade, err
	}
	key.Role, key.Instructions, key.Text, key.PromptHash = config.Judge, prompt.Instructions, prompt.Text, set.Hash("judge")
	var judgement prompts.Judgement
	err = session.Ask(ctx, key, func(reply engine.Reply) error {
		var ok bool
		if judgement, ok = prompts.ParseJudgement(reply.Text); !ok {
			return errNoVerdict
		}
		grade.GradedBy = reply.Model
		return nil
	})
	switch {
	case err != nil:
		return grade, err
	case judgement == prompts.Same:
		grade.Verdict = runstore.Right
	case judgement == prompts.Differs:
		grade.Verdict = runstore.Wrong
	default:
		return grade, ErrNoAnswer
	}
	return grade, nil
}

func (w *work) grade(ctx context.Context, stage runstore.Stage, p *runstore.Problem, reference, given string) (runstore.Grade, error) {
	key := engine.Question{Stage: string(stage), Revision: w.stamps[stage.Index()].Revision, Step: "judge", Problems: []string{p.ID}}
	return Grade(ctx, w.session, w.prompts, key, p.Question, reference, given)
}

// judging keys the judge's call about the reply to a question.
func judging(q engine.Question) engine.Question {
	return engine.Question{Stage: q.Stage, Revision: q.Revision, Step: "judge", Problems: q.Problems}
}
