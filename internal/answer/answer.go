// Package answer reads math as people and models write it, in LaTeX, plain text or Unicode.
//
// One parser turns notation into nodes. Display sets the nodes as Unicode or MathML; comparison reads
// their meaning and works it out, exactly where it can. Every function is safe for concurrent use.
package answer

import (
	"errors"
	"strings"
)

// A Verdict says how two answers relate.
type Verdict string

// The verdicts. Unsure means that rules cannot decide, and a judge who sees the question should.
const (
	Equal     Verdict = "equal"
	Different Verdict = "different"
	Unsure    Verdict = "unsure"
)

// A Result is a verdict with a short reason.
type Result struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
}

// Grade compares gold with a short answer or with the final answer of a whole reply.
func Grade(gold, pred string) Result {
	if len(pred) > MaxReply {
		return unsure("the reply is over 1 MiB")
	}
	if final, found := Extract(pred); found {
		return Compare(gold, final)
	}
	pred = strings.TrimSpace(withoutThinking(pred))
	result := Compare(gold, pred)
	if result.Verdict == Unsure && (pred == "" || strings.Count(pred, " ") > 12 && hasProseWord(pred)) {
		return unsure("the reply states no final answer")
	}
	return result
}

// Compare compares two short answers.
func Compare(gold, pred string) Result {
	if result, ok := comparePlain(gold, pred); ok {
		return result
	}
	return compareParsed(gold, pred)
}

func compareParsed(gold, pred string) Result {
	if strings.HasPrefix(pred, hedgeMark) || strings.HasPrefix(gold, hedgeMark) {
		return unsure("the reply hedges between different answers")
	}
	a, err := parseAnswer(gold)
	if err != nil {
		return unreadable(err, gold, pred)
	}
	b, err := parseAnswer(pred)
	if err != nil {
		return unreadable(err, gold, pred)
	}
	var c comparer
	result, err := c.compareNotation(a, b)
	switch {
	case errors.Is(err, errTooLarge):
		return unsure(err.Error())
	case (err != nil || result.Verdict == Unsure) && unicodeRow(a) != "" && unicodeRow(a) == unicodeRow(b):
		return equal("written alike")
	case err != nil:
		return unsure(err.Error())
	case result.Verdict == Different && (c.hasDecimalComma(a, b) || c.hasDecimalComma(b, a)):
		return unsure("a comma may be a decimal point")
	}
	return result
}

// Readable reports whether the rules understand gold, so that it can be a reward's ground truth.
func Readable(gold string) bool {
	r, err := parseAnswer(gold)
	if err != nil || strings.HasPrefix(gold, hedgeMark) {
		return false
	}
	var c comparer
	result, err := c.compareNotation(r, r)
	return err == nil && result.Verdict == Equal
}

func parseAnswer(s string) (row, error) {
	if len(s) > maxFormula {
		return nil, errTooLarge
	}
	s = strings.Trim(s, " \t\r\n`")
	if inner, ok := strings.CutPrefix(s, "**"); ok {
		s = strings.ReplaceAll(inner, "**", "")
	}
	return parse(s)
}

func unreadable(err error, gold, pred string) Result {
	if !errors.Is(err, errTooLarge) && strings.TrimSpace(gold) == strings.TrimSpace(pred) {
		return equal("written alike")
	}
	return unsure(err.Error())
}

// compareNotation compares under every sense of the ambiguous notations that come up.
func (c *comparer) compareNotation(gold, pred row) (Result, error) {
	first, met, firstErr := c.compareIn(0, gold, pred)
	if met[0]|met[1] == 0 || errors.Is(firstErr, errTooLarge) {
		return first, firstErr
	}
	// Between 123,456 and 456,123 neither side shows which sense is meant.
	free := (met[0] | met[1]) & lenient &^ (met[0] & met[1] & commaParts)
	bound := (met[0] | met[1]) &^ free
	if first.Verdict == Equal {
		bound &^= looseNames | commaParts // these only ever make more answers match
	}
	var agreed Result
	for strict := range subsets(bound) {
		best, bestErr := first, firstErr
		if strict != 0 {
			best, _, bestErr = c.compareIn(strict, gold, pred)
		}
		for senses := range subsets(free) {
			if senses == 0 || best.Verdict == Equal {
				continue
			}
			if result, _, err := c.compareIn(strict|senses, gold, pred); err == nil && result.Verdict == Equal {
				best, bestErr = result, nil
			}
		}
		switch {
		case bestErr != nil && (strict == 0 || errors.Is(bestErr, errTooLarge)):
			return best, bestErr
		case bestErr != nil: // that sense is not possible here
		case strict == 0:
			agreed = best
		case best.Verdict != agreed.Verdict && agreed.Verdict != Unsure:
			return unsure("the notation can be read in two ways"), nil
		}
	}
	return agreed, nil
}

// subsets yields every subset of the notations, the empty one first.
func subsets(of reading) func(func(reading) bool) {
	return func(yield func(reading) bool) {
		for s := reading(0); yield(s) && s != of; {
			s = (s - of) & of
		}
	}
}

func (c *comparer) compareIn(senses reading, gold, pred row) (result Result, met [2]reading, err error) {
	readers := [2]reader{{senses: senses}, {senses: senses}}
	defer func() { met = [2]reading{readers[0].met, readers[1].met} }()
	defer catch(&err)
	result.Verdict = Unsure
	a, b := readers[0].answer(gold), readers[1].answer(pred)
	c.charge(500 * (a.size + b.size))
	return c.compare(c.settle(a), c.settle(b)), met, nil
}

// hasDecimalComma reports whether a is like 3,5 and b is that number with a point.
func (c *comparer) hasDecimalComma(a, b row) bool {
	for i := 1; i < min(len(a)-1, 5); i++ {
		comma := a[i].is(",") || a[i].kind == group && plainText(a[i].args[0]) == ","
		if comma && isWhole(a[i-1]) && isWhole(a[i+1]) && !a[i+1].spaced {
			pointed := append(append(a[:i-1:i-1], node{kind: number, text: a[i-1].text + "." + a[i+1].text}), a[i+2:]...)
			result, _, err := c.compareIn(0, pointed, b)
			return err == nil && result.Verdict == Equal
		}
	}
	return false
}
