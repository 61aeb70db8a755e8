package llm

import (
	"strings"
	"unicode"

	"mmforge/internal/plain"
)

const (
	hidden          = "[key]"
	maxMessageRunes = 300
)

// safeMessage makes a server's words fit to show and store: one short line with no piece of the key.
func safeMessage(message, key string) string {
	message = plain.Line(message)
	if len(key) >= 4 {
		words := strings.Fields(hideRuns(message, key, min(len(key), 8), false))
		for i, word := range words {
			if masksKey(word, key) {
				words[i] = hidden
			}
		}
		message = strings.Join(words, " ")
	}
	if runes := []rune(message); len(runes) > maxMessageRunes {
		return string(runes[:maxMessageRunes]) + "…"
	}
	return message
}

// masksKey reports whether word shows the key's ends around a mask, like sk-ab****wxyz.
func masksKey(word, key string) bool {
	return containsAny(word, []string{"**", "...", "…"}) && containsAny(word, []string{key[:4], key[len(key)-4:]})
}

// safeText hides the key in a reply. Local servers take placeholders such as EMPTY or 12345678
// for a key, and hiding those would damage sound answers.
func safeText(text, key string) string {
	if len(key) < 8 || len(key) < 16 && strings.TrimFunc(key, unicode.IsLetter) == "" {
		return text
	}
	return hideRuns(text, key, min(len(key), 12), true)
}

// hideRuns replaces each stretch of text that repeats at least shortest bytes of the key.
// Any such stretch holds one of the key's blocks of half that size, so only those are searched for.
func hideRuns(text, key string, shortest int, spareNumbers bool) string {
	size := (shortest + 1) / 2
	for block := 0; block+size <= len(key); block += size {
		var out strings.Builder
		copied := 0
		for from := 0; ; {
			i := strings.Index(text[from:], key[block:block+size])
			if i < 0 {
				break
			}
			start, end := from+i, from+i+size
			from = start + 1
			for k := block; k > 0 && start > copied && text[start-1] == key[k-1]; k-- {
				start--
			}
			for k := block + size; k < len(key) && end < len(text) && text[end] == key[k]; k++ {
				end++
			}
			if end-start >= shortest && (!spareNumbers || strings.TrimFunc(text[start:end], unicode.IsDigit) != "") {
				out.WriteString(text[copied:start])
				out.WriteString(hidden)
				copied, from = end, end
			}
		}
		if copied > 0 {
			text = out.String() + text[copied:]
		}
	}
	return text
}
