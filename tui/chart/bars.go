package chart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/plain"
	"mmforge/themes"
)

// A Bar is one labelled value.
type Bar struct {
	Label string
	Value float64
	// Text stands for the value; empty means Compact(Value).
	Text string
	// Note follows in faint text, where there is room.
	Note string
	// Series picks the colour, see themes.Styles.Series.
	Series int
}

// tidy returns a copy of bars that is ready to print, and the largest value.
func tidy(bars []Bar) (_ []Bar, top float64) {
	bars = slices.Clone(bars)
	for i := range bars {
		b := &bars[i]
		b.Label, b.Text, b.Note, b.Value = plain.Line(b.Label), plain.Line(b.Text), plain.Line(b.Note), usable(b.Value)
		if b.Text == "" {
			b.Text = Compact(b.Value)
		}
		top = max(top, b.Value)
	}
	return bars, top
}

// Bars draws one row for each bar, scaled to the largest.
func Bars(s *themes.Styles, bars []Bar, width int) string { return BarsTo(s, bars, 0, width) }

// BarsTo is Bars on a scale that reaches at least top, so that two charts can be compared.
func BarsTo(s *themes.Styles, bars []Bar, top float64, width int) string {
	const leastRoom = 8
	bars, highest := tidy(bars)
	top = max(usable(top), highest)
	var labelWidth, textWidth, noteWidth int
	for _, b := range bars {
		labelWidth = max(labelWidth, ansi.StringWidth(b.Label))
		textWidth = max(textWidth, ansi.StringWidth(b.Text))
		if b.Note != "" {
			noteWidth = max(noteWidth, ansi.StringWidth(b.Note)+2)
		}
	}
	labelWidth = min(labelWidth, width*2/5)
	room := width - labelWidth - textWidth - 2
	if room-noteWidth < leastRoom {
		noteWidth = 0
	}
	room -= noteWidth
	lines := make([]string, len(bars))
	for i, b := range bars {
		// Three-quarter blocks leave a gap between rows.
		bar := strings.Repeat("▆", steps(b.Value, top, room))
		lines[i] = s.Text.Render(themes.Fit(b.Label, labelWidth)) + " " +
			themes.Fit(s.Series(b.Series).Render(bar), room) + " " +
			s.Strong.Render(alignRight(b.Text, textWidth)) + s.Faint.Render(alignRight(b.Note, noteWidth))
	}
	return block(lines, width)
}

// Funnel draws stages in order, each in its own colour and with the share that it kept of the one before.
func Funnel(s *themes.Styles, stages []Bar, width int) string {
	stages, _ = tidy(stages)
	for i := range stages {
		stages[i].Series = i
		if i > 0 && stages[i].Note == "" && stages[i-1].Value > 0 {
			stages[i].Note = fmt.Sprintf("%.0f%%", 100*stages[i].Value/stages[i-1].Value)
		}
	}
	return Bars(s, stages, width)
}

// Histogram draws upright columns, with values above and labels below, in width × height cells.
// With more bins than cells, neighbours are added up.
func Histogram(s *themes.Styles, bins []Bar, width, height int) string {
	const widestSlot = 12
	lines := make([]string, max(0, height))
	rows := height - 3 // one row for the tallest value, one for the axis, one for labels
	if rows < 1 || width < 1 || len(bins) == 0 {
		return block(lines, width)
	}
	bins, top := tidy(merge(bins, (len(bins)+width-1)/width))
	slot := min(widestSlot, width/len(bins))
	column := max(1, slot-1-slot/6)
	labels := ""
	for i, b := range bins {
		eighths := steps(b.Value, top, rows*8)
		for level := range rows + 1 {
			cell := ""
			switch filled := eighths - 8*level; {
			case filled > 0:
				cell = s.Series(b.Series).Render(strings.Repeat(upward(filled), column))
			case filled > -8 && ansi.StringWidth(b.Text) <= column:
				cell = s.Text.Render(centre(b.Text, column))
			}
			lines[rows-level] += themes.Fit(cell, slot)
		}
		// A label that would touch the one before is left out.
		label := centre(b.Label, column)
		gap := i*slot - ansi.StringWidth(labels)
		if (i == 0 || gap > 0) && i*slot+ansi.StringWidth(label) <= width {
			labels += blanks(gap) + label
		}
	}
	lines[rows+1] = s.Border.Render(strings.Repeat("▔", slot*(len(bins)-1)+column))
	lines[rows+2] = s.Faint.Render(labels)
	return block(lines, width)
}

func merge(bins []Bar, by int) []Bar {
	if by == 1 {
		return bins
	}
	var merged []Bar
	for group := range slices.Chunk(bins, by) {
		sum := Bar{Label: group[0].Label, Series: group[0].Series}
		for _, b := range group {
			sum.Value += usable(b.Value)
		}
		merged = append(merged, sum)
	}
	return merged
}

func centre(text string, width int) string {
	return blanks((width-ansi.StringWidth(text))/2) + text
}
