package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/plain"
	"mmforge/themes"
)

// A page is a long text in the making. Its methods take any text, and make it safe.
type page struct {
	*themes.Styles
	width int
	lines []string
}

func (a *app) page(width int) *page { return &page{Styles: a.styles, width: width} }

// add takes lines that are safe and styled already.
func (p *page) add(lines ...string) { p.lines = append(p.lines, lines...) }

func (p *page) gap() {
	if len(p.lines) > 0 && p.lines[len(p.lines)-1] != "" {
		p.add("")
	}
}

func (p *page) heading(title, note string) {
	p.gap()
	line := p.Title.Render(title) + only(note != "", "  "+p.Faint.Render(plain.Line(note))) + " "
	p.add(line + p.Border.Render(strings.Repeat("─", max(p.width-ansi.StringWidth(line), 0))))
}

func (p *page) text(style themes.Style, text string) {
	if text != "" {
		p.add(paint(style, wrap(text, p.width))...)
	}
}

// field hangs a text beside its label.
func (p *page) field(label string, style themes.Style, text string) {
	const labelWidth = 10
	if p.width < 3*labelWidth && ansi.StringWidth(text) > p.width-labelWidth { // too narrow to hang
		p.text(p.Faint, label)
		p.text(style, text)
	} else if text != "" {
		p.add(indent(p.Faint.Render(themes.Fit(label, labelWidth)), strings.Repeat(" ", labelWidth), paint(style, wrap(text, p.width-labelWidth)))...)
	}
}

// halves sets two pages side by side, with a rule between them.
func (p *page) halves(write func(left, right *page)) {
	width := (p.width - 3) / 2
	left, right := &page{Styles: p.Styles, width: width}, &page{Styles: p.Styles, width: width}
	write(left, right)
	p.add(beside(width, p.Border.Render(" │ "), left.lines, right.lines)...)
}
