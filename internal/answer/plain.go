package answer

import "strings"

// A plainNumber is a whole number or a ratio of two, plainly written. Most answers are one, and need no parser.
type plainNumber struct {
	label       string // x, of "x = 3"
	top, bottom int64
}

// comparePlain reports false unless both answers are plain numbers, and are not of different things.
func comparePlain(gold, pred string) (Result, bool) {
	a, plainGold := readPlain(gold)
	b, plainPred := readPlain(pred)
	switch {
	case !plainGold || !plainPred || a.label != b.label && a.label != "" && b.label != "":
		return Result{}, false
	case a.top*b.bottom == b.top*a.bottom:
		return sameValue, true
	}
	return otherValue, true
}

func readPlain(s string) (f plainNumber, ok bool) {
	if label, value, found := strings.Cut(s, "="); found {
		if f.label, s = strings.TrimSpace(label), strings.TrimSpace(value); len(f.label) != 1 || f.label[0] < 'j' || f.label[0] > 'z' {
			return f, false
		}
	}
	s, negative := strings.CutPrefix(s, "-")
	top, bottom, divided := strings.Cut(s, "/")
	if command, parts, found := strings.Cut(s, "{"); found {
		parts, closed := strings.CutSuffix(parts, "}")
		if top, bottom, divided = strings.Cut(parts, "}{"); !closed || !divided || command != `\frac` && command != `\dfrac` {
			return f, false
		}
	}
	if f.top, f.bottom = smallNumber(top), 1; divided {
		f.bottom = smallNumber(bottom)
	}
	ok = f.top > 0 && f.bottom > 0
	if negative {
		f.top = -f.top
	}
	return f, ok
}

// smallNumber reads up to nine digits, so that products fit. It returns 0 for all else, leading zeros included.
func smallNumber(digits string) (n int64) {
	if len(digits) > 9 || strings.HasPrefix(digits, "0") {
		return 0
	}
	for _, digit := range digits {
		if !isDigit(digit) {
			return 0
		}
		n = 10*n + int64(digit-'0')
	}
	return n
}
