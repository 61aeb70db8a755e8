package demo

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"mmforge/prompts"
)

// Each role errs in its own way. A target that repeated the generator's wrong answer would start a dispute.
const (
	generatorSlip = 0
	verifierSlip  = 1
	targetSlips   = 1 // and those after it
)

var questionTags = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)<question[^<>]*>\s*(.*?)\s*</question>`)
})

// questions returns what a request asks: by its tags or, if an edited prompt has none, by known wording.
func questions(text string, f *figure) (asked []string) {
	for _, match := range questionTags().FindAllStringSubmatch(text, -1) {
		asked = append(asked, match[1])
	}
	if asked == nil {
		return f.quotedIn(text)
	}
	return asked
}

func (p *Provider) verify(c call) (reply, bool) {
	if !c.asksFor("<verdict") {
		return reply{}, false
	}
	f := p.bank.recognise(c)
	asked := questions(c.Text, f)
	var text strings.Builder
	text.WriteString("These verdicts are simulated.\n")
	for i, question := range asked {
		text.WriteString(verdictBlock(i+1, rule(f.find(question), len(asked) == 1)))
	}
	return reply{text: text.String(), thinking: 1400 * len(asked), wait: time.Duration(1300+350*len(asked)) * time.Millisecond}, true
}

func verdictBlock(id int, v prompts.Verdict) string {
	return fmt.Sprintf("<verdict id=\"%d\">\n<solution>%s</solution>\n<valid>%s</valid>\n<needs_image>%s</needs_image>\n"+
		"<reason>%s</reason>\n<answer>%s</answer>\n</verdict>\n", id, v.Solution, yesNo(v.Valid), yesNo(v.NeedsImage), v.Reason, v.Answer)
}

// rule is the verifier's verdict. It errs only in a batch, so a second solve always finds the truth.
func rule(p *problem, alone bool) prompts.Verdict {
	if p == nil {
		return prompts.Verdict{NeedsImage: true, Reason: "The simulated verifier knows only the starter corpus's problems, so it cannot check this one."}
	}
	v := prompts.Verdict{Solution: p.solution, Answer: p.answer, Valid: true, NeedsImage: true, Reason: "The solution uses values that only the picture gives."}
	switch {
	case p.fate == tricky && !alone:
		v.Solution, v.Answer = misguided(p, verifierSlip)
	case p.fate == textOnly:
		v.NeedsImage, v.Reason = false, p.flaw
	case p.fate == illPosed, p.fate == choice, p.fate == subtle && alone:
		v = prompts.Verdict{Solution: p.flaw, Reason: p.flaw, NeedsImage: true}
	}
	return v
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// solve plays the target and, for a call without a picture, the blind solver.
func (p *Provider) solve(c call) (reply, bool) {
	if !c.asksFor(`\boxed`) {
		return reply{}, false
	}
	r := reply{thinking: 1600, wait: 750 * time.Millisecond, mayBreak: true}
	if len(c.Picture) == 0 {
		r.text, r.thinking = p.solveBlind(c), 400
		return r, true
	}
	f := p.bank.recognise(c)
	r.text = "The simulated solver knows only the starter corpus's problems, so it cannot answer this one."
	if asked := questions(c.Text, f); len(asked) > 0 {
		if known := f.find(asked[0]); known != nil {
			r.text = boxed(attempt(known, c))
		}
	}
	return r, true
}

func attempt(p *problem, c call) (working, final string) {
	switch n, _ := wholeNumber(p.answer); {
	case p.fate == wordy:
		return p.solution, fmt.Sprintf(`\text{%s%d}`, inWords, n-1)
	case p.fate == hard, p.fate == subtle, p.fate == illPosed, p.fate == medium && c.dice.IntN(2) == 0:
		return misguided(p, targetSlips+c.dice.IntN(slips-targetSlips))
	}
	return p.solution, p.answer
}

func boxed(working, final string) string {
	return fmt.Sprintf("(A simulated attempt.)\n\n%s\n\nSo the answer is $\\boxed{%s}$.", working, final)
}

func (p *Provider) solveBlind(c call) string {
	for _, f := range p.bank.figures() {
		for _, known := range f.problems {
			if known.fate == textOnly && strings.Contains(c.Text, known.question) {
				return boxed(known.solution, known.answer)
			}
		}
	}
	return "(A simulated attempt.) The values are in the picture.\n\nCANNOT BE SOLVED WITHOUT THE PICTURE"
}
