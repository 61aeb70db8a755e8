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

var _ = addActor((*Provider).judge)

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

func mark(reference, given string) prompts.Judgement {
	if _, rest, ok := strings.Cut(given, inWords); ok {
		var n int
		if _, err := fmt.Sscanf(rest, "%d", &n); err == nil {
			given = strconv.Itoa(n + 1)
		}
	}
	switch answer.Grade(reference, given).Verdict {
	case answer.Equal:
		return prompts.Same
	case answer.Different:
		return prompts.Differs
	}
	// The simulation has no more sense than the rules, and must not invent a failure.
	return prompts.NoAnswer
}
