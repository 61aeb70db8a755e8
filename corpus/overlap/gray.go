package overlap

import (
	"encoding/binary"
	"math"
	"slices"

	"mmforge/corpus"
	"mmforge/corpus/pixels"
)

// Pictures are compared at no more than this many pixels a side.
const finestSide = 512

// A gray is a picture's darkness, from 0 for white to 255. All around it is white.
type gray struct {
	width, height int
	ink           []float32
}

func grayOf(file []byte) (g gray, err error) {
	err = corpus.WithRaster(file, func(r *corpus.Raster) {
		line := make([]float32, r.Size.X)
		across := func(size int) []span {
			count := min(size, finestSide)
			return grid{0, float64(size) / float64(count), count}.spans(size, 0)
		}
		g = resample(r.Size.X, across(r.Size.X), across(r.Size.Y), func(y int) []float32 {
			rgba := r.Line(y)
			start, end := pixels.Inked(rgba)
			if start == end {
				return nil
			}
			clear(line)
			for at := start; at < end; at += 4 {
				line[at/4] = float32(pixels.Darkness(binary.LittleEndian.Uint32(rgba[at:])))
			}
			return line
		})
	})
	return g, err
}

func (g gray) row(y int) []float32 { return g.ink[y*g.width : (y+1)*g.width] }

// A spread is where the ink lies along one axis. It moves and scales with the drawing, whatever its margins.
type spread struct {
	size            int // the picture's
	mean, deviation float64
}

func (g gray) spreads() (x, y spread) {
	const paper = 3 // the darkness of a scan's white, which each encoding changes
	columns, rows := make([]float32, g.width), make([]float32, g.height)
	for y := range rows {
		for x, ink := range g.row(y) {
			if ink -= paper; ink > 0 {
				columns[x] += ink
				rows[y] += ink
			}
		}
	}
	return spreadOf(columns), spreadOf(rows)
}

func spreadOf(profile []float32) spread {
	var total, sum, squares float64
	for i, ink := range profile {
		at, weight := float64(i)+0.5, float64(ink)+1e-6 // a blank picture is spread evenly
		total, sum, squares = total+weight, sum+weight*at, squares+weight*at*at
	}
	mean := sum / total
	return spread{len(profile), mean, math.Sqrt(squares/total - mean*mean + 1.0/12)}
}

// whole is the spread of the picture's frame instead of its ink.
func (s spread) whole() spread { return spread{s.size, float64(s.size) / 2, float64(s.size) / 4} }

// apart is how differently the ink lies in the frames of two pictures, as a share of their size.
func (s spread) apart(other spread) float64 {
	size, otherSize := float64(s.size), float64(other.size)
	return math.Abs(s.mean/size-other.mean/otherSize) + math.Abs(s.deviation/size-other.deviation/otherSize)
}

// A grid is a row of cells, measured in a picture's pixels.
type grid struct {
	start, step float64
	count       int
}

// A span is the run of a picture's pixels under one cell, with each one's share of it.
type span struct {
	first  int
	shares []float32
}

// spans averages over each cell's area, which keeps a thin line's ink wherever the line falls.
// With a blur, it weighs by a bell curve of that many cells' deviation instead.
func (g grid) spans(size int, blur float64) []span {
	covered := func(at float64) float64 { // the share of a cell's weight before a place, from its centre
		if blur == 0 {
			return min(max(at+0.5, 0), 1)
		}
		return 0.5 + 0.5*math.Erf(at/blur/math.Sqrt2)
	}
	list, reach := make([]span, g.count), max(0.5, 2.8*blur)*g.step
	shares := make([]float32, 0, g.count*int(2*reach+2))
	for i := range list {
		centre := g.start + (float64(i)+0.5)*g.step
		first := min(max(int(centre-reach), 0), size)
		start := len(shares)
		for p := float64(first); p < min(centre+reach-1e-9, float64(size)); p++ {
			shares = append(shares, float32(covered((p+1-centre)/g.step)-covered((p-centre)/g.step)))
		}
		list[i] = span{first, shares[start:]}
	}
	return list
}

// resample reads the rows in order. A white one may be nil.
func resample(width int, columns, rows []span, row func(y int) []float32) gray {
	out := gray{len(columns), len(rows), make([]float32, len(columns)*len(rows))}
	sums := make([]float32, width)
	var line []float32
	lineAt := -1
	for y, r := range rows {
		clear(sums)
		for i, share := range r.shares {
			if r.first+i != lineAt {
				line, lineAt = row(r.first+i), r.first+i
			}
			for x, ink := range line {
				sums[x] += share * ink
			}
		}
		from, to := slices.IndexFunc(sums, func(ink float32) bool { return ink != 0 }), width
		if from < 0 {
			continue
		}
		for sums[to-1] == 0 {
			to--
		}
		target := out.row(y)
		for x, c := range columns {
			if c.first < to && c.first+len(c.shares) > from {
				var sum float32
				for i, ink := range sums[c.first:][:len(c.shares)] {
					sum += c.shares[i] * ink
				}
				target[x] = sum
			}
		}
	}
	return out
}

// on shows the picture on two grids, blurred by the given number of cells.
func (g gray) on(x, y grid, blur float64) gray {
	return resample(g.width, x.spans(g.width, blur), y.spans(g.height, blur), g.row)
}
