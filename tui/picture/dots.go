package picture

import (
	"image"
	"slices"
)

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
func (s *source) trace(small *image.NRGBA, scale float64) plane {
	size, ink := small.Rect.Size(), inkOf(small, s.paper)
	// Whatever is thicker than a fortieth of the picture is an area.
	thick := max(2, round(scale*float64(max(s.pixels.Rect.Dx(), s.pixels.Rect.Dy()))/80))
	d := drawing{colours: small, fill: ink.opened(thick), stroke: newPlane(size)}
	for i, v := range ink.v {
		d.stroke.v[i] = v - d.fill.v[i]
	}
	d.peak = d.stroke.grown(max(1, round(1.5*scale)))
	// Shrinking pales thin strokes, so faint is relative to the boldest.
	faint := min(faintStroke, int(slices.Max(d.stroke.v))/4)
	least := leastStroke
	if longer(small.Rect) >= 100 { // with fewer dots, a grid would drown what is drawn on it
		least = max(5, min(leastStroke, round(leastStroke*scale)))
	}
	broad := ink.opened(3 * thick)
	dots := newPlane(size)
	for y := range size.Y {
		for x, v := range ink.row(y) {
			if int(v) < least {
				continue
			}
			switch stroke := onStroke(d.stroke, x, y, least, d.peak.at(x, y)); {
			case stroke && d.stroke.at(x, y) >= faint:
				dots.row(y)[x] = solid
			case d.fill.at(x, y) >= boldInk && broad.at(x, y) < leastFill: // stippled, a point would look hollow
				dots.row(y)[x] = solid
			case stroke && v >= faintStroke, v >= 230, d.onOutline(x, y), d.onShading(x, y) && d.fill.at(x, y) >= boldInk:
				dots.row(y)[x] = filled
			case stroke, d.onShading(x, y):
				dots.row(y)[x] = shade
			}
		}
	}
	return dots
}

// onStroke judges a dot against its neighbours and the strongest ink near it.
func onStroke(ink plane, x, y, least, peak int) bool {
	v := ink.at(x, y)
	if v < least {
		return false
	}
	ridge, valley, spill := false, false, false
	for _, step := range [...]image.Point{{1, 0}, {0, 1}} {
		at := func(n int) int { return ink.at(x+n*step.X, y+n*step.Y) }
		before, after := at(-1), at(1)
		ridge = ridge || v > before && v >= after && 3*(before+after) < 4*v
		valley = valley || 5*v < 4*min(before, after)
		spill = spill || v <= before && v+before < 300 && 2*(at(-2)+after) < v || v < after && v+after < 300 && 2*(before+at(2)) < v
	}
	// Ridges keep thin lines whole, and valleys keep the holes of small digits open. A thin line that
	// falls between two rows of dots spills into both, and takes only one.
	return ridge && 4*v >= peak || !valley && !spill && 100*v >= 58*peak
}

// onOutline finds the rim of a filled area that no stroke marks.
func (d drawing) onOutline(x, y int) bool {
	fill := d.fill.at(x, y)
	if fill < leastFill || d.peak.at(x, y) >= 2*leastStroke {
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
func dither(small *image.NRGBA, darkTerminal bool) plane {
	dots := newPlane(small.Rect.Size())
	var counts [256]int
	for y := range dots.h {
		for x := range dots.w {
			light := uint8(rgbAt(small, x, y).luma())
			if !darkTerminal {
				light = ^light
			}
			dots.row(y)[x] = light
			counts[light]++
		}
	}
	low, high, seen := 0, 0, 0
	for level, count := range counts {
		if seen <= len(dots.v)/100 {
			low = level
		}
		if seen <= len(dots.v)*99/100 {
			high = level
		}
		seen += count
	}
	if high-low < 24 { // stretching so little would show only noise
		low, high = 0, 255
	}
	width := dots.w + 3 // the spare columns and rows take the error that leaves the picture
	carried := make([]int, width*(dots.h+2))
	for y := range dots.h {
		row := dots.row(y)
		for x, light := range row {
			at := y*width + x + 1
			rest := (int(light)-low)*255/(high-low) + carried[at]
			if row[x] = blank; rest >= 128 {
				row[x], rest = solid, rest-255
			}
			for _, step := range [...]int{1, 2, width - 1, width, width + 1, 2 * width} {
				carried[at+step] += rest / 8
			}
		}
	}
	return dots
}
