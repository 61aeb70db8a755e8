package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mmforge/themes"
)

// A form is a dialog of fields. It stays open until submit dismisses it.
type form struct {
	title, verb  string
	intro, outro func(*page) // above and below the fields; may be nil
	fields       []*field
	focused      int
	submit       func(*form) error
	cancel       func() // may be nil
	problem      string
}

func (f *form) field() *field { return f.fields[f.focused] }

func (f *form) typed(a *app, msg tea.Msg) { f.field().typed(a, msg) }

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
		action[*form]{keys: "esc", hint: "cancel", help: "cancel", run: func(a *app, f *form) {
			if a.dismiss(f); f.cancel != nil {
				f.cancel()
			}
		}},
	)
}
