package pipeline

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"

	"mmforge/internal/answer"
	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
)

// maxSpoiledAttempts is how often the target may run out of tokens or give no answer before a problem is exhausted.
const maxSpoiledAttempts = 6

const errExhausted = engine.Enough("the target ran out of tokens, refused or gave no answer six times")

// attempts has the target try a problem until it has been right too often or has had all its tries.
// Those that it has by then come back beside any error.
func (w *work) attempts(ctx context.Context, p *runstore.Problem) ([]runstore.Attempt, error) {
	prompt, err := w.prompts.Target(p.Question)
	if err != nil {
		return nil, err
	}
	var attempts []runstore.Attempt
	var spoiled atomic.Int32
	for {
		// Attempts that are needed whatever they bring go out together.
		needed := w.settings.Attempts - len(attempts)
		if !w.settings.AllAttempts {
			needed = min(needed, w.settings.MaxCorrect+1-runstore.TimesRight(attempts))
		}
		if needed <= 0 {
			return attempts, nil
		}
		wave := make([]runstore.Attempt, needed)
		err := engine.Together(needed, func(i int) error {
			q := w.question(runstore.Difficulty, config.Target, "target", "attempt "+strconv.Itoa(len(attempts)+i+1), prompt, p.ID)
			q.Spoiled = func() error {
				if spoiled.Add(1) >= maxSpoiledAttempts {
					return errExhausted
				}
				return nil
			}
			return w.session.Ask(ctx, q, func(reply engine.Reply) (err error) {
				wave[i], err = w.gradeReply(ctx, p, reply.Text)
				return err
			})
		})
		attempts = append(attempts, slices.DeleteFunc(wave, func(a runstore.Attempt) bool { return a.Verdict == "" })...)
		if err != nil {
			return attempts, err
		}
	}
}

func (w *work) gradeReply(ctx context.Context, p *runstore.Problem, reply string) (runstore.Attempt, error) {
	given, found := answer.Extract(reply)
	if !found {
		return runstore.Attempt{}, ErrNoAnswer
	}
	grade, err := w.grade(ctx, runstore.Difficulty, p, p.Answer, given)
	if err != nil {
		return runstore.Attempt{}, err
	}
	return runstore.Attempt{Reply: reply, Answer: given, Grade: grade}, nil
}
