package picture

import (
	"image"
	"image/color"
	"slices"

	"github.com/kovidgoyal/imaging"
)

const (
	boldInk   = 110 // text is at least this strong; grid lines and tints are not
	otherHue  = 48  // tints further apart belong to different things
	maxGlyphs = 600 // more is a page of text or a texture, with no room to enlarge anything
)

// A label is a group of letters that touches no line, lifted off the figure so that braille can
// draw it larger. Nothing is recognised: its dots come from its own pixels.
type label struct {
	bounds         image.Rectangle
	height         int // of its letters
	colour, ground rgb
	glyphs         []glyph // from left to right
	// Labels in a row or a column may be an axis's numbers, and must not slide along it.
	inRow, inColumn bool
}

type glyph struct {
	blot
	letter bool // not a dash or a dot
	colour rgb
	ink    plane
}

// liftLabels finds the labels, and draws the figure without them.
func (s *source) liftLabels(ink plane) {
	var glyphs []glyph
	for _, b := range blots(ink, boldInk, longer(s.pixels.Rect)/6) {
		if b.pixels != nil {
			glyphs = append(glyphs, glyph{blot: b, colour: meanColour(s.pixels, b.pixels), letter: b.bounds.Dy() >= 5 && !plainShape(b.pixels)})
		}
	}
	if len(glyphs) > maxGlyphs {
		return
	}
	for _, l := range group(letterSized(glyphs)) {
		if l.likeText() && !l.cutShort(s.pixels, ink) {
			s.labels = append(s.labels, l)
		}
	}
	if len(s.labels) == 0 {
		return
	}
	s.bare = imaging.Clone(s.pixels)
	heights := make([]int, len(s.labels))
	for i := range s.labels {
		l := &s.labels[i]
		heights[i] = l.height
		l.lift(s.pixels, s.bare, ink)
		l.findSeries(s.labels)
		s.chart = s.chart || l.inRow || l.inColumn
	}
	s.letterHeight = median(heights)
}

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }

// letterSized drops what is far taller than most letters, such as an arrow or a small shape.
func letterSized(glyphs []glyph) []glyph {
	heights := letterHeights(glyphs)
	if len(heights) == 0 {
		return nil
	}
	usual := heights[len(heights)*2/3]
	return slices.DeleteFunc(glyphs, func(g glyph) bool { return g.bounds.Dy() > 2*usual })
}

// letterHeights is in rising order.
func letterHeights(glyphs []glyph) (heights []int) {
	for _, g := range glyphs {
		if g.letter {
			heights = append(heights, g.bounds.Dy())
		}
	}
	slices.Sort(heights)
	return heights
}

// group joins glyphs into words and fractions. Dashes and dots join only beside a letter, so dashed
// lines and plotted points stay in the figure.
func group(glyphs []glyph) (labels []label) {
	slices.SortStableFunc(glyphs, func(a, b glyph) int { return b.bounds.Dy() - a.bounds.Dy() })
	taken := make([]bool, len(glyphs))
	for first, g := range glyphs {
		if taken[first] || !g.letter {
			continue
		}
		taken[first] = true
		l, tallest := label{bounds: g.bounds, colour: g.colour, glyphs: []glyph{g}}, g.bounds.Dy()
		for before := 0; before < len(l.glyphs); {
			before = len(l.glyphs)
			for i, next := range glyphs {
				if !taken[i] && l.continuesWith(next, tallest) {
					taken[i], l.glyphs, l.bounds = true, append(l.glyphs, next), l.bounds.Union(next.bounds)
				}
			}
		}
		l.height = median(letterHeights(l.glyphs))
		l.height = max(l.height, min(l.height*4/3, l.bounds.Dy()*4/5)) // x° is as tall as a capital
		slices.SortStableFunc(l.glyphs, func(a, b glyph) int { return a.bounds.Min.X - b.bounds.Min.X })
		labels = append(labels, l)
	}
	return labels
}

func (l *label) continuesWith(g glyph, height int) bool {
	a, b := l.bounds, g.bounds
	across, down := max(a.Min.X-b.Max.X, b.Min.X-a.Max.X), max(a.Min.Y-b.Max.Y, b.Min.Y-a.Max.Y)
	point := !g.letter && 3*min(b.Dx(), b.Dy()) > height && 3*min(b.Dx(), b.Dy()) > 2*longer(b) && 2*len(g.pixels) > b.Dx()*b.Dy()
	switch {
	case point, g.colour.tint().distance(l.colour.tint()) >= otherHue:
		return false
	case down < 0:
		return 4*across <= 3*height
	case g.letter: // a power, or half of a fraction
		return 3*across <= height && 3*down <= height
	}
	return across < 0 && 3*down <= height && 2*b.Dy() < height
}

// likeText rules out the scraps of a sketch or a broken line, which must not be moved: they are
// scattered or spindly, where letters fill their line.
func (l *label) likeText() bool {
	marks, covered, inked := 0, 0, 0
	for _, g := range l.glyphs {
		covered, inked = covered+g.bounds.Dx()*g.bounds.Dy(), inked+len(g.pixels)
		if !g.letter {
			marks++
		}
	}
	letters := len(l.glyphs) - marks
	return marks <= 2*letters+1 && l.bounds.Dy() <= 3*l.height &&
		4*covered >= l.bounds.Dx()*l.bounds.Dy() && 7*inked >= covered
}

// cutShort tells whether a letter next to the label may be stuck to a line. Enlarging only the
// rest would turn 38 into 8.
func (l *label) cutShort(picture *image.NRGBA, ink plane) bool {
	own := l.colour.tint()
	for _, side := range [...]struct{ from, step int }{{l.bounds.Min.X - 1, -1}, {l.bounds.Max.X, 1}} {
		var beside []image.Point
		for gap := 0; 4*gap < 3*l.height && (len(beside) > 0 || 4*gap <= l.height); gap++ {
			for y := l.bounds.Min.Y; y < l.bounds.Max.Y; y++ {
				if x := side.from + gap*side.step; ink.at(x, y) >= boldInk && rgbAt(picture, x, y).tint().distance(own) < otherHue {
					beside = append(beside, image.Pt(x, y))
				}
			}
		}
		if len(beside) > l.height && !plainShape(beside) {
			return true
		}
	}
	return false
}

// lift takes the label's ink from the picture, and paints over it in bare.
func (l *label) lift(picture, bare *image.NRGBA, ink plane) {
	var around tally
	area := l.bounds.Inset(-2).Intersect(picture.Rect)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if ink.at(x, y) < boldInk {
				around.add(rgbAt(picture, x, y))
			}
		}
	}
	ground, _ := around.commonest(1)
	cover := color.NRGBA{uint8(ground[0]), uint8(ground[1]), uint8(ground[2]), 255}
	l.ground = ground
	for i := range l.glyphs {
		g := &l.glyphs[i]
		g.ink = newPlane(g.bounds.Size())
		for _, p := range g.pixels {
			for y := p.Y - 2; y <= p.Y+2; y++ {
				for x := p.X - 2; x <= p.X+2; x++ { // the pixel and its soft edge
					if at := image.Pt(x, y); at == p || ink.at(x, y) < boldInk {
						bare.SetNRGBA(x, y, cover)
						if at.In(g.bounds) {
							g.ink.row(y - g.bounds.Min.Y)[x-g.bounds.Min.X] = uint8(min(255, rgbAt(picture, x, y).inkOn(ground)*255/int(g.peak)))
						}
					}
				}
			}
		}
		g.pixels = nil
	}
}

func meanColour(picture *image.NRGBA, pixels []image.Point) (sum rgb) {
	for _, p := range pixels {
		sum = sum.plus(rgbAt(picture, p.X, p.Y))
	}
	return sum.over(len(pixels))
}

func (l *label) findSeries(all []label) {
	row, column := 0, 0
	for _, other := range all {
		apart := middle(other.bounds).Sub(middle(l.bounds))
		if abs(apart.Y) <= l.height/4 {
			row++
		}
		if min(abs(apart.X), abs(other.bounds.Max.X-l.bounds.Max.X)) <= l.height/4 {
			column++
		}
	}
	l.inRow, l.inColumn = row >= 4, column >= 4
}
