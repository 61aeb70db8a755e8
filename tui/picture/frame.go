package picture

import (
	"image"
	"image/draw"
	"math"

	"mmforge/themes"
	"mmforge/tui/braille"
)

var zooms = [...]float64{1, 1.5, 2, 3, 4, 6, 8}

// A camera is a zoom and a position. The zero value sees everything.
type camera struct {
	step int
	x, y float64 // from the middle, as a share of the picture
}

// scale is screen pixels per picture pixel.
func (c camera) scale(content, box image.Point) float64 {
	return zooms[c.step] * min(float64(box.X)/float64(content.X), float64(box.Y)/float64(content.Y))
}

// moved shifts the camera by screen pixels, and stops at the picture's edges.
func (c camera) moved(content, box, by image.Point) camera {
	scale := c.scale(content, box)
	shift := func(at float64, content, box, by int) float64 {
		whole := float64(content) * scale
		slack := max(0, 1-float64(box)/whole) / 2
		return max(-slack, min(slack, at+float64(by)/whole))
	}
	c.x, c.y = shift(c.x, content.X, box.X, by.X), shift(c.y, content.Y, box.Y, by.Y)
	return c
}

// window is the part of the picture in sight, and its size on screen in pixels.
func (c camera) window(content, box image.Point) (part image.Rectangle, size image.Point) {
	scale := c.scale(content, box)
	span := func(at float64, content, box int) (from, to, size int) {
		length := max(1, min(content, round(float64(box)/scale)))
		from = max(0, min(content-length, round((0.5+at)*float64(content)-float64(length)/2)))
		return from, from + length, max(1, min(box, round(float64(length)*scale)))
	}
	part.Min.X, part.Max.X, size.X = span(c.x, content.X, box.X)
	part.Min.Y, part.Max.Y, size.Y = span(c.y, content.Y, box.Y)
	return part, size
}

// A request is everything that a frame depends on.
type request struct {
	path      string
	box, cell image.Point
	camera    camera
	mode      Mode
	styles    *themes.Styles
}

// A frame answers a request.
type frame struct {
	request
	err               error
	loading           bool        // the real frame is still to come
	original, content image.Point // the file's size, and the size without margins
	text              string
	pixels            *image.NRGBA
	cells             image.Rectangle // where in the box the pixels go
}

func (r request) drawable() bool { return r.path != "" && r.box.X > 0 && r.box.Y > 0 && r.mode != Off }

func (r request) draw(src *source) frame {
	f := frame{request: r, original: src.original, content: src.pixels.Rect.Size()}
	part, size := r.camera.window(f.content, times(r.box, r.cell))
	if r.mode == Braille {
		dots := image.Pt(max(1, size.X*braille.Width/r.cell.X), max(1, size.Y*braille.Height/r.cell.Y))
		f.text = src.braille(src.dots(part, dots, times(r.box, image.Pt(braille.Width, braille.Height)), r.styles.Dark), r.styles)
		return f
	}
	// Whole cells at the screen's own resolution, because Bubble Tea's scaling would break thin lines.
	cells := image.Pt((size.X+r.cell.X-1)/r.cell.X, (size.Y+r.cell.Y-1)/r.cell.Y)
	f.cells = image.Rectangle{Max: cells}.Add(r.box.Sub(cells).Div(2))
	f.pixels = image.NewNRGBA(image.Rectangle{Max: times(cells, r.cell)})
	draw.Draw(f.pixels, image.Rectangle{Max: size}, resize(src.pixels, part, size), image.Point{}, draw.Src)
	f.text = centred(nil, r.box)
	return f
}

func times(a, b image.Point) image.Point { return image.Pt(a.X*b.X, a.Y*b.Y) }

func round(v float64) int { return int(math.Round(v)) }
