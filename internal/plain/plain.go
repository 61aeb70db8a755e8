// Package plain makes text from models and datasets safe to print on a terminal.
package plain

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Text drops escape sequences, control characters and direction overrides, and keeps line breaks.
func Text(s string) string {
	if !strings.ContainsFunc(s, suspect) {
		return s
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case r == '\t':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(s, "\uFFFD")))
}

// suspect finds all that Text changes.
func suspect(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n'
	}
	return r == unicode.ReplacementChar || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// Line is Text on one line, with each run of white space as one blank.
func Line(s string) string {
	return strings.Join(strings.Fields(Text(s)), " ")
}
