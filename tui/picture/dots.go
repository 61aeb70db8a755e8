package picture

import (
	"image"
	"slices"

	"github.com/kovidgoyal/imaging"
)

// A dot says what one braille dot stands for. In a cell, the highest kind sets the colour.
type dot uint8

const (
	blank dot = iota
	shade     // part of a filled area or a faint line
	solid
)

// A plane has one number for each dot. Reading past an edge repeats the edge.
type plane struct {
	w, h int
	v    []int
}

func newPlane(size image.Point, value func(x, y int) int) plane {
	p := plane{size.X, size.Y, make([]int, size.X*size.Y)}
	for y := range p.h {
		for x := range p.w {
			p.v[y*p.w+x] = value(x, y)
		}
	}
	return p
}

func (p plane) at(x, y int) int { return p.v[max(0, min(p.h-1, y))*p.w+max(0, min(p.w-1, x))] }

// spread gives each dot the extreme (slices.Min or slices.Max) of the square around it.
func (p plane) spread(radius int, extreme func([]int) int) plane {
	for range 2 { // each pass handles the rows and transposes
		from := p
		p = newPlane(image.Pt(from.h, from.w), func(y, x int) int {
			return extreme(from.v[y*from.w+max(0, x-radius) : y*from.w+min(from.w, x+radius+1)])
		})
	}
	return p
}

// Thresholds for ink, which runs from 0 (paper) to 255.
const (
	leastStroke = 14 // below this is compression noise
	faintStroke = 60 // grid lines and the like
	leastFill   = 14
)

// A drawing is a figure at the size of its dots, split into strokes and the filled areas under them.
// Judging a stroke against its neighbours, not one threshold, keeps hairlines beside bold lines.
type drawing struct {
	colours            *image.NRGBA
	fill, stroke, peak plane
}

// trace finds the dots of a figure. scale is dots per picture pixel.
func (s *source) trace(small *image.NRGBA, scale float64) []dot {
	size := small.Rect.Size()
	ink := newPlane(size, func(x, y int) int {
		c := rgbAt(small, x, y)
		// Half by colour, so that yellow shows; half by lightness, so that black shows on a strong colour.
		return (c.distance(s.paper) + abs(c.luma()-s.paper.luma())) / 2
	})
	// Whatever is thicker than a fortieth of the picture is an area.
	thick := max(2, round(scale*float64(max(s.pixels.Rect.Dx(), s.pixels.Rect.Dy()))/80))
	d := drawing{colours: small, fill: ink.spread(thick, slices.Min).spread(thick, slices.Max)}
	d.stroke = newPlane(size, func(x, y int) int { return ink.at(x, y) - d.fill.at(x, y) })
	d.peak = d.stroke.spread(max(1, round(1.5*scale)), slices.Max)
	// Shrinking pales thin strokes, so faint is relative to the boldest.
	faint := min(faintStroke, slices.Max(d.stroke.v)/4)
	dots := make([]dot, size.X*size.Y)
	for y := range size.Y {
		for x := range size.X {
			switch at := &dots[y*size.X+x]; {
			case d.onStroke(x, y) && d.stroke.at(x, y) >= faint:
				*at = solid
			case d.onStroke(x, y), d.onOutline(x, y), d.onShading(x, y):
				*at = shade
			}
		}
	}
	return dots
}

func (d drawing) onStroke(x, y int) bool {
	v, peak := d.stroke.at(x, y), d.peak.at(x, y)
	if v < leastStroke {
		return false
	}
	ridge, valley := false, false
	for _, step := range [...]image.Point{{1, 0}, {0, 1}} {
		before, after := d.stroke.at(x-step.X, y-step.Y), d.stroke.at(x+step.X, y+step.Y)
		ridge = ridge || v > before && v >= after && 3*(before+after) < 4*v
		valley = valley || 5*v < 4*min(before, after)
	}
	// Ridges keep thin lines whole, and valleys keep the holes of small digits open.
	return ridge && 4*v >= peak || !valley && 100*v >= 58*peak
}

// onOutline finds the rim of a filled area that no stroke marks.
func (d drawing) onOutline(x, y int) bool {
	fill := d.fill.at(x, y)
	if fill < leastFill || d.peak.at(x, y) >= faintStroke {
		return false
	}
	for _, step := range [...]image.Point{{1, 0}, {0, 1}, {-1, 0}, {0, -1}} {
		next := image.Pt(x, y).Add(step)
		if next.In(d.colours.Rect) && fill >= d.fill.at(next.X, next.Y) &&
			rgbAt(d.colours, x, y).distance(rgbAt(d.colours, next.X, next.Y)) > 40 {
			return true
		}
	}
	return false
}

// onShading stipples an area more densely the darker it is, and keeps clear of labels on it.
func (d drawing) onShading(x, y int) bool {
	fill := d.fill.at(x, y)
	if fill < leastFill || d.peak.at(x, y) >= 2*leastStroke && fill < 215 {
		return false
	}
	switch {
	case fill < 70:
		return x%4 == 0 && y%4 == 0
	case fill < 130:
		return x%2 == 0 && y%2 == 0 && (x+y)%4 == 0
	case fill < 215:
		return x%2 == 0 && y%2 == 0
	}
	return true
}

// dither finds the dots of a photograph, by Atkinson's error diffusion over its own range of light.
// Dots are light on a dark terminal and dark on a light one.
func dither(small *image.NRGBA, darkTerminal bool) []dot {
	light := newPlane(small.Rect.Size(), func(x, y int) int {
		if darkTerminal {
			return rgbAt(small, x, y).luma()
		}
		return 255 - rgbAt(small, x, y).luma()
	})
	sorted := slices.Sorted(slices.Values(light.v))
	low, high := sorted[len(sorted)/100], sorted[len(sorted)*99/100]
	if high-low < 64 { // stretching so little would show only noise
		low, high = 0, 255
	}
	for i, v := range light.v {
		light.v[i] = (v - low) * 255 / (high - low)
	}
	dots := make([]dot, len(light.v))
	for i := range dots {
		rest := light.v[i]
		if rest >= 128 {
			dots[i], rest = solid, rest-255
		}
		for _, step := range [...]image.Point{{1, 0}, {2, 0}, {-1, 1}, {0, 1}, {1, 1}, {0, 2}} {
			if next := image.Pt(i%light.w, i/light.w).Add(step); next.In(small.Rect) {
				light.v[next.Y*light.w+next.X] += rest / 8
			}
		}
	}
	return dots
}

// dots shrinks a part of the picture to size, and picks the dots to raise.
func (s *source) dots(part image.Rectangle, size image.Point, darkTerminal bool) (*image.NRGBA, []dot) {
	small := resize(s.pixels.SubImage(part), size, imaging.CatmullRom)
	if s.photo {
		return small, dither(small, darkTerminal)
	}
	return small, s.trace(small, min(float64(size.X)/float64(part.Dx()), float64(size.Y)/float64(part.Dy())))
}
