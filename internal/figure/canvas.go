package figure

import (
	"bytes"
	"image"
	"image/color"
	imagedraw "image/draw"
	"image/png"
	"math"
	"slices"

	"github.com/fogleman/gg"
)

const (
	margin    = 22
	maxPixels = 2000
)

type pen struct {
	color  color.RGBA
	width  float64
	dashed bool
}

var (
	ink     = color.RGBA{20, 20, 24, 255}
	shading = color.RGBA{200, 220, 240, 255}
	rule    = pen{color: ink, width: 1.5}
	fine    = pen{color: ink, width: 1}
	accent  = pen{color: color.RGBA{200, 30, 70, 255}, width: 1.7}
)

// Layers, from the back.
const (
	shadeLayer = iota
	gridLayer
	fillLayer
	strokeLayer
	dotLayer
)

// A shape is a path in pixels. A pen without width fills it.
type shape struct {
	pen
	layer int
	path  []vec
}

// A canvas collects shapes and labels in pixels, with y downwards. The picture is cut to fit them, so none is clipped.
type canvas struct {
	zoom   float64
	scale  vec // pixels for one unit, across and up
	origin vec
	middle vec // labels lean away from it
	line   int // of the program, for what is being drawn

	shapes  []shape
	walls   []wall // what labels keep clear of
	wedges  []wedge
	symbols []vec
	labels  []*labelRequest
	fonts   *fonts
}

type wall struct {
	from, to vec
	bounds   box
}

func (v *canvas) at(p vec) vec {
	p -= v.origin
	return complex(real(p)*real(v.scale), -imag(p)*imag(v.scale))
}

func (v *canvas) stroke(p pen, path ...vec) {
	v.shapes = append(v.shapes, shape{p, strokeLayer, path})
	v.block(path)
}

func (v *canvas) block(path []vec) {
	for i, to := range path[1:] {
		v.walls = append(v.walls, wall{path[i], to, boxAround(path[i], to)})
	}
}

// guide draws a grid line, which labels may cover.
func (v *canvas) guide(from, to vec) {
	snap := func(p vec) vec { return complex(math.Floor(real(p))+0.5, math.Floor(imag(p))+0.5) }
	v.shapes = append(v.shapes, shape{pen{color: color.RGBA{205, 210, 218, 255}, width: 1}, gridLayer, []vec{snap(from), snap(to)}})
}

func (v *canvas) fill(c color.RGBA, outline ...vec) {
	v.shapes = append(v.shapes, shape{pen{color: c}, fillLayer, outline})
}

func (v *canvas) dot(at vec, radius float64, c color.RGBA) {
	var outline []vec
	for degrees := 0.0; degrees <= 360; degrees += 20 {
		outline = append(outline, at+scaled(heading(degrees), radius))
	}
	v.shapes = append(v.shapes, shape{pen{color: c}, dotLayer, outline})
	v.block(outline)
}

func (v *canvas) arrowhead(tip, direction vec) {
	outline := []vec{tip + direction*2, tip + direction*(-11+4.5i), tip + direction*(-11-4.5i), tip + direction*2}
	v.shapes = append(v.shapes, shape{pen{color: ink}, dotLayer, outline})
	v.block(outline)
}

// clearSpot finds a place for a tick near the middle of a side, away from points and other ticks.
func (v *canvas) clearSpot(from, to vec) vec {
	at := (from + to) / 2
	for _, share := range []float64{0.5, 0.62, 0.38, 0.74, 0.26} {
		spot := lerp(from, to, share)
		if !slices.ContainsFunc(v.symbols, func(other vec) bool { return norm(spot-other) < 20 }) {
			at = spot
			break
		}
	}
	v.symbols = append(v.symbols, at)
	return at
}

func (v *canvas) encode() ([]byte, error) {
	bounds := boxAround()
	for _, s := range v.shapes {
		bounds = bounds.with(s.path...)
	}
	for _, l := range v.labels {
		bounds = bounds.with(l.box.low, l.box.high)
	}
	size := bounds.size() + complex(2*margin, 2*margin)
	if !(max(real(size), imag(size)) <= maxPixels) {
		failf("the picture would be more than %d pixels across; keep texts short and near the figure", maxPixels)
	}
	shift := complex(margin-math.Round(real(bounds.low)), margin-math.Round(imag(bounds.low)))
	picture := image.NewRGBA(image.Rect(0, 0, int(real(size)), int(imag(size))))
	imagedraw.Draw(picture, picture.Rect, image.White, image.Point{}, imagedraw.Src)
	context := gg.NewContextForRGBA(picture)
	slices.SortStableFunc(v.shapes, func(a, b shape) int { return a.layer - b.layer })
	for _, s := range v.shapes {
		s.paint(context, shift)
	}
	for _, l := range v.labels {
		v.fonts.write(picture, l.glyphs, l.box.low+shift)
	}
	var out bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture)
	return out.Bytes(), err
}

func (s shape) paint(context *gg.Context, shift vec) {
	for _, p := range s.path {
		context.LineTo(real(p+shift), imag(p+shift))
	}
	context.SetColor(s.color)
	if s.width == 0 {
		context.Fill()
		return
	}
	context.SetDash()
	if s.dashed {
		context.SetDash(7, 7)
	}
	context.SetLineWidth(s.width)
	context.Stroke()
}
