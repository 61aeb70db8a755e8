// Package chart draws small charts as text. Every line of a result is exactly as wide as asked.
// Values that are negative or not finite count as zero.
package chart

import (
	"math"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mmforge/themes"
)

// A Format writes a value as a label. Nil means Compact.
type Format func(float64) string

func (f Format) of(v float64) string {
	if f == nil {
		return Compact(v)
	}
	return f(v)
}

// Compact writes a number in about three digits: 0.25, 42, 1.23k, 600k, 4.5M.
func Compact(v float64) string {
	unit := ""
	for _, next := range []string{"k", "M", "G", "T"} {
		if math.Abs(v) < 999.5 {
			break
		}
		v, unit = v/1000, next
	}
	return strconv.FormatFloat(v, 'g', 3, 64) + unit
}

func usable(v float64) float64 {
	if v > 0 && !math.IsInf(v, 0) {
		return v
	}
	return 0
}

// steps is value's share of top in whole steps. Only nothing looks empty, and only top looks full.
func steps(value, top float64, full int) int {
	switch value = usable(value); {
	case value == 0 || top == 0 || full <= 0:
		return 0
	case value >= top:
		return full
	}
	return max(1, min(full-1, int(math.Round(value/top*float64(full)))))
}

// upward is one cell filled to n eighths from below.
func upward(n int) string {
	return [...]string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}[max(0, min(8, n))]
}

func alignRight(text string, width int) string {
	return themes.Fit(blanks(width-ansi.StringWidth(text))+text, width)
}

func blanks(n int) string { return strings.Repeat(" ", max(0, n)) }

func block(lines []string, width int) string {
	for i, line := range lines {
		lines[i] = themes.Fit(line, width)
	}
	return strings.Join(lines, "\n")
}

// Progress is a bar filled to fraction (0 to 1) in steps of half a cell. It is a line, not a block,
// so that bars on neighbouring rows stay apart.
func Progress(s *themes.Styles, fill themes.Style, fraction float64, width int) string {
	if width <= 0 {
		return ""
	}
	halves := steps(fraction, 1, 2*width)
	done := strings.Repeat("━", halves/2) + strings.Repeat("╸", halves%2)
	track := "━"
	if s.NoColor {
		track = "─"
	}
	return fill.Render(done) + s.Border.Render(strings.Repeat(track, width-(halves+1)/2))
}
