package prompts

import (
	"slices"
	"strings"
)

// A Seed is a problem that came with the picture.
type Seed struct{ Question, Answer string }

// A Commission asks for one problem for each of its triples.
type Commission struct {
	Seeds    []Seed
	Triples  []Triple
	Earlier  []string // questions already written for the picture
	Language string   // "" means the seeds' language
}

type order struct {
	ID                     int
	Transform, Type, Style string
}

type generateData struct {
	Seeds    []Seed
	Orders   []order
	Earlier  []string
	Language string
}

var generateRole = role{
	samples: []any{
		generateData{[]Seed{{"a seed", "1"}}, []order{{1, "each transform", "each type", "each style"}}, []string{"a question"}, "French"},
		generateData{Seeds: []Seed{{}}, Orders: []order{{ID: 1}}},
	},
	shows:   []string{"each transform", "each type", "each style"},
	asksFor: []string{"<problem", "<question>", "<answer>"},
}

// Generate returns the prompt that asks for new problems.
func (s *Set) Generate(c Commission) (Prompt, error) {
	data := generateData{Language: Quote(c.Language)}
	for _, seed := range c.Seeds {
		data.Seeds = append(data.Seeds, Seed{Quote(seed.Question), Quote(seed.Answer)})
	}
	for i, triple := range c.Triples {
		data.Orders = append(data.Orders, order{i + 1, triple.Transform, triple.Type, triple.Style})
	}
	for _, question := range c.Earlier {
		data.Earlier = append(data.Earlier, Quote(question))
	}
	return s.Render("generate", data)
}

// A Draft is the generator's reply to one triple: a problem, or a skip and its reason.
type Draft struct {
	Slot                       int // the triple's index in the commission
	Question, Solution, Answer string
	Skipped                    bool
	Why                        string
}

// ParseProblems returns the complete drafts of a reply to asked triples, by rising slot, at most
// one for each. Blocks without ids count in the order asked; a second block for an id is a
// correction. A problem with no answer is returned, for Flaw to name.
func ParseProblems(reply string, asked int) []Draft {
	drafts, ids := make([]Draft, 0, max(asked, 0)), make([]int, 0, max(asked, 0))
	for b := range blocks(reply, "problem", "skip") {
		if d, ok := readDraft(b); ok {
			drafts, ids = append(drafts, d), append(ids, b.id())
		}
	}
	// A model that counts from 0, or copies the format's id into every block, still keeps the order.
	inOrder := slices.Contains(ids, 0) || len(ids) > 1 && asked > 1 && slices.Min(ids) == slices.Max(ids)

	bySlot := make([]Draft, max(asked, 0))
	slot := -1
	for i, d := range drafts {
		if slot++; !inOrder && ids[i] > 0 {
			slot = ids[i] - 1
		}
		if slot >= 0 && slot < asked && !d.isEmpty() {
			d.Slot = slot
			bySlot[slot] = d
		}
	}
	return slices.DeleteFunc(bySlot, Draft.isEmpty)
}

func (d Draft) isEmpty() bool { return d.Question == "" && !d.Skipped }

// readDraft reports false for a block that is only talk about the format. A broken block
// gives an empty draft, which keeps its place in the order.
func readDraft(b block) (Draft, bool) {
	if !b.complete {
		return Draft{}, false
	}
	if b.is("skip") {
		why := unescape(b.body)
		mentioned := !b.closed && b.id() == noID
		return Draft{Skipped: true, Why: why}, !mentioned && !isPlaceholder(why)
	}
	question, _ := Tag(b.body, "question")
	solution, _ := Tag(b.body, "solution")
	answer, answered := Tag(b.body, "answer")
	if isPlaceholder(question) || !strings.Contains(b.body, "</") {
		return Draft{}, false
	}
	if !b.closed && !answered {
		return Draft{}, true
	}
	return Draft{Question: question, Solution: solution, Answer: answer}, true
}
