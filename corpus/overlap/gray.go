package overlap

import (
	"image"

	"mmforge/corpus/ingest"
)

// Pictures are compared at no more than this many pixels a side.
const finestSide = 384

// A gray is a picture's darkness, from 0 for white to 255.
type gray struct {
	width, height int
	ink           []float32
}

func grayOf(img image.Image) gray {
	size := img.Bounds().Size()
	lineAt, line := ingest.Lines(img), make([]float32, size.X)
	return shrink(size.X, size.Y, min(size.X, finestSide), min(size.Y, finestSide), func(y int) []float32 {
		rgba := lineAt(y)
		for x := range line {
			p := rgba[4*x : 4*x+3]
			line[x] = float32(255*256-77*int32(p[0])-150*int32(p[1])-29*int32(p[2])) * (1.0 / 256)
		}
		return line
	})
}

func (g gray) row(y int) []float32 { return g.ink[y*g.width : (y+1)*g.width] }

func (g gray) resized(width, height int) gray {
	if width == g.width && height == g.height {
		return g
	}
	return shrink(g.width, g.height, width, height, g.row)
}

// A span is the run of source pixels under one target pixel, with each one's share of it.
type span struct {
	first  int
	shares []float32
}

func spans(from, to int) []span {
	list, shares := make([]span, to), make([]float32, 0, from+to)
	for i := range list {
		start, end, mark := i*from, (i+1)*from, len(shares) // in units of 1/to of a source pixel
		for p := start / to; p*to < end; p++ {
			shares = append(shares, float32(min(end, (p+1)*to)-max(start, p*to))/float32(from))
		}
		list[i] = span{start / to, shares[mark:]}
	}
	return list
}

// shrink averages over areas, which keeps a thin line's ink wherever the line falls.
func shrink(fromWidth, fromHeight, width, height int, row func(y int) []float32) gray {
	out := gray{width, height, make([]float32, width*height)}
	columns, sums := spans(fromWidth, width), make([]float32, fromWidth)
	var line []float32
	lineAt := -1
	for y, rows := range spans(fromHeight, height) {
		clear(sums)
		for i, share := range rows.shares {
			if rows.first+i != lineAt {
				line, lineAt = row(rows.first+i), rows.first+i
			}
			for x, ink := range line[:len(sums)] {
				sums[x] += share * ink
			}
		}
		target := out.row(y)
		for x, c := range columns {
			var sum float32
			for i, share := range c.shares {
				sum += share * sums[c.first+i]
			}
			target[x] = sum
		}
	}
	return out
}

// blurred applies the kernel 1 2 1 along both axes.
func (g gray) blurred() gray {
	out, sums := gray{g.width, g.height, make([]float32, len(g.ink))}, make([]float32, g.width)
	for y := range g.height {
		above, here, below, target := g.row(max(y-1, 0)), g.row(y), g.row(min(y+1, g.height-1)), out.row(y)
		for x := range sums {
			sums[x] = above[x] + 2*here[x] + below[x]
		}
		for x := range sums {
			target[x] = (sums[max(x-1, 0)] + 2*sums[x] + sums[min(x+1, g.width-1)]) * (1.0 / 16)
		}
	}
	return out
}
