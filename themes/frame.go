package themes

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Fit cuts or pads one line, styled or not, to exactly width cells.
func Fit(line string, width int) string {
	if width <= 0 {
		return ""
	}
	have := ansi.StringWidth(line)
	if have > width {
		line = ansi.Truncate(line, width, "…")
		have = ansi.StringWidth(line)
	}
	return line + strings.Repeat(" ", max(0, width-have))
}

// Select highlights a row across width cells and keeps the colours inside it.
func (s *Styles) Select(row string, width int) string {
	if s.NoColor {
		return s.Selected.Render(Fit(ansi.Strip(row), width))
	}
	// Each styled span ends in a reset, which would also end the highlight.
	on := ansi.Style{}.ForegroundColor(s.Theme.Text).BackgroundColor(s.Theme.Selection).String()
	return on + strings.ReplaceAll(Fit(row, width), ansi.ResetStyle, ansi.ResetStyle+on) + ansi.ResetStyle
}

// Panel draws body in a titled box of exactly width × height cells. The body starts one cell
// right of and below the corner, and what does not fit is cut.
func (s *Styles) Panel(title, body string, width, height int, focused bool) string {
	if width < 2 || height < 2 {
		return ""
	}
	box, line, heading := lipgloss.RoundedBorder(), s.Border, s.Faint
	if focused {
		line, heading = s.FocusedBorder, s.Title
		if s.NoColor {
			box = lipgloss.ThickBorder()
		}
	}
	inner := width - 2
	top := line.Render(box.TopLeft + strings.Repeat(box.Top, inner) + box.TopRight)
	if title != "" && inner > 4 {
		title = " " + ansi.Truncate(title, inner-4, "…") + " "
		rest := strings.Repeat(box.Top, max(0, inner-1-ansi.StringWidth(title)))
		top = line.Render(box.TopLeft+box.Top) + heading.Render(title) + line.Render(rest+box.TopRight)
	}
	var out strings.Builder
	out.WriteString(top + "\n")
	side := line.Render(box.Left)
	for range height - 2 {
		var row string
		row, body, _ = strings.Cut(body, "\n")
		out.WriteString(side + Fit(row, inner) + side + "\n")
	}
	out.WriteString(line.Render(box.BottomLeft + strings.Repeat(box.Bottom, inner) + box.BottomRight))
	return out.String()
}

// Hint is a key and what it does, for the line at the foot of a screen.
func (s *Styles) Hint(key, help string) string {
	return s.Key.Render(key) + " " + s.KeyHelp.Render(help)
}
