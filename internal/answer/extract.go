package answer

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// MaxReply is the size in bytes of the longest reply that is searched for an answer.
const MaxReply = 1 << 20

// hedgeMark starts what Extract returns for a reply that offers different answers.
const hedgeMark = "undecided between "

// window is how much of a reply's text is read on either side of its answer.
const window = 400

// Extract finds a reply's final answer outside its <think> blocks: the last \boxed{}, else an <answer>
// tag, else a sentence that states it. Boxes side by side come back as one list. A hedge comes back
// in a form that Compare never calls equal. A refusal, or a reply that reaches no answer, is not found.
func Extract(reply string) (final string, found bool) {
	if len(reply) > MaxReply {
		return "", false
	}
	reply = withoutThinking(reply)
	tagged, inTags := lastTag(reply)
	if inTags {
		before := strings.TrimSpace(reply[:strings.LastIndex(reply, "<answer>")])
		if other, ok := lastTag(before); ok && strings.HasSuffix(strings.TrimSuffix(before, " or"), "</answer>") && Compare(other, tagged).Verdict == Different {
			return hedge(other, tagged), true
		}
		reply = tagged
	}
	final, boxed := lastBoxes(reply)
	if !boxed {
		final = statedAnswer(reply)
	}
	if final == "" && inTags && !boxed && !isRefusal(reply) {
		final = reply
	}
	final = strings.TrimSpace(final)
	return final, final != ""
}

// withoutThinking drops reasoning blocks, also one that was cut off or whose opening tag was in the prompt.
func withoutThinking(reply string) string {
	if !strings.Contains(reply, "<") {
		return reply
	}
	for _, tag := range [...]string{"think>", "thinking>"} {
		if !strings.Contains(reply, tag) {
			continue
		}
		if i := lastIndex(reply, "</"+tag); i >= 0 {
			before, _, opened := strings.Cut(reply[:i], "<"+tag)
			if reply = reply[i+len("</"+tag):]; opened {
				reply = before + "\n" + reply
			}
		}
		reply, _, _ = strings.Cut(reply, "<"+tag)
	}
	return reply
}

func lastTag(reply string) (string, bool) {
	i := lastIndex(reply, "<answer>")
	if i < 0 {
		return "", false
	}
	inside, _, closed := strings.Cut(reply[i+len("<answer>"):], "</answer>")
	return inside, closed && strings.TrimSpace(inside) != ""
}

// A box is the content of a \boxed{} and its place in the reply.
type box struct {
	content    string
	start, end int
}

// What can't stand beside a box that holds a whole answer. Units, degrees, a list's dash and a dash in prose can.
var (
	operatorBefore = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:(?:^|[^-])-|(?:^|[^-])[-−]\$|\d|[\d})=$(\[] *[-−] *|[\d})] *[+/×·] *|[−±√^] *|\\(?:pm|mp|times|cdot|div|pi|sqrt|sin|cos|tan|ln|log) *|(?:\^|\\sqrt(?:\[\d\])?|\\[dt]?frac(?:\{.*\})?)\{ *)$`)
	})
	operatorAfter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[a-z](?:$|[^a-zA-Z])|\d|!(?:\$|\\[)\]])|\^\{?[-\dn]|[²³]|\$?(?: |\\[,;!])*(?:[π√]|\\(?:pi|sqrt|[dt]?frac|times|cdot|div|pm)(?:[^a-z]|$)|[+/×·] *[\d\\(√π]|[-−] *(?:\\|[\d.]+ *(?:$|[$\\.\n]))|(?:hundred|thousand|[mb]illion)))`)
	})
)

// isOperand reports whether the box is only a part of a formula, as in -\boxed{5} or \boxed{5}\pi.
// The box or the formula may be meant, so such a reply states no answer.
func (b box) isOperand(reply string) bool {
	const near = 24
	before, after := reply[max(b.start-near, 0):b.start], reply[b.end:min(b.end+near, len(reply))]
	// Most boxes are all of their formula, and the patterns are slow.
	opens := hasAnySuffix(strings.TrimRight(before, " "), "\n", " $", "$$", `\[`, `\(`, "=")
	closes := after == "" || hasAnyPrefix(after, "\n", ".", "$.", "$\n", "$$", `\]`, `\)`)
	return !opens && operatorBefore().MatchString(before) || !closes && operatorAfter().MatchString(after)
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// lastBox finds the last box that starts in s. Its end is -1 if it is never closed.
func lastBox(s string) (b box, found bool) {
	for range 50 { // an echo of the prompt's empty \boxed{} is skipped
		b.start = lastIndex(s, `\boxed`)
		name := `\boxed`
		if b.start < 0 {
			b.start, name = lastIndex(s, `\fbox`), `\fbox`
		}
		if b.start < 0 {
			break
		}
		rest := strings.TrimLeft(s[b.start+len(name):], " ")
		offset := len(s) - len(rest)
		if !strings.HasPrefix(rest, "{") {
			length := span(rest, func(r rune) bool { return isDigit(r) || r == '.' || r == '-' || r == '/' })
			b.content, b.end = strings.TrimSuffix(rest[:length], "."), offset+length
		} else if length := closingBrace(rest); length < 0 {
			return box{end: -1}, true
		} else {
			b.content, b.end = strings.TrimSpace(rest[1:length]), offset+length+1
		}
		if b.content != "" {
			return b, true
		}
		s = s[:b.start]
	}
	return box{}, false
}

// lastBoxes gives the answer in the last box and in those that stand beside it.
func lastBoxes(reply string) (final string, found bool) {
	last, found := lastBox(reply)
	if !found || last.end < 0 || isRefusal(last.content) || last.isOperand(reply) {
		return "", found
	}
	parts, first := []string{last.content}, last
	for len(parts) < maxBoxes {
		from := max(first.start-2*window, 0)
		previous, ok := lastBox(reply[from:first.start])
		if !ok || previous.end < 0 {
			break
		}
		previous.start, previous.end = previous.start+from, previous.end+from
		link := linkBetween(reply[previous.end:first.start])
		if link == unrelated || len(parts) == 1 && link != listed && sameAnswer(previous.content, last.content) {
			break
		}
		if link == alternative {
			return hedge(previous.content, last.content), true
		}
		if previous.isOperand(reply) {
			return "", true
		}
		parts[0] = labelBefore(reply[:first.start]) + parts[0]
		parts, first = slices.Insert(parts, 0, previous.content), previous
	}
	if len(parts) > 1 {
		parts[0] = labelBefore(reply[:first.start]) + parts[0]
		if !slices.ContainsFunc(parts, func(part string) bool { return part != parts[0] }) {
			parts = parts[:1]
		}
	}
	final = strings.Join(parts, ", ")
	if len(parts) > 1 && strings.Contains(reply[first.end:last.start], "or") {
		final = strings.Join(parts, " or ")
	}
	if isDenied(reply[:first.start], reply[last.end:]) {
		return "", true
	}
	if other := secondThought(reply[last.end:], final); other != "" {
		return hedge(final, other), true
	}
	return final, true
}

const maxBoxes = 40

func hedge(a, b string) string { return hedgeMark + a + " and " + b }

func sameAnswer(a, b string) bool { return Compare(a, b).Verdict == Equal }

// A link is how the text between two boxes joins them.
type link uint8

const (
	unrelated   link = iota // the later box replaces the earlier
	listed                  // both are parts of the answer
	alternative             // either might be the answer
)

var (
	hedgeWords      = wordSet(`or maybe perhaps possibly alternatively otherwise might could either depending unless 或 或者 也可能 也许 可能`)
	correctionWords = wordSet(`wait mistake wrong error actually correction corrected recheck rechecking incorrect oops`)
	linkWords       = wordSet(`and or text quad qquad 和 或 且`)
)

// wordsOf lists the words of s in small letters, leaving out single Latin letters.
func wordsOf(s string) []string {
	for _, w := range [...]string{"或者", "也可能", "也许"} {
		s = strings.ReplaceAll(s, w, " "+w+" ")
	}
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' })
	return slices.DeleteFunc(words, func(w string) bool { return len(w) == 1 })
}

func anyOf(words []string, set map[string]bool) bool {
	return slices.ContainsFunc(words, func(w string) bool { return set[w] })
}

func linkBetween(gap string) link {
	label := labelBefore(gap)
	if label != "" {
		gap = gap[:strings.LastIndex(gap, strings.TrimSuffix(label, " = "))]
	}
	words := wordsOf(gap)
	onlyLinks := len(gap) < 40 && !strings.ContainsAny(gap, "=0123456789") && !slices.ContainsFunc(words, func(w string) bool { return !linkWords()[w] })
	switch {
	case onlyLinks && (label != "" || !anyOf(words, hedgeWords())):
		return listed
	case anyOf(words, correctionWords()):
		return unrelated
	case anyOf(words, hedgeWords()) && len(gap) < window/2, len(gap) < window/2 && slices.Contains(words, "if"):
		return alternative
	}
	return unrelated
}

// labelBefore gives the "x = " that text ends with, or "".
func labelBefore(text string) string {
	text, ok := strings.CutSuffix(strings.TrimRight(text, " $"), "=")
	if !ok {
		return ""
	}
	text = strings.TrimRight(text, " ")
	name := text[len(strings.TrimRightFunc(text, func(r rune) bool { return isLatin(r) || isDigit(r) || r == '_' })):]
	if name == "" || !isLatin(rune(name[0])) || hasProseWord(name) || strings.HasSuffix(text, `\`+name) {
		return ""
	}
	return name + " = "
}

// isDenied reports whether the text just before or after a box says that it is wrong.
func isDenied(text, after string) bool {
	return hasAnyPrefix(strings.TrimLeft(after, ` $\)]*`), "is wrong", "is incorrect", "is not correct") ||
		hasAnySuffix(strings.TrimRight(text, ` $\([*`), " not", " isn't", " cannot be", " can't be", `\neq`, `\ne`, "不是")
}

// secondThought gives a different answer that the text after the final one offers, or "".
func secondThought(after, final string) string {
	if after = after[:min(len(after), window)]; strings.Trim(after, ".$\\]) \n*") == "" {
		return ""
	}
	offers := []string{statedAnswer(after)}
	lower := lowerASCII(after)
	for _, cue := range [...]string{"or ", "or, ", "maybe ", "perhaps ", "possibly ", "could be ", "could also be ", "might be ", "might also be ", "may be ", "may also be ", "alternatively", "或", "也可能"} {
		i := strings.Index(lower, cue)
		for i > 0 && isLatin(rune(lower[i-1])) && isLatin(rune(cue[0])) {
			skip := strings.Index(lower[i+1:], cue)
			if i += skip + 1; skip < 0 {
				i = -1
			}
		}
		// "or" belongs to the answer only when it follows at once.
		if i < 0 || (cue[0] == 'o' || cue == "或") && len(wordsOf(strings.ReplaceAll(after[:i], `\text`, ""))) > 1 {
			continue
		}
		rest := after[i+len(cue):]
		if start := strings.IndexFunc(rest, startsMath); start >= 0 && start < 25 {
			offers = append(offers, leadingAnswer(sentence(rest[start:])))
		}
	}
	for _, offer := range offers {
		if offer != "" && Compare(final, offer).Verdict == Different {
			return offer
		}
	}
	return ""
}

func startsMath(r rune) bool { return isDigit(r) || strings.ContainsRune(`$\-√π`, r) }

// lowerASCII keeps every byte at its offset, which strings.ToLower does not.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, b := range lower {
		if isUpper(rune(b)) {
			lower[i] = b | 0x20
		}
	}
	return string(lower)
}

// lastIndex is strings.LastIndex for a marker that is often absent, which a forward search finds out many times faster.
func lastIndex(s, marker string) int {
	if !strings.Contains(s, marker) {
		return -1
	}
	return strings.LastIndex(s, marker)
}
