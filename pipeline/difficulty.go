package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// difficulty gives each problem its status. If some stay undetermined, the problems come back beside the cause.
func (w *work) difficulty(ctx context.Context, problems []runstore.Problem) ([]runstore.Problem, error) {
	err := engine.Together(len(problems), func(i int) (err error) {
		p := &problems[i]
		if p.Status, p.StatusReason, err = w.gate(ctx, p); err != nil {
			p.Status, p.StatusReason = runstore.Undetermined, err.Error()
		}
		return err
	})
	if _, gaveUp := errors.AsType[*engine.GaveUp](err); err != nil && !gaveUp {
		return nil, err
	}
	return problems, err
}

// gate decides one problem. Failure also selects for broken problems and wrong answers, so it never suffices.
func (w *work) gate(ctx context.Context, p *runstore.Problem) (status runstore.Status, why string, err error) {
	p.TargetModel = cmp.Or(w.stamps[2].Model, w.settings.Target.Model)
	attempts, err := w.attempts(ctx, p, w.settings.Attempts)
	p.SetAttempts(attempts)
	_, gaveUp := errors.AsType[*engine.GaveUp](err)
	switch right, exhausted := runstore.TimesRight(attempts), errors.Is(err, ErrExhausted); {
	case right > w.settings.MaxCorrect && (err == nil || exhausted || gaveUp && !w.settings.AllAttempts):
		return runstore.Solved, "", nil
	case exhausted:
		return runstore.Exhausted, err.Error(), nil
	case err != nil:
		return "", "", err
	case right < w.settings.MinCorrect:
		return runstore.TooHard, fmt.Sprintf("right %d times, and --min-correct is %d", right, w.settings.MinCorrect), nil
	case p.VerifySkipped != "":
		return runstore.Unverified, "the verifier has not seen it", nil
	}
	// An uncorrected answer is one that generator and verifier reached independently.
	if !w.settings.NoConfirm && (p.AnswerCorrected || !w.settings.TrustAgreement) {
		why, err = w.confirm(ctx, p)
	}
	if why == "" && err == nil && w.settings.CheckPicture {
		why, err = w.checkPicture(ctx, p)
	}
	if why != "" {
		return runstore.Disputed, why, err
	}
	return runstore.Qualified, "", err
}

// SolveBlind has key's model solve the problem from its picture and question alone, and sets its SecondSolve.
func SolveBlind(ctx context.Context, session *engine.Session, set *prompts.Set, key engine.Question, p *runstore.Problem) error {
	prompt, err := set.Verify([]string{p.Question})
	if err != nil {
		return err
	}
	key.Instructions, key.Text, key.PromptHash, key.Problems = prompt.Instructions, prompt.Text, set.Hash("verify"), []string{p.ID}
	return session.Ask(ctx, key, func(reply engine.Reply) (err error) {
		verdicts := prompts.ParseVerdicts(reply.Text, 1)
		if len(verdicts) == 0 {
			return errNoVerdict
		}
		v := verdicts[0]
		second := &runstore.SecondSolve{Model: reply.Model, Solution: v.Solution, Answer: v.Answer, Valid: v.Valid, NeedsImage: v.NeedsImage, Reason: v.Reason}
		if v.Valid && v.NeedsImage {
			second.Grade, err = Grade(ctx, session, set, judging(key), p.Question, p.Answer, v.Answer)
		} else {
			second.Grade = runstore.GradeByRules(p.Answer, v.Answer) // disputed already: no judge is worth paying
		}
		if err == nil {
			p.SecondSolve = second
		}
		return err
	})
}

// confirm has the problem solved again, alone and blind, and returns what speaks against it, or "".
func (w *work) confirm(ctx context.Context, p *runstore.Problem) (objection string, err error) {
	key := w.question(runstore.Difficulty, config.Confirm, "verify", "second solve", prompts.Prompt{})
	switch err := SolveBlind(ctx, w.session, w.prompts, key, p); {
	case err != nil:
		return "", err
	case !p.SecondSolve.Valid:
		return "the second solve finds it invalid", nil
	case !p.SecondSolve.NeedsImage:
		return "the second solve did not need the picture", nil
	case p.SecondSolve.Verdict != runstore.Right:
		return "the second solve has another answer", nil
	}
	return w.checkCorrection(ctx, p)
}

// checkCorrection objects if generator and target agree against the verifier.
func (w *work) checkCorrection(ctx context.Context, p *runstore.Problem) (objection string, err error) {
	if !p.AnswerCorrected {
		return "", nil
	}
	repeats := 0
	for _, attempt := range p.Attempts {
		grade, err := w.grade(ctx, runstore.Difficulty, p, p.OriginalAnswer, attempt.Answer)
		if err != nil && !errors.Is(err, ErrNoAnswer) {
			return "", err
		}
		if grade.Verdict == runstore.Right {
			repeats++
		}
	}
	if 2*repeats > len(p.Attempts) {
		return "most attempts repeat the answer that the verifier replaced", nil
	}
	return "", nil
}

// checkPicture objects if the verifier gets the problem right without its picture.
func (w *work) checkPicture(ctx context.Context, p *runstore.Problem) (objection string, err error) {
	prompt, err := w.prompts.Blind(p.Question)
	if err != nil {
		return "", err
	}
	q := w.question(runstore.Difficulty, config.Confirm, "blind", "without the picture", prompt, p.ID)
	q.Picture = nil
	err = w.session.Ask(ctx, q, func(reply engine.Reply) error {
		attempt, err := gradeReply(ctx, w.session, w.prompts, q, p, reply.Text)
		if errors.Is(err, ErrNoAnswer) { // as it should be
			attempt, err = runstore.Attempt{Reply: reply.Text, Grade: runstore.Grade{Verdict: runstore.Wrong, GradedBy: runstore.ByRules}}, nil
		}
		if err == nil {
			p.BlindAttempt = &attempt
		}
		return err
	})
	if err == nil && p.BlindAttempt.Verdict == runstore.Right {
		return "the verifier solves it without the picture", nil
	}
	return "", err
}
