package answer

import (
	"testing"

	"pgregory.net/rapid"
)

func TestTheShortcutForPlainNumbersAgreesWithTheParser(t *testing.T) {
	const number = `([1-4]|[1-4]|[0-9]{1,2}|[1-9][0-9]{7,10})`
	written := rapid.StringMatching(`(|||[a-z] ?= ?|x = )(||-)(` + number + `|` + number + `/` + number + `|\\d?frac\{` + number + `\}\{` + number + `\})(||||||||[}/x.])`)
	taken := map[Verdict]int{}
	rapid.Check(t, func(t *rapid.T) {
		answers := rapid.SliceOfN(written, 12, 12).Draw(t, "answers")
		for _, gold := range answers {
			for _, pred := range answers {
				if quick, ok := comparePlain(gold, pred); ok {
					if taken[quick.Verdict]++; quick != compareParsed(gold, pred) {
						t.Fatalf("%s against %s: %v, and the parser says %v", gold, pred, quick, compareParsed(gold, pred))
					}
				}
			}
		}
	})
	if taken[Equal] == 0 || taken[Different] == 0 {
		t.Errorf("the shortcut took %v", taken)
	}
}
