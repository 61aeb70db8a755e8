package prompts

import (
	"strings"
	"testing"
)

const benchQuestion = `In the figure, $\angle ABC < 60^\circ$ and the bisector of angle $A$ meets the median from $C$ at $P$. A circle through $P$ touches $AB$ at its midpoint. Find $\frac{AP}{PC}$.`

func Benchmark(b *testing.B) {
	questions := []string{benchQuestion, benchQuestion, benchQuestion, benchQuestion, benchQuestion, benchQuestion}
	commission := Commission{Seeds: []Seed{{benchQuestion, "4"}}, Triples: Triples(1, 0, 0, 6)}
	replies := func(solution string) (problems, verdicts string) {
		for i := 1; i <= 6; i++ {
			problems += strings.Replace(problemBlock(id(i), benchQuestion), "because", solution, 1)
			verdicts += strings.Replace(verdictBlock(id(i), "yes", "7"), "because", solution, 1)
		}
		return problems, verdicts
	}
	problems, verdicts := replies(strings.Repeat(benchQuestion, 6))
	_, longVerdicts := replies(strings.Repeat(benchQuestion, 600))
	for _, c := range []struct {
		name string
		do   func()
	}{
		{"FirstUse", func() { must(newSet(Default().files).Generate(commission)) }},
		{"Generate", func() { must(Default().Generate(commission)) }},
		{"Verify", func() { must(Default().Verify(questions)) }},
		{"Target", func() { must(Default().Target(benchQuestion)) }},
		{"Triples", func() { Triples(1, 5, 0, 6) }},
		{"ParseProblems8KB", func() { ParseProblems(problems, 6) }},
		{"ParseVerdicts7KB", func() { ParseVerdicts(verdicts, 6) }},
		{"ParseVerdicts600KB", func() { ParseVerdicts(longVerdicts, 6) }},
		{"Flaw", func() { Flaw(benchQuestion, `\frac{7}{5}`) }},
		{"Wording", func() { Wording(benchQuestion) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.do()
			}
		})
	}
}
