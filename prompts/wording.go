package prompts

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// spellings maps LaTeX commands to one spelling of each symbol; "" is mere typesetting.
var spellings = map[string]string{
	"left": "", "right": "", "displaystyle": "", "quad": "", "qquad": "", "text": "", "mathrm": "",
	"dfrac": `\frac`, "tfrac": `\frac`, "circ": "°", "degree": "°", "angle": "∠", "triangle": "△", "pi": "π",
	"times": "×", "cdot": "·", "perp": "⊥", "parallel": "∥", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠",
}

// Wording returns a normal form that is equal for questions that differ only in spacing,
// punctuation, the case of words and the typesetting of mathematics. Whatever can change an
// answer stays, such as the case of a lone letter: r is not R.
func Wording(question string) string {
	text := width.Fold.String(question)
	out := make([]byte, 0, len(text))
	gap := false // something was left out, which must not join two numbers
	write := func(s string) {
		if s == "" {
			return
		}
		if n := len(out) - 1; n >= 0 && gap && isDigit(s[0]) && isDigit(out[n]) {
			out = append(out, ' ')
		} else if n >= 0 && s == "°" && out[n] == '^' {
			out = out[:n]
		}
		out, gap = append(out, s...), false
	}
	var kept []bool // for each open brace, whether it was written
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case isLetter(text[i]):
			if size = letters(text[i:]); size == 1 {
				write(text[i : i+1])
			} else {
				write(strings.ToLower(text[i : i+size]))
			}
		case r == '\\':
			size += letters(text[i+1:])
			if spelling, ok := spellings[text[i+1:i+size]]; ok {
				write(spelling)
			} else if size > 1 {
				write(text[i : i+size])
			} else if i+1 < len(text) && strings.IndexByte("()[]!", text[i+1]) >= 0 {
				size, gap = 2, true
			}
		case r == '{':
			kept = append(kept, !holdsOneSymbol(text[i+1:]))
			if gap = true; kept[len(kept)-1] {
				write("{")
			}
		case r == '}' && len(kept) > 0:
			if gap = true; kept[len(kept)-1] {
				write("}")
			}
			kept = kept[:len(kept)-1]
		case r == '.' && i+1 < len(text) && isDigit(text[i+1]):
			write(".")
		case r == '−':
			write("-")
		case unicode.IsSpace(r) || strings.ContainsRune("$.,;?\"。、“”", r):
			gap = true
		default:
			write(text[i : i+size])
		}
		i += size
	}
	return string(out)
}

// letters returns the length of the run of ASCII letters that text starts with.
func letters(text string) (n int) {
	for n < len(text) && isLetter(text[n]) {
		n++
	}
	return n
}

// holdsOneSymbol reports whether a group ends after one character or command, and so needs no braces.
func holdsOneSymbol(group string) bool {
	size := 1
	if strings.HasPrefix(group, `\`) {
		size += letters(group[1:])
	}
	return size < len(group) && group[size] == '}'
}
