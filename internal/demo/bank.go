package demo

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mmforge/prompts"
)

// A fate is what becomes of a problem in a run.
type fate int

const (
	easy     fate = iota // the target solves it at once
	wordy                // the target solves it, in words that only the judge can grade
	medium               // the target solves it about half the time
	hard                 // the target never solves it
	tricky               // the verifier gets it wrong in a batch and right alone, as the target does
	illPosed             // the verifier always objects
	subtle               // ill-posed, but the verifier notices only when it sees the problem alone
	textOnly             // it needs no picture
	choice               // multiple choice
)

// isSound reports whether a problem with this fate is one of the figure's own.
func (f fate) isSound() bool { return f <= tricky }

type problem struct {
	question, solution, answer string
	fate                       fate
	flaw                       string // what a verifier says against it
}

// A figure is a starter picture with the problems that can be set on it.
type figure struct {
	seedQuestion string
	picture      func() []byte // as a provider receives it; nil if it cannot be drawn
	problems     []problem

	mu     sync.Mutex
	served map[string]int // by question
}

// newFigure gives each sound problem a fate, and adds flawed ones. It takes a long solution as
// the mark of a hard problem. Draw is called at most once, and only when the picture is needed.
func newFigure(id, seedQuestion string, sound []problem, draw func() []byte) *figure {
	slices.SortStableFunc(sound, func(a, b problem) int { return cmp.Compare(len(b.solution), len(a.solution)) })
	fates := []fate{hard, tricky, medium, easy, easy, easy, hard, medium, easy, easy}
	for i := range sound {
		sound[i].fate = fates[i%len(fates)]
	}
	for i, p := range slices.Backward(sound) {
		if _, whole := wholeNumber(p.answer); whole && p.fate == easy {
			sound[i].fate = wordy
			break
		}
	}
	return &figure{
		seedQuestion: seedQuestion,
		picture:      sync.OnceValue(draw),
		problems:     append(sound, flawed(id, sound)...),
		served:       map[string]int{},
	}
}

func wholeNumber(answer string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSuffix(answer, `^\circ`), `^{\circ}`))
	return n, err == nil
}

// find returns the problem with this wording, or nil. A nil figure has none.
func (f *figure) find(question string) *problem {
	if f == nil {
		return nil
	}
	wording := prompts.Wording(question)
	for i, p := range f.problems {
		if p.question == question || prompts.Wording(p.question) == wording {
			return &f.problems[i]
		}
	}
	return nil
}

// quotedIn returns the figure's questions that text holds word for word, in the text's order.
func (f *figure) quotedIn(text string) []string {
	if f == nil {
		return nil
	}
	// A flawed question may begin with a sound one, so the longest at each place counts.
	at := map[int]string{}
	for _, p := range f.problems {
		for from := 0; ; {
			i := strings.Index(text[from:], p.question)
			if i < 0 {
				break
			}
			if len(p.question) > len(at[from+i]) {
				at[from+i] = p.question
			}
			from += i + len(p.question)
		}
	}
	var questions []string
	for i := 0; i < len(text) && len(at) > 0; i++ {
		if question, ok := at[i]; ok {
			questions, i = append(questions, question), i+len(question)-1
		}
	}
	return questions
}

// A bank knows every figure. It loads them on the first call, to keep start-up quick.
type bank struct {
	figures func() []*figure
	seen    sync.Map // from a picture's hash to its *figure, nil for a stranger
}

func newBank(figures func() []*figure) *bank { return &bank{figures: sync.OnceValue(figures)} }

// recognise returns the figure whose picture the call carries, or nil. Figures of one program
// share their wording, so only the bytes decide; the text says which are worth drawing first.
func (b *bank) recognise(c call) *figure {
	if len(c.Picture) == 0 {
		return nil
	}
	key := hash(string(c.Picture))
	if known, ok := b.seen.Load(key); ok {
		return known.(*figure)
	}
	var likely, others []*figure
	for _, f := range b.figures() {
		if strings.Contains(c.Text, f.seedQuestion) || len(f.quotedIn(c.Text)) > 0 {
			likely = append(likely, f)
		} else {
			others = append(others, f)
		}
	}
	var found *figure
	for _, f := range append(likely, others...) {
		if bytes.Equal(f.picture(), c.Picture) {
			found = f
			break
		}
	}
	b.seen.Store(key, found)
	return found
}
