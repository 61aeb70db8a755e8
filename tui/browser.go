package tui

import (
	"cmp"
	"fmt"
	"slices"

	"mmforge/internal/plain"
	"mmforge/runstore"
	"mmforge/runstore/index"
	"mmforge/tui/chart"
)

// The browser is a list of problems beside the selected one.
type browser struct {
	cursor
	loader
	query  index.Query
	listed index.Query // what list answers
	list   *index.List
	rows   window[index.Row]
	shown  *subject // nil if the list is empty
	detail pager
}

// A subject is one problem, as its picture's folders have it.
type subject struct {
	*pictureView
	key     index.Key
	problem *runstore.Problem
}

func (b *browser) reviewing() *browser { return b }
func (b *browser) reading() *pager     { return &b.detail }
func (b *browser) rowsInSight() int    { return b.height }

func (b *browser) inSight() *pictureView {
	if b.shown == nil {
		return nil
	}
	return b.shown.pictureView
}

// A placer says where the cursor goes in a list that has just been read. It runs off the UI thread.
type placer func(*index.List) int

func toRow(at int) placer { return func(*index.List) int { return at } }

func toProblem(key index.Key, otherwise placer) placer {
	return func(list *index.List) int {
		if found := list.Position(key); found >= 0 {
			return found
		}
		return otherwise(list)
	}
}

// stay keeps the cursor on its problem, or else where it is.
func (b *browser) stay() placer {
	if b.shown == nil {
		return toRow(b.at)
	}
	return toProblem(b.shown.key, toRow(b.at))
}

func firstUnreviewed(list *index.List) int { return list.NextUnreviewed(0) }

func (b *browser) refresh(a *app) {
	switch {
	case b.loading:
	case b.list == nil && !b.loaded, b.listed != b.query:
		b.load(a, false, firstUnreviewed)
	case b.outdated(a), b.shown != nil && !b.rows.covers(b.at, b.height, b.list.Len()):
		b.load(a, false, b.stay())
	}
}

// ask shows another list.
func (b *browser) ask(a *app, query index.Query) {
	b.query = query
	b.load(a, true, func(list *index.List) int {
		if query.Order != index.AsRun || query.Shelf == index.Generated {
			return 0
		}
		return firstUnreviewed(list)
	})
}

func (b *browser) move(a *app, by int) {
	if b.list != nil {
		stay := b.stay()
		if !b.outdated(a) && !b.loading {
			stay = toRow(b.at)
		}
		b.load(a, true, func(list *index.List) int { return stay(list) + by })
	}
}

func (b *browser) load(a *app, asked bool, place placer) {
	s, now, query, reach := a.run, a.run.now, b.query, max(b.height, a.height/2, 1)
	list, rows, at := b.list, b.rows, 0
	if b.outdated(a) || b.loading || b.listed != query {
		list = nil
		a.slow = a.slow || asked && s.large()
	}
	b.listed = query
	if query.Sample && !asked && b.shown != nil {
		query.Offered = b.shown.key
	}
	load(a, &b.loader, asked, func() (shown *subject, err error) {
		if list == nil {
			if list, err = now.Find(query); err != nil {
				return nil, err
			}
			rows = window[index.Row]{}
		}
		if at = clamp(place(list), 0, list.Len()-1); !rows.covers(at, reach, list.Len()) {
			rows, err = readWindow(at, reach, list.Rows)
		}
		if row := rows.get(at); row != nil && err == nil {
			return readSubject(s, now, row)
		}
		return nil, err
	}, func(shown *subject) {
		if shown == nil || b.shown == nil || shown.key != b.shown.key {
			b.detail.top = 0
		}
		b.list, b.rows, b.at, b.shown = list, rows, at, shown
	})
}

// readSubject returns nil for a problem that is gone, which the next catch-up takes off the list.
func readSubject(s *session, now *index.Snapshot, row *index.Row) (*subject, error) {
	picture, err := s.index.Picture(row.ImageID)
	if err != nil {
		return nil, err
	}
	view := readPictureView(s, now.Manifest, picture)
	at := slices.IndexFunc(view.problems, func(p runstore.Problem) bool { return now.KeyOf(p.ID) == row.Key })
	if at < 0 {
		return nil, s.store.Mend(row.ImageID) // a folder that was changed by hand is in no commit yet
	}
	return &subject{view, row.Key, &view.problems[at]}, nil
}

func (b *browser) draw(a *app, area rect) {
	if b.list == nil {
		return
	}
	bar, area := area.cutTop(1)
	var labels []string
	for shelf := range index.Shelves {
		labels = append(labels, shelf.String()+" "+chart.Compact(float64(b.list.OnShelf[shelf])))
	}
	_, bar = bar.cutLeft(1)
	bar = a.drawChoices(bar, labels, int(b.query.Shelf), a.styles.ActiveShelf, func(shelf int) { b.shelve(a, index.Shelf(shelf)) })
	if text := b.filterText(); text != "" {
		if bar.w < 40 {
			bar, area = area.cutTop(1)
		}
		a.canvas.put(bar, "  "+a.styles.Warning.Render(text)+"  "+a.styles.Hint("esc", "clear"))
	}
	if b.list.Len() == 0 {
		headline, advice := b.whyEmpty(a)
		a.notice(a.panel(area, "", "", false), headline, advice)
		return
	}
	b.drawPanels(a, area, dotted(b.query.Shelf.String(), only(b.query.Order != index.AsRun, b.query.Order.String())))
}

func (b *browser) filterText() string {
	f := b.query.Filter
	parts := []string{only(f.Picture != "", "picture "+f.Picture), only(f.Text != "", "“"+f.Text+"”")}
	for _, word := range f.Words {
		parts = append(parts, spaced(word))
	}
	return plain.Line(dotted(append(parts, string(f.Correction), string(f.Review))...))
}

func (b *browser) whyEmpty(a *app) (headline, advice string) {
	shelf, all := b.query.Shelf.String(), b.list.OnShelf[index.Generated]
	switch filtered := b.query.Filter != (index.Filter{}); {
	case filtered && all == 0:
		return "No problem matches", "esc clears the search and the filter."
	case filtered:
		return "No " + shelf + " problem matches", "← and → show the " + number(all) + " on other shelves; esc clears the search and the filter."
	case a.run.live():
		return "No " + shelf + " problem yet", "They appear here as the work goes on. ← and → show the other shelves."
	case all == 0:
		return "This run has no problems yet", "R resumes it."
	}
	return "No " + shelf + " problem", "← and → show the other shelves."
}

func (b *browser) drawPanels(a *app, area rect, title string) {
	left, right := area.cutLeft(clamp(area.w*2/5, 34, 84))
	top, bottom := left.cutTop(clamp(left.h*2/5, 7, 18))
	reviewed := dotted(only(b.list.Accepted > 0, "✓ "+number(b.list.Accepted)), only(b.list.Rejected > 0, "✗ "+number(b.list.Rejected)))
	inner := a.panel(top, title, dotted(reviewed, b.note(b.list.Len())), true)
	a.drawList(inner, &b.cursor, b.list.Len(), b, func(at int) string { return b.row(a, b.rows.get(at), inner.w-2) })
	b.drawSubject(a, bottom, right, false)
}

func (b *browser) drawSubject(a *app, image, text rect, whole bool) {
	shown := b.shown
	if shown == nil {
		a.notice(a.panel(text, "", "", false), "This problem is gone", "A rerun or a change by hand has replaced it.")
		return
	}
	a.showPicture(a.picture(), shown.path, a.panel(image, plain.Line(shown.ID), cmp.Or(a.zoomNote(), "z enlarges"), false))
	type content struct {
		shown *subject
		whole bool
	}
	title := dotted(only(len(a.screens) > 0, b.note(b.list.Len())), plain.Line(shown.problem.ID), only(a.showLaTeX, "source"))
	b.detail.draw(a, text, title, whole, content{shown, whole}, func(p *page) { a.writeProblem(p, shown, whole) })
}

func (b *browser) row(a *app, row *index.Row, width int) string {
	if row == nil {
		return ""
	}
	s := a.styles
	mark, style := s.Status(row.State), s.Text
	if row.Review != index.Unreviewed {
		mark, style = s.Status(string(row.Review)), s.Faint
	}
	line, figure := mark.Icon()+" "+style.Render(row.Title), ""
	switch b.query.Order {
	case index.Hardest, index.Easiest:
		figure = cmp.Or(only(row.Difficulty >= 0, percent(row.Difficulty)), "–")
	case index.Dearest, index.Cheapest:
		figure = fmt.Sprintf("$%.3f", row.CostUSD)
	}
	return spread(line, s.Faint.Render(figure), width+1)
}

func (b *browser) shelve(a *app, shelf index.Shelf) {
	query := b.query
	query.Shelf = (shelf + index.Shelves) % index.Shelves
	b.ask(a, query)
}

func (b *browser) narrow(a *app, filter index.Filter) {
	query := b.query
	query.Filter = filter
	b.ask(a, query)
}

func browserKeys() section {
	return bind("Browsing",
		action[*browser]{keys: "left h | right l", hint: "shelf", help: "show the previous or next shelf: qualified, disputed, solved, dropped, other, all generated",
			pick: func(a *app, b *browser, n int) { b.shelve(a, b.query.Shelf+index.Shelf(sign(n))) }},
		action[*browser]{keys: "/", hint: "search", help: "search questions, answers, ids, drop reasons and notes", run: func(a *app, b *browser) { a.open(newSearch(b)) }},
		action[*browser]{keys: "f", hint: "filter", help: "filter by template, source, drop reason, correction and review", run: func(a *app, b *browser) { b.openFilter(a) }},
		action[*browser]{keys: "s", hint: "sort", help: "sort by difficulty or cost", run: func(a *app, b *browser) {
			query := b.query
			query.Order = (query.Order + 1) % index.Orders
			b.ask(a, query)
		}},
		action[*browser]{keys: "i", help: "list only this picture's problems", whyNot: func(a *app, b *browser) string { return noProblem(a, b) },
			run: func(a *app, b *browser) {
				b.query = index.Query{Shelf: index.Generated, Filter: index.Filter{Picture: b.shown.ID}}
				b.load(a, true, b.stay())
			}},
		action[*browser]{keys: "esc", help: "clear the search and the filter", when: func(_ *app, b *browser) bool { return b.query.Filter != index.Filter{} },
			run: func(a *app, b *browser) {
				b.query.Filter = index.Filter{}
				b.load(a, true, b.stay())
			}},
	)
}
