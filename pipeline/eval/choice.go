package eval

import (
	"slices"
	"strings"

	"mmforge/corpus/ingest"
	"mmforge/runstore"
)

// byRules grades by letter where the row is multiple choice and the answer names one, and else by value.
func byRules(row *ingest.Row, given string) runstore.Verdict {
	if row.Letter == "" {
		return runstore.GradeByRules(row.Answer, given).Verdict
	}
	chosen := lettersIn(given, row.Options)
	if chosen == unclear {
		return runstore.Unsure
	}
	if chosen == "" {
		for i, option := range row.Options {
			if runstore.GradeByRules(option, given).Verdict == runstore.Right {
				chosen += string(rune('A' + i))
			}
		}
		if len(chosen) != 1 {
			return runstore.Unsure
		}
	}
	if chosen == lettersIn(row.Letter, row.Options) {
		return runstore.Right
	}
	return runstore.Wrong
}

const unclear = "?"

// lettersIn returns, sorted, the options that an answer such as "B", "(B) 30" or "A, C" names; or "", or unclear.
func lettersIn(given string, options []string) string {
	given = strings.TrimLeft(strings.NewReplacer(`\textbf`, "", `\text`, "", `\mathrm`, "").Replace(given), "{$* (（")
	if word, rest, _ := strings.Cut(given, " "); strings.EqualFold(word, "option") || strings.EqualFold(word, "choice") {
		given = strings.TrimLeft(rest, "{}$* (（")
	}
	isOption := func(text string) bool { return len(text) == 1 && text[0] >= 'A' && int(text[0]-'A') < len(options) }
	if at := strings.IndexAny(given, ".:)）"); at > 0 && isOption(strings.Trim(given[:at], "{} ")) {
		// What follows must be that option's own text: anything else may be a second choice, or contradict the letter.
		rest := strings.TrimRight(strings.TrimLeft(given[at:], ".:)）}$* "), "$* ")
		if own := options[given[0]-'A']; rest == "" || rest == own || runstore.GradeByRules(own, rest).Verdict == runstore.Right {
			return given[:1]
		}
		return unclear
	}
	letters := strings.FieldsFunc(given, func(r rune) bool { return strings.ContainsRune(", \n，、{}$*", r) })
	letters = slices.DeleteFunc(letters, func(word string) bool { return word == "and" })
	if slices.ContainsFunc(letters, func(letter string) bool { return !isOption(letter) }) {
		return ""
	}
	slices.Sort(letters)
	return strings.Join(letters, "")
}
