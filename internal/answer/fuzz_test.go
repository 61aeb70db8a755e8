package answer

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzGrade(f *testing.F) {
	for i, p := range labelledPairs(f) {
		if i%3 == 0 {
			f.Add(p.gold, p.pred)
		}
	}
	f.Fuzz(checkAnyInput)
}

func TestSplicedAnswers(t *testing.T) {
	r, pairs := rand.New(rand.NewPCG(3, 4)), labelledPairs(t)
	for range 3000 {
		p, other := pairs[r.IntN(len(pairs))], pairs[r.IntN(len(pairs))].pred
		cut := func(s string) int { return r.IntN(len(s) + 1) }
		spliced := p.pred[:cut(p.pred)] + other[cut(other):]
		checkAnyInput(t, p.gold, spliced)
		checkAnyInput(t, other, p.gold)
	}
}

// checkAnyInput checks what must hold whatever the input is.
func checkAnyInput(t *testing.T, gold, pred string) {
	if got := Grade(gold, pred); got.rank() < 0 || got.Reason == "" {
		t.Errorf("no verdict or reason: %v", got)
	}
	if got := Compare(pred, pred); got.Verdict == Different {
		t.Errorf("%q differs from itself: %v", pred, got)
	}
	if shown := Unicode(pred) + UnicodeAnswer(pred); utf8.ValidString(pred) && !utf8.ValidString(shown) {
		t.Errorf("%q is shown as broken UTF-8", pred)
	}
	if utf8.ValidString(pred) && !strings.ContainsFunc(pred, func(r rune) bool { return r < ' ' || r == 0xfffe || r == 0xffff }) {
		checkMarkup(t, HTML(pred)+HTMLAnswer(pred))
	}
}

// checkMarkup fails unless the markup is well formed and has only MathML's elements.
func checkMarkup(t *testing.T, markup string) {
	known := strings.Fields("math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup mover munder munderover mtable mtr mtd")
	for decoder := xml.NewDecoder(strings.NewReader(markup)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		}
		if start, ok := token.(xml.StartElement); err != nil || ok && !slices.Contains(known, start.Name.Local) {
			t.Fatalf("%v, %v in %s", token, err, markup)
		}
	}
}

// spellings writes one random positive value in LaTeX and in plain text.
func spellings(r *rand.Rand, depth int) (latex, plain string) {
	if depth == 0 {
		leaf := [][2]string{{`\pi `, "pi"}, {"x", "x"}, {fmt.Sprint(2 + r.IntN(90)), ""}, {fmt.Sprint(2 + r.IntN(7)), ""}}[r.IntN(4)]
		return leaf[0], cmp.Or(leaf[1], leaf[0])
	}
	a, x := spellings(r, depth-1)
	b, y := spellings(r, r.IntN(depth))
	form := [][2]string{
		{`%s+%s`, `%[2]s + %[1]s`}, {`\left(%s\right)\left(%s\right)`, `(%[2]s)×(%[1]s)`}, {`\frac{%s}{%s}`, `(%s)/(%s)`},
		{`\sqrt{%s}(%s)`, `(%[2]s)*sqrt(%[1]s)`}, {`\frac{%s}{3}\pi+{(%s)}^{2}`, `(%[2]s)² + π*(%[1]s)/3`},
	}[r.IntN(5)]
	return fmt.Sprintf(form[0], a, b), fmt.Sprintf(form[1], x, y)
}

func TestValueEqualsRespellingsAndDiffersFromPerturbations(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		latex, plain := spellings(r, 1+r.IntN(3))
		for _, p := range []pair{
			{latex, plain, Equal},
			{latex, UnicodeAnswer(latex), Equal},
			{plain, `So we get $\boxed{` + latex + `}$.`, Equal},
			{latex, plain + " + 1/10^12", Different},
			{latex, "-(" + plain + ")", Different},
		} {
			if got := Grade(p.gold, p.pred); got.Verdict != p.want {
				t.Fatalf("%s ¦ %s: %v, want %s", p.gold, p.pred, got, p.want)
			}
		}
	}
}
