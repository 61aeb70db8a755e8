package prompts

import (
	"slices"
	"strings"
)

type numbered struct {
	ID   int
	Text string
}

type verifyData struct{ Questions []numbered }

var verifyRole = role{
	samples: []any{verifyData{[]numbered{{1, "the first question"}, {2, "the other questions"}}}, verifyData{[]numbered{{1, "a question"}}}},
	shows:   []string{"the first question", "the other questions"},
	asksFor: []string{"<verdict", "<solution>", "<valid>", "<needs_image>", "<answer>"},
}

// Verify returns the prompt that has questions solved and ruled on. It takes no answers, so it can leak none.
func (s *Set) Verify(questions []string) (Prompt, error) {
	data := verifyData{make([]numbered, len(questions))}
	for i, question := range questions {
		data.Questions[i] = numbered{i + 1, Quote(question)}
	}
	return s.Render("verify", data)
}

// A Verdict is the verifier's ruling on one question.
type Verdict struct {
	Slot                     int // the question's index in the request
	Solution, Reason, Answer string
	Valid, NeedsImage        bool
}

// ruling is one verdict block, clear or not.
type ruling struct {
	Verdict
	id    int
	clear bool
}

func (r ruling) agrees(other ruling) bool {
	return r.clear && other.clear && r.Valid == other.Valid && r.NeedsImage == other.NeedsImage && r.Answer == other.Answer
}

// ParseVerdicts returns the clear verdicts of a reply to asked questions, by rising slot, at most
// one for each. A verdict on the wrong question would plant a wrong answer, so whatever is in
// doubt is left out, to be asked again.
func ParseVerdicts(reply string, asked int) []Verdict {
	rulings := make([]ruling, 0, max(asked, 0))
	for b := range blocks(reply, "verdict") {
		if r, ok := readRuling(b); ok {
			rulings = append(rulings, r)
		}
	}
	if !number(rulings, asked) {
		return nil
	}

	bySlot := make([]ruling, max(asked, 0))
	firstClash, answered := asked, 0
	for _, r := range rulings {
		r.Slot = r.id - 1
		if earlier := bySlot[r.Slot]; earlier.id == 0 {
			answered++
		} else if r.clear = r.agrees(earlier); !r.clear {
			firstClash = min(firstClash, r.Slot)
		}
		bySlot[r.Slot] = r
	}
	// One id twice and another never: the count may have slipped from there on.
	if answered < asked {
		bySlot = bySlot[:firstClash]
	}
	var verdicts []Verdict
	for _, r := range bySlot {
		if r.clear {
			verdicts = append(verdicts, r.Verdict)
		}
	}
	return verdicts
}

// number reports whether every ruling has an id that was asked. A full set without ids gets them by order.
func number(rulings []ruling, asked int) bool {
	if len(rulings) == asked && !slices.ContainsFunc(rulings, func(r ruling) bool { return r.id != noID }) {
		for i := range rulings {
			rulings[i].id = i + 1
		}
	}
	return !slices.ContainsFunc(rulings, func(r ruling) bool { return r.id < 1 || r.id > asked })
}

// readRuling reports false for a block that is only talk about the format.
func readRuling(b block) (ruling, bool) {
	r := ruling{id: b.id()}
	if !strings.Contains(b.body, "</") && (b.complete || r.id == noID) {
		return r, false
	}
	r.Solution, _ = Tag(b.body, "solution")
	r.Reason, _ = Tag(b.body, "reason")
	r.Answer, _ = Tag(b.body, "answer")
	if isPlaceholder(r.Solution) && isPlaceholder(r.Answer) {
		return r, false
	}
	valid, needsImage := oneOf(b.body, "valid", yesOrNo), oneOf(b.body, "needs_image", yesOrNo)
	r.Valid, r.NeedsImage = valid == "yes", needsImage != "no"
	// The solution of a problem that is kept replaces the generator's, so it may not be missing.
	solved := !isBlank(r.Answer) && (needsImage == "no" || needsImage == "yes" && !isBlank(r.Solution))
	r.clear = b.complete && (valid == "no" || r.Valid && solved)
	return r, true
}

var yesOrNo = map[string]string{"yes": "yes", "true": "yes", "是": "yes", "no": "no", "false": "no", "否": "no"}

// oneOf returns the meaning that all <name> fields in text share, or "" if there is none.
// An echo of the format's "yes|no" does not count.
func oneOf(text, name string, meanings map[string]string) (meaning string) {
	for content := range contents(text, name) {
		if strings.HasPrefix(content, "yes|no") {
			continue
		}
		next := meanings[word(content)]
		if next == "" || meaning != "" && next != meaning {
			return ""
		}
		meaning = next
	}
	return meaning
}
