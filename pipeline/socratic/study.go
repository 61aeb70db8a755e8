package socratic

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// The teacher reads this many attempts, and this much of each: a small model's failures repeat themselves.
const (
	attemptsShown = 4
	attemptRunes  = 6000
)

// study has the solver try a stored problem and, if it always fails, the teacher find out where.
func (w *work) study(ctx context.Context) error {
	result, err := w.run.Result(w.id, runstore.Evolve)
	p := ProblemOf(result)
	if p == nil || p.Image == "" || p.DropKind == brokeRule || p.DropKind == inBenchmark {
		return err
	}
	program, err := ProgramOf(result)
	if err != nil {
		return fmt.Errorf("%w; remove %s, and %w", err, result.Dir, engine.ErrWorkLeft)
	}
	w.session.Enter(Solve)
	p.Status, p.StatusReason, p.DropKind, p.DropReason, p.Mistake, p.TargetModel = runstore.Qualified, "", "", "", "", w.solverName()
	w.picture, _, err = w.session.LoadPicture(ctx, result.PicturePath())
	if bad, ok := errors.AsType[engine.Unreadable](err); ok && p.Round == 0 {
		err = &refusal{kind: unreadable, reason: bad.Error()}
	}
	if err == nil {
		err = w.attempt(ctx, p, &program)
	}
	if r, ok := errors.AsType[*refusal](err); ok && r.kind == noReply { // the teacher's fault, so the next round asks again
		p.StatusReason, err = r.reason, nil
	}
	if err := settle(p, err); err != nil {
		return err
	}
	link := result.PicturePath()
	if p.DropKind == unreadable {
		p.Image, link = "", ""
	}
	return w.store(*p, program, link, nil)
}

func (w *work) attempt(ctx context.Context, p *runstore.Problem, program *string) error {
	solver := w.solver.Load()
	key := w.key(config.Solver, "attempt")
	if key.Model = solver.Model; solver.Tag != "" {
		key.Step = solver.Tag + " attempt"
	}
	attempts, err := pipeline.Attempts(ctx, w.session, w.prompts, key, p, pipeline.Tries{Attempts: w.settings.Evolve.Attempts})
	p.SetAttempts(attempts)
	switch {
	case errors.Is(err, pipeline.ErrExhausted):
		p.StatusReason = "the solver ran out of tokens, refused or gave no answer, which is no failure to teach from"
		return nil
	case err != nil || runstore.TimesRight(attempts) > 0:
		return err
	}
	if p.Measured == nil {
		if err := w.measureSeed(ctx, p, program); err != nil {
			return err
		}
	}
	return w.diagnose(ctx, p)
}

// measureSeed checks a seed's answer against its program, which the teacher writes if there is none.
// The teacher is not told the answer, so that agreement is evidence for both.
func (w *work) measureSeed(ctx context.Context, p *runstore.Problem, program *string) error {
	check := func(source string) error {
		drawn, err := draw(ctx, source)
		if err == nil && !agrees(drawn, p.Answer) {
			reason := fmt.Sprintf("the program measures %s = %s, which is not the seed's answer", drawn.Asked, drawn.AnswerText())
			err = &refusal{wrongAnswer, reason, reason}
		}
		if err == nil {
			p.Measured, *program = measured(drawn), source
		}
		return err
	}
	if *program != "" {
		return check(*program)
	}
	w.session.Enter(Transcribe)
	return w.repairing(prompts.Case{Question: p.Question}, "transcribe", func(c prompts.Case, step string) (draft string, err error) {
		var source, impossible string
		err = w.ask(ctx, prompts.Transcribe, step, c, func(reply string) (ok bool) {
			source, impossible, ok = prompts.ParseTranscript(reply)
			return ok
		})
		switch {
		case err != nil:
			return "", err
		case impossible != "":
			return "", &refusal{kind: noProgram, reason: "the teacher can't write its program: " + impossible}
		}
		return prompts.Invention{Program: source}.String(), check(source)
	})
}

// repairing sends a draft back with the reason for its refusal, a bounded number of times.
func (w *work) repairing(c prompts.Case, step string, try func(c prompts.Case, step string) (draft string, err error)) error {
	for repairs := 0; ; repairs++ {
		named := step
		if repairs > 0 {
			named = fmt.Sprintf("%s, repair %d", step, repairs)
		}
		draft, err := try(c, named)
		r, refused := errors.AsType[*refusal](err)
		if !refused || r.advice == "" || repairs == w.settings.Evolve.Repairs {
			return err
		}
		c.Draft, c.Fault = draft, r.advice
	}
}

// diagnose is the teacher's Verify step. A teacher that doubts the reference makes a dispute, and nothing grows from that.
func (w *work) diagnose(ctx context.Context, p *runstore.Problem) error {
	w.session.Enter(Verify)
	var keyHolds bool
	var mistake string
	c := prompts.Case{Question: p.Question, Solution: p.Solution, Answer: p.Answer, Attempts: telling(p.Attempts)}
	err := w.ask(ctx, prompts.Diagnose, "diagnose", c, func(reply string) (ok bool) {
		mistake, keyHolds, ok = prompts.ParseDiagnosis(reply)
		return ok
	})
	if err != nil {
		return err
	}
	if p.Mistake = mistake; !keyHolds {
		p.Status, p.StatusReason = runstore.Disputed, "the teacher doubts the reference: "+mistake
	}
	return nil
}

// telling picks attempts with different answers, the commonest first, and shortens long ones in the middle.
func telling(attempts []runstore.Attempt) (replies []string) {
	times := map[string]int{}
	var distinct []runstore.Attempt
	for _, attempt := range attempts {
		if times[attempt.Answer]++; times[attempt.Answer] == 1 {
			distinct = append(distinct, attempt)
		}
	}
	slices.SortStableFunc(distinct, func(a, b runstore.Attempt) int { return times[b.Answer] - times[a.Answer] })
	for _, attempt := range distinct[:min(len(distinct), attemptsShown)] {
		if text := []rune(attempt.Reply); len(text) > attemptRunes {
			attempt.Reply = string(text[:attemptRunes*3/4]) + "\n[…]\n" + string(text[len(text)-attemptRunes/4:])
		}
		replies = append(replies, fmt.Sprintf("(%d of %d attempts end in this answer.)\n%s", times[attempt.Answer], len(attempts), attempt.Reply))
	}
	return replies
}
