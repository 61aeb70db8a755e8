package answer

import (
	"slices"
	"strings"
)

// tail is how much of a reply's end is searched for a stated answer.
const tail = 4000

// statedAnswer finds "the answer is …", "#### …" or a closing "Therefore … is …" in a reply without a box.
func statedAnswer(reply string) string {
	reply = strings.TrimSpace(reply[max(len(reply)-tail, 0):])
	lower := lowerASCII(reply)
	for before, tries := len(reply), 0; tries < 8; tries++ {
		start, stop := lastCue(lower[:before])
		if start < 0 {
			break
		}
		before = start
		rest, ok := afterCue(reply[stop:], lower[start:stop])
		if !ok {
			continue
		}
		said := sentence(rest)
		lead := wordsOf(lower[sentenceStart(lower[:start]):start])
		if said == "" || isRefusal(said) || anyOf(lead, supposing()) || strings.HasSuffix(said, "?") {
			return ""
		}
		final := trimReason(said)
		if other := secondThought(rest[len(final):], final); other != "" {
			return hedge(final, other)
		}
		if left, right, ok := strings.Cut(final, " or "); ok && isHedge(lead, left, right) {
			return hedge(left, right)
		}
		return final
	}
	return conclusion(reply)
}

var supposing = wordSet(`if whether suppose assume assuming unless cannot can't unable not don't`)

// isHedge tells "3 or 5" from the solutions "x = 3 or x = 5" and from one value in two spellings.
func isHedge(lead []string, left, right string) bool {
	if strings.ContainsAny(left, "=<>≤≥") || strings.Contains(left, `\le`) || strings.Contains(left, `\ge`) {
		return anyOf(lead, hedgeWords())
	}
	return Compare(strings.TrimPrefix(left, "either "), right).Verdict == Different
}

func lastCue(lower string) (start, stop int) {
	start = -1
	for _, cue := range [...]string{"answer", "####", "答案", "故选", "correct option", "correct choice"} {
		if i := strings.LastIndex(lower, cue); i > start {
			start, stop = i, i+len(cue)
		}
	}
	return start, stop
}

// afterCue passes the "is" or ":" that leads from a cue to the answer; ok is false if there is none.
func afterCue(s, cue string) (rest string, ok bool) {
	if cue == "####" { // also a Markdown heading
		rest = strings.TrimSpace(s)
		return rest, rest != "" && !strings.Contains(rest, "\n") && startsMath(rune(rest[0]))
	}
	s, ok = strings.TrimPrefix(s, "s"), cue == "故选"
	for _, aside := range [...]string{" to the question", " to this question", " to the problem", " to this problem"} {
		s = strings.TrimPrefix(s, aside)
	}
	for {
		trimmed := strings.TrimLeft(s, " \t*\"}")
		before := len(trimmed)
		for _, verb := range [...]string{"is ", "is:", "is\n", "is*", "are ", "are:", "should be", "would be", "must be", "will be", ":", "：", "=", "\n", "\r", "是", "为"} {
			trimmed = strings.TrimPrefix(trimmed, verb)
		}
		if len(trimmed) == before {
			return trimmed, ok
		}
		s, ok = trimmed, true
	}
}

// sentence is the start of s up to a full stop or line break outside math.
func sentence(s string) string {
	for i := 0; i < len(s); i++ {
		if s[i] == '$' || s[i] == '\\' {
			if length, _ := delimited(s[i:]); length > 0 {
				i += length - 1
				continue
			}
		}
		atBreak := i+1 == len(s) || strings.IndexByte(" \n\r*<", s[i+1]) >= 0
		abbreviated := strings.HasSuffix(s[:i], "..") || strings.HasSuffix(s[:i], " sq") || strings.HasSuffix(s[:i], "approx")
		if s[i] == '\n' || s[i] == '.' && atBreak && !abbreviated || strings.HasPrefix(s[i:], "。") || strings.HasPrefix(s[i:], "<|") || strings.HasPrefix(s[i:], "</") {
			s = s[:i]
		}
	}
	return strings.TrimRight(s, " \r\t*\"")
}

func sentenceStart(s string) int {
	start := 0
	for _, stop := range [...]string{". ", "\n", "。", "? ", "! "} {
		if i := strings.LastIndex(s, stop); i >= 0 {
			start = max(start, i+len(stop))
		}
	}
	return start
}

// trimReason cuts off the explanation that follows an answer in its sentence.
func trimReason(s string) string {
	for _, lead := range [...]string{" because ", " since ", ", as ", " as shown", ", which ", "，因为", "**"} {
		if i := strings.Index(s, lead); i > 0 && (lead != "**" || !anyOf(wordsOf(s[i:]), doubtWords()) && !anyOf(wordsOf(s[i:]), linkWords()) && strings.HasPrefix(s[i:], "** ")) {
			s = s[:i]
		}
	}
	return strings.TrimRight(s, " ,")
}

// leadingAnswer is the longest run of words at the start of s that reads as a formula, or "".
func leadingAnswer(s string) string {
	for s, tries := s[:min(len(s), 80)], 0; s != "" && tries < 12; tries++ {
		if s = strings.TrimRight(s, " ,;?!"); Readable(s) && !strings.Contains(s, ", ") {
			return s
		}
		s = s[:max(strings.LastIndexAny(s, " )"), 0)]
	}
	return ""
}

var concluding = wordSet(`therefore thus hence so finally`)

// conclusion reads a last sentence such as "Therefore, the length of CE is 25."
func conclusion(reply string) string {
	if !strings.HasSuffix(reply, ".") && !strings.HasSuffix(reply, "。") { // else it may be cut off
		return ""
	}
	last := sentence(reply[sentenceStart(strings.TrimRight(reply, ".。")):])
	words := wordsOf(last)
	chinese := strings.HasPrefix(last, "所以") || strings.HasPrefix(last, "因此")
	if len(words) == 0 || !concluding()[words[0]] && !chinese || anyOf(words, doubtWords()) || anyOf(words, planning()) || chinese && strings.ContainsAny(last, "不或可") {
		return ""
	}
	start := len(words[0])
	if chinese {
		start = len("所以")
	}
	verbs := 0
	for _, verb := range [...]string{" is ", " are ", " equals ", "是", "为"} {
		if i := strings.LastIndex(last, verb); i >= 0 {
			start, verbs = max(start, i+len(verb)), verbs+strings.Count(last, verb)
		}
	}
	final := strings.TrimPrefix(strings.Trim(last[min(start, len(last)):], " ,，:*"), "equal to ")
	if verbs > 1 || !strings.ContainsFunc(final, func(r rune) bool { return isDigit(r) || r == '\\' || r == 'π' }) || !Readable(final) {
		return ""
	}
	return final
}

// planning words show that a sentence is a step, not the end.
var planning = wordSet(`let let's need next first now try check`)

func isRefusal(s string) bool {
	if len(s) < len("n/a") {
		return s == "?"
	}
	lower := strings.ToLower(s[:min(len(s), window)])
	if slices.Contains([]string{"unknown", "unclear", "n/a", "...", "answer", "your answer"}, strings.Trim(strings.TrimPrefix(lower, `\text`), "{} ")) {
		return true
	}
	return slices.ContainsFunc([]string{
		"i cannot", "i can't", "i can’t", "unable to", "don't know", "do not know", "not sure", "sorry", "not visible", "not provided",
		"not clear", "unclear", "not possible to", "impossible to", "not enough information", "insufficient", "cannot be determined", "cannot determine", "无法",
	}, func(phrase string) bool { return strings.Contains(lower, phrase) })
}
