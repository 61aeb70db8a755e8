package picture

import (
	"image"
	"math"
	"slices"
)

// inkOn says how much a colour stands out from a ground, from 0 to 255: half by colour, so that
// yellow shows, and half by lightness, so that black shows on a strong colour.
func (c rgb) inkOn(ground rgb) int { return (c.distance(ground) + abs(c.luma()-ground.luma())) / 2 }

// inkOf measures every pixel against the paper.
func inkOf(img *image.NRGBA, paper rgb) plane {
	ink := newPlane(img.Rect.Size())
	last, level := paper, uint8(0)
	for y := range ink.h {
		row := ink.row(y)
		for x := range row {
			if c := rgbAt(img, x, y); c != last {
				last, level = c, uint8(c.inkOn(paper))
			}
			row[x] = level
		}
	}
	return ink
}

// A blot is a connected patch of ink.
type blot struct {
	bounds image.Rectangle
	peak   uint8
	pixels []image.Point // nil in a large blot
}

// blots finds the patches of at least some ink. Those longer than small keep no pixels.
func blots(ink plane, least uint8, small int) (found []blot) {
	// A run is ink in one row, from one column up to another.
	type run struct{ y, from, to int32 }
	left := plane{ink.w, ink.h, slices.Clone(ink.v)}
	var runs []run
	take := func(x, y int) (end int) {
		row, from := left.row(y), x
		for from > 0 && row[from-1] >= least {
			from--
		}
		for x < len(row) && row[x] >= least {
			x++
		}
		clear(row[from:x])
		runs = append(runs, run{int32(y), int32(from), int32(x)})
		return x
	}
	for i, v := range left.v {
		if v < least {
			continue
		}
		var b blot
		runs = runs[:0]
		take(i%ink.w, i/ink.w)
		for next := 0; next < len(runs); next++ {
			y, from, to := int(runs[next].y), int(runs[next].from), int(runs[next].to)
			b.bounds, b.peak = b.bounds.Union(image.Rect(from, y, to, y+1)), max(b.peak, slices.Max(ink.row(y)[from:to]))
			for _, beside := range [...]int{y - 1, y + 1} {
				for x := from - 1; x <= to; x++ {
					if left.at(x, beside) >= int(least) {
						x = take(x, beside)
					}
				}
			}
		}
		if longer(b.bounds) <= small {
			for _, r := range runs {
				for x := r.from; x < r.to; x++ {
					b.pixels = append(b.pixels, image.Pt(int(x), int(r.y)))
				}
			}
		}
		found = append(found, b)
	}
	return found
}

// plainShape tells a dash or a dot, at any angle, from the bends and holes of a letter. It compares
// the area with that of a rectangle of the same second moments.
func plainShape(pixels []image.Point) bool {
	var x, y, xx, yy, xy float64
	for _, p := range pixels {
		px, py := float64(p.X), float64(p.Y)
		x, y, xx, yy, xy = x+px, y+py, xx+px*px, yy+py*py, xy+px*py
	}
	n := float64(len(pixels))
	x, y = x/n, y/n
	xx, yy, xy = xx/n-x*x+1.0/12, yy/n-y*y+1.0/12, xy/n-x*y
	return n >= 0.72*12*math.Sqrt(xx*yy-xy*xy)
}

// inked bounds the ink, with a little air. Faint specks, as scans have, do not count.
func inked(ink plane) (found image.Rectangle) {
	whole := image.Rect(0, 0, ink.w, ink.h)
	var specks image.Rectangle
	for _, b := range blots(ink, 24, 0) {
		if b.peak < 160 && longer(b.bounds) < longer(whole)/40 {
			specks = specks.Union(b.bounds)
		} else {
			found = found.Union(b.bounds)
		}
	}
	if 2*longer(found) < longer(specks) { // then the specks are the picture
		found = found.Union(specks)
	}
	if found.Empty() {
		return whole
	}
	return found.Inset(-2 - longer(found)/80).Intersect(whole)
}

func longer(r image.Rectangle) int { return max(r.Dx(), r.Dy()) }

func middle(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }
