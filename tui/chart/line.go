package chart

import (
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/plain"
	"mmforge/themes"
	"mmforge/tui/braille"
)

// A Point is one reading.
type Point struct{ X, Y float64 }

// A Series is a line through points in order. Named series get a legend.
type Series struct {
	Name   string
	Points []Point
}

// Axes say how to label a line chart.
type Axes struct{ X, Y Format }

// Line draws series in braille on shared axes, in width × height cells. Y starts at zero.
func Line(s *themes.Styles, series []Series, axes Axes, width, height int) string {
	lines := make([]string, max(0, height))
	key := legend(s, series)
	rows := height - 2
	if key != "" {
		rows--
	}
	left, right, top := extent(series)
	if rows < 2 || left > right {
		return block(lines, width)
	}
	top = roundUp(top)
	ticks := map[int]string{0: axes.Y.of(top), rows - 1: axes.Y.of(0)}
	if rows >= 5 {
		ticks[rows/2] = axes.Y.of(top / 2)
	}
	margin := 0
	for _, label := range ticks {
		margin = max(margin, ansi.StringWidth(label))
	}
	cols := width - margin - 2
	if cols < 1 {
		return block(lines, width)
	}
	p := plot{cols: cols, cells: make([]braille.Cell, cols*rows), owner: make([]int, cols*rows)}
	for i, one := range series {
		p.trace(i, one.Points, left, right, top, dashed(s, i))
	}
	for row := range rows {
		axis := " │"
		if ticks[row] != "" {
			axis = " ┤"
		}
		lines[row] = s.Faint.Render(alignRight(ticks[row], margin)) + s.Border.Render(axis) + p.row(s, row)
	}
	lines[rows] = blanks(margin+1) + s.Border.Render("╰"+strings.Repeat("─", cols))
	lines[rows+1] = blanks(margin+2) + s.Faint.Render(xLabels(axes.X, left, right, cols))
	if key != "" {
		lines[rows+2] = blanks(margin+2) + key
	}
	return block(lines, width)
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func extent(series []Series) (left, right, top float64) {
	left, right = math.Inf(1), math.Inf(-1)
	for _, one := range series {
		for _, p := range one.Points {
			if finite(p.X) {
				left, right, top = min(left, p.X), max(right, p.X), max(top, usable(p.Y))
			}
		}
	}
	return left, right, top
}

// roundUp finds a round number, with a round half, at or above v.
func roundUp(v float64) float64 {
	if v == 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(v)))
	for _, factor := range []float64{1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10} {
		if round := factor * power; round >= v && finite(round) {
			return round
		}
	}
	return v
}

func xLabels(format Format, left, right float64, width int) string {
	first, middle, last := format.of(left), format.of(left/2+right/2), format.of(right)
	if left == right || ansi.StringWidth(first+last) >= width {
		return first
	}
	if 2*ansi.StringWidth(first+middle+last) < width {
		first = themes.Fit(first, (width-ansi.StringWidth(middle))/2) + middle
	}
	return first + alignRight(last, width-ansi.StringWidth(first))
}

func legend(s *themes.Styles, series []Series) string {
	var entries []string
	for i, one := range series {
		if one.Name == "" {
			continue
		}
		sample := "⠒⠒⠒"
		if dashed(s, i) {
			sample = "⠒ ⠒"
		}
		entries = append(entries, s.Series(i).Render(sample)+" "+s.Text.Render(plain.Line(one.Name)))
	}
	return strings.Join(entries, "   ")
}

// dashed tells every second series apart when there is no colour.
func dashed(s *themes.Styles, series int) bool { return s.NoColor && series%2 == 1 }

type plot struct {
	cols  int
	cells []braille.Cell
	owner []int // the series that drew last in each cell
}

func (p *plot) trace(series int, points []Point, left, right, top float64, dashes bool) {
	lastX, lastY := p.cols*braille.Width-1, len(p.cells)/p.cols*braille.Height-1
	place := func(share float64, last int) int { return int(math.Round(min(1, usable(share)) * float64(last))) }
	fromX, fromY := -1, -1
	for _, point := range points {
		if !finite(point.X) {
			continue
		}
		toX, toY := place((point.X-left)/(right-left), lastX), lastY-place(point.Y/top, lastY)
		if fromX < 0 {
			fromX, fromY = toX, toY
		}
		length := max(toX-fromX, fromX-toX, toY-fromY, fromY-toY, 1)
		for i := 1; i <= length; i++ {
			x := (fromX*(length-i) + toX*i + length/2) / length
			y := (fromY*(length-i) + toY*i + length/2) / length
			if dashes && x/braille.Width%2 == 1 {
				continue
			}
			at := y/braille.Height*p.cols + x/braille.Width
			p.cells[at] |= braille.Dot(x, y)
			p.owner[at] = series
		}
		fromX, fromY = toX, toY
	}
}

func (p *plot) row(s *themes.Styles, row int) string {
	var out, run strings.Builder
	series := 0
	for at := row * p.cols; at < (row+1)*p.cols; at++ {
		if p.cells[at] != 0 && p.owner[at] != series {
			out.WriteString(s.Series(series).Render(run.String()))
			run.Reset()
			series = p.owner[at]
		}
		run.WriteRune(p.cells[at].Rune())
	}
	return out.String() + s.Series(series).Render(run.String())
}
