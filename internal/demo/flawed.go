package demo

import (
	"fmt"
	"strconv"
	"strings"

	"mmforge/internal/answer"
)

// flawed returns the bad problems that the generator sets on a figure. Each truly has the flaw
// that the verifier names, whatever the picture shows.
func flawed(id string, sound []problem) []problem {
	if len(sound) == 0 {
		return nil
	}
	h := hash(id)
	base := func(i uint64) problem { return sound[(h+i)%uint64(len(sound))] }
	spoil := func(p problem, f fate, demand, step, flaw string) problem {
		return problem{p.question + " " + demand, p.solution + " " + step, p.answer, f, flaw}
	}
	k, options := 2+int(h%7), base(3)
	return []problem{
		spoil(base(0), illPosed, `Multiply the result by the number printed beside the star $\star$.`,
			"The number beside the star is 1, which changes nothing.", "The picture has no star, so the number to multiply by is not given."),
		spoil(base(1), subtle, "Then multiply the result by the scale factor of the drawing.",
			"The drawing is at full scale, so the factor is 1.", "Neither the picture nor the question gives a scale factor, so the answer is not fixed."),
		{
			fmt.Sprintf("The figure is enlarged %d times. How wide is it then, in centimetres?", k),
			fmt.Sprintf(`The figure looks about 8 cm wide, and $%d\times 8=%d$.`, k, 8*k), strconv.Itoa(8 * k),
			illPosed, "No width in centimetres is printed, so the answer would have to be measured from the picture.",
		},
		{
			fmt.Sprintf("The figure is printed on a rectangular card that is $%d$ cm long and $%d$ cm wide. Find the card's diagonal, in centimetres.", 4*k, 3*k),
			fmt.Sprintf(`By Pythagoras' theorem the diagonal is $\sqrt{%d^2+%d^2}=%d$.`, 4*k, 3*k, 5*k), strconv.Itoa(5 * k),
			textOnly, "The question states both sides of the card, so the text alone suffices.",
		},
		{
			fmt.Sprintf("Copies of the figure are numbered from $1$ to $%d$. In how many ways can two of them be chosen?", k+5),
			fmt.Sprintf(`There are $\binom{%d}{2}=%d$ pairs.`, k+5, (k+5)*(k+4)/2), strconv.Itoa((k + 5) * (k + 4) / 2),
			textOnly, "The count does not depend on what the figure shows, so the text alone suffices.",
		},
		{
			fmt.Sprintf("%s\n(A) $%s$ (B) $%s$ (C) $%s$ (D) $%s$", options.question,
				slip(options.answer, 0), options.answer, slip(options.answer, 1), slip(options.answer, 2)),
			options.solution + " That is option (B).", "B", choice, "It is multiple choice.",
		},
	}
}

// slips is how many different wrong answers slip has for one right answer.
const slips = 4

// slip returns the nth wrong answer that a solver might reach: the right one with its first number changed.
func slip(right string, n int) string {
	from := strings.IndexAny(right, "0123456789")
	if from >= 0 {
		to := len(right) - len(strings.TrimLeft(right[from:], "0123456789"))
		value, _ := strconv.Atoi(right[from:to])
		step := 1
		if value >= 20 && value%5 == 0 {
			step = 5
		}
		changed := [slips]int{value + step, value + 2*step, max(2*value, value+4*step), value - step}[n%slips]
		if changed < 1 {
			changed = value + 3*step
		}
		if wrong := right[:from] + strconv.Itoa(changed) + right[to:]; answer.Compare(right, wrong).Verdict != answer.Equal {
			return wrong
		}
	}
	return fmt.Sprintf("%s + %d", right, 1+n%slips)
}

var missteps = []string{
	"The rest can be read from the proportions of the drawing, which gives",
	"The figure looks symmetric, so the remaining two quantities are equal. That gives",
	"Taking the nearest printed value for the one that is missing gives",
	"The other case seems impossible, so only this one counts, and it gives",
}

// misguided returns working that starts as the real solution does and ends in the nth slip.
func misguided(p *problem, n int) (working, wrong string) {
	start := "Start from the values printed in the figure."
	if first, _, more := strings.Cut(p.solution, ". "); more && strings.Count(first, "$")%2 == 0 {
		start = first + "."
	}
	wrong = slip(p.answer, n)
	return fmt.Sprintf("%s %s $%s$.", start, missteps[n%len(missteps)], wrong), wrong
}
