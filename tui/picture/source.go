package picture

import (
	"image"
	"math"
	"slices"
)

const keptPixels = 3_000_000 // more than a terminal shows at once

// A source is a decoded file without its margins.
type source struct {
	pixels   *image.NRGBA
	original image.Point
	paper    rgb
	photo    bool

	labels       []label
	chart        bool         // some labels stand in a row or a column
	letterHeight int          // of the usual label
	bare         *image.NRGBA // pixels without the labels, or nil if there are none
}

type rgb [3]int

func rgbAt(img *image.NRGBA, x, y int) rgb {
	p := img.Pix[y*img.Stride+4*x:]
	return rgb{int(p[0]), int(p[1]), int(p[2])}
}

func (c rgb) luma() int { return (77*c[0] + 150*c[1] + 29*c[2]) >> 8 }

// distance is the largest difference in any channel.
func (c rgb) distance(d rgb) int { return max(abs(c[0]-d[0]), abs(c[1]-d[1]), abs(c[2]-d[2])) }

func (c rgb) chroma() int { return max(c[0], c[1], c[2]) - min(c[0], c[1], c[2]) }

// tint is the colour without its lightness.
func (c rgb) tint() rgb {
	light := c.luma()
	return rgb{c[0] - light, c[1] - light, c[2] - light}
}

func (c rgb) plus(d rgb) rgb { return rgb{c[0] + d[0], c[1] + d[1], c[2] + d[2]} }

func (c rgb) over(n int) rgb { return rgb{c[0] / n, c[1] / n, c[2] / n} }

func abs(n int) int { return max(n, -n) }

func newSource(img image.Image) *source {
	s := &source{original: img.Bounds().Size()}
	scale := min(1, math.Sqrt(keptPixels/float64(s.original.X*s.original.Y)))
	s.pixels = reduced(img, image.Pt(max(1, round(float64(s.original.X)*scale)), max(1, round(float64(s.original.Y)*scale))))
	s.findPaper()
	if !s.photo {
		ink := inkOf(s.pixels, s.paper)
		part := inked(ink)
		s.pixels = cropped(s.pixels, part)
		s.liftLabels(ink.cropped(part))
	}
	return s
}

// cropped shares the picture's pixels, and has its corner at 0, 0.
func cropped(img *image.NRGBA, part image.Rectangle) *image.NRGBA {
	return &image.NRGBA{Pix: img.Pix[img.PixOffset(part.Min.X, part.Min.Y):], Stride: img.Stride, Rect: part.Sub(part.Min)}
}

// A tally counts colours, with near ones as one.
type tally struct {
	counts map[rgb]int
	total  int
}

func (t *tally) add(c rgb) {
	if t.counts == nil {
		t.counts = map[rgb]int{}
	}
	t.counts[c.over(4)]++
	t.total++
}

// commonest returns the commonest colour, and the share that the n commonest have together.
func (t *tally) commonest(n int) (colour rgb, share float64) {
	var counts []int
	most := 0
	for c, count := range t.counts {
		counts = append(counts, count)
		if count > most || count == most && slices.Compare(c[:], colour[:]) > 0 {
			most, colour = count, c
		}
	}
	slices.Sort(counts)
	for _, count := range counts[max(0, len(counts)-n):] {
		share += float64(count) / float64(t.total)
	}
	return rgb{colour[0] * 255 / 63, colour[1] * 255 / 63, colour[2] * 255 / 63}, share
}

// findPaper tells a drawing, which is mostly a few flat colours, from a photograph, and finds its ground.
func (s *source) findPaper() {
	size := s.pixels.Rect.Size()
	var all, rim tally
	var samples []rgb
	brightest := 1
	step := size.Div(100).Add(image.Pt(1, 1))
	for y := 0; y < size.Y; y += step.Y {
		for x := 0; x < size.X; x += step.X {
			c := rgbAt(s.pixels, x, y)
			all.add(c)
			samples, brightest = append(samples, c), max(brightest, c[0], c[1], c[2])
			if min(x, size.X-1-x) <= size.X/25 || min(y, size.Y-1-y) <= size.Y/25 {
				rim.add(c)
			}
		}
	}
	inside, flat := all.commonest(6)
	if brightest < 128 { // a dark photograph seems flat until it is brightened
		var lit tally
		for _, c := range samples {
			lit.add(rgb{c[0] * 255, c[1] * 255, c[2] * 255}.over(brightest))
		}
		_, flat = lit.commonest(6)
	}
	s.photo = flat < 0.55
	// The rim decides, since a filled shape can outweigh the ground; but a tinted panel is ground too.
	if s.paper, _ = rim.commonest(1); s.paper.distance(inside) < 32 {
		s.paper = inside
	}
}
