package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mmforge/themes"
	"mmforge/tui/picture"
)

// A rect is an area of the terminal, in cells.
type rect struct{ x, y, w, h int }

// cutTop splits off the first rows, and cutLeft the first columns. A negative count leaves so many for the rest.
func (r rect) cutTop(rows int) (top, rest rect) {
	if rows < 0 {
		rows += r.h
	}
	rows = clamp(rows, 0, r.h)
	return rect{r.x, r.y, r.w, rows}, rect{r.x, r.y + rows, r.w, r.h - rows}
}

func (r rect) cutLeft(columns int) (left, rest rect) {
	if columns < 0 {
		columns += r.w
	}
	columns = clamp(columns, 0, r.w)
	return rect{r.x, r.y, columns, r.h}, rect{r.x + columns, r.y, r.w - columns, r.h}
}

func (r rect) inset(columns, rows int) rect {
	return rect{r.x + columns, r.y + rows, max(r.w-2*columns, 0), max(r.h-2*rows, 0)}
}

func (r rect) holds(x, y int) bool { return x >= r.x && x < r.x+r.w && y >= r.y && y < r.y+r.h }

// clamp prefers low where the bounds cross.
func clamp(n, low, high int) int { return max(low, min(n, high)) }

// A zone is an area that answers the mouse. Any of its functions may be nil.
type zone struct {
	rect
	click func(row int)
	wheel func(by int)
	drag  func(right, down int)
}

// A span is part of a row, exactly as wide as it says.
type span struct {
	x, width int
	text     string
}

// A canvas collects one frame. What is put later covers what was put before.
type canvas struct {
	width  int
	rows   [][]span // each sorted, without overlap
	zones  []zone
	images []tea.Image
}

func newCanvas(width, height int) canvas { return canvas{width: width, rows: make([][]span, height)} }

// put writes lines into an area, and cuts what does not fit.
func (c *canvas) put(area rect, lines ...string) {
	for i, line := range lines[:clamp(len(lines), 0, area.h)] {
		c.place(area.y+i, span{area.x, area.w, themes.Fit(line, area.w)})
	}
}

func (c *canvas) place(y int, s span) {
	if y < 0 || y >= len(c.rows) || s.width <= 0 {
		return
	}
	row := make([]span, 0, len(c.rows[y])+2)
	for _, old := range c.rows[y] {
		if old.x < s.x {
			row = append(row, old.cut(0, s.x-old.x))
		}
	}
	row = append(row, s)
	for _, old := range c.rows[y] {
		if end := s.x + s.width; old.x+old.width > end {
			row = append(row, old.cut(end-old.x, old.width))
		}
	}
	c.rows[y] = row
}

// cut keeps some columns. Half of a wide character becomes a blank.
func (s span) cut(from, to int) span {
	from, to = max(from, 0), min(to, s.width)
	if to-from == s.width {
		return s
	}
	text := ansi.TruncateLeft(ansi.Truncate(s.text, to, ""), from, "")
	if ansi.StringWidth(text) > to-from {
		text = " " + ansi.TruncateLeft(ansi.Truncate(s.text, to, ""), from+1, "")
	}
	return span{s.x + from, to - from, themes.Fit(text, to-from) + ansi.ResetStyle}
}

// dim draws all that is in an area's rows in one style.
func (c *canvas) dim(area rect, style themes.Style) {
	for _, row := range c.rows[area.y : area.y+area.h] {
		for i := range row {
			row[i].text = style.Render(ansi.Strip(row[i].text))
		}
	}
}

func (c *canvas) String() string {
	var out strings.Builder
	for y, row := range c.rows {
		if y > 0 {
			out.WriteByte('\n')
		}
		x := 0
		for _, s := range row {
			out.WriteString(strings.Repeat(" ", s.x-x))
			out.WriteString(s.text)
			x = s.x + s.width
		}
	}
	return out.String()
}

func (c *canvas) listen(z zone) { c.zones = append(c.zones, z) }

// panel draws a titled frame, with a faint note in its lower edge, and returns the area inside.
func (a *app) panel(area rect, title, note string, focused bool) rect {
	if area.w < 4 || area.h < 2 {
		return rect{}
	}
	edges := strings.Split(a.styles.Panel(title, "", area.w, 3, focused), "\n")
	side := ansi.Truncate(edges[1], 1, "")
	a.canvas.place(area.y, span{area.x, area.w, edges[0]})
	for y := area.y + 1; y < area.y+area.h-1; y++ {
		a.canvas.place(y, span{area.x, 1, side})
		a.canvas.place(y, span{area.x + area.w - 1, 1, side})
	}
	bottom := area.y + area.h - 1
	a.canvas.place(bottom, span{area.x, area.w, edges[2]})
	if width := ansi.StringWidth(note) + 2; note != "" && width <= area.w-4 {
		a.canvas.place(bottom, span{area.x + area.w - 2 - width, width, " " + a.styles.Faint.Render(note) + " "})
	}
	return area.inset(1, 1)
}

// centre writes lines in the middle of an area.
func (a *app) centre(area rect, lines ...string) {
	_, area = area.cutTop(max((area.h-len(lines))/2, 0))
	for _, line := range lines {
		var row rect
		row, area = area.cutTop(1)
		_, row = row.cutLeft(max((row.w-ansi.StringWidth(line))/2, 0))
		a.canvas.put(row, line)
	}
}

// notice fills an area that has nothing to show with the reason and the next step.
func (a *app) notice(area rect, headline, advice string) {
	width := clamp(area.w-2, 10, 64)
	a.centre(area, append(paint(a.styles.Strong, wrap(headline, width)), paint(a.styles.Faint, wrap(advice, width))...)...)
}

// showPicture draws a file in an area. The wheel zooms it, and a drag pans it.
func (a *app) showPicture(p *picture.Picture, path string, area rect) {
	p.Show(path, area.w, area.h)
	if area.w == 0 || area.h == 0 {
		return
	}
	for i, line := range strings.Split(p.View(), "\n") {
		a.canvas.place(area.y+i, span{area.x, area.w, line})
	}
	a.canvas.images = append(a.canvas.images, p.Images(area.x, area.y)...)
	a.canvas.listen(zone{rect: area, drag: p.Drag, wheel: func(by int) { zoom(p, -by) }})
}

func (a *app) point(msg tea.MouseMsg) {
	mouse := msg.Mouse()
	switch msg.(type) {
	case tea.MouseReleaseMsg:
		a.dragged = nil
		return
	case tea.MouseMotionMsg:
		if a.dragged != nil {
			a.dragged.drag(mouse.X-a.pointer.X, mouse.Y-a.pointer.Y)
			a.pointer = mouse
		}
		return
	}
	a.inputs++
	for i := len(a.canvas.zones) - 1; i >= 0; i-- {
		switch z := a.canvas.zones[i]; {
		case !z.holds(mouse.X, mouse.Y):
			continue
		case mouse.Button == tea.MouseLeft && z.click != nil:
			z.click(mouse.Y - z.y)
		case mouse.Button == tea.MouseLeft && z.drag != nil:
			a.dragged, a.pointer = &z, mouse
		case mouse.Button == tea.MouseWheelUp && z.wheel != nil:
			z.wheel(-1)
		case mouse.Button == tea.MouseWheelDown && z.wheel != nil:
			z.wheel(1)
		}
		return
	}
}
