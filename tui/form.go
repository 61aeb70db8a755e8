package tui

import (
	"cmp"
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
	f := &field{label: label, choices: choices}
	for at, choice := range choices {
		if choice == chosen {
			f.chosen = at
		}
	}
	return f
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
		state := textinput.StyleState{Text: s.Text, Placeholder: s.Faint}
		f.line.SetStyles(textinput.Styles{Focused: state, Blurred: state, Cursor: textinput.CursorStyle{Color: s.Theme.Accent}})
		if f.line.Width() != width-1 {
			f.line.SetWidth(width - 1)
			f.line.SetCursor(f.line.Position())
		}
		return []string{f.line.View()}
	case f.area != nil:
		state := textarea.StyleState{Text: s.Text, CursorLine: s.Text, Selection: s.Selected}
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

// A form is a dialog of fields. It stays open until submit dismisses it.
type form struct {
	title, verb  string
	intro, outro func(*page) // above and below the fields; may be nil
	fields       []*field
	focused      int
	submit       func(*form) error
	problem      string
}

func (f *form) field() *field { return f.fields[f.focused] }

func (f *form) typed(a *app, msg tea.Msg) {
	var cmd tea.Cmd
	switch field := f.field(); {
	case field.line != nil:
		field.setFocus(true)
		*field.line, cmd = field.line.Update(msg)
	case field.area != nil:
		field.setFocus(true)
		*field.area, cmd = field.area.Update(msg)
	}
	a.do(cmd)
}

func (f *form) box(a *app, room rect) (string, []string, int) {
	width, labels, areas := min(dialogWidth, room.w), 0, 0
	for _, field := range f.fields {
		if labels = max(labels, ansi.StringWidth(field.label)+2); field.area != nil {
			areas, width = areas+1, min(110, room.w)
		}
	}
	p, below := a.page(width), a.page(width)
	if f.intro != nil {
		f.intro(p)
		p.gap()
	}
	if f.outro != nil {
		f.outro(below)
	}
	if f.problem != "" {
		below.gap()
		below.add(paint(p.Bad, wrapTo(f.problem, width, 4))...)
	}
	below.gap()
	below.add(p.Hint("enter", f.verb) + "   " + p.Hint("esc", "cancel"))
	rows := clamp((room.h-len(p.lines)-len(below.lines)-len(f.fields)-1)/max(areas, 1)+1, 2, 8)
	for at, field := range f.fields {
		label, bar := p.Faint, p.Border.Render("│ ")
		if at == f.focused {
			label, bar = p.Title, p.Accent.Render("┃ ")
		}
		p.add(indent(label.Render(themes.Fit(field.label, labels))+bar, strings.Repeat(" ", labels)+bar, field.draw(a.styles, width-labels-2, rows, at == f.focused))...)
	}
	p.add("")
	return f.title, append(p.lines, below.lines...), width
}

func formKeys() section {
	goTo := func(_ *app, f *form, n int) { f.focused = (f.focused + sign(n) + len(f.fields)) % len(f.fields) }
	return bind("Forms",
		action[*form]{keys: "left h | right l", hint: "choose", help: "change a choice", when: func(_ *app, f *form) bool { return f.field().choices != nil },
			pick: func(_ *app, f *form, n int) {
				field := f.field()
				field.chosen = (field.chosen + sign(n) + len(field.choices)) % len(field.choices)
			}},
		action[*form]{keys: "tab", hint: "next field", help: "go to the next field", when: func(_ *app, f *form) bool { return len(f.fields) > 1 },
			run: func(a *app, f *form) { goTo(a, f, 1) }},
		action[*form]{keys: "shift+tab", help: "go to the previous field", run: func(a *app, f *form) { goTo(a, f, 0) }},
		action[*form]{keys: "up | down", help: "go to the field above or below", when: func(_ *app, f *form) bool { return f.field().area == nil }, pick: goTo},
		action[*form]{keys: "ctrl+j alt+enter", hint: "new line", help: "start a new line in a long text", when: func(_ *app, f *form) bool { return f.field().area != nil },
			run: func(a *app, f *form) { f.typed(a, tea.KeyPressMsg{Code: tea.KeyEnter}) }},
		action[*form]{keys: "enter", hint: "submit", help: "submit the form", run: func(_ *app, f *form) {
			f.problem = ""
			if err := f.submit(f); err != nil {
				f.problem = err.Error()
			}
		}},
		action[*form]{keys: "esc", hint: "cancel", help: "cancel", run: func(a *app, f *form) { a.dismiss(f) }},
	)
}
