package demo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mmforge/prompts"
)

// A wish is the kind of problem that the generator sets next.
type wish struct {
	fate  fate
	wrong bool // it proposes a wrong answer
}

// deck holds one hand of six wishes for each transform. A batch starts at the hand of its first
// transform, and any seven pictures of a run start with all seven, so every fate is sure to appear.
var deck = [7][6]wish{
	{{hard, false}, {easy, false}, {illPosed, false}, {medium, true}, {wordy, false}, {easy, false}},
	{{easy, false}, {tricky, false}, {hard, false}, {textOnly, false}, {easy, true}, {medium, false}},
	{{medium, false}, {hard, true}, {easy, false}, {choice, false}, {wordy, false}, {hard, false}},
	{{easy, false}, {illPosed, false}, {wordy, false}, {textOnly, false}, {medium, false}, {easy, false}},
	{{hard, false}, {easy, false}, {subtle, false}, {wordy, false}, {medium, false}, {easy, true}},
	{{wordy, false}, {hard, false}, {medium, false}, {illPosed, false}, {hard, true}, {easy, false}},
	{{easy, false}, {medium, false}, {hard, false}, {easy, false}, {textOnly, false}, {wordy, false}},
}

// commissions returns how many problems a request asks for, and the hand that its first one names.
func commissions(text string) (count, hand int) {
	first := len(text)
	for i, triple := range prompts.Triples(0, 0, 0, len(deck)) {
		count += strings.Count(text, triple.Transform)
		if at := strings.Index(text, triple.Transform); at >= 0 && at < first {
			first, hand = at, i
		}
	}
	return count, hand
}

func (p *Provider) generate(c call) (reply, bool) {
	if !c.asksFor("<problem") {
		return reply{}, false
	}
	f := p.bank.recognise(c)
	count, hand := commissions(c.Text)
	taken := f.quotedIn(withoutSeeds(c.Text))
	salt := strconv.FormatUint(p.options.Seed, 10) + c.Text

	var text strings.Builder
	text.WriteString("These problems are simulated: they come from the starter corpus, not from a model.\n")
	written := 0
	for i := range count {
		if f == nil {
			fmt.Fprintf(&text, "<skip id=\"%d\">The simulated generator knows only the pictures of the starter corpus.</skip>\n", i+1)
			continue
		}
		w := deck[(hand+i/len(deck[0]))%len(deck)][i%len(deck[0])]
		set := f.serve(w.fate, taken, salt)
		if set == nil {
			fmt.Fprintf(&text, "<skip id=\"%d\">The simulated generator has no more problems for this picture.</skip>\n", i+1)
			continue
		}
		taken, written = append(taken, set.question), written+1
		solution, proposed := set.solution, set.answer
		if w.wrong && set.fate != tricky {
			solution, proposed = misguided(set, generatorSlip)
		}
		fmt.Fprintf(&text, "<problem id=\"%d\">\n<question>%s</question>\n<solution>%s</solution>\n<answer>%s</answer>\n</problem>\n",
			i+1, set.question, solution, proposed)
	}
	return reply{text: text.String(), thinking: 100 + 700*written, wait: time.Duration(300+350*written) * time.Millisecond}, true
}

// withoutSeeds cuts the seeds from a request, since a seed's question may hold one of the bank's.
func withoutSeeds(text string) string {
	if i := strings.LastIndex(text, "</seed>"); i >= 0 {
		return text[i:]
	}
	return text
}

// serve picks a problem that is not taken, or nil. It prefers one that it has served less often,
// so that a rerun differs, and then one with the wanted fate. Only a sound problem stands in for another.
func (f *figure) serve(want fate, taken []string, salt string) *problem {
	f.mu.Lock()
	defer f.mu.Unlock()
	var open []*problem
	for i, p := range f.problems {
		if (p.fate == want || p.fate.isSound()) && !slices.Contains(taken, p.question) {
			open = append(open, &f.problems[i])
		}
	}
	if len(open) == 0 {
		return nil
	}
	// The rarer fates come later in the list, and are the last to stand in.
	misfit := func(p *problem) fate {
		if p.fate == want {
			return -1
		}
		return p.fate
	}
	best := slices.MinFunc(open, func(a, b *problem) int {
		return cmp.Or(cmp.Compare(f.served[a.question], f.served[b.question]), cmp.Compare(misfit(a), misfit(b)),
			cmp.Compare(hash(salt, a.question), hash(salt, b.question)))
	})
	f.served[best.question]++
	return best
}
