package answer

import (
	"html"
	"strings"
	"unicode/utf8"
)

// Unicode renders the math in prose as terminal text. It finds $…$, $$…$$, \(…\), \[…\] and bare
// LaTeX. Currency dollars and whatever does not parse stay as written.
func Unicode(text string) string {
	return renderProse(text, func(s string) string { return s }, func(r row, _ bool) string { return unicodeRow(r) })
}

// HTML is escaped text with its math, found as Unicode finds it, in MathML.
func HTML(text string) string { return renderProse(text, html.EscapeString, mathML) }

// UnicodeAnswer is Unicode for an answer, which may be a formula without delimiters.
func UnicodeAnswer(answer string) string {
	if r, ok := bareFormula(answer); ok {
		return unicodeRow(r)
	}
	return Unicode(answer)
}

// HTMLAnswer is HTML for an answer, which may be a formula without delimiters.
func HTMLAnswer(answer string) string {
	if r, ok := bareFormula(answer); ok {
		return mathML(r, false)
	}
	return HTML(answer)
}

func bareFormula(answer string) (row, bool) {
	if strings.Contains(strings.ReplaceAll(answer, `\$`, ""), "$") || strings.Contains(answer, `\(`) || !strings.ContainsAny(answer, `\^_{`) {
		return nil, false
	}
	r, err := parse(answer)
	return r, err == nil
}

func renderProse(text string, prose func(string) string, math func(r row, block bool) string) string {
	var out strings.Builder
	done := 0 // text before this is written
	for i := 0; i < len(text); {
		next := strings.IndexAny(text[i:], `$\^_√`)
		if next < 0 {
			break
		}
		i += next
		if len(text) > i+1 && text[i] == '\\' && strings.IndexByte("$%&#_", text[i+1]) >= 0 {
			out.WriteString(prose(text[done:i]))
			done, i = i+1, i+2
			continue
		}
		start := i
		length, block := delimited(text[i:])
		if length == 0 && startsBareMath(text, i) {
			start, length = bareSpan(text, done, i)
		}
		if length == 0 {
			i++
			continue
		}
		i = max(start+length, i+1)
		if r, err := parse(text[start:i]); err == nil && len(r) > 0 {
			out.WriteString(prose(text[done:start]))
			out.WriteString(math(r, block))
			done = i
		}
	}
	out.WriteString(prose(text[done:]))
	return out.String()
}

// delimited measures the formula, delimiters included, that s starts with.
func delimited(s string) (length int, block bool) {
	s = s[:min(len(s), maxFormula)]
	for _, pair := range [...][2]string{{"$$", "$$"}, {`\[`, `\]`}, {`\(`, `\)`}, {`\begin{`, `\end{`}} {
		if !strings.HasPrefix(s, pair[0]) {
			continue
		}
		inner := strings.Index(s[len(pair[0]):], pair[1])
		if inner < 0 {
			return 0, false
		}
		length = len(pair[0]) + inner + len(pair[1])
		if pair[1] == `\end{` {
			length += strings.IndexByte(s[length:], '}') + 1
		}
		return length, pair[0] != `\(`
	}
	if s[0] != '$' {
		return 0, false
	}
	for i, open := 1, 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '{':
			open++
		case '}':
			open--
		case '$':
			if open > 0 && strings.Contains(s[:i], `\text`) {
				continue
			}
			if isCurrency(s[1:i], s[i+1:]) {
				return 0, false
			}
			return i + 1, false
		}
	}
	return 0, false
}

// isCurrency reports whether the text between two dollars is prose about money.
func isCurrency(between, after string) bool {
	if strings.Contains(between, "\n\n") {
		return true
	}
	if strings.ContainsAny(between, `\^_{`) {
		return false
	}
	amount := span(strings.TrimLeft(between, " "), isDigit) > 0
	if amount && span(after, isDigit) > 0 {
		return true
	}
	words := 0
	for field := range strings.FieldsSeq(between) {
		if hasProseWord(field) {
			words++
		}
	}
	return amount && words > 0 && strings.HasSuffix(between, " ") && !strings.HasPrefix(between, " ") || words > 2
}

// startsBareMath reports whether the sign at i is LaTeX outside delimiters, not a path or a snake_case name.
func startsBareMath(text string, i int) bool {
	rest := text[i:]
	switch rest[0] {
	case '$':
		return false
	case '\\':
		return span(rest[1:], isLatin) > 1 || strings.HasPrefix(rest, `\{`)
	case '^':
		return i > 0 && len(rest) > 1
	case '_':
		oneLetter := i > 0 && isLatin(rune(text[i-1])) && (i == 1 || !isLatin(rune(text[i-2])))
		return strings.HasPrefix(rest, "_{") || oneLetter && span(rest[1:], func(r rune) bool { return isLatin(r) || isDigit(r) }) == 1
	}
	return strings.HasPrefix(rest, "√{")
}

// bareSpan finds the run of math around i: it starts with i's chunk and stops before the next word of prose.
func bareSpan(text string, floor, i int) (start, length int) {
	start = i
	for start > floor && i-start < 40 && text[start-1] > ' ' && text[start-1] < utf8.RuneSelf && text[start-1] != '$' {
		start--
	}
	if hasProseWord(text[start:i]) && text[i] == '\\' {
		start = i
	}
	stop := i + chunkLength(text[i:])
	for stop < len(text) && text[stop] == ' ' && strings.IndexByte(".,;:?", text[stop-1]) < 0 {
		rest := text[stop+1:]
		chunk := rest[:chunkLength(rest)]
		article := chunk == "a" && len(rest) > 2 && span(rest[2:], isLatin) > 1
		if chunk == "" || hasProseWord(chunk) || article {
			break
		}
		stop += 1 + len(chunk)
	}
	return start, len(strings.TrimRight(text[start:stop], ".,;:? "))
}

// chunkLength measures up to the next blank, dollar or Chinese character outside braces.
func chunkLength(s string) int {
	open := 0
	for i, r := range s {
		switch {
		case r == '{':
			open++
		case r == '}':
			open--
		case r == '\n', open <= 0 && (r == ' ' || r == '$' || r >= 0x3000):
			return i
		}
	}
	return len(s)
}

// hasProseWord reports whether s has a word in small letters outside commands and braces.
func hasProseWord(s string) bool {
	for i := 0; i < len(s); i++ {
		n := span(s[i:], isLatin)
		switch {
		case s[i] == '{':
			return false
		case s[i] == '\\':
			i += span(s[i+1:], isLatin)
		case n > 1 && !all(s[i:i+n], isUpper) && !functionNames()[s[i:i+n]] && (i == 0 || !isDigit(rune(s[i-1]))):
			return true
		case n > 0:
			i += n - 1
		}
	}
	return false
}
