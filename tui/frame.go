package tui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/plain"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
	"mmforge/themes"
)

const minWidth, minHeight = 80, 24

func (a *app) tooSmall() bool { return a.width < minWidth || a.height < minHeight }

func (a *app) draw() tea.View {
	a.canvas = newCanvas(a.width, a.height)
	whole := rect{0, 0, a.width, a.height}
	if a.tooSmall() {
		advice := fmt.Sprintf("It is %d×%d, and mmforge needs %d×%d. %s", a.width, a.height, minWidth, minHeight, only(a.working(), "The work goes on. "))
		a.notice(whole, "The terminal is too small", advice+"q quits"+only(a.working(), ", and y confirms")+".")
	} else {
		a.drawWhole(whole)
	}
	view := tea.NewView(a.canvas.String())
	view.AltScreen, view.MouseMode, view.BackgroundColor, view.Images = true, tea.MouseModeCellMotion, a.styles.Background, a.canvas.images
	return view
}

func (a *app) drawWhole(area rect) {
	header, area := area.cutTop(1)
	area, footer := area.cutTop(-1)
	if a.run == nil {
		a.canvas.put(header, a.styles.Badge.Render("mmforge")+"  "+a.styles.Faint.Render("hard, verified picture math problems"))
	} else {
		a.canvas.put(header, a.header(header.w))
		if len(a.screens) == 0 {
			var tabs rect
			tabs, area = area.cutTop(1)
			a.drawTabs(tabs)
		}
	}
	a.top().draw(a, area)
	if len(a.dialogs) > 0 {
		a.canvas.zones, a.canvas.images = nil, nil // pixels would cover the dialog
		if _, bare := a.focus().(*search); !bare {
			a.canvas.dim(area, a.styles.Border)
		}
		a.drawDialog(a.dialogs[len(a.dialogs)-1], area)
	}
	a.drawToast(area)
	a.drawHints(footer)
}

func (a *app) header(width int) string {
	s, run := a.styles, a.run
	total, qualified := run.spend().Total, int(run.funnel().Counts.Qualified)
	cost := s.Strong.Render(total.Cost())
	if budget := run.budget(); budget > 0 {
		cost += s.Faint.Render(" of " + runstore.Dollars(budget))
	}
	each := only(qualified > 0, s.Text.Render(total.CostEach(qualified))+s.Faint.Render(" / qualified"))
	state := fitting(width, "  ", only(run.manifest().Simulated, s.Special.Render("simulated")), a.state())
	const leastName = 12
	right := only(run.ready, fitting(width-ansi.StringWidth(state)-leastName-4, "  ", cost, each)) + " "
	room := width - ansi.StringWidth(right) - ansi.StringWidth(state) - 4
	name := plain.Line(run.name)
	left := s.Badge.Render("mmforge") + " " + s.Strong.Render(name)
	if ansi.StringWidth(left) > room { // a run's name differs from the others' at its end
		over := ansi.StringWidth(name) + 1 - room
		left = " " + s.Strong.Render(ansi.TruncateLeft(name, over+min(over, 1), only(over > 0, "…")))
	}
	return spread(left+"  "+state, right, width)
}

func (a *app) state() string {
	s, run := a.styles, a.run
	p := &run.progress
	switch {
	case a.quitting, run.crew != nil && p.State == engine.Stopping:
		return s.Warning.Render(a.spinner() + " stopping")
	case run.crew != nil && p.State == engine.Paused:
		return s.Warning.Render("‖ paused ") + s.Faint.Render(clock(p.Elapsed))
	case run.crew != nil:
		return s.Good.Render("● running ") + s.Faint.Render(clock(p.Elapsed)+only(p.ETA > 0, "  ETA "+clock(p.ETA)))
	case run.busy:
		return s.Good.Render("● running elsewhere")
	case !run.ready:
		return ""
	case run.unfinished():
		return s.Warning.Render("◌ unfinished")
	}
	return s.Good.Render("✓ finished") + s.Faint.Render(only(p.Elapsed > 0, " "+clock(p.Elapsed)))
}

func (a *app) drawTabs(area rect) {
	names := make([]string, len(a.run.tabs))
	for i, tab := range a.run.tabs {
		names[i] = tab.name
	}
	_, area = area.cutLeft(1)
	a.drawChoices(area, names, a.run.tab, a.styles.ActiveTab, a.showTab)
}

// drawChoices draws a row of labels that can be clicked, and returns the room that is left.
func (a *app) drawChoices(area rect, labels []string, active int, marked themes.Style, choose func(int)) rect {
	for i, label := range labels {
		style := a.styles.Tab
		if i == active {
			style = marked
		}
		var cell rect
		cell, area = area.cutLeft(ansi.StringWidth(label) + 2)
		a.canvas.put(cell, style.Render(label))
		a.canvas.listen(zone{rect: cell, click: func(int) { choose(i) }})
	}
	return area
}

func (a *app) drawDialog(d dialog, area rect) {
	title, body, width := d.box(a, area.inset(4, 1))
	box := rect{w: width + 6, h: min(len(body)+4, area.h)}
	box.x, box.y = area.x+(area.w-box.w)/2, area.y+(area.h-box.h)*2/5
	if _, low := d.(*search); low {
		a.canvas.put(rect{area.x, area.y + area.h - 1, area.w, 1}, body...)
		return
	}
	a.canvas.put(box, make([]string, box.h)...)
	inner := a.panel(box, title, "", true)
	a.canvas.put(inner.inset(2, min((inner.h-len(body))/2, 1)), body...)
	if l, ok := d.(lister); ok {
		a.canvas.listen(zone{rect: box, wheel: func(by int) { l.move(a, by) }})
	}
}

func (a *app) drawToast(area rect) {
	s, text, style, mark := a.styles, a.toast.text, a.styles.Good, "✓"
	switch {
	case a.waiting != "":
		text, style, mark = a.waiting, s.Accent, a.spinner()
	case a.quitting && a.working():
		text, style, mark = "Waiting for "+counted(a.run.inFlight(), "call")+" in flight to land. q leaves at once.", s.Warning, a.spinner()
	case text == "":
		return
	case a.toast.bad:
		style, mark = s.Warning, "!"
	}
	lines := indent(" "+style.Render(mark)+" ", "   ", paint(style, wrapTo(text, area.w-4, 4)))
	for i, line := range lines {
		lines[i] = s.Select(line, area.w)
	}
	_, area = area.cutTop(-len(lines))
	a.canvas.put(area, lines...)
	for i := range a.canvas.images {
		if image := &a.canvas.images[i]; image.Y+image.Height > area.y {
			image.Clip = new(imageRect(rect{0, 0, a.width, area.y}))
		}
	}
}

// drawHints shows what can be done now. Where room is short, the particular keys give way from the right.
func (a *app) drawHints(area rect) {
	type hint struct{ key, text string }
	var hints, always []hint
	focus := a.focus()
	a.bound(focus, func(_ string, b *binding) {
		if b.hint == "" || b.whyNot(a, focus) != "" {
			return
		}
		h := hint{b.keys[len(b.keys)-1][0], a.styles.Hint(b.names()[0], b.hint)}
		if slices.Contains([]string{"back", "help", "quit"}, b.hint) && len(a.dialogs) == 0 {
			always = append(always, h)
		} else {
			hints = append(hints, h)
		}
	})
	const gap = 2
	room := area.w - 1
	for _, h := range always {
		room -= ansi.StringWidth(h.text) + gap
	}
	hints = slices.DeleteFunc(hints, func(h hint) bool {
		room -= ansi.StringWidth(h.text) + gap
		return room < -gap
	})
	_, area = area.cutLeft(1)
	for _, h := range slices.Concat(hints, always) {
		var cell rect
		cell, area = area.cutLeft(ansi.StringWidth(h.text) + gap)
		a.canvas.put(cell, h.text)
		a.canvas.listen(zone{rect: cell, click: func(int) { a.dispatch(h.key) }})
	}
}
