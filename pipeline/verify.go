package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// maxBatch is the most problems in one call to the verifier, whose reasoning must fit its token cap.
const maxBatch = 12

// The kinds of drop.
const (
	droppedByRule    = "broke a rule"
	droppedBenchmark = "in a benchmark"
	droppedRepeat    = "repeat"
	droppedInvalid   = "invalid"
	droppedNoPicture = "needs no picture"
)

// verify has each problem solved blind, then keeps, corrects or drops it.
func (w *work) verify(ctx context.Context, problems []runstore.Problem) (kept, dropped []runstore.Problem, err error) {
	waiting := w.dropByRules(problems)
	switch {
	case w.settings.SkipVerify:
		for _, p := range waiting {
			p.VerifySkipped = "--skip-verify"
		}
		waiting = nil
	case w.settings.Screen:
		if waiting, err = w.screen(ctx, waiting); err != nil {
			return nil, nil, err
		}
	}
	if err := w.collectVerdicts(ctx, waiting); err != nil {
		return nil, nil, err
	}
	kept = problems[:0]
	for i := range problems {
		if problems[i].DropKind == "" {
			kept = append(kept, problems[i])
		} else {
			dropped = append(dropped, problems[i])
		}
	}
	return kept, dropped, nil
}

// dropByRules marks what can be refused for free, and returns the rest.
func (w *work) dropByRules(problems []runstore.Problem) (rest []*runstore.Problem) {
	seen := map[string]string{}
	for _, seed := range w.Seeds {
		seen[prompts.Wording(seed.Question)] = "its seed"
	}
	for i := range problems {
		p, wording := &problems[i], prompts.Wording(problems[i].Question)
		// A reviewer's rewrite may differ from its parent only in what Wording ignores.
		if earlier, repeated := seen[wording]; repeated && earlier != p.EditOf {
			p.DropKind, p.DropReason = droppedRepeat, "repeats "+earlier
		} else if flaw := prompts.Flaw(p.Question, p.Answer); flaw != "" {
			p.DropKind, p.DropReason = droppedByRule, flaw
		} else if match := cmp.Or(w.overlap, wordingMatch(w.matcher, p.Question)); match != "" {
			p.DropKind, p.DropReason = droppedBenchmark, match
		} else {
			seen[wording], rest = p.ID, append(rest, p)
		}
	}
	return rest
}

// screen lets the target try first, and returns the problems on which it does not repeat the generator's answer.
// It gets only as many tries as can show that: each further one is a chance to share the generator's mistake, and so
// to lose a hard problem. The attempts are those of the difficulty stage, which replays them.
func (w *work) screen(ctx context.Context, problems []*runstore.Problem) ([]*runstore.Problem, error) {
	err := engine.Together(len(problems), func(i int) error {
		attempts, err := w.attempts(ctx, problems[i], w.settings.MaxCorrect+1)
		if runstore.TimesRight(attempts) > w.settings.MaxCorrect {
			problems[i].VerifySkipped = "--screen: the target repeats the generator's answer"
		}
		if errors.Is(err, ErrExhausted) {
			return nil
		}
		return err
	})
	return slices.DeleteFunc(problems, func(p *runstore.Problem) bool { return p.VerifySkipped != "" }), err
}

// collectVerdicts asks until every problem has one. A verdict that the journal holds from any earlier batch stands.
func (w *work) collectVerdicts(ctx context.Context, waiting []*runstore.Problem) error {
	take := func(reply engine.Reply) error {
		for _, verdict := range prompts.ParseVerdicts(reply.Text, len(reply.Problems)) {
			at := slices.IndexFunc(waiting, func(p *runstore.Problem) bool { return p.ID == reply.Problems[verdict.Slot] })
			if at < 0 {
				continue
			}
			err := w.applyVerdict(ctx, waiting[at], verdict, reply.Model)
			if err == nil {
				waiting = slices.Delete(waiting, at, at+1)
			} else if !errors.Is(err, ErrNoAnswer) {
				return err
			}
		}
		return nil
	}
	if len(waiting) == 0 {
		return nil
	}
	if err := w.session.Earlier(w.question(runstore.Verify, config.Verify, "verify", "batch", prompts.Prompt{}), take); err != nil {
		return err
	}
	for size := maxBatch; len(waiting) > 0; {
		var ids, questions []string
		for _, p := range waiting[:min(size, len(waiting))] {
			ids, questions = append(ids, p.ID), append(questions, p.Question)
		}
		prompt, err := w.prompts.Verify(questions)
		if err != nil {
			return err
		}
		q := w.question(runstore.Verify, config.Verify, "verify", "batch", prompt, ids...)
		q.Salvage = true
		before := len(waiting)
		err = w.session.Ask(ctx, q, func(reply engine.Reply) error {
			if err := take(reply); err != nil || len(waiting) < before {
				return err
			}
			return errNoVerdict
		})
		if gaveUp, ok := errors.AsType[*engine.GaveUp](err); ok && gaveUp.CutOff() && len(ids) > 1 {
			size = (len(ids) + 1) / 2 // fewer problems need less reasoning
		} else if err != nil {
			return err
		}
	}
	return nil
}

const errNoVerdict = engine.Unusable("it holds no verdict")

func (w *work) applyVerdict(ctx context.Context, p *runstore.Problem, verdict prompts.Verdict, model string) error {
	switch flaw := prompts.Flaw(p.Question, verdict.Answer); {
	case !verdict.Valid:
		p.DropKind, p.DropReason = droppedInvalid, cmp.Or(verdict.Reason, "the verifier found it invalid")
	case !verdict.NeedsImage:
		p.DropKind, p.DropReason = droppedNoPicture, "it can be solved without the picture. "+verdict.Reason
	case flaw != "": // such as "yes", which must not replace the generator's answer
		p.DropKind, p.DropReason = droppedByRule, "by the verifier's answer, "+flaw
	default:
		grade, err := w.grade(ctx, runstore.Verify, p, p.Answer, verdict.Answer)
		if err != nil {
			return err
		}
		if p.VerifyReason = verdict.Reason; grade.Verdict == runstore.Wrong {
			p.AnswerCorrected, p.OriginalAnswer = true, p.Answer
			p.SetAnswer(verdict.Answer)
		}
	}
	p.VerifyModel, p.OriginalSolution, p.Solution = model, p.Solution, verdict.Solution
	return nil
}
