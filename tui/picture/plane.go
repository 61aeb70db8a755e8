package picture

import "image"

// A plane has one level for each pixel or dot.
type plane struct {
	w, h int
	v    []uint8
}

func newPlane(size image.Point) plane { return plane{size.X, size.Y, make([]uint8, size.X*size.Y)} }

func (p plane) size() image.Point { return image.Pt(p.w, p.h) }

func (p plane) row(y int) []uint8 { return p.v[y*p.w : (y+1)*p.w] }

// at is 0 past the edges.
func (p plane) at(x, y int) int {
	if uint(x) >= uint(p.w) || uint(y) >= uint(p.h) {
		return 0
	}
	return int(p.v[y*p.w+x])
}

// cropped moves a part of the plane to the start of its memory, so the plane itself is spoiled.
func (p plane) cropped(part image.Rectangle) plane {
	out := plane{part.Dx(), part.Dy(), p.v[:part.Dx()*part.Dy()]}
	for y := range out.h {
		copy(out.row(y), p.row(part.Min.Y + y)[part.Min.X:])
	}
	return out
}

// grown gives each dot the highest level in the square around it.
func (p plane) grown(radius int) plane {
	out, before := newPlane(p.size()), newPlane(p.size())
	copy(out.v, p.v)
	raise := func(to, from []uint8) {
		to = to[:len(from)]
		for i, v := range from {
			to[i] = uint8(max(int(to[i]), int(v)))
		}
	}
	for done := 0; done < radius; { // each round doubles the square
		by := min(done+1, radius-done)
		done += by
		copy(before.v, out.v)
		for y := 0; y < p.h && by < p.w; y++ {
			raise(out.row(y), before.row(y)[by:])
			raise(out.row(y)[by:], before.row(y)[:p.w-by])
		}
		if copy(before.v, out.v); by < p.h {
			raise(out.v, before.v[by*p.w:])
			raise(out.v[by*p.w:], before.v[:(p.h-by)*p.w])
		}
	}
	return out
}

// opened keeps only what is thicker than twice the radius.
func (p plane) opened(radius int) plane { return p.inverted().grown(radius).inverted().grown(radius) }

func (p plane) inverted() plane {
	out := newPlane(p.size())
	for i, v := range p.v {
		out.v[i] = ^v
	}
	return out
}

// scaled gives each dot the mean of the area that it covers. It suits small planes.
func (p plane) scaled(size image.Point) plane {
	out := newPlane(size)
	for y := range size.Y {
		for x := range size.X {
			sum := 0
			for row := y * p.h / size.Y; row*size.Y < (y+1)*p.h; row++ {
				tall := overlap(y, p.h, row, size.Y)
				for column := x * p.w / size.X; column*size.X < (x+1)*p.w; column++ {
					sum += p.at(column, row) * tall * overlap(x, p.w, column, size.X)
				}
			}
			out.v[y*size.X+x] = uint8(sum / (p.w * p.h))
		}
	}
	return out
}

// overlap is what the ith span of length a shares with the jth span of length b.
func overlap(i, a, j, b int) int { return min((i+1)*a, (j+1)*b) - max(i*a, j*b) }
