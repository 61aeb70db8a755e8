package starter

import (
	"embed"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"mmforge/internal/figure/formula"
)

// Each file is a category. A family in it is a program with blanks, written «formula», and these lines:
//
//	## name
//	set LETTERS: numbers | numbers | ...     one picture for each set
//	let LETTER = formula, ...
//	says TEXT                                what every question must state
//	looks TEXT                               how to draw it
//	? ask | question | solution | answer     @ in the solution is the answer
//	+ code; code | diagnosis | how to draw it | ask | question | solution | answer
//
// Answers come from the solutions' formulas and never from the engine, so the tests that measure them are a real check.
//
//go:embed families/*.txt
var familyFiles embed.FS

const setsPerFamily = 6

type family struct {
	name, category, source, preamble, instruction string
	letters, sets, definitions                    []string
	problems                                      [][]string
	edits                                         []edit
}

type edit struct {
	lines, diagnosis, instruction string
	problem                       []string
}

// A variant is a family with one set of its numbers.
type variant struct {
	*family
	index  int
	values map[rune]*float64
}

// variants takes the categories in turn, and then the sets, so that any stretch of them is varied.
var variants = sync.OnceValue(func() (all []variant) {
	var byRank [][]*family
	for _, file := range must(fs.Glob(familyFiles, "families/*.txt")) {
		category := strings.TrimSuffix(strings.TrimPrefix(file, "families/"), ".txt")
		for rank, text := range strings.Split(string(must(familyFiles.ReadFile(file))), "## ")[1:] {
			if rank == len(byRank) {
				byRank = append(byRank, nil)
			}
			// Last file first, which opens the corpus with a triangle.
			byRank[rank] = append([]*family{parseFamily(category, text)}, byRank[rank]...)
		}
	}
	for index := range setsPerFamily {
		for _, families := range byRank {
			for _, f := range families {
				all = append(all, f.variant(index))
			}
		}
	}
	return all
})

// must is for the embedded families, all of which the tests read.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parseFamily(category, text string) *family {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), "\n")
	f := &family{name: lines[0], category: category}
	for _, line := range lines[1:] {
		keyword, rest, _ := strings.Cut(line, " ")
		fields := strings.Split(rest, " | ")
		switch keyword {
		case "set":
			letters, sets, _ := strings.Cut(rest, ": ")
			f.letters, f.sets = strings.Fields(letters), strings.Split(sets, " | ")
		case "let":
			f.definitions = strings.Split(rest, ", ")
		case "says":
			f.preamble = rest + " "
		case "looks":
			f.instruction = rest
		case "?":
			f.problems = append(f.problems, fields)
		case "+":
			f.edits = append(f.edits, edit{strings.ReplaceAll(fields[0], "; ", "\n") + "\n", fields[1], fields[2], fields[3:]})
		default:
			f.source += line + "\n"
		}
	}
	return f
}

func (f *family) variant(index int) variant {
	v := variant{f, index, map[rune]*float64{}}
	for i, number := range strings.Fields(f.sets[index]) {
		v.values[rune(f.letters[i][0])] = new(v.evaluate(number))
	}
	for _, definition := range f.definitions {
		letter, text, _ := strings.Cut(definition, " = ")
		v.values[rune(letter[0])] = new(v.evaluate(text))
	}
	return v
}

func (v variant) id() string     { return fmt.Sprintf("%s-%d", v.name, v.index+1) }
func (v variant) header() string { return "# " + v.id() }

func (v variant) evaluate(text string) float64 {
	return must(formula.Parse(text, func(letter rune) *float64 { return v.values[letter] }))()
}

func (v variant) fill(text string, write func(float64) string) string {
	parts := strings.Split(text, "«")
	for i, part := range parts[1:] {
		blank, after, _ := strings.Cut(part, "»")
		parts[i+1] = write(v.evaluate(blank)) + after
	}
	return strings.Join(parts, "")
}

func (v variant) code(text string) string {
	return v.fill(text, func(value float64) string { return strconv.FormatFloat(value, 'g', 14, 64) })
}

var symbols = strings.NewReplacer("°", `^\circ`, "∠", `\angle `, "△", `\triangle `, "·", `\cdot `, "∥", `\parallel `, "π", `\pi `)

func (v variant) prose(text string) string {
	return symbols.Replace(v.fill(text, func(value float64) string {
		exact, ok := formula.Recognize(value)
		if !ok {
			panic(fmt.Sprintf("%s: %v has no exact form in %q", v.id(), value, text))
		}
		return exact.TeX()
	}))
}

func (v variant) problem(fields []string) Problem {
	answer := v.prose(fields[3])
	solution := strings.ReplaceAll(v.prose(fields[2]), "@", answer)
	return Problem{v.prose(v.preamble + fields[1]), solution, answer, v.code(fields[0])}
}

func (v variant) program(edits []edit, p Problem) string {
	text := v.header() + "\n" + v.source
	for _, e := range edits {
		text += e.lines
	}
	return v.code(text) + "ask(" + p.Ask + ")\n"
}
