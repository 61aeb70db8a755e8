package tui

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"charm.land/bubbles/v2/textarea"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/plain"
	"mmforge/themes"
)

// A field is a line of text, a longer text, or a choice.
type field struct {
	label   string
	line    *textinput.Model
	area    *textarea.Model
	initial string // the text as the widget took it, which may differ from what it was given
	choices []string
	chosen  int
}

func lineField(label, value, placeholder string) *field {
	line := textinput.New()
	line.Prompt, line.Placeholder = "", plain.Line(placeholder)
	line.SetValue(plain.Line(value))
	return &field{label: label, line: &line, initial: strings.TrimSpace(line.Value())}
}

func secretField(label, placeholder string) *field {
	f := lineField(label, "", placeholder)
	f.line.EchoMode = textinput.EchoPassword
	return f
}

func textField(label, value string) *field {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.MaxHeight = "", false, 0
	area.SetValue(plain.Text(value))
	area.MoveToBegin()
	return &field{label: label, area: &area, initial: strings.TrimSpace(area.Value())}
}

// choiceField shows an empty choice as "any".
func choiceField(label, chosen string, choices ...string) *field {
	return &field{label: label, choices: choices, chosen: max(slices.Index(choices, chosen), 0)}
}

func (f *field) value() string {
	switch {
	case f.line != nil:
		return strings.TrimSpace(f.line.Value())
	case f.area != nil:
		return strings.TrimSpace(f.area.Value())
	}
	return f.choices[f.chosen]
}

// edited returns the text if the operator has changed it.
func (f *field) edited() string { return only(f.value() != f.initial, f.value()) }

// path reads a leading ~ as a shell would.
func (f *field) path() string {
	rest, short := strings.CutPrefix(f.value(), "~")
	if home, err := os.UserHomeDir(); short && err == nil && (rest == "" || os.IsPathSeparator(rest[0])) {
		return home + rest
	}
	return f.value()
}

func (f *field) count() (int, error) {
	n, err := strconv.Atoi(f.value())
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s: %q is no whole number above 0", f.label, f.value())
	}
	return n, nil
}

func budgetField(usd float64) *field {
	return lineField("Budget", only(usd > 0, strconv.FormatFloat(usd, 'f', -1, 64)), "none; USD for the whole run")
}

func (f *field) amount() (float64, error) {
	text := strings.TrimSpace(strings.TrimPrefix(f.value(), "$"))
	usd, err := strconv.ParseFloat(text, 64)
	if text != "" && (err != nil || !(usd >= 0) || math.IsInf(usd, 0)) {
		return 0, fmt.Errorf("%q is no amount; write one like 20 or 7.50, or nothing for no limit", text)
	}
	return usd, nil
}

// The widgets' cursors do not blink, so that an open form costs no CPU.
func (f *field) setFocus(focused bool) {
	switch {
	case f.line != nil && focused:
		f.line.Focus()
	case f.line != nil:
		f.line.Blur()
	case f.area != nil && focused:
		f.area.Focus()
	case f.area != nil:
		f.area.Blur()
	}
}

func (f *field) draw(s *themes.Styles, width, rows int, focused bool) []string {
	f.setFocus(focused)
	switch {
	case f.line != nil:
		state := textinput.StyleState{Text: s.Text.Gloss(), Placeholder: s.Faint.Gloss()}
		f.line.SetStyles(textinput.Styles{Focused: state, Blurred: state, Cursor: textinput.CursorStyle{Color: s.Theme.Accent}})
		if f.line.Width() != width-1 {
			f.line.SetWidth(width - 1)
			f.line.SetCursor(f.line.Position())
		}
		return []string{f.line.View()}
	case f.area != nil:
		state := textarea.StyleState{Text: s.Text.Gloss(), CursorLine: s.Text.Gloss(), Selection: s.Selected.Gloss()}
		f.area.SetStyles(textarea.Styles{Focused: state, Blurred: state, Cursor: textarea.CursorStyle{Color: s.Theme.Accent}})
		if f.area.Width() != width || f.area.Height() != rows {
			f.area.SetWidth(width)
			f.area.SetHeight(rows)
		}
		return strings.Split(f.area.View(), "\n")
	}
	var all []string
	for at, choice := range f.choices {
		name := cmp.Or(spaced(choice), "any")
		if at == f.chosen {
			all = append(all, s.Accent.Render("● ")+s.Strong.Render(name))
		} else {
			all = append(all, s.Faint.Render("○ "+name))
		}
	}
	if line := strings.Join(all, "  "); ansi.StringWidth(line) <= width {
		return []string{line}
	}
	return []string{all[f.chosen] + s.Faint.Render("  ‹ "+number(f.chosen+1)+" of "+number(len(all))+" ›")}
}

func (f *field) typed(a *app, msg tea.Msg) {
	var cmd tea.Cmd
	switch f.setFocus(true); {
	case f.line != nil:
		*f.line, cmd = f.line.Update(msg)
	case f.area != nil:
		*f.area, cmd = f.area.Update(msg)
	}
	a.do(cmd)
}
