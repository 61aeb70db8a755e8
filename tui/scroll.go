package tui

import (
	"fmt"
	"math"

	"mmforge/themes"
)

// A cursor is a position in a list, and the first row in sight.
type cursor struct{ at, top, height int }

// drawList draws the rows around the cursor. row may return "" for one that is not read yet.
// A click moves there, and on the current row it is the enter key.
func (a *app) drawList(area rect, c *cursor, length int, list lister, row func(at int) string) {
	margin := min(2, (area.h-1)/2)
	c.height = area.h
	c.top = clamp(clamp(c.top, c.at+margin+1-area.h, c.at-margin), 0, length-area.h)
	var lines []string
	for at := c.top; at < min(length, c.top+area.h); at++ {
		if at == c.at {
			lines = append(lines, a.styles.Select(a.styles.Accent.Render("▌")+row(at), area.w))
		} else {
			lines = append(lines, " "+row(at))
		}
	}
	a.canvas.put(area, lines...)
	a.canvas.listen(zone{rect: area, wheel: func(by int) { list.move(a, by) }, click: func(row int) {
		if by := c.top + row - c.at; by == 0 {
			a.dispatch("enter")
		} else if c.top+row < length {
			list.move(a, by)
		}
	}})
}

func (c *cursor) note(length int) string {
	return only(length > 0, number(c.at+1)+" of "+number(length))
}

// A window is the part of a long list that has been read.
type window[T any] struct {
	from  int
	items []T
}

func readWindow[T any](at, reach int, read func(from, count int) ([]T, error)) (w window[T], err error) {
	w.from = max(at-reach*3/2, 0)
	w.items, err = read(w.from, 3*reach+1)
	return w, err
}

func (w window[T]) covers(at, reach, length int) bool {
	return w.from <= max(at-reach, 0) && w.from+len(w.items) >= min(at+reach+1, length)
}

func (w window[T]) get(at int) *T {
	if at < w.from || at >= w.from+len(w.items) {
		return nil
	}
	return &w.items[at-w.from]
}

// A pager scrolls through a text, which it lays out only when something has changed.
type pager struct {
	top, height int
	lines       []string
	laidOut     layout
}

type layout struct {
	content   any
	width     int
	styles    *themes.Styles
	showLaTeX bool
}

// layOut has write fill the pager, unless it holds this content already.
func (p *pager) layOut(a *app, width, height int, content any, write func(*page)) []string {
	if want := (layout{content, width, a.styles, a.showLaTeX}); p.laidOut != want {
		page := a.page(width)
		write(page)
		p.lines, p.laidOut = page.lines, want
	}
	p.height = height
	p.scroll(0)
	return p.lines[p.top:min(p.top+height, len(p.lines))]
}

// draw frames the text in a panel.
func (p *pager) draw(a *app, area rect, title string, focused bool, content any, write func(*page)) {
	inner := area.inset(2, 1)
	lines := p.layOut(a, inner.w, inner.h, content, write)
	a.panel(area, title, p.note(), focused)
	a.canvas.put(inner, lines...)
	a.canvas.listen(zone{rect: area, wheel: func(by int) { p.scroll(3 * by) }})
}

func (p *pager) scroll(by int) { p.top = clamp(p.top+by, 0, len(p.lines)-p.height) }

func (p *pager) note() string {
	if below := len(p.lines) - p.top - p.height; below > 0 {
		return fmt.Sprintf("space ↓ %s more", number(below))
	}
	return only(p.top > 0, "end")
}

// These make a screen that embeds a pager a reader, and a lister whose rows are lines.
func (p *pager) reading() *pager     { return p }
func (p *pager) move(_ *app, by int) { p.scroll(by) }
func (p *pager) rowsInSight() int    { return p.height }

type lister interface {
	move(a *app, by int)
	rowsInSight() int
}

type reader interface{ reading() *pager }

func listKeys() section {
	return bind("Moving",
		action[lister]{keys: "up k | down j", help: "move up or down", pick: func(a *app, l lister, n int) { l.move(a, sign(n)) }},
		action[lister]{keys: "pgup | pgdown", help: "move by a page", pick: func(a *app, l lister, n int) { l.move(a, sign(n)*max(l.rowsInSight()-1, 1)) }},
		action[lister]{keys: "home g | end G", help: "go to the first or the last", pick: func(a *app, l lister, n int) { l.move(a, sign(n)*math.MaxInt32/2) }},
	)
}

func readerKeys() section {
	return bind("Moving",
		action[reader]{keys: "K | J", help: "scroll the text by a few lines", pick: func(_ *app, r reader, n int) { r.reading().scroll(3 * sign(n)) }},
		action[reader]{keys: "b ctrl+u | space ctrl+d", help: "scroll the text by a page", pick: func(_ *app, r reader, n int) {
			r.reading().scroll(sign(n) * max(r.reading().height-2, 1))
		}},
	)
}
