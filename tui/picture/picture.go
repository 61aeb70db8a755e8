package picture

import (
	"errors"
	"fmt"
	"image"
	"io/fs"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/plain"
	"mmforge/themes"
)

// A Picture shows one file in a rectangle of cells. Its methods do no I/O.
type Picture struct {
	gallery *Gallery
	path    string
	box     image.Point // in cells
	camera  camera
	frame   frame // the last one drawn, perhaps for an earlier request
	busy    bool
}

// Show sets the file and the size in cells. It is free when neither changes. Another file resets
// the zoom, and an empty path shows nothing.
func (p *Picture) Show(path string, width, height int) {
	if path != p.path {
		p.path, p.camera = path, camera{}
	}
	p.box = image.Pt(max(0, width), max(0, height))
}

// ZoomIn magnifies by one step.
func (p *Picture) ZoomIn() { p.zoom(1) }

// ZoomOut undoes one step.
func (p *Picture) ZoomOut() { p.zoom(-1) }

func (p *Picture) zoom(by int) {
	p.camera.step = max(0, min(len(zooms)-1, p.camera.step+by))
	p.Drag(0, 0)
}

// Zoom is the magnification: 1 when the whole picture shows.
func (p *Picture) Zoom() float64 { return zooms[p.camera.step] }

// Reset shows the whole picture again.
func (p *Picture) Reset() { p.camera = camera{} }

// Pan moves the view right and down by steps of a fifth of the box; negative steps go left and up.
func (p *Picture) Pan(right, down int) { p.Drag(-right*max(1, p.box.X/5), -down*max(1, p.box.Y/5)) }

// Drag moves the picture by cells, as under a mouse.
func (p *Picture) Drag(right, down int) {
	if p.frame.path == p.path && p.frame.content != (image.Point{}) && p.request().drawable() {
		cell := p.gallery.cell
		p.camera = p.camera.moved(p.frame.content, times(p.box, cell), times(image.Pt(-right, -down), cell))
	}
}

// Size is the file's size in pixels, or zero while that is unknown.
func (p *Picture) Size() image.Point {
	if p.frame.path != p.path {
		return image.Point{}
	}
	return p.frame.original
}

func (p *Picture) request() request {
	g := p.gallery
	return request{path: p.path, box: p.box, cell: g.cell, camera: p.camera, mode: g.Mode(), styles: g.styles}
}

// current tells whether the frame may be shown. It may lag behind a zoom, but never shows another file.
func (p *Picture) current() bool {
	return p.frame.path == p.path && p.frame.box == p.box && p.frame.mode == p.gallery.Mode()
}

// View is exactly as large as the box. With real pixels it is blank, and Images fills it.
func (p *Picture) View() string {
	s, name := p.gallery.styles, plain.Line(filepath.Base(p.path))
	switch {
	case p.path == "":
		return centred(nil, p.box)
	case p.gallery.mode == Off:
		return p.notice(s.Faint, name, "pictures are off")
	case !p.current():
		return centred(nil, p.box)
	case p.frame.loading:
		return p.notice(s.Faint, "Loading…", name)
	case errors.Is(p.frame.err, fs.ErrNotExist):
		return p.notice(s.Warning, "Picture not found", name)
	case p.frame.err != nil:
		return p.notice(s.Warning, "Cannot show "+name, plain.Line(p.frame.err.Error()))
	}
	return p.frame.text
}

// Images belong in tea.View.Images, given the cell where View's top left corner lands. They cover
// text, so leave them out while a dialog is open. In braille there are none.
func (p *Picture) Images(x, y int) []tea.Image {
	if !p.current() || p.frame.pixels == nil {
		return nil
	}
	at := p.frame.cells
	// A frame's pixels never change, so their address is all the key that is needed.
	return []tea.Image{{Image: p.frame.pixels, X: x + at.Min.X, Y: y + at.Min.Y, Width: at.Dx(), Height: at.Dy()}}
}

func (p *Picture) notice(style themes.Style, headline, detail string) string {
	var lines []string
	add := func(style themes.Style, text string) {
		for line := range strings.SplitSeq(ansi.Wrap(text, max(2, p.box.X-2), ""), "\n") {
			lines = append(lines, style.Render(line))
		}
	}
	add(style, headline)
	add(p.gallery.styles.Faint, detail)
	return centred(lines, p.box)
}

// centred lays lines in the middle of a box, and cuts what does not fit.
func centred(lines []string, box image.Point) string {
	rows := make([]string, box.Y)
	top := max(0, (box.Y-len(lines))/2)
	for y := range rows {
		line := ""
		if i := y - top; i >= 0 && i < len(lines) {
			line = strings.Repeat(" ", max(0, (box.X-ansi.StringWidth(lines[i]))/2)) + lines[i]
		}
		rows[y] = themes.Fit(line, box.X)
	}
	return strings.Join(rows, "\n")
}

// OpenedMsg reports the end of Open.
type OpenedMsg struct{ Err error }

// Open shows the file in the desktop's viewer.
func (p *Picture) Open() tea.Cmd {
	path := p.path
	return func() tea.Msg {
		if err := openInViewer(path); err != nil {
			return OpenedMsg{fmt.Errorf("cannot open %s: %s", plain.Line(path), plain.Line(err.Error()))}
		}
		return OpenedMsg{}
	}
}
