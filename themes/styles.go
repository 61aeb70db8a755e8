package themes

import (
	"image/color"

	"charm.land/lipgloss/v2"
)

// Styles are all the looks that views may use. Share one by pointer and do not change it.
type Styles struct {
	// Dark tells whether text is drawn on a dark background.
	Dark    bool
	NoColor bool
	// Background belongs in tea.View.BackgroundColor. It is nil while the theme follows the terminal.
	Background color.Color
	// Theme has the raw colours, for components that take no style. All are nil under NoColor.
	Theme Theme

	Text, Strong, Faint, Title          lipgloss.Style
	Accent, Good, Warning, Bad, Special lipgloss.Style
	// Border and FocusedBorder colour lines; Panel draws the box.
	Border, FocusedBorder lipgloss.Style
	// Selected suits unstyled text; Select highlights a row that has colours of its own.
	Selected       lipgloss.Style
	Tab, ActiveTab lipgloss.Style
	// Badge is a filled label, such as the app's name.
	Badge          lipgloss.Style
	Key, KeyHelp   lipgloss.Style
	Added, Removed lipgloss.Style

	series []lipgloss.Style
}

// Default is the automatic theme on a dark terminal, to use until the terminal has answered.
func Default() *Styles { return Choice{}.Styles(true) }

// Styles derives the styles for a terminal whose background is dark or not (tea.BackgroundColorMsg.IsDark).
func (c Choice) Styles(dark bool) *Styles {
	var t Theme
	if !c.NoColor {
		t = c.Theme(dark)
	}
	s := &Styles{Dark: dark, NoColor: c.NoColor, Theme: t}
	if !c.NoColor && (c.base != "" || c.changes.Background != nil) {
		s.Background, s.Dark = t.Background, isDark(t.Background)
	}
	s.Text, s.Faint, s.Border = ink(t.Text), ink(t.Faint).Faint(c.NoColor), ink(t.Border).Faint(c.NoColor)
	s.Accent, s.Special = ink(t.Accent), ink(t.Special)
	s.Good, s.Warning, s.Bad = ink(t.Good), ink(t.Warning), ink(t.Bad)
	s.Strong, s.Title = s.Text.Bold(true), s.Accent.Bold(true)
	s.FocusedBorder = s.Accent.Bold(c.NoColor)
	s.Key, s.KeyHelp = s.Title, s.Faint
	s.Added, s.Removed = s.Good.Underline(c.NoColor), s.Bad.Strikethrough(c.NoColor)
	if c.NoColor {
		s.Selected = s.Text.Reverse(true)
		s.Badge = s.Selected.Bold(true).Padding(0, 1)
	} else {
		s.Selected = s.Text.Background(t.Selection)
		s.Badge = ink(t.Background).Background(t.Accent).Bold(true).Padding(0, 1)
	}
	s.Tab = s.Faint.Padding(0, 1)
	s.ActiveTab = s.Selected.Foreground(s.Accent.GetForeground()).Bold(true).Padding(0, 1)
	for _, colour := range t.Series {
		s.series = append(s.series, ink(colour))
	}
	return s
}

func ink(c color.Color) lipgloss.Style {
	if c == nil {
		return lipgloss.NewStyle()
	}
	return lipgloss.NewStyle().Foreground(c)
}

func isDark(c color.Color) bool {
	r, g, b, _ := c.RGBA()
	return 299*r+587*g+114*b < 500*0xffff
}

// Series is the style of a chart's i-th series, counted from 0. The colours repeat.
func (s *Styles) Series(i int) lipgloss.Style {
	if len(s.series) == 0 {
		return s.Text
	}
	return s.series[i%len(s.series)]
}

// A Mark shows a status by symbol as well as by colour.
type Mark struct {
	lipgloss.Style
	Symbol, Word string
}

// Icon is the coloured symbol, one cell wide.
func (m Mark) Icon() string { return m.Render(m.Symbol) }

// String is the coloured symbol and word.
func (m Mark) String() string { return m.Render(m.Symbol + " " + m.Word) }

// Status is the mark of a problem's status or review. Any other word gets a faint dot.
func (s *Styles) Status(status string) Mark {
	switch status {
	case "qualified":
		return Mark{s.Good, "◆", status}
	case "disputed":
		return Mark{s.Warning, "▲", status}
	case "solved":
		return Mark{s.Faint, "○", status}
	case "undetermined":
		return Mark{s.Accent, "?", status}
	case "exhausted":
		return Mark{s.Special, "◌", status}
	case "too_hard":
		return Mark{s.Special, "■", "too hard"}
	case "unverified":
		return Mark{s.Warning, "◇", status}
	case "dropped":
		return Mark{s.Bad, "−", status}
	case "verified":
		return Mark{s.Accent, "•", status}
	case "accepted":
		return Mark{s.Good, "✓", status}
	case "rejected":
		return Mark{s.Bad, "✗", status}
	}
	return Mark{s.Faint, "·", status}
}
