package plain_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mmforge/internal/plain"
)

func TestTextKeepsWordsAndLosesCommands(t *testing.T) {
	if got := plain.Text("∠A\x1b]0;title\x07\x1b[2J =\t60°\r\n\u202e阴影"); got != "∠A = 60°\n阴影" {
		t.Errorf("got %q", got)
	}
}

func TestNoBytesReachATerminalAsControls(t *testing.T) {
	pieces := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b", "[", "]", "\x9b", "\u009b", "\x07", "5m", "\n"})))
	rapid.Check(t, func(t *rapid.T) {
		if line := plain.Line(strings.Join(pieces.Draw(t, "pieces"), "")); !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
			t.Fatalf("got %q", line)
		}
	})
}
