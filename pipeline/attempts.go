package pipeline

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"

	"mmforge/internal/answer"
	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// maxSpoiledAttempts is how often the target may run out of tokens or give no answer before a problem is exhausted.
const maxSpoiledAttempts = 6

// ErrExhausted ends the attempts at a problem that keeps spoiling them.
const ErrExhausted = engine.Enough("the target ran out of tokens, refused or gave no answer six times")

// Tries bounds the attempts at one problem. Unless All is set, they stop once more than MaxCorrect are right.
type Tries struct {
	Attempts, MaxCorrect int
	All                  bool
}

func (w *work) attempts(ctx context.Context, p *runstore.Problem, tries int) ([]runstore.Attempt, error) {
	key := w.question(runstore.Difficulty, config.Target, "target", "attempt", prompts.Prompt{})
	return Attempts(ctx, w.session, w.prompts, key, p, Tries{tries, w.settings.MaxCorrect, w.settings.AllAttempts})
}

// Attempts has key's model try a problem until it has been right too often or has had all its tries.
// Those that it has by then come back beside any error. Each one's step is key's, numbered.
func Attempts(ctx context.Context, session *engine.Session, set *prompts.Set, key engine.Question, p *runstore.Problem, tries Tries) ([]runstore.Attempt, error) {
	prompt, err := set.Target(p.Question)
	if err != nil {
		return nil, err
	}
	key.Instructions, key.Text, key.PromptHash, key.Problems = prompt.Instructions, prompt.Text, set.Hash("target"), []string{p.ID}
	var attempts []runstore.Attempt
	spoiled := spoiledAtMost(maxSpoiledAttempts, ErrExhausted)
	for {
		// Attempts that are needed whatever they bring go out together.
		needed := tries.Attempts - len(attempts)
		if !tries.All {
			needed = min(needed, tries.MaxCorrect+1-runstore.TimesRight(attempts))
		}
		if needed <= 0 {
			return attempts, nil
		}
		wave := make([]runstore.Attempt, needed)
		err := engine.Together(needed, func(i int) error {
			q := key
			q.Step += " " + strconv.Itoa(len(attempts)+i+1)
			q.Spoiled = spoiled
			return session.Ask(ctx, q, func(reply engine.Reply) (err error) {
				wave[i], err = gradeReply(ctx, session, set, key, p, reply.Text)
				return err
			})
		})
		attempts = append(attempts, slices.DeleteFunc(wave, func(a runstore.Attempt) bool { return a.Verdict == "" })...)
		if err != nil {
			return attempts, err
		}
	}
}

// spoiledAtMost returns a Spoiled for questions that share one bound.
func spoiledAtMost(n int32, enough engine.Enough) func() error {
	var spoiled atomic.Int32
	return func() error {
		if spoiled.Add(1) >= n {
			return enough
		}
		return nil
	}
}

func gradeReply(ctx context.Context, session *engine.Session, set *prompts.Set, key engine.Question, p *runstore.Problem, reply string) (runstore.Attempt, error) {
	given, found := answer.Extract(reply)
	if !found {
		return runstore.Attempt{}, ErrNoAnswer
	}
	grade, err := Grade(ctx, session, set, judging(key), p.Question, p.Answer, given)
	if err != nil {
		return runstore.Attempt{}, err
	}
	return runstore.Attempt{Reply: reply, Answer: given, Grade: grade}, nil
}
