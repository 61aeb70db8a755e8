package prompts

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Flaw returns why a problem is not worth verifying, or "". The rules know English and Chinese.
// They drop only what is plain, since the verifier catches the rest and a false drop is lost for good.
func Flaw(question, answer string) string {
	lower, bare := strings.ToLower(question), bareAnswer(answer)
	switch {
	case strings.TrimSpace(question) == "":
		return "the question is empty"
	case asksForProof(lower) || slices.Contains(proofAnswers, bare):
		return "it asks for a proof"
	case isBlank(answer):
		return "the answer is empty"
	case listsOptions(question, bare) || pointsToOptions(lower) || namesOption(bare):
		return "it is multiple choice"
	case slices.Contains(twoWayAnswers, bare):
		return "it is a yes-or-no question"
	}
	return ""
}

var (
	blankAnswers  = []string{"", "n/a", "none", "null", "unknown", "invalid", "undetermined", "cannot be determined", "-", "—", "?", "…", "无", "略", "无法确定"}
	proofAnswers  = []string{"qed", "q.e.d", "proof", "proved", "see solution", "see the solution", "见解析", "证明见解析", "得证"}
	twoWayAnswers = []string{"yes", "no", "true", "false", "是", "否", "不是", "正确", "错误"}
	wrappers      = []string{`\boxed{`, `\text{`, `\textbf{`, `\mathrm{`, `\mathbf{`, `\(`}
)

// bareAnswer strips an answer of its typesetting, for comparison with a few fixed words.
func bareAnswer(answer string) string {
	const longest = 100 // no longer text is one of them
	for answer = strings.TrimSpace(answer); len(answer) <= longest; {
		before := answer
		answer = strings.TrimRight(strings.TrimSuffix(word(answer), `\)`), "}")
		for _, wrapper := range wrappers {
			answer = strings.TrimPrefix(answer, wrapper)
		}
		if answer == before {
			break
		}
	}
	return answer
}

func isBlank(answer string) bool { return slices.Contains(blankAnswers, bareAnswer(answer)) }

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// opensClause reports whether phrase occurs where a clause starts, as an order does.
func opensClause(text, phrase string, leadIns ...string) bool {
	for from := 0; ; {
		i := strings.Index(text[from:], phrase)
		if i < 0 {
			return false
		}
		before := strings.TrimRight(text[:from+i], " *")
		last, _ := utf8.DecodeLastRuneInString(before)
		if before == "" || strings.ContainsRune("\n.,;:?。，；：？）", last) ||
			slices.ContainsFunc(leadIns, func(leadIn string) bool { return strings.HasSuffix(before, leadIn) }) {
			return true
		}
		from += i + len(phrase)
	}
}

func asksForProof(lower string) bool {
	for _, order := range []string{"prove ", "prove:", "give a proof", "explain why "} {
		if opensClause(lower, order, " and", " then", "hence", "please", ")") {
			return true
		}
	}
	// "The marks, in red, show that AB = AC. Find x." and "证明勾股定理的弦图…求…" only describe.
	describes := containsAny(lower, "find ", "what ", "how many ", "compute ", "determine ", "求", "多少")
	for _, order := range []string{"show that ", "demonstrate that ", "verify that ", "证明"} {
		if !describes && opensClause(lower, order, "hence", "please", ")") {
			return true
		}
	}
	return strings.HasPrefix(lower, "show that ") || strings.Contains(lower, ". show that ") ||
		containsAny(lower, "请证明", "试证明", "并证明") || opensClause(lower, "证明：") ||
		strings.Count(lower, "求证") > strings.Count(lower, "求证书")
}

func pointsToOptions(lower string) bool {
	return containsAny(lower, "which of the following", "which one of the following", "answer choices", "\nchoices:", "下列哪", "以下哪", "下列选项", "以下选项") ||
		containsAny(lower, "下列", "以下") && containsAny(lower, "正确的是", "错误的是")
}

// namesOption reports whether an answer is "option B" or "选B". A bare letter may name a point.
func namesOption(answer string) bool {
	for _, prefix := range []string{"option ", "choice ", "选项", "选"} {
		if rest, ok := strings.CutPrefix(answer, prefix); ok {
			return isOptionLetter(rest)
		}
	}
	return false
}

func isOptionLetter(answer string) bool {
	letter := strings.Trim(answer, "() ")
	return len(letter) == 1 && 'a' <= letter[0] && letter[0] <= 'e'
}

// optionMarks are the ways to letter an option, as the text before and after the letter.
var optionMarks = [][2]string{{"(", ")"}, {"（", "）"}, {"[", "]"}, {"", "."}, {"", ")"}, {"", "．"}, {"", "、"}}

// listsOptions reports whether the question ends in options lettered A, B, C and so on.
// Lettered parts of a figure differ: they sit inside a sentence, or the question follows them.
// Small letters also number conditions, so there the answer must be one of them.
func listsOptions(question, answer string) bool {
	for _, letters := range []string{"ABC", "abc"} {
		for _, m := range optionMarks {
			mark := func(i int) string { return m[0] + letters[i:i+1] + m[1] }
			if !strings.Contains(question, mark(1)) { // as nearly always, and far quicker than LastIndex
				continue
			}
			at := strings.LastIndex(question, mark(0))
			if at <= 0 {
				continue
			}
			stem, options := question[:at], question[at+len(mark(0)):]
			first, rest, two := strings.Cut(options, mark(1))
			if two && m[0] != "" && isOptionLetter(answer) && isOption(first) && isOption(rest) {
				return true
			}
			second, third, three := strings.Cut(rest, mark(2))
			if !three || !isOption(first) || !isOption(second) || !isOption(third) {
				continue
			}
			picksOne := isOptionLetter(answer) || strings.Contains(strings.ToLower(m[1]+options), m[1]+" "+answer)
			if endsStem(stem) && (picksOne || letters == "ABC" && !containsAny(stem, "ow many of", "几个")) {
				return true
			}
		}
	}
	return false
}

// endsStem reports whether options could follow text.
func endsStem(text string) bool {
	for _, wrapper := range wrappers {
		text = strings.TrimSuffix(text, wrapper)
	}
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, " \t$*-"))
	return strings.ContainsRune("\n?.:)_=？。：）．", last)
}

func isOption(text string) bool {
	lower := strings.ToLower(strings.Trim(text, " \t\n$},，、"))
	return lower != "and" && lower != "和" && strings.ContainsFunc(lower, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) &&
		!strings.HasPrefix(lower, "is ") && !strings.HasPrefix(lower, "has ") && !strings.HasPrefix(lower, "shows ") &&
		!containsAny(lower, "?", "？", "find ", "what ", "how many ", "compute ", "calculate ", "determine ", "express ", "求", "多少")
}
