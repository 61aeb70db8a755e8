package tui

import (
	"fmt"
	"image"

	"mmforge/internal/plain"
	"mmforge/tui/picture"
)

// A viewer is a screen with one picture in sight, or nil while it has none.
type viewer interface{ inSight() *pictureView }

// picture is shared by all viewers, so that a zoom lasts from one to the next.
func (a *app) picture() *picture.Picture { return a.gallery.Picture("main") }

func imageRect(r rect) image.Rectangle { return image.Rect(r.x, r.y, r.x+r.w, r.y+r.h) }

func zoom(p *picture.Picture, by int) {
	if by > 0 {
		p.ZoomIn()
	} else {
		p.ZoomOut()
	}
}

func (a *app) zoomNote() string {
	return only(a.picture().Zoom() > 1, fmt.Sprintf("%g×", a.picture().Zoom()))
}

// fullPicture gives a picture the whole screen.
type fullPicture struct{ view *pictureView }

func (*fullPicture) refresh(*app)            {}
func (f *fullPicture) inSight() *pictureView { return f.view }

func (f *fullPicture) draw(a *app, area rect) {
	size := a.picture().Size()
	note := dotted(only(size.X > 0, fmt.Sprintf("%d×%d", size.X, size.Y)), a.gallery.Mode().String(), a.zoomNote())
	a.showPicture(a.picture(), f.view.path, a.panel(area, plain.Line(f.view.ID), note, true))
}

func zoomKeys() section {
	return bind("The picture",
		action[*fullPicture]{keys: "- _ | + =", hint: "zoom", help: "zoom out or in at full screen", pick: func(a *app, _ *fullPicture, n int) { zoom(a.picture(), sign(n)) }},
		action[*fullPicture]{keys: "left h | right l", hint: "pan", help: "pan sideways at full screen", pick: func(a *app, _ *fullPicture, n int) { a.picture().Pan(sign(n), 0) }},
		action[*fullPicture]{keys: "up k | down j", hint: "pan", help: "pan up or down at full screen", pick: func(a *app, _ *fullPicture, n int) { a.picture().Pan(0, sign(n)) }},
		action[*fullPicture]{keys: "esc z", hint: "back", help: "leave the full screen", run: func(a *app, _ *fullPicture) {
			a.picture().Reset()
			a.pop()
		}},
	)
}

func noPicture(_ *app, v viewer) string { return only(v.inSight() == nil, "No picture is selected.") }

func pictureKeys() section {
	return bind("The picture",
		action[viewer]{keys: "z", hint: "zoom", help: "show the picture at full screen", whyNot: noPicture,
			run: func(a *app, v viewer) { a.push(&fullPicture{v.inSight()}) }},
		action[viewer]{keys: "- _ | + =", help: "zoom out or in; the wheel does too, and a drag pans", whyNot: noPicture,
			pick: func(a *app, _ viewer, n int) { zoom(a.picture(), sign(n)) }},
		action[viewer]{keys: "0", help: "show the whole picture again", whyNot: noPicture, run: func(a *app, _ viewer) { a.picture().Reset() }},
		action[viewer]{keys: "o", help: "open the picture in the desktop's viewer", whyNot: noPicture, run: func(a *app, _ viewer) { a.do(a.picture().Open()) }},
	)
}
