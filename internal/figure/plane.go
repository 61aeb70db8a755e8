package figure

import (
	"math"
	"math/cmplx"

	"mmforge/internal/figure/formula"
)

// A vec is a place or a direction. Multiplying by one rotates and scales.
type vec = complex128

const degree = math.Pi / 180

func norm(v vec) float64          { return math.Sqrt(dot(v, v)) }
func dot(a, b vec) float64        { return real(a)*real(b) + imag(a)*imag(b) }
func cross(a, b vec) float64      { return real(a)*imag(b) - imag(a)*real(b) }
func scaled(v vec, k float64) vec { return complex(real(v)*k, imag(v)*k) }
func unit(v vec) vec              { return scaled(v, 1/norm(v)) }
func heading(degrees float64) vec { return cmplx.Rect(1, degrees*degree) }
func lerp(a, b vec, t float64) vec {
	return a + scaled(b-a, t)
}

func coincide(a, b vec) bool { return norm(a-b) <= tolerance*max(1, norm(a)) }

func coordinates(v vec) string {
	return "(" + formula.Text(real(v)) + ", " + formula.Text(imag(v)) + ")"
}

// turn is the counterclockwise angle from direction a to direction b, from 0 up to 360.
func turn(a, b vec) float64 {
	return math.Mod(math.Atan2(cross(a, b), dot(a, b))/degree+360, 360)
}

func angleAt(a, vertex, b vec) float64 {
	return math.Abs(math.Atan2(cross(a-vertex, b-vertex), dot(a-vertex, b-vertex))) / degree
}

// position is how far from a to b the foot of p lies, as a share of the way.
func position(p, a, b vec) float64 { return dot(p-a, b-a) / dot(b-a, b-a) }
func foot(p, a, b vec) vec         { return lerp(a, b, position(p, a, b)) }

// offset is the distance from the line ab to p, positive on its left.
func offset(p, a, b vec) float64 { return cross(unit(b-a), p-a) }

func segmentDistance(p, a, b vec) float64 {
	if a == b {
		return norm(p - a)
	}
	return norm(p - lerp(a, b, min(1, max(0, position(p, a, b)))))
}

func onSegment(p, a, b vec) bool { return segmentDistance(p, a, b) <= tolerance*max(1, norm(b-a)) }

func crossing(a, b, c, d vec) vec { return lerp(a, b, cross(c-a, d-c)/cross(b-a, d-c)) }

func areParallel(u, v vec) bool { return math.Abs(cross(unit(u), unit(v))) <= tolerance }

func circumcenter(a, b, c vec) vec {
	m, n := (a+b)/2, (a+c)/2
	return crossing(m, m+(b-a)*1i, n, n+(c-a)*1i)
}

func incenter(a, b, c vec) vec {
	x, y, z := norm(b-c), norm(c-a), norm(a-b)
	return scaled(scaled(a, x)+scaled(b, y)+scaled(c, z), 1/(x+y+z))
}

func centroid(places []vec) vec {
	var sum vec
	for _, p := range places {
		sum += p
	}
	return scaled(sum, 1/float64(len(places)))
}

// apex is the point at distance r from a and s from b, on the left of ab; NaN if there is none.
func apex(a, b vec, r, s float64) vec {
	d := norm(b - a)
	along := (d*d + r*r - s*s) / (2 * d)
	return a + unit(b-a)*complex(along, halfChord(r, along))
}

// halfChord is half the chord at the given distance from a circle's center: 0 for a tangent, NaN beyond.
func halfChord(radius, distance float64) float64 {
	if equal(math.Abs(distance)/radius, 1) {
		return 0
	}
	return math.Sqrt(radius*radius - distance*distance)
}

// sweep traces an arc from center+from through the given angle.
func sweep(center, from vec, degrees float64) []vec {
	steps := int(math.Abs(degrees)/3) + 2
	path := make([]vec, steps+1)
	for i := range path {
		path[i] = center + from*heading(degrees*float64(i)/float64(steps))
	}
	return path
}

// A box is an upright rectangle.
type box struct{ low, high vec }

func boxAround(places ...vec) box {
	b := box{complex(math.Inf(1), math.Inf(1)), complex(math.Inf(-1), math.Inf(-1))}
	return b.with(places...)
}

func (b box) with(places ...vec) box {
	for _, p := range places {
		b.low = complex(min(real(b.low), real(p)), min(imag(b.low), imag(p)))
		b.high = complex(max(real(b.high), real(p)), max(imag(b.high), imag(p)))
	}
	return b
}

func (b box) size() vec        { return b.high - b.low }
func (b box) center() vec      { return (b.low + b.high) / 2 }
func (b box) holds(p vec) bool { return b.gap(box{p, p}) <= tolerance }

func (b box) corners() []vec {
	return []vec{b.low, complex(real(b.high), imag(b.low)), b.high, complex(real(b.low), imag(b.high))}
}

func (b box) gap(other box) float64 {
	before, after := other.low-b.high, b.low-other.high
	return norm(complex(max(0, real(before), real(after)), max(0, imag(before), imag(after))))
}

// gapToSegment is 0 if the segment touches the box.
func (b box) gapToSegment(from, to vec) float64 {
	gap := min(b.gap(box{from, from}), b.gap(box{to, to}))
	var left, right bool
	for _, corner := range b.corners() {
		gap = min(gap, segmentDistance(corner, from, to))
		side := cross(to-from, corner-from)
		left, right = left || side > 0, right || side < 0
	}
	if left && right && b.gap(boxAround(from, to)) == 0 {
		return 0
	}
	return gap
}
