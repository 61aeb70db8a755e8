package demo

import (
	"mmforge/corpus"
	"mmforge/internal/demo/starter"
)

// starterFigures returns the starter corpus with its problems. It draws nothing yet.
func starterFigures() (figures []*figure) {
	for _, seed := range starter.Seeds() {
		sound := make([]problem, len(seed.More))
		for i, p := range seed.More {
			sound[i] = problem{question: p.Question, solution: p.Solution, answer: p.Answer}
		}
		figures = append(figures, newFigure(seed.ID, seed.Question, sound, func() []byte { return received(seed) }))
	}
	return figures
}

// received returns the seed's picture as a run sends it. One that cannot be drawn is in no corpus.
func received(seed starter.Seed) []byte {
	file, err := seed.Picture()
	if err != nil {
		return nil
	}
	picture, err := corpus.Prepare(file)
	if err != nil {
		return nil
	}
	return picture.Data
}
