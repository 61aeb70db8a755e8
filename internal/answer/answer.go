// Package answer reads math as people and models write it, in LaTeX, plain text or Unicode. One parser
// serves both the comparison of answers and their display. Every function is safe for concurrent use.
package answer

import (
	"math/big"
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

// Compare compares two short answers.
func Compare(gold, pred string) Result {
	a, okA := rational(gold)
	b, okB := rational(pred)
	switch {
	case !okA || !okB:
		return Result{Unsure, "not a plain number"}
	case a.Cmp(b) == 0:
		return Result{Equal, "same value"}
	}
	return Result{Different, "the values differ"}
}

func rational(s string) (*big.Rat, bool) {
	r, err := parse(s)
	text := strings.ReplaceAll(unicodeRow(r), "−", "-")
	if err != nil || strings.Trim(text, "0123456789./-") != "" || strings.ContainsAny(text, "eEpP") {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// Readable reports whether the rules understand an answer.
func Readable(gold string) bool { return Compare(gold, gold).Verdict == Equal }

// Extract finds the final answer of a reply.
func Extract(reply string) (final string, found bool) {
	_, rest, found := strings.Cut(reply[max(strings.LastIndex(reply, `\boxed`), 0):], `\boxed`)
	if n := closingBrace(rest); found && n > 1 {
		return rest[1:n], true
	}
	return "", false
}

// Grade compares gold with a short answer or a whole reply.
func Grade(gold, pred string) Result {
	if final, found := Extract(pred); found {
		pred = final
	}
	return Compare(gold, pred)
}
