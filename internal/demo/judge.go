package demo

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"mmforge/internal/answer"
	"mmforge/prompts"
)

// inWords begins an answer that no rule can grade.
const inWords = "one more than "

func (p *Provider) judge(c call) (reply, bool) {
	if !c.asksFor("<equal>") {
		return reply{}, false
	}
	reference, _ := prompts.Tag(c.Text, "reference")
	given, _ := prompts.Tag(c.Text, "response")
	text := fmt.Sprintf("This judgement is simulated.\n<equal>%s</equal>", mark(reference, cmp.Or(given, c.Text)))
	return reply{text: text, thinking: 200, wait: 400 * time.Millisecond}, true
}

// mark knows the rules, and the ways in which the simulated models write an answer.
func mark(reference, given string) prompts.Judgement {
	if final, found := answer.Extract(given); found {
		given = final
	}
	if _, rest, ok := strings.Cut(given, inWords); ok {
		var n int
		if _, err := fmt.Sscanf(rest, "%d", &n); err == nil {
			given = strconv.Itoa(n + 1)
		}
		if whole, ok := wholeNumber(reference); ok {
			reference = strconv.Itoa(whole)
		}
	}
	switch verdict := answer.Compare(reference, given).Verdict; {
	case verdict == answer.Equal, given == reference:
		return prompts.Same
	case verdict == answer.Different, shape(given) == shape(reference):
		return prompts.Differs
	}
	// The simulation has no more sense than that, and must not invent a failure.
	return prompts.NoAnswer
}

// shape is what a slip leaves unchanged in an answer.
func shape(value string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789 +", r) {
			return -1
		}
		return r
	}, value)
}
