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

// largePicture reviews with the picture as large as a narrow column of text allows, since braille needs the room.
type largePicture struct{ *browser }

func (l largePicture) refresh(a *app) { l.refreshOpen(a) }

func (l largePicture) draw(a *app, area rect) {
	image, text := area.cutLeft(-clamp(area.w*3/10, 28, 60))
	l.drawSubject(a, image, text, false)
}

// enlarge goes from a problem to its large picture, and from there or from a bare picture to the full screen.
func (a *app) enlarge(v viewer) {
	switch from := v.(type) {
	case largePicture:
		a.pop()
	case reviewer:
		a.push(largePicture{from.reviewing()})
		return
	}
	a.push(&fullPicture{v.inSight()})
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
		action[viewer]{keys: "z", hint: "zoom", help: "enlarge the picture: beside its problem, and then at full screen", whyNot: noPicture, run: (*app).enlarge},
		action[viewer]{keys: "- _ | + =", help: "zoom out or in; the wheel does too, and a drag pans", whyNot: noPicture,
			pick: func(a *app, _ viewer, n int) { zoom(a.picture(), sign(n)) }},
		action[viewer]{keys: "0", help: "show the whole picture again", whyNot: noPicture, run: func(a *app, _ viewer) { a.picture().Reset() }},
		action[viewer]{keys: "o", help: "open the picture in the desktop's viewer", whyNot: noPicture, run: func(a *app, _ viewer) { a.do(a.picture().Open()) }},
	)
}
