package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mmforge/internal/answer"
	"mmforge/internal/plain"
)

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// only returns the text if the condition holds.
func only(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// number groups the thousands.
func number[N int | int32](n N) string {
	digits := strconv.Itoa(int(n))
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func counted[N int | int32](n N, noun string) string {
	return number(n) + " " + noun + only(n != 1, "s")
}

// some words a count that is worth a mention only when it is not zero.
func some[N int | int32](n N, what string) string { return only(n != 0, number(n)+" "+what) }

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func share[N int | int32](part, whole N) float64 { return float64(part) / float64(max(whole, 1)) }

func clock(d time.Duration) string {
	seconds := int(d.Seconds())
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%02d:%02d", seconds/60, seconds%60)
}

// spaced makes a name from a file readable.
func spaced(name string) string { return plain.Line(strings.ReplaceAll(name, "_", " ")) }

// prose shows the math in a text as Unicode, or as written if the operator has asked for that.
func (a *app) prose(text string) string {
	if text = strings.TrimSpace(plain.Text(text)); a.showLaTeX {
		return text
	}
	return plain.Text(answer.Unicode(text))
}

// formula is prose for an answer.
func (a *app) formula(text string) string {
	if text = plain.Line(text); a.showLaTeX {
		return text
	}
	return plain.Line(answer.UnicodeAnswer(text))
}
