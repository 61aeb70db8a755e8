package tui

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"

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

func paint(style themes.Style, lines []string) []string {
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

// table aligns rows of cells. A column is as wide as its widest cell; those that right names are set flush right.
func table(rows [][]string, right ...int) []string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			if slices.Contains(right, i) {
				cell = strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)) + cell
			}
			lines[r] += only(i > 0 && widths[i] > 0, "  ") + themes.Fit(cell, widths[i])
		}
		lines[r] = strings.TrimRight(lines[r], " ")
	}
	return lines
}
