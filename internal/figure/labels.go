package figure

import (
	"math"
	"slices"
)

// A labelKind sets a label's type and its turn to choose a place: those with the least choice go first.
type labelKind int

const (
	titleLabel labelKind = iota
	chartLabel
	angleLabel
	pointLabel
	valueLabel
	tickLabel // left out where it does not fit
)

// spots lists where the center of a label of the given size may go, best first.
type spots func(size vec) []vec

type labelRequest struct {
	kind   labelKind
	text   string
	spots  spots
	line   int
	glyphs []glyph
	box    box
}

func (v *canvas) label(kind labelKind, text string, where spots) {
	if text != "" {
		v.labels = append(v.labels, &labelRequest{kind: kind, text: text, spots: where, line: v.line})
	}
}

func (v *canvas) placeLabels() {
	const enough, least = 6.0, 2.5
	requests := v.labels
	slices.SortStableFunc(requests, func(a, b *labelRequest) int { return int(a.kind - b.kind) })
	v.labels = nil
	for _, l := range requests {
		v.line = l.line
		var size vec
		l.glyphs, size = v.fonts.shape(l.text, l.kind)
		best := math.Inf(-1)
		for rank, center := range l.spots(size) {
			candidate := box{center - size/2, center + size/2}
			// A little more room is worth a slightly worse spot.
			penalty := 0.15 * float64(rank)
			if enough-penalty <= best {
				break
			}
			if room := v.room(candidate, enough); room >= least && room-penalty > best {
				best, l.box = room-penalty, candidate
			}
		}
		if finite(best) {
			v.labels = append(v.labels, l)
		} else if l.kind != tickLabel {
			failf("the label %q overlaps a line or another label wherever it goes; spread the figure out, shorten the label, or state it with given", l.text)
		}
	}
}

// room is the distance from b to the nearest line or label, up to a limit.
func (v *canvas) room(b box, limit float64) float64 {
	for _, l := range v.labels {
		limit = min(limit, b.gap(l.box)-2)
	}
	for _, w := range v.walls {
		if b.gap(w.bounds) < limit {
			limit = min(limit, b.gapToSegment(w.from, w.to))
		}
	}
	return limit
}

// outside centers a label so that it lies a gap away from at, in the direction out.
func outside(at, out, size vec, gap float64) vec {
	return at + scaled(out, gap+math.Abs(real(out))*real(size)/2+math.Abs(imag(out))*imag(size)/2)
}

// anchored allows one place. A diagonal out puts a corner of the label at the point.
func anchored(at, out vec, gap float64) spots {
	return func(size vec) []vec {
		return []vec{at + scaled(out, gap) + complex(real(out)*real(size), imag(out)*imag(size))/2}
	}
}

// around circles a point, starting on the side away from middle.
func around(at, middle vec) spots {
	out := -1i
	if norm(at-middle) > 0.5 {
		out = unit(at - middle)
	}
	return func(size vec) (spots []vec) {
		for _, gap := range []float64{8, 13, 20} {
			for step := range 24 {
				degrees := float64((step+1)/2*15) * float64(1-step%2*2)
				spots = append(spots, outside(at, out*heading(degrees), size, gap))
			}
		}
		return spots
	}
}

// near prefers the point itself.
func near(at, middle vec) spots {
	return func(size vec) []vec { return append([]vec{at}, around(at, middle)(size)...) }
}

// beside keeps near the middle of a side, preferably towards out.
func beside(from, to, out vec) spots {
	return func(size vec) (spots []vec) {
		for _, shares := range [][]float64{{0.5, 0.44, 0.56}, {0.37, 0.63, 0.3, 0.7}} {
			for _, side := range []vec{out, -out} {
				for _, share := range shares {
					spots = append(spots, outside(lerp(from, to, share), side, size, 7), outside(lerp(from, to, share), side, size, 12))
				}
			}
		}
		return spots
	}
}

// alongside follows a curve back from its end.
func alongside(path []vec) spots {
	return func(size vec) (spots []vec) {
		for i := len(path) - 1; i >= 0; i -= 6 {
			for _, out := range []vec{1, -1, -1i, 1 + 1i, -1 - 1i, 1 - 1i, -1 + 1i} {
				spots = append(spots, anchored(path[i], out, 10)(size)...)
			}
		}
		return spots
	}
}
