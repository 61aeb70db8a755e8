package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"

	"mmforge/internal/answer"
	"mmforge/internal/plain"
	"mmforge/themes"
)

// wrap makes any text safe for the terminal, and breaks it into lines. It breaks at blanks and, by Unicode's
// rules, around Chinese characters, but not at the slash or minus of a formula.
func wrap(text string, width int) (lines []string) {
	width = max(width, 2)
	for paragraph := range strings.SplitSeq(plain.Text(text), "\n") {
		var line strings.Builder
		used := 0
		flush := func() {
			lines, used = append(lines, strings.TrimRight(line.String(), " ")), 0
			line.Reset()
		}
		for paragraph != "" {
			var word string
			word, paragraph = nextWord(paragraph)
			bare := strings.TrimRight(word, " ")
			need := ansi.StringWidth(bare)
			if used > 0 && used+need > width {
				flush()
			}
			if need > width {
				parts := strings.Split(ansi.Hardwrap(bare, width, true), "\n")
				lines = append(lines, parts[:len(parts)-1]...)
				word, bare = parts[len(parts)-1]+word[len(bare):], parts[len(parts)-1]
				need = ansi.StringWidth(bare)
			}
			line.WriteString(word)
			used += need + len(word) - len(bare)
		}
		flush()
	}
	return lines
}

func nextWord(text string) (word, rest string) {
	const firstIdeograph = 0x2E80
	rest = text
	for state := -1; ; {
		var segment string
		segment, rest, _, state = uniseg.FirstLineSegmentInString(rest, state)
		last, _ := utf8.DecodeLastRuneInString(segment)
		if next, _ := utf8.DecodeRuneInString(rest); rest == "" || last == ' ' || max(last, next) >= firstIdeograph {
			return text[:len(text)-len(rest)], rest
		}
	}
}

// wrapTo is wrap, cut to a number of lines.
func wrapTo(text string, width, limit int) []string {
	lines := wrap(plain.Line(text), width)
	if len(lines) > limit && limit > 0 {
		lines[limit-1] = ansi.Truncate(lines[limit-1]+" "+lines[limit], width-1, "") + "…"
	}
	return lines[:clamp(limit, 0, len(lines))]
}

func paint(style lipgloss.Style, lines []string) []string {
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return lines
}

func indent(first, others string, lines []string) []string {
	for i, line := range lines {
		lines[i], first = first+line, others
	}
	return lines
}

// beside sets columns of one width side by side.
func beside(width int, gap string, columns ...[]string) (lines []string) {
	for row := 0; slices.ContainsFunc(columns, func(column []string) bool { return row < len(column) }); row++ {
		cells := make([]string, len(columns))
		for i, column := range columns {
			if row < len(column) {
				cells[i] = column[row]
			}
			cells[i] = themes.Fit(cells[i], width)
		}
		lines = append(lines, strings.Join(cells, gap))
	}
	return lines
}

// spread sets two texts at the ends of a line. The left one gives way.
func spread(left, right string, width int) string {
	return themes.Fit(left, width-ansi.StringWidth(right)-1) + " " + right
}

// fitting joins as many of the first parts as fit, and skips empty ones.
func fitting(width int, gap string, parts ...string) (line string) {
	for _, part := range parts {
		switch {
		case part == "":
		case line == "":
			line = part
		case ansi.StringWidth(line+gap+part) > width:
			return line
		default:
			line += gap + part
		}
	}
	return line
}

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

func (p *page) text(style lipgloss.Style, text string) {
	if text != "" {
		p.add(paint(style, wrap(text, p.width))...)
	}
}

// field hangs a text beside its label.
func (p *page) field(label string, style lipgloss.Style, text string) {
	const labelWidth = 10
	if p.width < 3*labelWidth && ansi.StringWidth(text) > p.width-labelWidth { // too narrow to hang
		p.text(p.Faint, label)
		p.text(style, text)
	} else if text != "" {
		p.add(indent(p.Faint.Render(themes.Fit(label, labelWidth)), strings.Repeat(" ", labelWidth), paint(style, wrap(text, p.width-labelWidth)))...)
	}
}
