package tui

import (
	"strings"

	"mmforge/internal/plain"
	"mmforge/themes"
)

const dialogWidth = 70

// A question is answered yes or no.
type question struct {
	title, verb string
	lines       []string
	yes, no     func() // no may be nil
}

func (q *question) box(a *app, room rect) (string, []string, int) {
	p := a.page(min(dialogWidth, room.w))
	for _, line := range q.lines {
		if len(q.lines) == 1 {
			p.text(p.Text, line)
		} else {
			p.add(indent(p.Faint.Render("• "), "  ", paint(p.Text, wrap(line, p.width-2)))...)
		}
	}
	p.gap()
	p.add(p.Hint("y", q.verb) + "   " + p.Hint("n", "cancel"))
	return q.title, p.lines, p.width
}

func questionKeys() section {
	return bind("Questions",
		action[*question]{keys: "y enter", hint: "yes", help: "yes", run: func(a *app, q *question) {
			a.dismiss(q)
			q.yes()
		}},
		action[*question]{keys: "n esc", hint: "no", help: "no", run: func(a *app, q *question) {
			if a.dismiss(q); q.no != nil {
				q.no()
			}
		}},
	)
}

// A menu offers one of several things.
type menu struct {
	cursor
	title  string
	items  []string
	choose func(int)
}

func (m *menu) move(_ *app, by int) { m.at = clamp(m.at+by, 0, len(m.items)-1) }
func (m *menu) rowsInSight() int    { return m.height }

func (m *menu) box(a *app, room rect) (string, []string, int) {
	width := min(dialogWidth, room.w)
	m.height = min(len(m.items), room.h)
	m.top = clamp(m.top, m.at+1-m.height, m.at)
	var lines []string
	for at := m.top; at < min(m.top+m.height, len(m.items)); at++ {
		line := " " + a.styles.Text.Render(plain.Text(m.items[at]))
		if at == m.at {
			line = a.styles.Select(line, width)
		}
		lines = append(lines, line)
	}
	return m.title, lines, width
}

func menuKeys() section {
	return bind("Menus",
		action[*menu]{keys: "enter", hint: "choose", help: "choose", run: func(a *app, m *menu) {
			a.dismiss(m)
			m.choose(m.at)
		}},
		action[*menu]{keys: "esc", hint: "cancel", help: "cancel", run: func(a *app, m *menu) { a.dismiss(m) }},
	)
}

// help lists the keys of one screen, and why any of them is unavailable.
type help struct {
	pager
	about screen
}

func (h *help) box(a *app, room rect) (string, []string, int) {
	const columnWidth, gap = 70, "    "
	columns := clamp(room.w/(columnWidth+len(gap)), 1, 2)
	width := columns*(columnWidth+len(gap)) - len(gap)
	lines := h.layOut(a, width, room.h, h.about, func(p *page) {
		all := h.list(a, columnWidth)
		if columns == 1 {
			p.add(all...)
			return
		}
		half := len(all) * 2 / 5 // the section that this falls in stays on the left
		for half < len(all)-1 && all[half] != "" {
			half++
		}
		p.add(beside(columnWidth, gap, all[:half], all[half+1:])...)
	})
	return dotted("Keys", h.note()), lines, width
}

func (h *help) list(a *app, width int) []string {
	const keysWidth = 16
	p, last := a.page(width), ""
	a.bound(h.about, func(title string, b *binding) {
		if title != last {
			p.heading(title, "")
			last = title
		}
		key, text, why := p.Key, p.Text, b.whyNot(a, h.about)
		if why != "" {
			key, text = p.Faint, p.Faint
		}
		lines := paint(text, wrap(b.help, width-keysWidth))
		if why != "" {
			lines = append(lines, paint(p.Warning, wrap(why, width-keysWidth))...)
		}
		p.add(indent(key.Render(themes.Fit(fitting(keysWidth-1, "  ", b.names()...), keysWidth)), strings.Repeat(" ", keysWidth), lines)...)
	})
	return p.lines
}

func helpKeys() section {
	return bind("Help", action[*help]{keys: "esc ? q enter", hint: "close", help: "close the help", run: func(a *app, h *help) { a.dismiss(h) }})
}
