package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"mmforge/internal/config"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// maxRounds bounds the calls for one batch: the first, and those that ask for what was skipped or cut off.
const maxRounds = 3

// A batch that has some problems stays short if the model spoils this many replies for the rest.
const (
	maxSpoiledTopUps = 2
	errShortBatch    = engine.Enough("the generator writes no more")
)

// generate writes one batch of problems for each pass.
func (w *work) generate(ctx context.Context) ([]runstore.Problem, error) {
	commission := prompts.Commission{Language: w.settings.Language}
	for _, seed := range w.Seeds {
		commission.Seeds = append(commission.Seeds, prompts.Seed{Question: seed.Question, Answer: seed.Answer})
	}
	problems := make([]runstore.Problem, 0, w.settings.PerImage)
	nextTriple := w.stamps[0].Revision * w.settings.PerImage * maxRounds // a rerun gets other triples
	for pass := 1; pass <= w.stamps[0].Passes; pass++ {
		wanted := len(problems) + w.settings.PerImage
		for round := 1; round <= maxRounds && len(problems) < wanted; round++ {
			commission.Triples = prompts.Triples(w.settings.Seed, w.Ordinal, nextTriple, wanted-len(problems))
			nextTriple += len(commission.Triples)
			prompt, err := w.prompts.Generate(commission)
			if err != nil {
				return nil, err
			}
			q := w.question(runstore.Generate, config.Generate, "generate", fmt.Sprintf("pass %d, round %d", pass, round), prompt)
			q.Salvage = true
			if len(problems) > wanted-w.settings.PerImage {
				q.Spoiled = spoiledAtMost(maxSpoiledTopUps, errShortBatch)
			}
			err = w.session.Ask(ctx, q, func(reply engine.Reply) error {
				drafts := prompts.ParseProblems(reply.Text, len(commission.Triples))
				if len(drafts) == 0 {
					return engine.Unusable("it holds no problem")
				}
				for _, draft := range drafts {
					if !draft.Skipped {
						problems = append(problems, w.newProblem(draft, commission.Triples[draft.Slot], reply.Model, pass, problems))
						commission.Earlier = append(commission.Earlier, draft.Question)
					}
				}
				return nil
			})
			if errors.Is(err, errShortBatch) {
				break
			} else if err != nil {
				return nil, err
			}
		}
	}
	return problems, nil
}

func (w *work) newProblem(draft prompts.Draft, triple prompts.Triple, model string, pass int, earlier []runstore.Problem) runstore.Problem {
	p := runstore.Problem{
		ID: runstore.ProblemID(w.ImageID, draft.Question), ImageID: w.ImageID, Image: w.stamps[0].Image,
		Question: draft.Question, Solution: draft.Solution, Templates: runstore.Templates(triple),
		GenerateModel: model, Pass: pass, Simulated: w.run.Manifest.Simulated,
	}
	p.SetAnswer(draft.Answer)
	if len(w.Seeds) > 0 {
		p.SeedID, p.Category, p.Source = w.Seeds[0].ID, w.Seeds[0].Category, w.Seeds[0].Source
	}
	if slices.ContainsFunc(earlier, func(other runstore.Problem) bool { return other.ID == p.ID }) {
		p.ID += "-" + strconv.Itoa(len(earlier)+1) // a repeat, which verify will drop under an id of its own
	}
	return p
}
