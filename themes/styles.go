package themes

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"
)

// A Style colours one line of text. Lip Gloss works out its escape codes only once, since a frame has a thousand styled spans.
type Style struct {
	gloss         *lipgloss.Style
	before, after string
}

func styleOf(gloss lipgloss.Style) Style {
	before, after, _ := strings.Cut(gloss.Render("#"), "#")
	return Style{&gloss, before, after}
}

// Render styles a text that has no line break.
func (s Style) Render(text string) string { return s.before + text + s.after }

// Gloss is the style as the widgets of Bubbles take it.
func (s Style) Gloss() lipgloss.Style { return *s.gloss }

// Styles are all the looks that views may use. Share one by pointer and do not change it.
type Styles struct {
	// Dark tells whether text is drawn on a dark background.
	Dark    bool
	NoColor bool
	// Background belongs in tea.View.BackgroundColor. It is nil while the theme follows the terminal.
	Background color.Color
	// Theme has the raw colours, for components that take no style. All are nil under NoColor.
	Theme Theme

	Text, Strong, Faint, Title          Style
	Accent, Good, Warning, Bad, Special Style
	// Sure is for an answer that can be relied on.
	Sure Style
	// Border and FocusedBorder colour lines; Panel draws the box.
	Border, FocusedBorder Style
	// Selected suits unstyled text; Select highlights a row that has colours of its own.
	Selected                    Style
	Tab, ActiveTab, ActiveShelf Style
	// Badge is a filled label, such as the app's name.
	Badge          Style
	Key, KeyHelp   Style
	Added, Removed Style

	series []Style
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
	text, faint, accent := ink(t.Text), ink(t.Faint).Faint(c.NoColor), ink(t.Accent)
	good, bad := ink(t.Good), ink(t.Bad)
	selected, badge := text.Reverse(true), text.Reverse(true)
	if !c.NoColor {
		selected, badge = text.Background(t.Selection), ink(t.Background).Background(t.Accent)
	}
	s.Text, s.Strong, s.Faint, s.Title = styleOf(text), styleOf(text.Bold(true)), styleOf(faint), styleOf(accent.Bold(true))
	s.Accent, s.Special, s.Warning = styleOf(accent), styleOf(ink(t.Special)), styleOf(ink(t.Warning))
	s.Good, s.Sure, s.Bad = styleOf(good), styleOf(good.Bold(true)), styleOf(bad)
	s.Border, s.FocusedBorder = styleOf(ink(t.Border).Faint(c.NoColor)), styleOf(accent.Bold(c.NoColor))
	s.Key, s.KeyHelp = s.Title, s.Faint
	s.Added, s.Removed = styleOf(good.Underline(c.NoColor)), styleOf(bad.Strikethrough(c.NoColor))
	s.Selected, s.Badge = styleOf(selected), styleOf(badge.Bold(true).Padding(0, 1))
	s.Tab, s.ActiveShelf = styleOf(faint.Padding(0, 1)), styleOf(text.Bold(true).Underline(true).Padding(0, 1))
	s.ActiveTab = styleOf(selected.Foreground(accent.GetForeground()).Bold(true).Padding(0, 1))
	for _, colour := range t.Series {
		s.series = append(s.series, styleOf(ink(colour)))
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
func (s *Styles) Series(i int) Style {
	if len(s.series) == 0 {
		return s.Text
	}
	return s.series[i%len(s.series)]
}

// A Mark shows a status by symbol as well as by colour.
type Mark struct {
	Style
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
